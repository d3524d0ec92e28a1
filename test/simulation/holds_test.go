package simulation

// This file has the stories in which a person, or an in-place update, stops a repair.

import (
	"errors"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func giveNodesAMinute(check *clusterv1.MachineHealthCheck) {
	check.Spec.Checks.UnhealthyNodeConditions[0].TimeoutSeconds = new(int32(60))
}

func (s *story) deletePolicy() {
	edit(s.hub, policyName, func(policy *v1alpha1.RemediationPolicy) { policy.Finalizers = nil })
	s.Expect(s.hub.delete(s.policy())).To(Succeed())
}

func TestNoHoldLeavesAHostOffOrTainted(t *testing.T) {
	for name, stop := range map[string]func(*story){
		"a freeze":                func(s *story) { s.setFrozen(s.host.cluster, true) },
		"suspend":                 func(s *story) { s.setSuspended(true) },
		"a skip":                  func(s *story) { s.setSkipped(s.host, true) },
		"a paused Cluster":        func(s *story) { s.setPaused(s.host.cluster, true) },
		"the policy's deletion":   (*story).deletePolicy,
		"the incident's deletion": func(s *story) { s.Expect(s.hub.delete(s.openIncident(s.host))).To(Succeed()) },
	} {
		for _, moment := range []string{"off", "tainted"} {
			t.Run(name+" once it is "+moment, func(t *testing.T) {
				s := newStory(t, onGPUFault("{action: PowerCycle}"))
				edit(s.hub, s.host.cluster.name, giveNodesAMinute)
				s.host.gpuFault = true
				s.waitUntil(time.Minute, "the host is "+moment, func() bool { return s.host.off && (moment == "off" || len(s.host.node().Spec.Taints) > 0) })
				stop(s)
				s.wait(time.Minute)
				s.Expect(s.host.off).To(BeFalse())
				s.Expect(s.host.node().Spec.Taints).To(BeEmpty())
			})
		}
	}
}

func TestAHostIsTurnedOnWhenItsBMCReturnsAfterTheStepHasTimedOut(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 5m}, {action: Replace}"))
	s.host.gpuFault = true
	s.host.outdated = true
	s.waitUntil(time.Minute, "the host is off", func() bool { return s.host.off })
	s.host.bmcDown = true
	s.wait(time.Hour)
	s.host.bmcDown = false
	s.wait(time.Minute)
	s.Expect(s.host.off).To(BeFalse())
}

func TestDeletingAnIncidentReleasesItsNodeAndForgetsNoBudget(t *testing.T) {
	s := newStory(t, "healthyFor: 2h, budget: {maxPerHour: {cluster: 1}}, "+onGPUFault("{action: PowerCycle}"))
	s.host.gpuFault = true
	s.wait(5 * time.Minute)
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.RecoveringReason))

	for range 2 {
		deleted := s.incidents()[0]
		s.Expect(s.hub.delete(deleted)).To(Succeed())
		s.wait(time.Minute)
		s.Expect(s.incidents()).NotTo(ContainElement(HaveField("UID", deleted.UID)))
		s.Expect(s.host.node().Spec.Unschedulable).To(BeFalse())
	}

	next := s.workers[1]
	next.dead = true
	s.wait(45 * time.Minute)
	s.Expect(reasonOf(s.openIncident(next))).To(Equal(v1alpha1.WaitingForBudgetReason))
	s.awaitReplacement(next, 15*time.Minute)
}

func TestAnIncidentCanBeDeletedWhenItsClusterIsGoneForGood(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Cordon}"))
	s.host.gpuFault = true
	s.wait(time.Minute)
	s.host.cluster.cutOff = true
	s.Expect(s.hub.delete(s.openIncident(s.host))).To(Succeed())
	s.wait(6 * time.Minute)
	s.Expect(s.incidents()).To(BeEmpty())
}

