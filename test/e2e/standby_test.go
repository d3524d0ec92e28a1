package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// noStandby is for a test in which Cluster API's controller must write nothing.
const noStandby = "standby: {enabled: false}"

func (p *pool) standby() *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{ObjectMeta: p.Meta(names.Standby(p.check.Name))}
}

// awaitStandby waits until Cluster API's controller runs it on so many Machines.
func (p *pool) awaitStandby(machines int) *clusterv1.MachineHealthCheck {
	p.T.Helper()
	standby := p.standby()
	p.Eventually(fixture.Live(p.Fixture, p.Hub, standby)).Should(HaveField("Status.Targets", HaveLen(machines)))
	return standby
}

func TestWithTheManagerKilledForGoodClusterAPIRepairsALoneFailureAndNothingElse(t *testing.T) {
	t.Parallel()
	w, server := newPrivateScenario(t)
	const soon = "standby: {after: 3s}"
	lone, frozen, mass := w.poolOn(server, 4), newScenarioIn(t, w.sandbox).poolOn(server, 1), newScenarioIn(t, w.sandbox).poolOn(server, 4)
	machines := lone.workers()
	quarantined, held, failing, slow := machines[0], machines[1], machines[2], machines[3]
	lone.Patch(w.Hub, held, `{"metadata":{"labels":{"precious":"true"}}}`)
	lone.policy(v1alpha1.ModeEnforce, soon, `rules: [{when: {conditions: [Sick]}, steps: [{action: Quarantine}]},
		{when: {machineSelector: {matchLabels: {precious: "true"}}}, steps: [{action: Replace, requireApproval: true}]}]`)
	frozen.policy(v1alpha1.ModeEnforce, soon)
	mass.enforce(soon)
	lone.signal(quarantined, "Sick", corev1.ConditionTrue)
	lone.awaitIncident(quarantined, v1alpha1.QuarantinedReason)
	standby := lone.awaitStandby(2)
	w.Expect(standby.Labels).NotTo(HaveKey(clusterv1.ProviderNameLabel), "clusterctl delete would take it")
	w.Expect(standby.OwnerReferences).To(ConsistOf(HaveField("Kind", clusterv1.ClusterKind)))
	frozen.awaitStandby(1)
	mass.awaitStandby(4)
	frozenMachine, massMachines := frozen.workers()[0], mass.workers()[:3]
	owner := frozen.pauseOwnerOf(frozenMachine)

	w.sandbox.Manager.Kill()
	frozen.fail(frozenMachine)
	asked := frozen.conditionOf(frozenMachine, clusterv1.MachineOwnerRemediatedCondition)
	frozen.Eventually(asked).Should(Equal(metav1.ConditionFalse))
	frozen.CLI("freeze $ID")
	frozen.Eventually(fixture.Live(frozen.Fixture, w.Hub, frozen.standby())).Should(Satisfy(func(standby *clusterv1.MachineHealthCheck) bool {
		return conditions.IsTrue(standby, clusterv1.PausedCondition)
	}))
	frozen.Expect(asked()).To(BeEmpty(), "what the standby had asked for is taken back")
	frozen.RemoveAnnotation(owner, clusterv1.PausedAnnotation)
	for _, machine := range massMachines {
		mass.fail(machine)
	}
	// The hook keeps one replacement under way until the manager is back.
	hook := clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/stay"
	lone.Annotate(slow, hook, "")
	for _, machine := range machines {
		lone.fail(machine)
	}
	lone.AwaitGone(w.Hub, failing)
	lone.Eventually(fixture.Live(w.Fixture, w.Hub, slow)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
	for _, machine := range massMachines {
		mass.Eventually(mass.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)).Should(Equal(metav1.ConditionFalse))
	}
	w.Consistently(func() []int { return []int{lone.deletions(), frozen.deletions(), mass.deletions()} }).Should(Equal([]int{2, 0, 0}))
	frozen.CLI("unfreeze $ID")
	frozen.AwaitGone(w.Hub, frozenMachine)

	w.Must(w.sandbox.Manager.Start(w.Ctx))
	w.Expect(stepsOf(lone.awaitIncident(slow, v1alpha1.MachineDeletingReason))).To(Equal([]string{"Replace Completed"}))
	w.Expect(lone.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 5)), "what Cluster API began is charged")
	lone.RemoveAnnotation(slow, hook)
	lone.awaitIncident(slow, string(v1alpha1.OutcomeReplaced))
	lone.awaitIncident(held, v1alpha1.WaitingForApprovalReason)
	mass.awaitIncident(massMachines[2], v1alpha1.BreakerOpenReason)
	lone.workers()
	frozen.workers()
	w.Consistently(func() []int { return []int{lone.deletions(), frozen.deletions(), mass.deletions()} }).Should(Equal([]int{2, 1, 0}), "nothing is replaced twice")
}

