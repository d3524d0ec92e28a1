package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

// awaitStandby waits until Cluster API's controller runs the standby on this many Machines.
func (p *pool) awaitStandby(targets int) *clusterv1.MachineHealthCheck {
	p.T.Helper()
	standby := p.standby()
	p.Eventually(fixture.Live(p.Fixture, p.Hub, standby)).Should(HaveField("Status.Targets", HaveLen(targets)))
	return standby
}

// While the manager is down, Cluster API must repair a lone failure and nothing else. The three pools
// go through one outage together.
func TestTheStandbyWhileTheManagerIsDown(t *testing.T) {
	t.Parallel()
	s, server := newPrivateScenario(t)
	mixed := s.poolOn(server, 4)
	frozen := newScenarioIn(t, s.sandbox).poolOn(server, 1)
	massFailure := newScenarioIn(t, s.sandbox).poolOn(server, 4)
	deletedMachines := func() []int {
		return []int{mixed.countDeletedMachines(), frozen.countDeletedMachines(), massFailure.countDeletedMachines()}
	}

	workers := mixed.workers()
	quarantined := workers[0]
	needsApproval := workers[1]
	ordinary := workers[2]
	slowToDelete := workers[3]
	frozenMachine := frozen.workers()[0]
	failingTogether := massFailure.workers()[:3]

	// The standby leaves out the Machines that Fleetwright would not replace unasked.
	const soon = "standby: {after: 3s}"
	mixed.Patch(s.Hub, needsApproval, `{"metadata":{"labels":{"precious":"true"}}}`)
	mixed.ApplyPolicy(v1alpha1.ModeEnforce, soon, `rules: [
		{when: {conditions: [Sick]}, steps: [{action: Quarantine}]},
		{when: {machineSelector: {matchLabels: {precious: "true"}}}, steps: [{action: Replace, requireApproval: true}]}]`)
	frozen.ApplyPolicy(v1alpha1.ModeEnforce, soon)
	massFailure.enforce(soon)
	mixed.SetNodeCondition(quarantined, machines.Sick, corev1.ConditionTrue)
	mixed.AwaitIncident(quarantined, v1alpha1.QuarantinedReason)

	standby := mixed.awaitStandby(2)
	s.Expect(standby.Labels).NotTo(HaveKey(clusterv1.ProviderNameLabel), "clusterctl delete would remove it")
	s.Expect(standby.OwnerReferences).To(ConsistOf(HaveField("Kind", clusterv1.ClusterKind)))
	frozen.awaitStandby(1)
	massFailure.awaitStandby(4)

	frozenOwner := frozen.pauseOwnerOf(frozenMachine)
	s.sandbox.Manager.Kill()

	// Nodes fail in all three pools. The hook keeps one replacement under way until the manager is back.
	const hook = clusterv1.PreTerminateDeleteHookAnnotationPrefix + "/stay"
	mixed.Annotate(slowToDelete, hook, "")
	frozen.FailNode(frozenMachine)
	for _, machine := range failingTogether {
		massFailure.FailNode(machine)
	}
	for _, machine := range workers {
		mixed.FailNode(machine)
	}

	// A freeze from the command line stops the standby without the manager.
	request := frozen.OwnerRemediated(frozenMachine)
	frozen.Eventually(request).Should(Equal(metav1.ConditionFalse))
	frozen.CLI("freeze $ID")
	frozen.Eventually(fixture.Live(frozen.Fixture, s.Hub, frozen.standby())).Should(havePausedCondition(metav1.ConditionTrue))
	frozen.Expect(request()).To(BeEmpty(), "the standby's request is taken back")
	frozen.RemoveAnnotation(frozenOwner, clusterv1.PausedAnnotation)

	// Only the two Machines that nothing holds are replaced.
	mixed.AwaitGone(s.Hub, ordinary)
	mixed.Eventually(fixture.Live(s.Fixture, s.Hub, slowToDelete)).Should(HaveField("DeletionTimestamp", Not(BeNil())))
	for _, machine := range failingTogether {
		massFailure.Eventually(massFailure.Verdict(machine)).Should(Equal(metav1.ConditionFalse))
	}
	s.Consistently(deletedMachines).Should(Equal([]int{2, 0, 0}))

	frozen.CLI("unfreeze $ID")
	frozen.AwaitGone(s.Hub, frozenMachine)

	// The manager comes back, and takes over where Cluster API has got to.
	s.Must(s.sandbox.Manager.Start(s.Ctx))
	incident := mixed.AwaitIncident(slowToDelete, v1alpha1.MachineDeletingReason)
	s.Expect(machines.StepsOf(incident)).To(HaveExactElements("Replace Completed"))
	s.Expect(mixed.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 5)), "what Cluster API began counts against the budget")

	mixed.RemoveAnnotation(slowToDelete, hook)
	mixed.AwaitOutcome(slowToDelete, v1alpha1.OutcomeReplaced)
	mixed.AwaitIncident(needsApproval, v1alpha1.WaitingForApprovalReason)
	massFailure.AwaitIncident(failingTogether[2], v1alpha1.BreakerOpenReason)

	mixed.workers()
	frozen.workers()
	s.Consistently(deletedMachines).Should(Equal([]int{2, 1, 0}), "nothing is replaced twice")
}