func TestAnInPlaceUpdateIsNotDisturbed(t *testing.T) {
	for action, step := range map[v1alpha1.Action]string{
		"Drain":      "{action: Drain}",
		"PowerCycle": "{action: PowerCycle}",
		"External":   "{action: External, templateRef: {apiVersion: example.com/v1, kind: RebootTemplate, name: reboot}}",
	} {
		t.Run(string(action), func(t *testing.T) {
			s := newStory(t, onGPUFault("{action: Cordon}, "+step))
			s.setUpdating(s.host, true)
			s.host.gpuFault = true
			s.Expect(s.stepsAfter(120)).To(haveSteps("Cordon"))
			s.setUpdating(s.host, false)
			s.Expect(s.stepsAfter(1)).To(haveSteps("Cordon", action))
		})
	}
}

func TestAMachineThatDiesInAnUpdateIsStillReplaced(t *testing.T) {
	s := newStory(t, "rules: [{when: {}, steps: [{action: PowerCycle}, {action: Replace}]}]")
	s.setUpdating(s.host, true)
	s.host.dead = true
	s.Expect(s.stepsAfter(29)).To(BeEmpty())
	s.awaitReplacement(s.host, 5*time.Minute)
}

func TestMachinesThatWereHeldAtAHandBackReturnToClusterAPIOnceTheyRecover(t *testing.T) {
	s := newStory(t, "budget: {maxConcurrent: {cluster: 0}}")
	held := s.workers[:2]
	for _, h := range held {
		h.dead = true
	}
	s.wait(3 * time.Minute)
	// A move drops the status of Machines.
	edit(s.hub, held[1].name, func(machine *clusterv1.Machine) { machine.Status.Conditions = nil })
	s.deletePolicy()
	s.wait(10 * time.Minute)
	for _, h := range held {
		s.Expect(isSkipped(h.machine())).To(BeTrue(), "it was being held")
		s.Expect(conditions.Has(h.machine(), clusterv1.MachineHealthCheckSucceededCondition)).To(BeFalse(), "nothing would correct our verdict")
	}

	held[0].dead = false
	s.wait(time.Minute)
	s.Expect(isSkipped(held[0].machine())).To(BeFalse())
	s.Expect(isSkipped(held[1].machine())).To(BeTrue())
}

func TestAHandBackLeavesANodeWithAFaultCordoned(t *testing.T) {
	s := newStory(t, "healthyFor: 1h, budget: {maxOutOfService: {cluster: 2}}, "+onGPUFault("{action: Cordon}"))
	faulty := s.workers[0]
	cured := s.workers[1]
	faulty.gpuFault = true
	cured.gpuFault = true
	s.wait(time.Minute)
	cured.gpuFault = false
	annotate[*clusterv1.Cluster](s.fleet, faulty.cluster.name, v1alpha1.HandedBackAnnotation, "true")
	s.wait(time.Minute)
	s.Expect(s.reasons()).To(HaveEach(string(v1alpha1.OutcomeReleased)))
	s.Expect(faulty.node().Spec.Unschedulable).To(BeTrue())
	s.Expect(s.incidents()[0].Status.Conditions[0].Message).To(And(ContainSubstring("stays cordoned"), ContainSubstring("GPUFault")))
	s.Expect(cured.node().Spec.Unschedulable).To(BeFalse())
}

func TestAPersonCanGiveUpAStepForTheNext(t *testing.T) {
	s := newStory(t, onGPUFault("{action: WaitForPods, timeout: 24h}, {action: Drain}, {action: PowerCycle, requireApproval: true}, {action: Replace}"))
	s.host.gpuFault = true
	s.host.drainBlocked = true
	next := func(action string) {
		annotate[*v1alpha1.Remediation](s.fleet, s.openIncident(s.host).Name, v1alpha1.NextAnnotation, action)
	}
	s.Expect(s.stepsAfter(5)).To(haveSteps("WaitForPods"))
	next("WaitForPods")
	s.Expect(s.stepsAfter(5)).To(haveSteps("WaitForPods", "Drain"))
	next("WaitForPods")
	s.Expect(s.stepsAfter(5)).To(haveSteps("WaitForPods", "Drain"), "that step is over, and no other is given up in its place")
	next("Drain")
	s.wait(5 * time.Minute)
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.WaitingForApprovalReason))
	next("PowerCycle")
	s.Expect(s.stepsAfter(5)).To(haveSteps("WaitForPods", "Drain", "Replace"))
}

