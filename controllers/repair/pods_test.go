package repair

import (
	"context"
	"errors"
	"testing"

	. "github.com/onsi/gomega"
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

// newPodsWorld returns a pool's node with the pods web, agent and done, in a running step. A rule skips agent.
func newPodsWorld(action v1alpha1.Action) (*world, *podsWorkload) {
	pod := func(name string, phase corev1.PodPhase) client.Object {
		return &corev1.Pod{
			ObjectMeta: metav1.ObjectMeta{Namespace: "apps", Name: name, Labels: map[string]string{"app": name}},
			Spec:       corev1.PodSpec{NodeName: "node"}, Status: corev1.PodStatus{Phase: phase},
		}
	}
	workload := &podsWorkload{client: fake.NewClientBuilder().
		WithObjects(pod("web", corev1.PodRunning), pod("agent", corev1.PodRunning), pod("done", corev1.PodSucceeded)).
		WithIndex(&corev1.Pod{}, "spec.nodeName", func(client.Object) []string { return []string{"node"} }).Build()}
	hub := podsHub(&metav1.LabelSelector{MatchLabels: map[string]string{"app": "agent"}})

	view := &state.View{ClusterPolicy: &state.ClusterPolicy{Cluster: &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet"}}}, Workload: workload}
	pool := &clusterv1.MachinePool{ObjectMeta: metav1.ObjectMeta{Name: "gpus"}}
	return &world{
		pass:    &pass{Reconciler: &Reconciler{Hub: &state.Hub{Live: hub, Clock: clock.RealClock{}}}, View: view},
		finding: &diagnosis.Finding{Subject: diagnosis.Subject{MachinePool: pool}},
		incident: &v1alpha1.Remediation{Spec: v1alpha1.RemediationSpec{
			NodeName: "node", Plan: v1alpha1.RepairPlan{Steps: []v1alpha1.RepairStep{{Action: action}}}, Steps: []v1alpha1.StepRecord{{Action: action}},
		}},
	}, workload
}

// podsHub has a rule that skips these pods in the pool gpus.
func podsHub(skipped *metav1.LabelSelector) client.WithWatch {
	rule := &clusterv1.MachineDrainRule{ObjectMeta: metav1.ObjectMeta{Namespace: "fleet", Name: "agents"}, Spec: clusterv1.MachineDrainRuleSpec{
		Drain:    clusterv1.MachineDrainRuleDrainConfig{Behavior: clusterv1.MachineDrainRuleDrainBehaviorSkip},
		Machines: []clusterv1.MachineDrainRuleMachineSelector{{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{clusterv1.MachinePoolNameLabel: "gpus"}}}},
		Pods:     []clusterv1.MachineDrainRulePodSelector{{Selector: skipped}},
	}}
	return fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithObjects(rule).Build()
}

func TestAPoolsNodeIsDrainedByThePoolsRules(t *testing.T) {
	g := NewWithT(t)
	w, workload := newPodsWorld(v1alpha1.ActionDrain)
	g.Expect(w.Pods(t.Context(), nil)).To(ConsistOf("apps/done", "apps/web"))
	g.Expect(w.Evict(t.Context())).To(BeEmpty())
	g.Expect(workload.evicted).To(ConsistOf("done", "web"))
}

func TestWaitForPodsWaitsForTheUnfinishedPodsOfADrain(t *testing.T) {
	g := NewWithT(t)
	w, _ := newPodsWorld(v1alpha1.ActionWaitForPods)
	g.Expect(w.Pods(t.Context(), nil)).To(ConsistOf("apps/web"))
	g.Expect(w.Pods(t.Context(), &metav1.LabelSelector{})).To(ConsistOf("apps/agent", "apps/web"), "a selector overrides the rules")
	w.incident.Spec.Steps = nil
	g.Expect(w.Pods(t.Context(), nil)).To(ConsistOf("apps/web"), "before the step has started")
}

func TestAnExcludedNodeHoldsAPowerCycleBack(t *testing.T) {
	g := NewWithT(t)
	w, workload := newPodsWorld(v1alpha1.ActionDrain)
	w.finding.MachinePool.Spec.Template.Annotations = map[string]string{clusterv1.ExcludeNodeDrainingAnnotation: ""}
	w.incident.Spec.Plan.Steps = append(w.incident.Spec.Plan.Steps, v1alpha1.RepairStep{Action: v1alpha1.ActionPowerCycle})
	g.Expect(w.Pods(t.Context(), nil)).To(ContainElement("apps/web"))
	g.Expect(w.Evict(t.Context())).To(ContainSubstring(clusterv1.ExcludeNodeDrainingAnnotation))
	g.Expect(workload.evicted).To(BeEmpty())
}

func TestAnInvalidOrUnreadableRuleHoldsTheDrain(t *testing.T) {
	forbid := func(context.Context, client.WithWatch, client.ObjectList, ...client.ListOption) error {
		return apierrors.NewForbidden(schema.GroupResource{Resource: "machinedrainrules"}, "", errors.New("no right"))
	}
	for want, hub := range map[string]client.Reader{
		"MachineDrainRule agents has an invalid selector":      podsHub(&metav1.LabelSelector{MatchLabels: map[string]string{"not a key": ""}}),
		"cannot be listed: machinedrainrules is forbidden: no": interceptor.NewClient(podsHub(nil), interceptor.Funcs{List: forbid}),
	} {
		t.Run(want, func(t *testing.T) {
			g := NewWithT(t)
			w, workload := newPodsWorld(v1alpha1.ActionDrain)
			holds := And(BeAssignableToTypeOf(steps.Failure{}), MatchError(ContainSubstring(want)))
			g.Expect(w.Pods(t.Context(), nil)).NotTo(BeEmpty())
			w.Live = hub
			g.Expect(w.Evict(t.Context())).Error().To(holds)
			g.Expect(w.Pods(t.Context(), nil)).Error().To(holds)
			g.Expect(workload.evicted).To(BeEmpty())
		})
	}
}
