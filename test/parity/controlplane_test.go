package parity

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestControlPlaneReplacesOneOfThree(t *testing.T) {
	t.Parallel()
	k := newKCPStory(t, 3)
	k.enforce()
	before := k.awaitWhole(kcpOldVersion)
	failed := before[0]

	k.Expect(k.plane.KillHost(k.ctx, failed)).To(Succeed())

	k.awaitReplaced(failed)
	k.Expect(k.awaitWhole(kcpOldVersion)).To(ContainElements(before[1:]))
	k.Consistently(k.history.deleted).Should(Equal([]string{failed}))
	k.Expect(k.history.created()).To(HaveLen(4))
	k.Eventually(k.lastRemediated).Should(Equal(failed))
}

// The controller counts a member with an alarm as lost. It must refuse the Machine
// that failed first, and can go on only if it is also asked about the second.
func TestControlPlaneChoosesBetweenTwo(t *testing.T) {
	t.Parallel()
	k := newKCPStory(t, 3)
	k.enforce()
	a, b, leader := k.followersAndLeader()

	k.Expect(k.plane.KillKubelet(k.ctx, a)).To(Succeed())
	k.Expect(k.plane.ExhaustEtcd(k.ctx, b)).To(Succeed())

	k.awaitRequest(a)
	k.awaitRequest(b)
	k.awaitReplaced(b)
	k.awaitReplaced(a)
	k.Expect(k.awaitWhole(kcpOldVersion)).To(ContainElement(leader))
	k.Expect(k.history.deleted()).To(Equal([]string{b, a}))
	k.Expect(k.history.created()).To(HaveLen(5))
}

// The controller takes a dead member for healthy, since it is listed and has no alarm. So
// it deletes the Machine that failed first, whose member etcd then refuses to give up.
// Cluster API alone gets no further, and Fleetwright must get as far.
func TestControlPlaneKeepsQuorumWithADeadMember(t *testing.T) {
	t.Parallel()
	for name, hasPolicy := range map[string]bool{"ClusterAPIAlone": false, "Enforce": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			k := newKCPStory(t, 3)
			if hasPolicy {
				k.enforce()
			}
			a, b, leader := k.followersAndLeader()

			k.Expect(k.plane.KillKubelet(k.ctx, a)).To(Succeed())
			k.Expect(k.plane.KillEtcd(k.ctx, b)).To(Succeed())

			k.awaitRequest(a)
			k.awaitRequest(b)
			k.Eventually(k.lastRemediated).Should(Equal(a))
			waitsForHook := HaveField("Reason", clusterv1.MachineDeletingWaitingForPreTerminateHookReason)
			k.Eventually(k.condition).WithArguments(a, clusterv1.MachineDeletingCondition).Should(waitsForHook)
			k.Consistently(k.condition, 15*time.Second, time.Second).WithArguments(a, clusterv1.MachineDeletingCondition).Should(waitsForHook)
			k.Eventually(k.plane.Etcd).WithContext(k.ctx).Should(HaveField("Voters", ConsistOf(a, b, leader)))
			k.Expect(k.history.deleted()).To(Equal([]string{a}))
		})
	}
}

// The upgrade would take an old Machine away by itself. A new Machine that fails stops it until that Machine is remediated.
func TestControlPlaneFinishesItsUpgradeAfterAFailure(t *testing.T) {
	t.Parallel()
	k := newKCPStory(t, 3)
	k.enforce()
	k.awaitWhole(kcpOldVersion)

	k.Expect(k.plane.Upgrade(k.ctx, kcpNewVersion)).To(Succeed())
	var upgraded []clusterv1.Machine
	hasNewNode := And(HaveField("Spec.Version", kcpNewVersion), HaveField("Status.NodeRef.Name", Not(BeEmpty())))
	k.Eventually(k.plane.Machines).WithContext(k.ctx).Should(ContainElement(hasNewNode, &upgraded))
	failed := upgraded[0].Name
	k.Expect(k.plane.KillHost(k.ctx, failed)).To(Succeed())

	k.awaitReplaced(failed)
	k.Expect(k.awaitWhole(kcpNewVersion)).NotTo(ContainElement(failed))
	k.Expect(k.history.created()).To(HaveLen(7))
	k.Eventually(k.lastRemediated).Should(Equal(failed))
}

func TestControlPlaneOfOneIsRefusedAndFreesItsSlot(t *testing.T) {
	t.Parallel()
	k := newKCPStory(t, 1)
	k.enforce()
	only := k.awaitWhole(kcpOldVersion)[0]

	k.Expect(k.plane.KillKubelet(k.ctx, only)).To(Succeed())

	k.Eventually(k.history.answers).WithArguments(only).Should(ContainElement("CannotBeRemediated"))
	k.Eventually(k.incidents).WithArguments(only).Should(ConsistOf(And(
		HaveField("Spec.Slot", Not(Equal(v1alpha1.SlotRepair))),
		HaveField("Spec.EndedAt", BeNil()),
		HaveField("Status.Conditions", ContainElement(HaveField("Message", ContainSubstring("replicas are less or equal to 1")))),
	)))
	k.Expect(k.history.deleted()).To(BeEmpty())
}
