package repair

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/controller-runtime/pkg/client/interceptor"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// podsWorkload records evictions.
type podsWorkload struct {
	state.Workload
	client  client.Client
	evicted []string
}

func (w *podsWorkload) Client() (client.Client, error) { return w.client, nil }

func (w *podsWorkload) Evict(_ context.Context, pod *corev1.Pod) error {
	w.evicted = append(w.evicted, pod.Name)
	return nil
}

func podOnNode(name string, phase corev1.PodPhase) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: "node"},
		Status:     corev1.PodStatus{Phase: phase},
	}
}

// newPodsActuator returns a running step on a node of the pool gpus. The node has the pods web, agent and done. A rule skips agent.
func newPodsActuator(action v1alpha1.Action) (*actuator, *podsWorkload) {
	workloadClient := fake.NewClientBuilder().
		WithObjects(podOnNode("web", corev1.PodRunning), podOnNode("agent", corev1.PodRunning), podOnNode("done", corev1.PodSucceeded)).
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(client.Object) []string { return []string{"node"} }).
		Build()
	workload := &podsWorkload{client: workloadClient}
	hub := hubWithSkipRule(&metav1.LabelSelector{MatchLabels: map[string]string{"app": "agent"}})
	pool := &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: "gpus"}}

	return &actuator{
		hub:      &state.Hub{Live: hub, Clock: clock.RealClock{}},
		workload: &workloadAccess{connection: workload},
		cluster:  &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}},
		finding:  &diagnosis.Finding{Subject: diagnosis.Subject{MachinePool: pool}},
		incident: &v1alpha1.Remediation{Spec: v1alpha1.RemediationSpec{
			NodeName: "node",
			Plan:     v1alpha1.RepairPlan{Steps: []v1alpha1.RepairStep{{Action: action}}},
			Steps:    []v1alpha1.StepRecord{{Action: action}},
		}},
	}, workload
}

// hubWithSkipRule has a MachineDrainRule that skips these pods in the pool gpus.
func hubWithSkipRule(skipped *metav1.LabelSelector) client.WithWatch {
	inPool := &metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.MachinePoolNameLabel: "gpus"}}
	rule := &clusterv1.MachineDrainRule{
		ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "agents"},
		Spec: clusterv1.MachineDrainRuleSpec{
			Drain:    clusterv1.MachineDrainRuleDrainConfig{Behavior: clusterv1.MachineDrainRuleDrainBehaviorSkip},
			Machines: []clusterv1.MachineDrainRuleMachineSelector{{Selector: inPool}},
			Pods:     []clusterv1.MachineDrainRulePodSelector{{Selector: skipped}},
		},
	}
	return fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithObjects(rule).Build()
}

func hubThatForbidsLists() client.Reader {
	forbid := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "machinedrainrules"}, "", errors.New("no right"))
	}
	return interceptor.NewClient(hubWithSkipRule(nil), interceptor.Funcs{List: forbid})
}

func TestAPoolsNodeIsDrainedByThePoolsRules(t *testing.T) {
	g := NewWithT(t)
	a, workload := newPodsActuator(v1alpha1.ActionDrain)
	g.Expect(a.Pods(t.Context(), nil)).To(ConsistOf("apps/done", "apps/web"))
	g.Expect(a.Evict(t.Context())).To(BeEmpty())
	g.Expect(workload.evicted).To(ConsistOf("done", "web"))
}

func TestEvictReadsNoRuleAgainButObeysTheLiveMachine(t *testing.T) {
	g := NewWithT(t)
	a, workload := newPodsActuator(v1alpha1.ActionDrain)
	a.finding.MachinePool.Name = "cpus"
	g.Expect(a.Pods(t.Context(), nil)).To(ConsistOf("apps/agent", "apps/done", "apps/web"))

	a.hub.Live = hubThatForbidsLists()
	a.finding.MachinePool.Name = "gpus"
	g.Expect(a.Evict(t.Context())).To(BeEmpty())
	g.Expect(workload.evicted).To(ConsistOf("done", "web"))
}

func TestWaitForPodsWaitsForTheUnfinishedPodsOfADrain(t *testing.T) {
	g := NewWithT(t)
	a, _ := newPodsActuator(v1alpha1.ActionWaitForPods)
	g.Expect(a.Pods(t.Context(), nil)).To(ConsistOf("apps/web"))
	g.Expect(a.Pods(t.Context(), &metav1.LabelSelector{})).To(ConsistOf("apps/agent", "apps/web"), "a selector overrides the rules")

	a.incident.Spec.Steps = nil
	g.Expect(a.Pods(t.Context(), nil)).To(ConsistOf("apps/web"), "before the step has started")
}

func TestAnExcludedNodeHoldsAPowerCycleBack(t *testing.T) {
	g := NewWithT(t)
	a, workload := newPodsActuator(v1alpha1.ActionDrain)
	a.finding.MachinePool.Spec.Template.Annotations = map[string]string{clusterv1.ExcludeNodeDrainingAnnotation: ""}
	a.incident.Spec.Plan.Steps = append(a.incident.Spec.Plan.Steps, v1alpha1.RepairStep{Action: v1alpha1.ActionPowerCycle})

	g.Expect(a.Pods(t.Context(), nil)).To(ContainElement("apps/web"))
	g.Expect(a.Evict(t.Context())).To(ContainSubstring(clusterv1.ExcludeNodeDrainingAnnotation))
	g.Expect(workload.evicted).To(BeEmpty())
}

func TestAnInvalidOrUnreadableRuleHoldsTheDrain(t *testing.T) {
	invalidSelector := &metav1.LabelSelector{MatchLabels: map[string]string{"not a key": ""}}
	for want, hub := range map[string]client.Reader{
		"MachineDrainRule agents has an invalid selector":      hubWithSkipRule(invalidSelector),
		"cannot be listed: machinedrainrules is forbidden: no": hubThatForbidsLists(),
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			a, workload := newPodsActuator(v1alpha1.ActionDrain)
			g.Expect(a.Pods(t.Context(), nil)).NotTo(BeEmpty())

			a.hub.Live = hub
			g.Expect(a.Pods(t.Context(), nil)).Error().To(And(BeAssignableToTypeOf(steps.Failure{}), MatchError(ContainSubstring(want))))
			g.Expect(a.Evict(t.Context())).To(BeEmpty())
			g.Expect(workload.evicted).To(BeEmpty(), "the pods of the earlier poll are forgotten")
		})
	}
}
