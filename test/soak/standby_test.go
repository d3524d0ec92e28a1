package soak

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

const (
	// usualStandbyDelay outlasts a handover, but not a cluster that is left without a replica.
	usualStandbyDelay = time.Minute
	// outageStandbyDelay makes a short outage count as a long one.
	outageStandbyDelay = 5 * time.Second

	// deletionHook keeps a replacement under way.
	deletionHook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/soak"
)

// One node fails in one pool, and two in each of the others, which is more than a standby may repair.
func TestTheStandbyRepairsWhileEveryReplicaIsDead(t *testing.T) {
	t.Parallel()
	f := startFleet(t)
	f.addReplica()
	f.awaitShares()
	f.applyPolicy(outageStandbyDelay)
	f.awaitStandbys(outageStandbyDelay)
	for _, replica := range f.sandbox.Replicas() {
		replica.Kill()
	}

	pools := f.clusters[:clustersWithMachines]
	losesOne := f.pick(pools)
	var beyondLimit []string
	for _, c := range pools {
		if c != losesOne {
			beyondLimit = append(beyondLimit, f.failNodes(c, 2)...)
		}
	}
	f.Expect(beyondLimit).To(HaveLen(2 * (len(pools) - 1)))
	for _, machine := range f.machinesOf(losesOne) {
		f.setDeletionHook(machine.Name, `""`)
	}
	f.leftToStandby = f.failNodes(losesOne, 1)[0]

	f.Eventually(f.machine).WithArguments(f.leftToStandby).Should(HaveField("DeletionTimestamp", Not(BeNil())))
	for _, name := range beyondLimit {
		f.Eventually(f.machine).WithArguments(name).Should(And(Satisfy(hasFailedItsCheck), HaveField("DeletionTimestamp", BeNil())))
	}

	// The standby's replacement takes one place in the budget, and the other pools must share the rest.
	f.keepManagerRunning()
	f.addReplica()
	f.Eventually(f.incidents).Should(ContainElement(And(
		HaveField("Spec.MachineName", f.leftToStandby),
		HaveField("Spec.Slot", v1alpha1.SlotRepair),
		HaveField("Spec.Steps", ConsistOf(HaveField("ByClusterAPI", true))),
	)))
	f.Eventually(f.incidents).Should(ContainElement(And(
		HaveField("Spec.MachineName", BeElementOf(beyondLimit)),
		HaveField("Spec.Steps", Not(BeEmpty())),
	)))
	for _, machine := range f.machinesOf(losesOne) {
		f.setDeletionHook(machine.Name, "null")
	}

	f.applyPolicy(usualStandbyDelay)
	f.publishRelease()
	f.upgradeChart()
	f.awaitConvergence()
	f.expectGatesConsulted()
	f.expectPromisesKept()
}

func hasFailedItsCheck(machine *clusterv1.Machine) bool {
	return conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
}

func (f *fleet) machine(name string) (*clusterv1.Machine, error) {
	var machine clusterv1.Machine
	err := f.sandbox.Hub.Get(f.ctx, keyOf(name), &machine)
	return &machine, err
}

// setDeletionHook takes the annotation's value as JSON.
func (f *fleet) setDeletionHook(name, value string) {
	machine := &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}}
	patch := testenv.MergePatch(`{"metadata":{"annotations":{%q:%s}}}`, deletionHook, value)
	f.retry(func() error { return f.sandbox.Hub.Patch(f.ctx, machine, patch) })
}

// awaitStandbys waits until Fleetwright runs each pool's health check, and Cluster API runs its standby on the whole pool.
func (f *fleet) awaitStandbys(delay time.Duration) {
	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		for _, c := range f.clusters[:clustersWithMachines] {
			var check, standby clusterv1.MachineHealthCheck
			g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf(c.Name+"-workers"), &check)).To(Succeed())
			g.Expect(capi.ClaimStateOf(&check)).To(Equal(capi.Claimed), check.Name)

			g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf(names.Standby(check.Name)), &standby)).To(Succeed())
			g.Expect(standby.Annotations).To(HaveKeyWithValue(v1alpha1.StandbyDelayAnnotation, delay.String()), standby.Name)
			g.Expect(standby.Status.Targets).To(HaveLen(poolSize), standby.Name)

			// A standby that has used up its cluster's budget is paused for the rest of the hour.
			hasRepaired := f.hasIncidentFor(c, f.leftToStandby)
			isPaused := metav1.HasAnnotation(standby.ObjectMeta, clusterv1.PausedAnnotation)
			g.Expect(isPaused).To(Equal(hasRepaired), "the pause of %s", standby.Name)
		}
	}).Should(Succeed())
}

func (f *fleet) hasIncidentFor(c *cluster, machine string) bool {
	for _, incident := range f.incidents() {
		if incident.Spec.ClusterName == c.Name && incident.Spec.MachineName == machine {
			return true
		}
	}
	return false
}

// expectStandbyIdleOtherwise requires that the budget has admitted the replacement of every other failed Machine.
func (f *fleet) expectStandbyIdleOtherwise() {
	var admitted []string
	for _, incident := range f.incidents() {
		for _, step := range incident.Spec.Steps {
			if step.Action == v1alpha1.ActionReplace && !step.ByClusterAPI {
				admitted = append(admitted, incident.Spec.MachineName)
			}
		}
	}
	f.Expect(admitted).To(ConsistOf(f.failed.Clone().Delete(f.leftToStandby).UnsortedList()))
}
