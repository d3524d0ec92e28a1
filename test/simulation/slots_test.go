package simulation

// This file has the stories in which an incident that does not move must not hold others up.

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const oneAtATime = "budget: {maxConcurrent: {cluster: 1}}"

func (s *story) holdsSlot(h *host) bool {
	incident := s.openIncident(h)
	return incident != nil && incident.Spec.Slot == v1alpha1.SlotRepair
}

func TestRefusedRequestsGiveBackTheirSlotsAndTheirHourlyUnits(t *testing.T) {
	s := newStory(t, "budget: {maxPerHour: {cluster: 2}}")
	for _, old := range s.workers[:2] {
		old.dead = true
		old.outdated = true
	}
	s.wait(3 * time.Minute)
	s.workers[2].dead = true
	s.awaitReplacement(s.workers[2], 3*time.Minute)

	s.workers[0].outdated = false
	s.awaitReplacement(s.workers[0], 6*time.Minute)
}

func TestARefusedRequestDoesNotCountAgainstItsHost(t *testing.T) {
	s := newStory(t, "hosts: {quarantineAfter: 1}")
	s.host.dead = true
	s.host.outdated = true
	s.wait(5 * time.Minute)
	s.host.dead = false
	s.wait(5 * time.Minute)
	s.host.dead = true
	s.host.outdated = false
	s.awaitReplacement(s.host, 3*time.Minute)
}

func TestDeferredRequestsMakeWayForTheControlPlaneThatTheyWaitFor(t *testing.T) {
	s := newStory(t, "")
	s.host.cluster.deferring = true
	s.workers[0].dead = true
	s.workers[1].dead = true
	s.wait(90 * time.Second)
	s.controlPlane[0].dead = true
	s.awaitReplacement(s.controlPlane[0], 5*time.Minute)

	s.host.cluster.deferring = false
	s.awaitReplacement(s.host, 3*time.Minute)
}

func TestASingleControlPlaneMachineHoldsNoWorkerUp(t *testing.T) {
	s := newStory(t, oneAtATime, clusterSize{workers: 8, controlPlane: 1})
	s.controlPlane[0].dead = true
	s.wait(3 * time.Minute)
	s.host.dead = true
	s.awaitReplacement(s.host, 3*time.Minute)
}

func TestARefusedReplaceStillTimesOutIntoTheNextStep(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Replace, timeout: 10m, onTimeout: Next}, {action: Quarantine}"))
	s.host.gpuFault = true
	s.host.outdated = true
	s.wait(9 * time.Minute)
	s.Expect(s.isQuarantined(s.host)).To(BeFalse())
	s.waitUntil(4*time.Minute, "the host is in quarantine", func() bool { return s.isQuarantined(s.host) })
}

func TestEveryFailedMachineOfAControlPlaneIsPutToItsOwner(t *testing.T) {
	for _, budget := range []string{"", oneAtATime} {
		s := newStory(t, budget)
		lostKubelet := s.controlPlane[0]
		lostEtcd := s.controlPlane[1]
		lostKubelet.dead = true
		lostEtcd.dead = true
		lostEtcd.survivesReboot = true
		s.waitUntil(2*time.Minute, "both are put to the owner", func() bool { return isOwnerAsked(lostKubelet.machine()) && isOwnerAsked(lostEtcd.machine()) })
		s.awaitReplacement(lostEtcd, time.Minute)
		s.awaitReplacement(lostKubelet, 3*time.Minute)
	}
}

func TestOneDeadClusterStopsRepairInNoOther(t *testing.T) {
	s := newStory(t, "", clusterSize{workers: 12}, clusterSize{workers: 4})
	for _, h := range s.workers {
		h.dead = true
	}
	s.wait(3 * time.Minute)
	s.Expect(s.reasons()).To(HaveEach(v1alpha1.BreakerOpenReason))
	lone := s.clusters[1].hosts[0]
	lone.dead = true
	s.awaitReplacement(lone, 3*time.Minute)
}

