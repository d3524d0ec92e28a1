package steps

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

// liveNode is a World in which only that can be read.
type liveNode struct {
	World
	report *diagnosis.Report
	node   *corev1.Node
}

func (liveNode) Save(context.Context) error { return nil }

func (w liveNode) Rejudge(_ context.Context, subject diagnosis.Subject) (*diagnosis.Finding, error) {
	subject.Node, subject.NodeGone = w.node, w.node == nil
	return w.report.With(subject, time.Now()), nil
}

func TestAReplacementThatTheCacheHasNotSeenIsJudgedByItsLiveNode(t *testing.T) {
	now, labels := metav1.Now(), map[string]string{clusterv1.ClusterNameLabel: "a"}
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: "new", Labels: labels}}
	machine.Status.NodeRef.Name = "new"
	cluster := &clusterv1.Cluster{Status: clusterv1.ClusterStatus{Conditions: []metav1.Condition{
		{Type: clusterv1.ClusterInfrastructureReadyCondition, Status: metav1.ConditionTrue}, {Type: clusterv1.ClusterControlPlaneInitializedCondition, Status: metav1.ConditionTrue},
	}}}
	report := diagnosis.Diagnose(diagnosis.Input{
		Cluster: cluster, Now: now.Time,
		Checks:   []*clusterv1.MachineHealthCheck{{ObjectMeta: metav1.ObjectMeta{Name: "a"}, Spec: clusterv1.MachineHealthCheckSpec{ClusterName: "a"}}},
		Subjects: diagnosis.SubjectsOf([]*clusterv1.Machine{machine}, nil, func(string) *corev1.Node { return nil }),
	})
	ready := &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}}}
	for outcome, node := range map[v1alpha1.Outcome]*corev1.Node{v1alpha1.OutcomeReplaced: ready, v1alpha1.OutcomeReplacementFailed: nil} {
		g, incident := NewWithT(t), &v1alpha1.Remediation{}
		spec := &incident.Spec
		spec.MachineName, spec.Pool, spec.Mode, spec.Slot = "old", "MachineDeployment/a", v1alpha1.ModeEnforce, v1alpha1.SlotRepair
		spec.Steps, spec.Replacement = []v1alpha1.StepRecord{{Action: v1alpha1.ActionReplace, ActedAt: &now}}, &v1alpha1.Replacement{AwaitedSince: now, MachineName: "new"}
		wait, err := Advance(t.Context(), incident, Situation{Now: now.Time, Policy: &v1alpha1.RemediationPolicy{}, Report: report}, liveNode{report: report, node: node})
		g.Expect(spec.Outcome, err).To(Equal(outcome), wait.Message)
	}
}
