package simulation

// This file has the stories of the standby health checks.

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

const forever = 1000 * time.Hour

func TestTheStandbyActsAfterItsDelayAndNoSooner(t *testing.T) {
	s := newStory(t, "")
	s.killManager(forever)
	s.host.dead = true
	s.wait(29 * time.Minute)
	s.Expect(s.audit.handedOver).To(BeEmpty())
	s.awaitReplacement(s.host, 4*time.Minute)
}

func TestTheStandbyTakesNothingThatWasHeldWhenTheManagerDied(t *testing.T) {
	for name, hold := range map[string]func(*story){
		"by the budget": func(s *story) {
			s.editPolicy("budget: {maxPerHour: {cluster: 1}}")
			s.workers[1].dead = true
			s.awaitReplacement(s.workers[1], 3*time.Minute)
		},
		"by a freeze": func(s *story) { s.setFrozen(s.host.cluster, true) },
		"by suspend":  func(s *story) { s.setSuspended(true) },
		"by a quarantine": func(s *story) {
			s.editPolicy(onGPUFault("{action: Quarantine}"))
			s.host.gpuFault = true
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStory(t, "")
			hold(s)
			s.wait(time.Minute)
			s.host.dead = true
			s.wait(3 * time.Minute)
			s.killManager(forever)
			s.wait(2 * time.Hour)
			s.Expect(s.audit.handedOver).To(BeEmpty())
		})
	}
}

func TestTheStandbyLeavesAloneTheLastOfAMassFailure(t *testing.T) {
	s := newStory(t, "")
	for _, h := range s.workers[1:] {
		h.dead = true
	}
	s.wait(3 * time.Minute)
	s.killManager(forever)
	s.host.dead = true
	s.wait(2 * time.Hour)
	s.Expect(s.audit.handedOver).To(BeEmpty())
}

func TestTheStandbyReplacesNothingWhenAClusterComesBackFromALongOutage(t *testing.T) {
	s := newStory(t, "", clusterSize{workers: 2})
	s.host.cluster.cutOff = true
	s.wait(5 * time.Hour)
	s.host.cluster.cutOff = false
	// Cluster API reaches the cluster before its nodes have reported.
	s.runClusterAPI(s.host.cluster)
	s.wait(10 * time.Minute)
	s.Expect(s.audit.handedOver).To(BeEmpty())

	s.killManager(forever)
	s.host.dead = true
	s.awaitReplacement(s.host, 33*time.Minute)
}

func TestAReplacementThatTheStandbyWinsIsCharged(t *testing.T) {
	s := newStory(t, "budget: {maxPerHour: {cluster: 1}}")
	s.Expect(s.host.cluster.api.delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: s.host.name}})).To(Succeed())
	s.awaitReplacement(s.host, time.Minute)
	s.Expect(s.audit.handedOver).To(HaveLen(1))

	next := s.workers[1]
	next.dead = true
	s.wait(50 * time.Minute)
	s.Expect(s.reasons()).To(ConsistOf(string(v1alpha1.OutcomeReplaced), v1alpha1.WaitingForBudgetReason))
	s.awaitReplacement(next, 12*time.Minute)
}

func TestAConvergedFleetWithStandbysCostsNoWritesAcrossARestart(t *testing.T) {
	s := newStory(t, "")
	before := s.audit.changes
	s.killManager(time.Minute)
	s.wait(time.Hour)
	s.Expect(s.audit.changes).To(Equal(before))
}

func TestAManagerThatDiesAtAnyWriteOfItsTakeoverLeavesTheClusterRepaired(t *testing.T) {
	for writes := range 4 {
		s := &story{WithT: NewWithT(t), fleet: newFleet(1, clusterSize{workers: 3})}
		s.noGlitches = true
		s.enforce(v1alpha1.RemediationPolicySpec{})
		s.managerReturnsAt = s.now.Add(forever)
		made := 0
		s.refuse = func(client.Object) error {
			made++
			s.manager.killed = made > writes
			return s.manager.checkAlive()
		}
		s.wait(time.Minute)
		s.killManager(forever)
		s.hosts[0].dead = true
		s.awaitReplacement(s.hosts[0], 33*time.Minute)
	}
}

func TestAMachineThatCannotBeLabelledIsStillRepairedAndKeptFromTheStandby(t *testing.T) {
	s := newStory(t, onGPUFault("{action: Quarantine}"))
	s.refuse = func(object client.Object) error {
		if _, isMachine := object.(*clusterv1.Machine); isMachine {
			return errors.New("a webhook refuses it")
		}
		return nil
	}
	s.host.gpuFault = true
	s.waitUntil(time.Minute, "the host is in quarantine", func() bool { return s.isQuarantined(s.host) })
	s.host.dead = true
	s.wait(time.Hour)
	s.Expect(s.audit.handedOver).To(BeEmpty())
}

