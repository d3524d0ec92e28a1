package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// This file has the cases in which Cluster API's controller runs a health check again, or still.

func TestAMachineThatWasHeldAtAHandBack(t *testing.T) {
	p := newPool(t, 2)
	machine := p.workers()[0]
	policy := p.enforce("budget: {maxConcurrent: {cluster: 0}}")
	p.FailNode(machine)
	p.AwaitIncident(machine, v1alpha1.WaitingForBudgetReason)

	p.Step("is skipped, and loses Fleetwright's verdict", func() {
		p.DeletePolicy(policy)

		p.Expect(p.AnnotationsOf(machine)()).To(HaveKey(clusterv1.MachineSkipRemediationAnnotation))
		p.Eventually(p.Verdict(machine)).Should(BeEmpty())
	})

	p.Step("is passed over by Cluster API's controller", func() {
		p.Eventually(fixture.Live(p.Fixture, p.Hub, p.check)).Should(And(
			havePausedCondition(metav1.ConditionFalse),
			HaveField("Status.ExpectedMachines", HaveValue(BeEquivalentTo(1))),
		))
		p.Consistently(p.countDeletedMachines).Should(BeZero())
	})

	p.Step("is checked again once it recovers", func() {
		p.RecoverNode(machine)

		p.Eventually(p.AnnotationsOf(machine)).ShouldNot(HaveKey(clusterv1.MachineSkipRemediationAnnotation))
		p.Eventually(p.Verdict(machine)).Should(Equal(metav1.ConditionTrue))
		p.Expect(p.countDeletedMachines()).To(BeZero())
	})
}

func TestAHealthCheckWhoseRequestsFleetwrightMayNotCreate(t *testing.T) {
	p := newPool(t, 1)
	machine := p.workers()[0]
	p.InstallRemediator()
	p.UseRemediatorInHealthCheck(p.check)

	// That leaves only the role that the provider ships for Cluster API.
	p.Kubectl(p.Hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager-")
	p.Eventually(p.ManagerMayCreateReboots).Should(BeFalse())
	policy := p.ApplyPolicy(v1alpha1.ModeEnforce)

	p.Step("is left to Cluster API's controller", func() {
		p.AwaitReason(policy, v1alpha1.ClustersFailedReason, "left to Cluster API's controller", p.Expand("create reboots.$ID.example.com"))

		p.FailNode(machine)
		p.Eventually(p.Exists(p.Hub, p.Reboot(machine))).Should(BeTrue())
		p.Expect(p.CountWritesTo(p.check)).To(BeZero())
		p.Expect(p.CountWritesTo(machine)).To(BeZero())
	})

	p.Step("is claimed once the right is granted", func() {
		p.Kubectl(p.Hub, "label", "clusterrole", "$ID-reboots", "fleetwright.dev/aggregate-to-manager=true")

		p.AwaitReason(policy, v1alpha1.EnforcingReason)
		p.AwaitIncident(machine, v1alpha1.WaitingForRemediatorReason)
		p.Expect(p.AnnotationsOf(p.check)()).To(HaveKey(v1alpha1.ClaimedByAnnotation))
	})
}
