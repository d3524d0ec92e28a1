package e2e

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestWhoReplacesAFailedMachineFollowsThePolicy(t *testing.T) {
	p := newPool(t, 3)
	var policy *v1alpha1.RemediationPolicy

	// failWorker returns the worker once Cluster API has replaced it, with a single request to delete it.
	failWorker := func() *clusterv1.Machine {
		p.T.Helper()
		machine := p.workers()[0]
		p.FailNode(machine)
		p.AwaitGone(p.Hub, machine)
		p.workers()

		var deletions []testenv.Write
		p.Expect(p.machineDeletions()).To(ContainElement(HaveField("Name", machine.Name), &deletions))
		p.Expect(deletions).To(ConsistOf(HaveField("User", "system:serviceaccount:capi-system:capi-manager")))
		return machine
	}

	p.Step("under Observe, Cluster API decides and Fleetwright only records", func() {
		policy = p.ApplyPolicy(v1alpha1.ModeObserve)
		p.AwaitReason(policy, v1alpha1.ObservingReason)

		machine := failWorker()

		p.Eventually(p.Incidents(machine)).Should(ConsistOf(And(
			HaveField("Spec.Mode", v1alpha1.ModeObserve),
			HaveField("Spec.Outcome", v1alpha1.OutcomeMachineDeleted),
			HaveField("Spec.Plan.Steps", ConsistOf(HaveField("Action", v1alpha1.ActionReplace))),
		)))
		p.Expect(p.CountWritesTo(machine)).To(BeZero())
		p.Expect(p.CountWritesTo(p.check)).To(BeZero())
	})

	p.Step("under Enforce, Fleetwright decides", func() {
		p.enforce()
		p.Expect(p.AnnotationsOf(p.check)()).To(HaveKeyWithValue(clusterv1.PausedAnnotation, "fleetwright"))

		machine := failWorker()

		p.Eventually(p.Incidents(machine)).Should(ConsistOf(And(
			HaveField("Spec.Mode", v1alpha1.ModeEnforce),
			HaveField("Spec.Outcome", v1alpha1.OutcomeReplaced),
			HaveField("Spec.Steps", HaveLen(1)),
			HaveField("Spec.Causes", ConsistOf(HaveField("Reason", "UnhealthyNode"))),
		)))
		p.Expect(p.Events("MachineMarkedUnhealthy")()).To(And(
			ContainElement(HavePrefix("Fleetwright")),
			Not(ContainElement(ContainSubstring(machine.Name+" has been marked"))),
		))
		p.Eventually(fixture.Live(p.Fixture, p.Hub, p.check)).Should(HaveField("Status.CurrentHealthy", HaveValue(BeEquivalentTo(3))))
	})

	p.Step("without a policy, Cluster API decides again", func() {
		p.DeletePolicy(policy)
		p.Expect(p.AnnotationsOf(p.check)()).To(BeEmpty())

		machine := failWorker()

		p.Expect(p.Incidents(machine)()).To(BeEmpty())
		p.Expect(p.Events("MachineMarkedUnhealthy")()).To(ContainElement(ContainSubstring(machine.Name + " has been marked")))
	})

	p.Step("nothing was replaced twice", func() {
		creations := p.AuditedWrites(p.Hub, func(write testenv.Write) bool {
			isCreatedByApply := write.Verb == "patch" && write.Code == http.StatusCreated
			isCreation := write.Verb == "create" || isCreatedByApply
			return isCreation && write.Resource == "machines" && write.Namespace == p.ID
		})
		p.Expect(creations).To(HaveLen(1+3+3), "a control plane, three workers and three replacements")
	})
}
