package repair_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestControlPlaneMachines(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)

	// Any object can stand for a control plane provider's.
	owner := &corev1.ConfigMap{ObjectMeta: p.Meta("control-plane")}
	p.Must(p.Hub.Create(p.Ctx, owner))
	member := machines.MachineOptions{Owner: owner, Labels: machines.ControlPlaneLabels()}
	first := p.AddMachine(member)
	second := p.AddMachine(member)
	third := p.ControlPlane

	p.SelectControlPlane()
	p.Enforce("breaker: {minNodes: 10}", "rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")

	p.Step("a working member is not drained while another has failed", func() {
		p.FailNode(first)
		p.AwaitIncident(first, v1alpha1.WaitingForOwnerReason)

		p.SetNodeCondition(third, machines.Sick, corev1.ConditionTrue)
		p.AwaitIncident(third, v1alpha1.ControlPlaneAtRiskReason, first.Name+" is not")
	})

	p.Step("every failed member is put to the owner, which chooses among them", func() {
		p.FailNode(second)
		p.AwaitIncident(second, v1alpha1.WaitingForOwnerReason)

		p.Expect(p.OwnerRemediated(first)()).To(Equal(metav1.ConditionFalse))
		p.Expect(p.OwnerRemediated(second)()).To(Equal(metav1.ConditionFalse))
	})

	p.Step("the owner's refusal is shown, and frees the slot", func() {
		p.SetMachineCondition(first, metav1.Condition{
			Type:    clusterv1.MachineOwnerRemediatedCondition,
			Status:  metav1.ConditionFalse,
			Reason:  "CannotBeRemediated",
			Message: "etcd would lose its quorum",
		})

		incident := p.AwaitIncident(first, v1alpha1.WaitingForOwnerReason, "etcd would lose its quorum")
		p.Expect(incident.Spec.Slot).To(BeEmpty())
		p.Expect(p.Node(third)()).NotTo(machines.BeCordoned())
	})

	p.Step("the drain starts once the others have recovered", func() {
		p.RecoverNode(first)
		p.RecoverNode(second)
		p.AwaitIncident(second, v1alpha1.RecoveringReason)
		p.AwaitRecovered(first)

		p.Eventually(p.Node(third)).Should(machines.BeCordoned())
	})
}
