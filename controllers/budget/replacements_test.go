package budget_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

// newPoolThatCannotBoot has one worker, and a health check that fails a Machine whose infrastructure is not ready.
func newPoolThatCannotBoot(t *testing.T) *machines.Test {
	t.Helper()
	p := machines.NewTest(t, &suite, 1)
	p.Patch(p.Hub, p.Check, `{"spec":{"checks":{"unhealthyMachineConditions":[{"type":"InfrastructureReady","status":"False","timeoutSeconds":0}]}}}`)
	return p
}

// replaceWithFailure replaces a Machine when asked, by a Machine that fails before it has a Node.
func replaceWithFailure(p *machines.Test, machine *clusterv1.Machine) *clusterv1.Machine {
	p.T.Helper()
	replacement := p.ReplaceWhenAsked(machine, machines.MachineOptions{WithoutNode: true})
	p.AwaitIncident(machine, v1alpha1.WaitingForReplacementReason, replacement.Name)

	p.SetMachineCondition(replacement, metav1.Condition{
		Type:   clusterv1.MachineInfrastructureReadyCondition,
		Status: metav1.ConditionFalse,
		Reason: "NoCapacity",
	})
	p.AwaitOutcome(machine, v1alpha1.OutcomeReplacementFailed)
	return replacement
}

func TestAPoolBacksOffAfterAFailedReplacement(t *testing.T) {
	t.Parallel()
	p := newPoolThatCannotBoot(t)
	p.Enforce("replacements: {backoff: 20m}")
	var replacement *clusterv1.Machine

	p.Step("the next replacement waits", func() {
		p.FailNode(p.Workers[0])
		replacement = replaceWithFailure(p, p.Workers[0])

		p.AwaitIncident(replacement, v1alpha1.ReplacementBackoffReason)
		p.Advance(15 * time.Minute)
		p.Consistently(p.MachinesPutToOwner).Should(BeEmpty())
	})

	p.Step("it starts when the backoff is over", func() {
		p.Advance(5 * time.Minute)
		p.Eventually(p.OwnerRemediated(replacement)).Should(Equal(metav1.ConditionFalse))
	})
}

// The clock must not jump here, or the second new Machine would seem older than the request for it.
func TestAPoolStopsAfterTooManyFailedReplacements(t *testing.T) {
	t.Parallel()
	p := newPoolThatCannotBoot(t)
	p.Enforce("replacements: {backoff: 1s, maxFailures: 2}")

	const failed = string(v1alpha1.OutcomeReplacementFailed)
	machine := p.Workers[0]

	p.Step("the third replacement is not asked for", func() {
		p.FailNode(machine)
		machine = replaceWithFailure(p, machine)
		machine = replaceWithFailure(p, machine)

		p.Eventually(p.IncidentReasons).Should(ConsistOf(failed, failed, v1alpha1.ReplacementsStoppedReason))
		p.Consistently(p.MachinesPutToOwner, 3*time.Second).Should(BeEmpty(), "that outlasts the doubled backoff")
	})

	p.Step("a resume lets it through", func() {
		resume(p)
		p.AwaitReplaced(machine)
		p.Expect(p.IncidentReasons()).To(ConsistOf(failed, failed, string(v1alpha1.OutcomeReplaced)))
	})
}
