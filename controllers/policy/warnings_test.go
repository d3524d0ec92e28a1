package policy_test

import (
	"testing"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestAHealthCheckThatCanNeverRepair(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 3)
	p.Patch(p.Hub, p.Check, `{"spec":{"remediation":{"triggerIf":{"unhealthyLessThanOrEqualTo":"20%"}}}}`)

	p.Step("the policy points it out", func() {
		policy := p.Enforce()
		p.AwaitReason(policy, v1alpha1.EnforcingReason, "can never repair", "rounds down to 0")
	})

	p.Step("a single failure is indeed held", func() {
		p.FailNode(p.Workers[0])
		p.AwaitIncident(p.Workers[0], v1alpha1.TooManyUnhealthyReason)
	})
}
