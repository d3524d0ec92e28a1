package simulation

// This file has the stories in which the causes, the rules or the host change during an incident.

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const cordonWhenHot = "{when: {conditions: [InletOverheat]}, steps: [{action: Cordon}]}"

func TestANewCauseChoosesAgain(t *testing.T) {
	s := newStory(t, "rules: ["+cordonWhenHot+"]")
	s.host.hot = true
	s.Expect(s.stepsAfter(5)).To(haveSteps("Cordon"))
	s.host.dead = true
	s.Expect(s.stepsAfter(5)).To(haveSteps("Cordon", "Replace"))
}

func TestTheFirstRuleCountsUntilItsCauseIsOver(t *testing.T) {
	s := newStory(t, "rules: ["+cordonWhenHot+", {when: {conditions: [GPUFault]}, steps: [{action: Replace}]}]")
	s.host.hot = true
	s.host.gpuFault = true
	s.Expect(s.stepsAfter(60)).To(haveSteps("Cordon"))
	s.host.hot = false
	s.Expect(s.stepsAfter(5)).To(haveSteps("Cordon", "Replace"))
}

func TestASymptomOfOurOwnStepDoesNotChooseAgain(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}"))
	s.host.gpuFault = true
	s.Expect(s.stepsAfter(1)).To(haveSteps("PowerCycle"))
	s.host.dead = true
	s.host.survivesReboot = true
	s.Expect(s.stepsAfter(120)).To(haveSteps("PowerCycle"), "the failed health check gets no Replace")
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.OutOfStepsReason))
}

func TestAnEditedRuleIsFollowedAndRepeatsNothingThatDestroys(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}, {action: Replace, requireApproval: true}"))
	s.host.gpuFault = true
	s.host.survivesReboot = true
	s.Expect(s.stepsAfter(20)).To(haveSteps("PowerCycle"))
	s.editPolicy(onGPUFault("{action: PowerCycle}, {action: Quarantine}"))
	s.Expect(s.stepsAfter(5)).To(haveSteps("PowerCycle", "Quarantine"))
}

func TestARuleWithALongerWaitTakesOverInTime(t *testing.T) {
	s := newStory(t, "rules: [{when: {conditions: [InletOverheat], for: 30m}, steps: [{action: Drain}]}, "+cordonWhenHot+"]")
	s.host.hot = true
	s.Expect(s.stepsAfter(29)).To(haveSteps("Cordon"))
	s.Expect(s.stepsAfter(3)).To(haveSteps("Cordon", "Drain"))
}

func TestANodeThatFlapsStaysCordoned(t *testing.T) {
	s := newStory(t, "rules: ["+cordonWhenHot+"]")
	for range 10 {
		s.host.hot = !s.host.hot
		s.Expect(s.stepsAfter(1)).To(haveSteps("Cordon"))
		s.Expect(s.host.node().Spec.Unschedulable).To(BeTrue())
	}
	s.stepsAfter(2)
	s.Expect(s.host.node().Spec.Unschedulable).To(BeFalse())
}

func TestAHostThatWillNotGoOnIsNotForgotten(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 5m}"))
	s.host.gpuFault = true
	s.host.refusesOn = true
	s.stepsAfter(60)
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.StepFailingReason))
	s.host.refusesOn = false
	s.stepsAfter(10)
	s.Expect(s.reasons()).To(ConsistOf("Recovered"))
}

func TestAHostThatWasLongOffGetsTimeToBoot(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}, {action: Replace}"))
	s.host.gpuFault = true
	s.waitUntil(time.Minute, "the host is off", func() bool { return s.host.off })
	s.killManager(time.Hour)
	s.Expect(s.stepsAfter(70)).To(haveSteps("PowerCycle"))
	s.Expect(s.reasons()).To(ConsistOf("Recovered"))
}

func TestANodeIsNotDrainedForAPowerCycleThatCannotWork(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: PowerCycle}"))
	s.host.gpuFault = true
	s.host.noBMC = true
	s.Expect(s.stepsAfter(5)).To(BeEmpty())
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.StepFailingReason))
}

func TestEscalationKeepsAnApproval(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, requireApproval: true}, {action: Replace}"))
	past := v1alpha1.HostIncident{ClusterName: s.host.cluster.name, Mode: v1alpha1.ModeEnforce, At: metav1.NewTime(s.now)}
	mustCreate(s.hub, &v1alpha1.HostRecord{
		ObjectMeta: named(names.HostRecord(s.host.id)),
		Spec:       v1alpha1.HostRecordSpec{Incidents: []v1alpha1.HostIncident{past, past}},
	})
	s.host.gpuFault = true
	s.Expect(s.stepsAfter(5)).To(BeEmpty())
	s.approveAll()
	s.Expect(s.stepsAfter(5)).To(haveSteps("Replace"))
}

func TestASkippedNodeGivesUpItsSlot(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: Replace}"))
	s.host.gpuFault = true
	s.host.drainBlocked = true
	s.stepsAfter(2)
	s.Expect(s.incidents()[0].Spec.Slot).To(Equal(v1alpha1.SlotRepair))
	s.setSkipped(s.host, true)
	s.stepsAfter(1)
	s.Expect(s.incidents()[0].Spec.Slot).To(Equal(v1alpha1.SlotOutOfService))
}

func TestANodeWithNoJobToWaitForIsRepairedThoughNoneMayBeCordoned(t *testing.T) {
	s := newStory(t, "budget: {maxOutOfService: {cluster: 0}}, rules: [{when: {conditions: [GPUFault]}, steps: [{action: Cordon}, {action: WaitForPods}, {action: Drain}, {action: Replace}]}]")
	s.host.gpuFault = true
	s.Expect(s.stepsAfter(5)).To(BeEmpty())
	s.Expect(s.host.cluster.api.delete(&corev1.Pod{ObjectMeta: named(s.host.name)})).To(Succeed())
	s.Expect(s.stepsAfter(5)).To(haveSteps("Drain", "Replace"))
}

func TestAHostInQuarantineIsNotReplacedBeforeItsNewIncidentHasCordonedIt(t *testing.T) {
	s := newStory(t, "")
	mustCreate(s.hub, &v1alpha1.HostRecord{
		ObjectMeta: named(names.HostRecord(s.host.id)),
		Spec:       v1alpha1.HostRecordSpec{HostID: s.host.id, QuarantinedAt: new(metav1.NewTime(s.now))},
	})
	s.setFrozen(s.host.cluster, true)
	s.wait(time.Minute)
	s.host.dead = true
	s.wait(2 * time.Minute)
	s.setFrozen(s.host.cluster, false)
	s.Expect(s.stepsAfter(5)).To(haveSteps("Quarantine"))
}
