package budget_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

const oneAtATimeThreeAnHour = "budget: {maxConcurrent: {cluster: 1}, maxPerHour: {cluster: 3}}"

func TestWhenAllWorkersFailAtOnceTheBreakerOpens(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 6)
	p.Enforce(oneAtATimeThreeAnHour)

	for _, machine := range p.Workers {
		p.FailNode(machine)
	}

	// The first repair may start before the third failure is seen.
	isAtRest := BeElementOf(v1alpha1.BreakerOpenReason, v1alpha1.WaitingForOwnerReason)
	p.Eventually(p.IncidentReasons).Should(And(HaveLen(6), HaveEach(isAtRest)))
	p.Consistently(p.MachinesPutToOwner).Should(Or(BeEmpty(), HaveLen(1)))
}

func TestABreakerShowsBeforeItHoldsARepair(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 4)
	policy := p.Enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Replace, requireApproval: true}]}]")
	for _, machine := range p.Workers[:3] {
		p.SetNodeCondition(machine, "Sick", corev1.ConditionTrue)
		p.AwaitIncident(machine, v1alpha1.WaitingForApprovalReason)
	}

	message := p.AwaitReason(policy, v1alpha1.BreakerOpenReason).Message
	p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("RepairHold.Reason", v1alpha1.BreakerOpenReason)))

	p.RunCommandIn(message)
	p.AwaitReason(policy, v1alpha1.EnforcingReason)
	p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("RepairHold", BeNil())))
}

func TestWhenWorkersFailInTurnNoMoreThanTheBudgetIsReplaced(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 6)
	policy := p.Enforce(oneAtATimeThreeAnHour)

	const replaced = string(v1alpha1.OutcomeReplaced)
	showsOpenBreaker := ContainSubstring(p.Expand(`name="$ID/$ID",policy="fleet",policy_namespace="$ID",scope="cluster"} 1`))

	p.Step("the first two are replaced", func() {
		for _, machine := range p.Workers[:2] {
			p.FailNode(machine)
			p.AwaitReplaced(machine)
		}
	})

	p.Step("the third failure opens the breaker", func() {
		for _, machine := range p.Workers[2:] {
			p.FailNode(machine)
			p.AwaitIncident(machine, v1alpha1.BreakerOpenReason)
		}
		p.Consistently(p.MachinesPutToOwner).Should(BeEmpty())
	})

	p.Step("an event, the policy and a metric report the breaker", func() {
		p.Eventually(p.Events(v1alpha1.BreakerOpenReason)).Should(ContainElement(ContainSubstring("repairs there hold")))
		hasWarning := HaveField("Status.Warnings", ConsistOf(HaveField("Reason", v1alpha1.BreakerOpenReason)))
		p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(hasWarning)
		p.AwaitReason(policy, v1alpha1.BreakerOpenReason, "fleetwright repair resume")
		p.Expect(p.Controllers.Metrics()).To(showsOpenBreaker)
	})

	p.Step("after a resume, maxPerHour allows one more", func() {
		resume(p)
		var asked []clusterv1.Machine
		p.Eventually(p.MachinesPutToOwner).Should(ContainElement(Not(BeZero()), &asked))
		p.Expect(asked).To(HaveLen(1))
		p.AwaitReplaced(&asked[0])

		const waiting = v1alpha1.WaitingForBudgetReason
		p.Eventually(p.IncidentReasons).Should(ConsistOf(replaced, replaced, replaced, waiting, waiting, waiting))
		p.Consistently(p.MachinesPutToOwner).Should(BeEmpty())
		p.Expect(p.Controllers.Metrics()).NotTo(showsOpenBreaker)
		p.AwaitReason(policy, v1alpha1.EnforcingReason)
	})

	p.Step("an hour later, the next repair starts", func() {
		p.Advance(time.Hour + time.Minute)
		p.Eventually(p.MachinesPutToOwner).Should(HaveLen(1))
	})
}
