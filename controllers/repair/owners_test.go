package repair_test

import (
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestARequestToTheOwnerIsWithdrawn(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	machine := p.Workers[0]
	request := p.OwnerRemediated(machine)
	p.Enforce()
	p.FailNode(machine)
	p.AwaitIncident(machine, v1alpha1.WaitingForOwnerReason, "MachineSet "+p.MachineSet.Name)

	stops := []struct {
		name       string
		object     client.Object
		annotation string
	}{
		{"during a freeze", p.Cluster.Cluster, v1alpha1.FreezeAnnotation},
		{"while the Cluster has the pause annotation", p.Cluster.Cluster, clusterv1.PausedAnnotation},
		{"while the Machine is skipped", machine, clusterv1.MachineSkipRemediationAnnotation},
	}
	for _, stop := range stops {
		p.Step(stop.name, func() {
			p.Annotate(stop.object, stop.annotation, "")
			p.Eventually(request).Should(BeEmpty())

			// An owner's reconcile that was under way can write the request back.
			p.SetMachineCondition(machine, metav1.Condition{
				Type:   clusterv1.MachineOwnerRemediatedCondition,
				Status: metav1.ConditionFalse,
				Reason: "Deferred",
			})
			p.Eventually(request).Should(BeEmpty())

			p.RemoveAnnotation(stop.object, stop.annotation)
			p.Eventually(request).Should(Equal(metav1.ConditionFalse))
		})
	}

	p.Step("when an external remediator takes over", func() {
		p.UseRemediatorInHealthCheck(p.Check)
		p.Eventually(request).Should(BeEmpty())
	})

	p.Step("for good when the node recovers", func() {
		p.RecoverNode(machine)
		p.AwaitRecovered(machine)

		p.Expect(request()).To(BeEmpty())
		p.Expect(p.Verdict(machine)()).To(Equal(metav1.ConditionTrue))
	})
}

func TestAMachineWithNoOwnerIsReported(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 1)
	p.SelectControlPlane()
	p.Enforce()

	p.DeleteNode(p.ControlPlane)

	p.AwaitIncident(p.ControlPlane, v1alpha1.NoOwnerReason)
	p.Expect(p.Incidents(p.ControlPlane)()).To(ConsistOf(HaveField("Spec.Causes", ConsistOf(HaveField("Reason", "NodeDeleted")))))
}
