package simulation

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

const hotCordons = "{when: {conditions: [InletOverheat]}, steps: [{action: Cordon}]}"

func TestANewCauseChoosesAgain(t *testing.T) {
	s := newStory(t, "rules: ["+hotCordons+"]")
	s.host.hot = true
	s.Expect(s.after(5)).To(are("Cordon"))
	s.host.dead = true
	s.Expect(s.after(5)).To(are("Cordon", "Replace"))
}

func TestTheFirstRuleCountsUntilItsCauseIsOver(t *testing.T) {
	s := newStory(t, "rules: ["+hotCordons+", {when: {conditions: [GPUFault]}, steps: [{action: Replace}]}]")
	s.host.hot, s.host.gpuFault = true, true
	s.Expect(s.after(60)).To(are("Cordon"))
	s.host.hot = false
	s.Expect(s.after(5)).To(are("Cordon", "Replace"))
}

func TestASymptomOfOurOwnStepDoesNotChooseAgain(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}"))
	s.host.gpuFault = true
	s.Expect(s.after(1)).To(are("PowerCycle"))
	s.host.dead, s.host.stubborn = true, true
	s.Expect(s.after(120)).To(are("PowerCycle"), "the failed health check gets no Replace")
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.OutOfStepsReason))
}

func TestAnEditedRuleIsFollowedAndRepeatsNothingThatDestroys(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}, {action: Replace, requireApproval: true}"))
	s.host.gpuFault, s.host.stubborn = true, true
	s.Expect(s.after(20)).To(are("PowerCycle"))
	s.editPolicy(onGPUFault("{action: PowerCycle}, {action: Quarantine}"))
	s.Expect(s.after(5)).To(are("PowerCycle", "Quarantine"))
}

func TestARuleWithALongerWaitTakesOverInTime(t *testing.T) {
	s := newStory(t, "rules: [{when: {conditions: [InletOverheat], for: 30m}, steps: [{action: Drain}]}, "+hotCordons+"]")
	s.host.hot = true
	s.Expect(s.after(29)).To(are("Cordon"))
	s.Expect(s.after(3)).To(are("Cordon", "Drain"))
}

func TestANodeThatFlapsStaysCordoned(t *testing.T) {
	s := newStory(t, "rules: ["+hotCordons+"]")
	for range 10 {
		s.host.hot = !s.host.hot
		s.Expect(s.after(1)).To(are("Cordon"))
		s.Expect(s.host.node().Spec.Unschedulable).To(BeTrue())
	}
	s.after(2)
	s.Expect(s.host.node().Spec.Unschedulable).To(BeFalse())
}

func TestAHostThatWillNotGoOnIsNotForgotten(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 5m}"))
	s.host.gpuFault, s.host.refusesOn = true, true
	s.after(60)
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.StepFailingReason))
	s.host.refusesOn = false
	s.after(10)
	s.Expect(s.reasons()).To(ConsistOf("Recovered"))
}

func TestAHostThatWasLongOffGetsTimeToBoot(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, timeout: 10m}, {action: Replace}"))
	s.host.gpuFault = true
	s.waitUntil(time.Minute, "the host is off", func() bool { return s.host.off })
	s.killManager(time.Hour)
	s.Expect(s.after(70)).To(are("PowerCycle"))
	s.Expect(s.reasons()).To(ConsistOf("Recovered"))
}

func TestANodeIsNotDrainedForAPowerCycleThatCannotWork(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: PowerCycle}"))
	s.host.gpuFault, s.host.noBMC = true, true
	s.Expect(s.after(5)).To(BeEmpty())
	s.Expect(s.reasons()).To(ConsistOf(v1alpha1.StepFailingReason))
}

func TestEscalationKeepsAnApproval(t *testing.T) {
	s := newStory(t, onGPUFault("{action: PowerCycle, requireApproval: true}, {action: Replace}"))
	past := v1alpha1.HostIncident{ClusterName: s.host.cluster.name, Mode: v1alpha1.ModeEnforce, At: metav1.NewTime(s.now)}
	mustCreate(s.hub, &v1alpha1.HostRecord{ObjectMeta: named(names.HostRecord(s.host.id)), Spec: v1alpha1.HostRecordSpec{Incidents: []v1alpha1.HostIncident{past, past}}})
	s.host.gpuFault = true
	s.Expect(s.after(5)).To(BeEmpty())
	s.approveAll()
	s.Expect(s.after(5)).To(are("Replace"))
}

func TestASkippedNodeGivesUpItsSlot(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: Replace}"))
	s.host.gpuFault, s.host.drainBlocked = true, true
	s.after(2)
	s.Expect(s.incidents()[0].Spec.Slot).To(Equal(v1alpha1.SlotRepair))
	s.setSkipped(s.host, true)
	s.after(1)
	s.Expect(s.incidents()[0].Spec.Slot).To(Equal(v1alpha1.SlotOutOfService))
}

func TestANodeWithNoJobToWaitForIsRepairedThoughNoneMayBeCordoned(t *testing.T) {
	s := newStory(t, "budget: {maxOutOfService: {cluster: 0}}, rules: [{when: {conditions: [GPUFault]}, steps: [{action: Cordon}, {action: WaitForPods}, {action: Drain}, {action: Replace}]}]")
	s.host.gpuFault = true
	s.Expect(s.after(5)).To(BeEmpty())
	s.Expect(s.host.cluster.api.delete(&corev1.Pod{ObjectMeta: named(s.host.name)})).To(Succeed())
	s.Expect(s.after(5)).To(are("Drain", "Replace"))
}

func TestAHostInQuarantineIsNotReplacedBeforeItsNewIncidentHasCordonedIt(t *testing.T) {
	s := newStory(t, "")
	record := &v1alpha1.HostRecord{ObjectMeta: named(names.HostRecord(s.host.id)), Spec: v1alpha1.HostRecordSpec{HostID: s.host.id, QuarantinedAt: new(metav1.NewTime(s.now))}}
	mustCreate(s.hub, record)
	s.setFrozen(s.host.cluster, true)
	s.wait(time.Minute)
	s.host.dead = true
	s.wait(2 * time.Minute)
	s.setFrozen(s.host.cluster, false)
	s.Expect(s.after(5)).To(are("Quarantine"))
}
