package budget_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestObserveMode(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 3)
	rack := p.NewRack(p.Workers...)
	policy := p.ApplyPolicy(v1alpha1.ModeObserve,
		"budget: {maxConcurrent: {cluster: 1}}",
		"rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}, {action: PowerCycle}]}]")
	p.AwaitReason(policy, v1alpha1.ObservingReason)

	p.Step("shows the steps that would be taken", func() {
		p.SetNodeCondition(p.Workers[0], machines.Sick, corev1.ConditionTrue)
		incident := p.AwaitIncident(p.Workers[0], v1alpha1.ObservingReason, "would take the step PowerCycle")
		p.Expect(machines.StepsOf(incident)).To(HaveExactElements("Drain Completed", "PowerCycle"))
	})

	p.Step("shows what the budget would hold", func() {
		p.SetNodeCondition(p.Workers[1], machines.Sick, corev1.ConditionTrue)
		p.AwaitIncident(p.Workers[1], v1alpha1.WaitingForBudgetReason, "Only observing", "maxConcurrent.cluster is 1")
	})

	p.Step("shows what the breaker would hold", func() {
		p.SetNodeCondition(p.Workers[2], machines.Sick, corev1.ConditionTrue)
		p.AwaitIncident(p.Workers[2], v1alpha1.BreakerOpenReason, "Only observing")
	})

	p.Step("changes nothing", func() {
		p.Expect(p.Cluster.Writes()).To(BeEmpty())
		for _, machine := range p.Workers {
			p.Expect(p.CountWritesTo(machine)).To(BeZero())
			p.Expect(rack.BMCs[machine.Name].Requests.Load()).To(BeZero())
		}
	})
}