func TestAManagerThatReturnsToAMassFailureHasNothingReplaced(t *testing.T) {
	s := newStory(t, "", clusterSize{workers: 5})
	s.killManager(time.Hour)
	for _, h := range s.workers[:3] {
		h.dead = true
	}
	s.wait(59 * time.Minute)
	// The other controllers are quick: they get a pass before each of health's writes.
	isBetweenWrites := false
	s.refuse = func(client.Object) error {
		if !isBetweenWrites {
			isBetweenWrites = true
			s.runClusterAPI(s.host.cluster)
			s.manager.catchUp(reflect.TypeFor[*v1alpha1.Remediation]())
			s.manager.repair.work()
			s.manager.catchUp(reflect.TypeFor[*v1alpha1.Remediation]())
			s.manager.admission.work()
			isBetweenWrites = false
		}
		return nil
	}
	s.waitUntil(2*time.Minute, "all have an incident", func() bool { return len(s.incidents()) == 3 })
	s.refuse = nil
	s.wait(5 * time.Minute)
	s.Expect(s.audit.handedOver).To(BeEmpty())
	s.Expect(s.reasons()).To(HaveEach(v1alpha1.BreakerOpenReason))
	s.Expect(s.workers[:3]).To(HaveEach(Satisfy(func(h *host) bool { return standby.HasIncidentLabel(h.machine()) })))
}

func TestTheStandbyTakesNothingThatFailedWhileItsClusterWasPaused(t *testing.T) {
	for _, suspended := range []bool{false, true} {
		s := newStory(t, "")
		s.setPaused(s.host.cluster, true)
		s.setSuspended(suspended)
		s.wait(time.Minute)
		s.host.dead = true
		s.wait(3 * time.Hour)
		if suspended {
			s.killManager(forever)
		}
		s.setPaused(s.host.cluster, false)
		s.wait(5 * time.Hour)
		s.Expect(s.audit.handedOver).To(BeEmpty())
	}
}

func TestTheStandbyDoesNotGoOnWinningRacesAgainstALivingManager(t *testing.T) {
	for budget, most := range map[string]int{"": 2, "budget: {maxPerHour: {cluster: 1}}": 1} {
		s := newStory(t, budget)
		for _, h := range s.workers {
			s.Expect(h.cluster.api.delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name}})).To(Succeed())
			s.wait(40 * time.Second)
		}
		s.Expect(s.audit.handedOver).To(HaveLen(most))
	}
}

func TestTheStandbysOfOneClusterShareWhatItMayRepairAtOnce(t *testing.T) {
	s := newStory(t, "", clusterSize{workers: 8})
	edit(s.hub, s.host.cluster.name, func(check *clusterv1.MachineHealthCheck) {
		check.Spec.Selector.MatchLabels = map[string]string{"pool": "0"}
	})
	for i, h := range s.workers {
		pool := map[string]string{"pool": fmt.Sprint(i / 2)}
		edit(s.hub, h.name, func(machine *clusterv1.Machine) { maps.Copy(machine.Labels, pool) })
		if i > 0 && i%2 == 0 {
			first := get[*clusterv1.MachineHealthCheck](s.hub.objects, h.cluster.name)
			check := &clusterv1.MachineHealthCheck{ObjectMeta: named("pool-" + pool["pool"]), Spec: *first.Spec.DeepCopy()}
			check.Spec.Selector.MatchLabels = pool
			mustCreate(s.hub, check)
		}
	}
	s.wait(time.Minute)
	s.killManager(forever)
	for _, h := range s.workers[:7] {
		h.dead = true
	}
	s.wait(2 * time.Hour)
	s.Expect(s.audit.handedOver).To(HaveLen(1), "only the last pool has a lone failure")
}

func TestTheStandbyStaysUntilItsHealthCheckIsHandedBack(t *testing.T) {
	s := newStory(t, "")
	s.refuse = func(client.Object) error { return errors.New("a webhook refuses it") }
	s.deletePolicy()
	s.wait(time.Minute)
	s.killManager(forever)
	s.host.dead = true
	s.awaitReplacement(s.host, 33*time.Minute)
}

func TestAManagerThatDiesDuringARepairLeavesTheStandbyAbleToRepair(t *testing.T) {
	s := newStory(t, "", clusterSize{workers: 3})
	edit(s.hub, s.host.cluster.name, func(check *clusterv1.MachineHealthCheck) {
		check.Spec.Remediation.TriggerIf.UnhealthyLessThanOrEqualTo = new(intstr.FromString("40%"))
	})
	s.host.dead = true
	s.waitUntil(2*time.Minute, "the owner is asked", func() bool { return isOwnerAsked(s.host.machine()) })
	s.killManager(forever)
	s.awaitReplacement(s.host, time.Minute)
	s.workers[1].dead = true
	s.awaitReplacement(s.workers[1], 33*time.Minute)
}