func TestTheStandbyFollowsThePolicyAndGoesAtAHandBack(t *testing.T) {
	p := newPool(t, 3)
	policy, machines := p.enforce(), p.workers()
	standby := p.awaitStandby(3)
	p.Expect(standby.Spec.Checks.NodeStartupTimeoutSeconds).To(HaveValue(BeEquivalentTo(600 + 1800)))
	p.Expect(standby.Spec.Checks.UnhealthyNodeConditions).To(HaveEach(HaveField("TimeoutSeconds", HaveValue(BeEquivalentTo(1800)))))
	p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(HaveField("Status", And(HaveField("HealthChecks", int32(1)), HaveField("StandbyHealthChecks", int32(1)))))

	// A deleted Node has no timeout, so either controller may be first.
	p.Must(nodeServer.Delete(p.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machines[0].Name}}))
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeReplaced))
	p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 5)))
	p.Expect(p.deletions()).To(Equal(1))

	// A person's pause stays, and the policy says what it costs.
	p.Patch(p.Hub, standby, `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":""}}}`)
	p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(HaveField("Status.NoStandby", ConsistOf(HaveField("Message", ContainSubstring(standby.Name+" is paused")))))
	p.Patch(p.Hub, standby, `{"metadata":{"annotations":{"cluster.x-k8s.io/paused":null}}}`)
	p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(HaveField("Status.NoStandby", BeEmpty()))

	p.policy(v1alpha1.ModeEnforce, "suspend: true")
	p.Eventually(fixture.Live(p.Fixture, p.Hub, standby)).Should(HaveField("Annotations", HaveKey(clusterv1.PausedAnnotation)))
	p.enforce("rules: [{when: {}, steps: [{action: Replace, requireApproval: true}]}]")
	p.AwaitGone(p.Hub, standby)
	p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(HaveField("Status.NoStandby", ConsistOf(HaveField("Message", ContainSubstring("rules[0] wants an approval")))))

	p.enforce("rules: [{when: {conditions: [GPUFault]}, steps: [{action: Cordon}]}]")
	p.signal(machines[1], v1alpha1.GPUFaultCondition, corev1.ConditionTrue)
	p.awaitIncident(machines[1], v1alpha1.WaitingForRecoveryReason)
	p.awaitStandby(2)
	p.Expect(p.CLI("release $ID --yes")).To(ContainSubstring("Node " + machines[1].Name + " stays cordoned, since its condition GPUFault is True"))
	p.awaitIncident(machines[1], string(v1alpha1.OutcomeReleased), "stays cordoned")
	p.Consistently(p.node(machines[1])).Should(cordoned(true))
	p.Expect(p.Exists(p.Hub, standby)()).To(BeFalse())
	var labelled clusterv1.MachineList
	p.Must(p.Hub.List(p.Ctx, &labelled, client.InNamespace(p.ID), client.HasLabels{v1alpha1.IncidentLabel}))
	p.Expect(labelled.Items).To(BeEmpty())
}