func TestTheStandbyFollowsThePolicy(t *testing.T) {
	p := newPool(t, 3)
	workers := p.workers()
	policy := p.enforce()
	livePolicy := fixture.Live(p.Fixture, p.Hub, policy)
	standby := p.awaitStandby(3)

	sayWhyNoStandby := func(messagePart string) OmegaMatcher {
		return HaveField("Status.NoStandby", ConsistOf(HaveField("Message", ContainSubstring(messagePart))))
	}

	p.Step("its timeouts are half an hour longer than the health check's", func() {
		p.Expect(standby.Spec.Checks.NodeStartupTimeoutSeconds).To(HaveValue(BeEquivalentTo(600 + 1800)))
		p.Expect(standby.Spec.Checks.UnhealthyNodeConditions).To(HaveEach(HaveField("TimeoutSeconds", HaveValue(BeEquivalentTo(1800)))))
		p.Eventually(livePolicy).Should(And(HaveField("Status.HealthChecks", int32(1)), HaveField("Status.StandbyHealthChecks", int32(1))))
	})

	// A deleted Node has no timeout, so either controller may be first.
	p.Step("a Machine whose Node is deleted is replaced once, and counted once", func() {
		p.DeleteNode(workers[0])

		p.AwaitOutcome(workers[0], v1alpha1.OutcomeReplaced)
		p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 5)))
		p.Expect(p.countDeletedMachines()).To(Equal(1))
	})

	p.Step("a person's pause stays, and the policy reports it", func() {
		p.Annotate(standby, clusterv1.PausedAnnotation, "")
		p.Eventually(livePolicy).Should(sayWhyNoStandby(standby.Name + " is paused"))

		p.RemoveAnnotation(standby, clusterv1.PausedAnnotation)
		p.Eventually(livePolicy).Should(HaveField("Status.NoStandby", BeEmpty()))
	})

	p.Step("it is paused while the policy is suspended", func() {
		p.ApplyPolicy(v1alpha1.ModeEnforce, "suspend: true")
		p.Eventually(p.AnnotationsOf(standby)).Should(HaveKey(clusterv1.PausedAnnotation))
	})

	p.Step("there is none if every replacement needs an approval", func() {
		p.enforce("rules: [{when: {}, steps: [{action: Replace, requireApproval: true}]}]")

		p.AwaitGone(p.Hub, standby)
		p.Eventually(livePolicy).Should(sayWhyNoStandby("rules[0] wants an approval"))
	})

	faulty := workers[1]
	p.Step("it leaves out a Machine that has an incident", func() {
		p.enforce("rules: [{when: {conditions: [GPUFault]}, steps: [{action: Cordon}]}]")
		p.SetNodeCondition(faulty, v1alpha1.GPUFaultCondition, corev1.ConditionTrue)

		p.AwaitIncident(faulty, v1alpha1.WaitingForRecoveryReason)
		p.awaitStandby(2)
	})

	p.Step("it goes at a hand-back, which keeps a faulty Node cordoned", func() {
		p.Expect(p.CLI("release $ID --yes")).To(ContainSubstring("Node " + faulty.Name + " stays cordoned, since its condition GPUFault is True"))

		p.AwaitOutcome(faulty, v1alpha1.OutcomeReleased, "stays cordoned")
		p.Consistently(p.Node(faulty)).Should(machines.BeCordoned())
		p.Expect(p.Exists(p.Hub, standby)()).To(BeFalse())

		var labelled clusterv1.MachineList
		p.Must(p.Hub.List(p.Ctx, &labelled, client.InNamespace(p.ID), client.HasLabels{v1alpha1.IncidentLabel}))
		p.Expect(labelled.Items).To(BeEmpty())
	})
}
