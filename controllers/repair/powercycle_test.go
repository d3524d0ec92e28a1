package repair_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestAPowerCycleGoesOnlyWhereThePlatformSays(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	machine := p.Workers[0]
	rack := p.NewRack(machine)
	p.Patch(p.Hub, rack.Set, `{"spec":{"clusterNamespace":"another-tenant"}}`)
	p.Enforce("rules: [{when: {}, steps: [{action: PowerCycle}]}]")

	p.Step("not to the BMCs of another namespace", func() {
		p.FailNode(machine)
		p.AwaitIncident(machine, v1alpha1.StepFailingReason, "no BMCSet for namespace "+p.ID)
	})

	p.Step("not outside --bmc-networks", func() {
		hosts := `[{"providerID":"test://$ID/*","endpoint":"http://127.0.0.2:` + rack.Port + `"}]`
		p.Patch(p.Hub, rack.Set, `{"spec":{"clusterNamespace":"$ID","hosts":`+hosts+`}}`)
		awaitRetry(p, machine, "127.0.0.2 is outside --bmc-networks")
	})

	p.Step("neither the BMC nor the Node is touched", func() {
		p.Expect(rack.BMCs[machine.Name].Requests.Load()).To(BeZero())
		p.Expect(p.Node(machine)()).NotTo(machines.BeCordoned())
	})
}

// awaitRetry lets the delay of a failing step pass, and waits for the step to fail with another message.
func awaitRetry(p *machines.Test, machine *clusterv1.Machine, messagePart string) {
	p.T.Helper()
	p.Advance(10 * time.Second)
	p.AwaitIncident(machine, v1alpha1.StepFailingReason, messagePart)
}

func TestAPowerCycleThatIsCutShortLeavesNoHostOff(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 3)
	rack := p.NewRack(p.Workers...)
	frozen := p.Workers[0]
	p.Enforce(
		"breaker: {minNodes: 10}",
		"budget: {maxConcurrent: {cluster: 3}, maxOutOfService: {cluster: 3}}",
		"rules: [{when: {conditions: [Sick]}, steps: [{action: PowerCycle}]}]")

	// No controller frees the pod, so the host stays off for minutes unless the cycle is cut short.
	cutPower := func(machine *clusterv1.Machine) *v1alpha1.Remediation {
		p.RunPod(machine, machine.Name)
		p.SetNodeCondition(machine, machines.Sick, corev1.ConditionTrue)

		incident := p.AwaitIncident(machine, v1alpha1.PowerCyclingReason, "free its pods")
		p.Expect(p.Node(machine)()).To(machines.BeOutOfService())
		return incident
	}

	p.Step("by a freeze", func() {
		cutPower(frozen)
		p.CLI("freeze $ID")

		p.AwaitIncident(frozen, v1alpha1.FrozenReason)
		p.Expect(rack.BMCs[frozen.Name].IsOff()).To(BeFalse())
		p.Expect(p.Node(frozen)()).NotTo(machines.BeOutOfService())
		p.CLI("unfreeze $ID")
	})

	p.Step("by the deletion of its incident", func() {
		machine := p.Workers[1]
		incident := cutPower(machine)
		p.SetNodeCondition(machine, machines.Sick, corev1.ConditionFalse)
		p.Must(p.Hub.Delete(p.Ctx, incident))

		p.AwaitGone(p.Hub, incident)
		p.Expect(rack.BMCs[machine.Name].IsOff()).To(BeFalse())
		p.Expect(p.Node(machine)()).To(machines.BeInService())
		p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 4)), "both power cycles still count")
	})

	p.Step("by the deletion of the Cluster", func() {
		machine := p.Workers[2]
		cutPower(machine)

		// Cluster API's finalizer keeps a Cluster until its Machines are gone.
		p.Patch(p.Hub, p.Cluster.Cluster, `{"metadata":{"finalizers":["`+clusterv1.ClusterFinalizer+`"]}}`)
		p.Must(p.Hub.Delete(p.Ctx, p.Cluster.Cluster))

		p.AwaitOutcome(machine, v1alpha1.OutcomeReleased, "The Cluster is being deleted")
		p.AwaitOutcome(frozen, v1alpha1.OutcomeReleased, "The Cluster is being deleted")
		p.Expect(rack.BMCs[machine.Name].IsOff()).To(BeFalse())
	})

	p.Step("no incident's finalizer outlasts the Cluster", func() {
		p.Patch(p.Hub, p.Cluster.Cluster, `{"metadata":{"finalizers":null}}`)
		p.Eventually(p.IncidentReasons).Should(BeEmpty())
	})
}