func TestWhatStandsStillGivesItsSlotBackInTheStatedTime(t *testing.T) {
	const external = "{action: External, onTimeout: Hold, templateRef: {apiVersion: example.com/v1, kind: RebootTemplate, name: %s}}"
	for name, stall := range map[string]struct {
		steps string
		// before runs as the fault appears, and then runs once the incident has its slot.
		before, then func(*story, *host)
		within       time.Duration
	}{
		"a drain that a disruption budget blocks": {
			steps:  "{action: Drain}, {action: Replace}",
			before: func(_ *story, h *host) { h.drainBlocked = true },
			within: 30 * time.Minute,
		},
		"a Machine whose deletion hangs": {
			steps:  "{action: Replace}",
			before: func(_ *story, h *host) { h.deletionHangs = true },
			within: time.Hour,
		},
		"a BMC that does not answer": {
			steps:  "{action: PowerCycle}",
			before: func(_ *story, h *host) { h.bmcDown = true },
			within: 2 * time.Minute,
		},
		"a host that will not go on": {
			steps:  "{action: PowerCycle}",
			before: func(_ *story, h *host) { h.refusesOn = true },
			within: 30 * time.Minute,
		},
		"a template that is missing": {steps: fmt.Sprintf(external, "missing"), within: 2 * time.Minute},
		"a remediator that does not help": {
			steps:  fmt.Sprintf(external, "reboot"),
			before: func(_ *story, h *host) { h.survivesReboot = true },
			within: time.Hour,
		},
		"a replacement in a cluster that is cut off": {
			steps:  "{action: Replace}",
			then:   func(_ *story, h *host) { h.cluster.cutOff = true },
			within: time.Hour,
		},
		"a remediator in a cluster that is frozen": {
			steps:  fmt.Sprintf(external, "reboot"),
			then:   func(s *story, h *host) { s.setFrozen(h.cluster, true) },
			within: time.Hour,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "budget: {maxConcurrent: {total: 1}, maxPerHour: {total: 2}}, "+onGPUFault(stall.steps))
			s.host.gpuFault = true
			if stall.before != nil {
				stall.before(s, s.host)
			}
			s.waitUntil(time.Minute, "the incident has the slot", func() bool { return s.holdsSlot(s.host) })
			if stall.then != nil {
				stall.then(s, s.host)
			}
			// The second failure finds the hourly budget free too.
			for _, other := range s.clusters[1].hosts[:2] {
				other.dead = true
				s.awaitReplacement(other, stall.within+35*time.Minute)
				if other == s.clusters[1].hosts[0] {
					s.Expect(s.Since(s.incidents()[0].Spec.DetectedAt.Time)).To(BeNumerically("<", stall.within+3*time.Minute))
					s.wait(time.Hour)
				}
			}
		})
	}
}

func TestADrainThatGaveItsSlotBackIsFinishedLater(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: Replace}"))
	s.host.gpuFault = true
	s.host.drainBlocked = true
	steps := s.stepsAfter(300)
	s.Expect(steps).To(HaveEach(v1alpha1.ActionDrain))
	s.Expect(len(steps)).To(BeNumerically("<=", 2), "the tries do not make the record grow")
	s.host.drainBlocked = false
	s.awaitReplacement(s.host, 4*time.Minute)
}

func TestAPoolThatIsScaledDownFreesTheSlotOnceItHasItsSize(t *testing.T) {
	for _, when := range []string{"while the Machine is deleted", "while its replacement starts"} {
		t.Run(when, func(t *testing.T) {
			s := newStory(t, "")
			if when == "while its replacement starts" {
				s.awaitSlowReplacement()
			} else {
				s.host.dead = true
				s.waitUntil(2*time.Minute, "the owner deletes", func() bool { return s.host.machine().DeletionTimestamp != nil })
			}
			s.scaleDown(s.host)
			s.wait(time.Minute)
			s.Expect(s.reasons()).To(ConsistOf(string(v1alpha1.OutcomeReplaced)))
		})
	}
}

