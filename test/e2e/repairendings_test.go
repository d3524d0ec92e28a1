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
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func TestAFreezeOrADeletionLeavesNoHostOff(t *testing.T) {
	p := newPool(t, 3)
	machines, rack := p.workers(), p.newRack()
	p.enforce("breaker: {minNodes: 10}, budget: {maxConcurrent: {cluster: 3}, maxOutOfService: {cluster: 3}}, rules: [{when: {conditions: [Sick]}, steps: [{action: PowerCycle}]}]")
	// No controller frees the pod, so the host stays off for minutes unless the cycle is cut short.
	cutPower := func(machine *clusterv1.Machine) (*sandbox.Host, *v1alpha1.Remediation) {
		pod := &corev1.Pod{ObjectMeta: p.meta(machine.Name), Spec: corev1.PodSpec{NodeName: machine.Name, Containers: []corev1.Container{{Name: "main", Image: "registry.invalid/app"}}}}
		p.must(nodeServer.Create(p.ctx, pod))
		p.signal(machine, "Sick", corev1.ConditionTrue)
		incident := p.awaitIncident(machine, v1alpha1.PowerCyclingReason, "free its pods")
		p.Expect(p.node(machine)()).To(fenced())
		return rack.Hosts[machine.Name], incident
	}
	p.kubectl(nodeServer, "create", "namespace", "$ID")
	p.kubectl(nodeServer, "-n=$ID", "create", "serviceaccount", "default")

	host, _ := cutPower(machines[0])
	p.fleetwright("freeze $ID")
	p.awaitIncident(machines[0], v1alpha1.FrozenReason)
	p.Expect(host.BMC.IsOff()).To(BeFalse())
	p.Expect(p.node(machines[0])()).NotTo(fenced())
	p.fleetwright("unfreeze $ID")

	host, incident := cutPower(machines[1])
	p.signal(machines[1], "Sick", corev1.ConditionFalse)
	p.must(p.hub.Delete(p.ctx, incident))
	p.awaitGone(p.hub, incident)
	p.Expect(host.BMC.IsOff()).To(BeFalse())
	p.Expect(p.node(machines[1])()).To(And(cordoned(false), Not(fenced())))
	p.Expect(p.status().Clusters).To(ConsistOf(HaveField("BudgetLeft.PerHour", 4)), "both power cycles still count")

	host, _ = cutPower(machines[2])
	hook := clusterv1.PreDrainDeleteHookAnnotationPrefix + "/stay"
	p.annotate(machines[2], hook, "")
	p.must(p.hub.Delete(p.ctx, p.Cluster))
	p.awaitIncident(machines[2], string(v1alpha1.OutcomeReleased), "The Cluster is being deleted")
	p.awaitIncident(machines[0], string(v1alpha1.OutcomeReleased), "The Cluster is being deleted")
	p.Expect(host.BMC.IsOff()).To(BeFalse())

	p.annotate(machines[2], hook, "null")
	p.Eventually(p.states).Should(BeEmpty(), "no finalizer outlasts the Cluster")
}

func TestMachinesThatWereHeldAtAHandBackAreReadyAgainOnceTheyRecover(t *testing.T) {
	p := newPool(t, 1)
	policy, machine := p.enforce("budget: {maxConcurrent: {cluster: 0}}"), p.workers()[0]
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.WaitingForBudgetReason)
	p.must(p.hub.Delete(p.ctx, policy))
	p.awaitGone(p.hub, policy)
	p.Expect(live(p.world, p.hub, machine)()).To(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	p.Eventually(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)).Should(BeEmpty())

	p.must(sandbox.RecoverNode(p.ctx, nodeServer, machine.Name))
	p.Eventually(live(p.world, p.hub, machine)).ShouldNot(HaveField("Annotations", HaveKey(clusterv1.MachineSkipRemediationAnnotation)))
	p.Eventually(p.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)).Should(Equal(metav1.ConditionTrue))
	p.Expect(p.deletions()).To(BeZero())
}

func TestAHealthCheckWhoseRequestWeMayNotCreateIsLeftToClusterAPI(t *testing.T) {
	p := newPool(t, 1)
	p.installRemediator()
	// That leaves the role that the provider ships for Cluster API.
	p.kubectl(p.hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager-")
	p.Eventually(func() string {
		answer, _ := p.hub.Kubectl(p.ctx, nil, "auth", "can-i", "create", p.expand("reboots.$ID.example.com"), "--as=system:serviceaccount:fleetwright-system:fleetwright-manager")
		return answer
	}).ShouldNot(ContainSubstring("yes"))
	p.patch(p.hub, p.check, `{"spec":{"remediation":{"templateRef":{"apiVersion":"$ID.example.com/v1","kind":"RebootTemplate","name":"gently"}}}}`)
	policy, machine := p.policy(v1alpha1.ModeEnforce), p.workers()[0]
	p.awaitReady(policy, v1alpha1.ClustersFailedReason, "left to Cluster API's controller", p.expand("create reboots.$ID.example.com"))

	p.fail(machine)
	p.Eventually(p.exists(p.hub, p.reboot(machine))).Should(BeTrue())
	p.Expect(p.ourWritesTo(p.check) + p.ourWritesTo(machine)).To(BeZero())

	p.kubectl(p.hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager=true")
	p.awaitReady(policy, v1alpha1.EnforcingReason)
	p.awaitIncident(machine, v1alpha1.WaitingForRemediatorReason)
	p.Expect(p.hub.Get(p.ctx, client.ObjectKeyFromObject(p.check), p.check)).To(Succeed())
	p.Expect(p.check.Annotations).To(HaveKey(v1alpha1.ClaimedByAnnotation))
}