func TestAPersonsReleaseLiftsTheCordonUnlessTheFaultOpensANewIncident(t *testing.T) {
	s := newStory(t, "budget: {maxOutOfService: {cluster: 2}}, "+onGPUFault("{action: Cordon}"))
	edit(s.hub, s.host.cluster.name, func(check *clusterv1.MachineHealthCheck) { check.Spec.Checks.UnhealthyNodeConditions = nil })
	faulty := s.workers[0]
	silent := s.workers[1]
	faulty.gpuFault = true
	silent.gpuFault = true
	s.wait(time.Minute)
	// A dead host's signal is Unknown.
	silent.gpuFault = false
	silent.dead = true
	s.editPolicy("budget: {maxOutOfService: {cluster: 0}}, " + onGPUFault("{action: Cordon}"))
	s.wait(time.Minute)
	for _, h := range []*host{faulty, silent} {
		annotate[*v1alpha1.Remediation](s.fleet, s.openIncident(h).Name, v1alpha1.ReleaseAnnotation, "true")
	}
	s.wait(time.Minute)
	s.Expect(silent.node().Spec.Unschedulable).To(BeFalse())
	s.Expect(faulty.node().Spec.Unschedulable).To(BeTrue())

	faulty.gpuFault = false
	s.wait(3 * time.Minute)
	s.Expect(faulty.node().Spec.Unschedulable).To(BeFalse(), "the new incident lifts the old one's cordon")
}

func TestAHandBackThatCannotFinishLeavesNoHostOff(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle}"))
	s.host.gpuFault = true
	s.waitUntil(time.Minute, "the host is off", func() bool { return s.host.off })
	s.refuse = func(object client.Object) error {
		if _, isCheck := object.(*clusterv1.MachineHealthCheck); isCheck {
			return errors.New("Cluster API's webhook is down")
		}
		return nil
	}
	s.deletePolicy()
	s.wait(5 * time.Minute)
	s.Expect(s.host.off).To(BeFalse())
}

func TestAnIncidentThatIsDeletedDuringAnOutageLeavesNoMarkOnItsNode(t *testing.T) {
	for step, outage := range map[string]time.Duration{"Cordon": 4 * time.Minute, "PowerCycle": 2 * time.Hour} {
		s := newStory(t, onGPUFault("{action: "+step+"}"))
		s.host.gpuFault = true
		s.waitUntil(time.Minute, "the step acts", func() bool {
			return s.host.node().Spec.Unschedulable && (step == "Cordon" || len(s.host.node().Spec.Taints) > 0)
		})
		s.host.gpuFault = false
		s.host.cluster.cutOff = true
		s.Expect(s.hub.delete(s.openIncident(s.host))).To(Succeed())
		s.wait(outage)
		s.host.cluster.cutOff = false
		s.wait(5 * time.Minute)
		s.Expect(s.host.node().Spec).To(And(HaveField("Unschedulable", false), HaveField("Taints", BeEmpty())))
	}
}

func TestAFreezeDoesNotUseUpAStepsTimeout(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle}, {action: Replace}"))
	s.host.gpuFault = true
	s.host.bmcDown = true
	s.wait(3 * time.Minute)
	s.setFrozen(s.host.cluster, true)
	s.wait(time.Hour)
	s.setFrozen(s.host.cluster, false)
	s.Expect(s.stepsAfter(25)).To(HaveEach(v1alpha1.ActionPowerCycle))
	s.awaitReplacement(s.host, 10*time.Minute)
}

func TestDeletingAnIncidentWhoseMachineIsBeingReplacedFreesNoSlot(t *testing.T) {
	s := newStory(t, oneAtATime)
	next := s.workers[1]
	s.host.dead = true
	s.host.deletionHangs = true
	s.waitUntil(2*time.Minute, "the owner deletes", func() bool { return s.host.machine().DeletionTimestamp != nil })
	deleted := s.openIncident(s.host)
	s.Expect(s.hub.delete(deleted)).To(Succeed())
	next.dead = true
	s.wait(30 * time.Minute)
	s.Expect(s.incidents()).NotTo(ContainElement(HaveField("UID", deleted.UID)))
	s.Expect(reasonOf(s.openIncident(next))).To(Equal(v1alpha1.WaitingForBudgetReason))

	s.host.deletionHangs = false
	s.awaitReplacement(next, 2*time.Minute)
}