func TestTheIncidentsOfAClusterThatHangsInDeletionEndWithTheirHostsOn(t *testing.T) {
	s := newStory(t, "budget: {maxConcurrent: {total: 2}}, "+onGPUFault("{action: Drain}, {action: PowerCycle}"))
	s.workers[1].gpuFault = true
	s.workers[1].drainBlocked = true
	s.host.gpuFault = true
	s.host.refusesOn = true
	s.waitUntil(time.Minute, "the host is off", func() bool { return s.host.off })

	s.host.refusesOn = false
	s.Expect(s.hub.delete(s.host.cluster.object())).To(Succeed())
	s.wait(time.Minute)
	s.Expect(s.host.off).To(BeFalse())
	s.Expect(s.incidents()).To(And(HaveLen(2), HaveEach(HaveField("Spec.EndedAt", Not(BeNil())))))
	other := s.clusters[1].hosts[0]
	other.dead = true
	s.awaitReplacement(other, 3*time.Minute)
}

func TestAMachinesDrainTimeoutRunsOnWhileItsDrainRests(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Drain}, {action: Replace}"))
	edit(s.hub, s.host.name, func(machine *clusterv1.Machine) { machine.Spec.Deletion.NodeDrainTimeoutSeconds = new(int32(3600)) })
	s.host.gpuFault = true
	s.host.drainBlocked = true
	s.Expect(s.stepsAfter(59)).To(HaveEach(v1alpha1.ActionDrain))
	s.awaitReplacement(s.host, 5*time.Minute)
}

func TestTheFailedMachinesOfAControlPlaneShareOneSlot(t *testing.T) {
	s := newStory(t, "")
	for _, member := range s.controlPlane[:2] {
		member.dead = true
		member.deletionHangs = true
	}
	s.waitUntil(2*time.Minute, "both are with the owner", func() bool { return s.holdsSlot(s.controlPlane[0]) && s.holdsSlot(s.controlPlane[1]) })
	s.Expect(s.host.cluster.api.delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.host.name}})).To(Succeed())
	s.manager.run()
	s.Expect(s.holdsSlot(s.host)).To(BeTrue())
}

func TestARequestThatIsTakenBackForARecoveryCostsNothing(t *testing.T) {
	s := newStory(t, "budget: {maxPerHour: {cluster: 3}}")
	s.host.cluster.deferring = true
	for range 3 {
		s.host.dead = true
		s.wait(100 * time.Second)
		s.host.dead = false
		s.wait(4 * time.Minute)
	}
	s.host.cluster.deferring = false
	s.host.dead = true
	s.awaitReplacement(s.host, 3*time.Minute)
}

func TestAReplacementThatARolloutDeletesHasNotFailed(t *testing.T) {
	s := newStory(t, "")
	s.awaitSlowReplacement()
	s.Expect(s.hub.delete(s.host.machine())).To(Succeed())
	s.manager.run()
	s.wait(time.Minute)
	s.Expect(s.reasons()).To(ConsistOf(string(v1alpha1.OutcomeReplaced)))
	s.workers[1].dead = true
	s.awaitReplacement(s.workers[1], 2*time.Minute)
}

// awaitSlowReplacement fails the host, and leaves its incident waiting for a new Machine that is not Ready yet.
func (s *story) awaitSlowReplacement() {
	edit(s.hub, s.host.cluster.name, giveNodesAMinute)
	s.host.dead = true
	s.waitUntil(2*time.Minute, "the owner deletes", func() bool { return s.host.machine().DeletionTimestamp != nil })
	s.tick(time.Second)
	s.provision(s.host)
	s.host.off = true
	s.reportConditions(s.host)
	s.manager.run()
	s.Expect(s.incidents()[0].Spec.Replacement.MachineName).To(Equal(s.host.name))
}
