package repair_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestAHealthChecksTemplateRef(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 2)
	first := p.Workers[0]
	second := p.Workers[1]
	p.InstallRemediator()
	p.UseRemediatorInHealthCheck(p.Check)

	p.Step("a missing template is reported", func() {
		p.Kubectl(p.Hub, "-n=$ID", "delete", "reboottemplates.$ID.example.com", "gently")
		p.Enforce()

		p.FailNode(first)
		p.FailNode(second)
		p.AwaitIncident(first, v1alpha1.ExternalRequestFailedReason, "gently")
	})

	p.Step("each failed Machine gets a request, as from Cluster API's controller", func() {
		p.InstallRemediator()
		p.Advance(15 * time.Second) // A step that fails is tried again by then.

		for _, machine := range p.Workers {
			p.AwaitIncident(machine, v1alpha1.WaitingForRemediatorReason)

			request := fixture.Current(p.Fixture, p.Hub, p.Reboot(machine))
			p.Expect(request.Object).To(HaveKeyWithValue("spec", HaveKeyWithValue("retries", BeEquivalentTo(2))))
			p.Expect(request.GetLabels()).To(HaveKeyWithValue(clusterv1.ClusterNameLabel, p.Cluster.Name))
			p.Expect(request.GetAnnotations()).To(HaveKeyWithValue(clusterv1.TemplateClonedFromNameAnnotation, "gently"))
			p.Expect(request.GetOwnerReferences()).To(ConsistOf(HaveField("UID", machine.UID)))

			p.Expect(p.MachineCondition(machine, clusterv1.MachineExternallyRemediatedCondition)()).To(Equal(metav1.ConditionFalse))
			p.Expect(p.OwnerRemediated(machine)()).To(BeEmpty())
		}
	})

	p.Step("a recovery deletes only that Machine's request", func() {
		p.RecoverNode(first)
		p.AwaitRecovered(first)

		p.Expect(p.Exists(p.Hub, p.Reboot(first))()).To(BeFalse())
		p.Expect(p.Exists(p.Hub, p.Reboot(second))()).To(BeTrue())
		p.Expect(p.MachineCondition(first, clusterv1.MachineExternallyRemediatedCondition)()).To(BeEmpty())
	})
}
