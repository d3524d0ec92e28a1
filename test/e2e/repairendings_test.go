package e2e

// This file has the ways in which a repair is cut short.

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func TestAFreezeOrADeletionLeavesNoHostOff(t *testing.T) {
	p := newPool(t, 3)
	machines, rack := p.workers(), p.newRack()
	p.enforce("breaker: {minNodes: 10}, budget: {maxConcurrent: {cluster: 3}, maxOutOfService: {cluster: 3}}, rules: [{when: {conditions: [Sick]}, steps: [{action: PowerCycle}]}]")
	// No controller frees the pod, so the host stays off for minutes unless the cycle is cut short.
	cutPower := func(machine *clusterv1.Machine) (*sandbox.Host, *v1alpha1.Remediation) {
		pod := &corev1.Pod{ObjectMeta: p.Meta(machine.Name), Spec: corev1.PodSpec{NodeName: machine.Name, Containers: []corev1.Container{{Name: "main", Image: "registry.invalid/app"}}}}
		p.Must(nodeServer.Create(p.Ctx, pod))
		p.signal(machine, "Sick", corev1.ConditionTrue)
		incident := p.awaitIncident(machine, v1alpha1.PowerCyclingReason, "free its pods")
		p.Expect(p.node(machine)()).To(fenced())
		return rack.Hosts[machine.Name], incident
	}
	p.Kubectl(nodeServer, "create", "namespace", "$ID")
	p.Kubectl(nodeServer, "-n=$ID", "create", "serviceaccount", "default")

	host, _ := cutPower(machines[0])
	p.CLI("freeze $ID")
	p.awaitIncident(machines[0], v1alpha1.FrozenReason)
	p.Expect(host.BMC.IsOff()).To(BeFalse())
	p.Expect(p.node(machines[0])()).NotTo(fenced())
	p.CLI("unfreeze $ID")

	host, incident := cutPower(machines[1])
	p.signal(machines[1], "Sick", corev1.ConditionFalse)
	p.Must(p.Hub.Delete(p.Ctx, incident))
	p.AwaitGone(p.Hub, incident)
	p.Expect(host.BMC.IsOff()).To(BeFalse())
	p.Expect(p.node(machines[1])()).To(And(cordoned(false), Not(fenced())))
	p.Expect(p.FleetStatus().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 4)), "both power cycles still count")

	host, _ = cutPower(machines[2])
	hook := clusterv1.PreDrainDeleteHookAnnotationPrefix + "/stay"
	p.Annotate(machines[2], hook, "")
	p.Must(p.Hub.Delete(p.Ctx, p.Cluster))
	p.awaitIncident(machines[2], string(v1alpha1.OutcomeReleased), "The Cluster is being deleted")
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeReleased), "The Cluster is being deleted")
	p.Expect(host.BMC.IsOff()).To(BeFalse())

	p.RemoveAnnotation(machines[2], hook)
	p.Eventually(p.states).Should(BeEmpty(), "no finalizer outlasts the Cluster")
}

func TestMachinesThatWereHeldAtAHandBackAreReadyAgainOnceTheyRecover(t *testing.T) {
	p := newPool(t, 1)
	policy, machine := p.enforce("budget: {maxConcurrent: {cluster: 0}}"), p.workers()[0]
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.WaitingForBudgetReason)
	p.Must(p.Hub.Delete(p.Ctx, policy))
	p.AwaitGone(p.Hub, policy)
	p.Expect(fixture.Live(p.Fixture, p.Hub, machine)()).To(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	p.Eventually(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)).Should(BeEmpty())

	p.Must(testenv.RecoverNode(p.Ctx, nodeServer, machine.Name))
	p.Eventually(fixture.Live(p.Fixture, p.Hub, machine)).ShouldNot(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	p.Eventually(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)).Should(Equal(metav1.ConditionTrue))
	p.Expect(p.deletions()).To(BeZero())
}

func TestAHealthCheckWhoseRequestWeMayNotCreateIsLeftToClusterAPI(t *testing.T) {
	p := newPool(t, 1)
	p.installRemediator()
	// That leaves the role that the provider ships for Cluster API.
	p.Kubectl(p.Hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager-")
	p.Eventually(func() string {
		answer, _ := p.Hub.Kubectl(p.Ctx, nil, "auth", "can-i", "create", p.Expand("reboots.$ID.example.com"), "--as=system:serviceaccount:fleetwright-system:fleetwright-manager")
		return answer
	}).ShouldNot(ContainSubstring("yes"))
	p.Patch(p.Hub, p.check, `{"spec":{"remediation":{"templateRef":{"apiVersion":"$ID.example.com/v1","kind":"RebootTemplate","name":"gently"}}}}`)
	policy, machine := p.policy(v1alpha1.ModeEnforce), p.workers()[0]
	p.AwaitReason(policy, v1alpha1.ClustersFailedReason, "left to Cluster API's controller", p.Expand("create reboots.$ID.example.com"))

	p.fail(machine)
	p.Eventually(p.Exists(p.Hub, p.reboot(machine))).Should(BeTrue())
	p.Expect(p.ourWritesTo(p.check) + p.ourWritesTo(machine)).To(BeZero())

	p.Kubectl(p.Hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager=true")
	p.AwaitReason(policy, v1alpha1.EnforcingReason)
	p.awaitIncident(machine, v1alpha1.WaitingForRemediatorReason)
	p.Expect(p.Hub.Get(p.Ctx, client.ObjectKeyFromObject(p.check), p.check)).To(Succeed())
	p.Expect(p.check.Annotations).To(HaveKey(v1alpha1.ClaimedByAnnotation))
}
