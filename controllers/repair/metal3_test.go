package repair_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

const bareMetalHostCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: baremetalhosts.metal3.io}
spec:
  group: metal3.io
  scope: Namespaced
  names: {kind: BareMetalHost, plural: baremetalhosts}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}
`

const unhealthyAnnotation = "capm3.metal3.io/unhealthy"

// Metal3's controllers do not run: the BareMetalHost is only an object, and the BMC is simulated.
func TestABareMetalHost(t *testing.T) {
	t.Parallel()
	p := machines.NewTest(t, &suite, 0)
	machine := p.AddMachine(machines.MachineOptions{ProviderID: p.Expand("metal3://$ID/host-1/$ID-metal")})
	bmc := p.NewRack(machine).BMCs[machine.Name]
	p.Apply(bareMetalHostCRD)

	host := &unstructured.Unstructured{}
	host.SetAPIVersion("metal3.io/v1alpha1")
	host.SetKind("BareMetalHost")
	host.SetNamespace(p.ID)
	host.SetName("host-1")
	applyHost := func(spec string) {
		p.Apply("{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {namespace: $ID, name: host-1}, spec: " + spec + "}")
	}

	p.Step("is not power-cycled while it is offline", func() {
		applyHost("{online: false}")
		p.Enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: PowerCycle}, {action: Quarantine}]}]")
		p.SetNodeCondition(machine, machines.Sick, corev1.ConditionTrue)
		p.AwaitIncident(machine, v1alpha1.StepFailingReason, "host-1 has spec.online set to false")
	})

	p.Step("is not power-cycled while that is disabled", func() {
		applyHost("{online: true, disablePowerOff: true}")
		awaitRetry(p, machine, "host-1 has spec.disablePowerOff")
	})

	p.Step("a person can skip to the quarantine, and no further", func() {
		p.Expect(p.CLI("repair next %s", machine.Name)).To(ContainSubstring("gives up PowerCycle for Quarantine"))

		incident := p.AwaitIncident(machine, v1alpha1.QuarantinedReason)
		p.Expect(machines.StepsOf(incident)).To(HaveExactElements("PowerCycle Skipped", "Quarantine"))
		p.Expect(bmc.PowerCuts.Load()).To(BeZero())

		p.Expect(p.TryCLI("repair next "+machine.Name+" -n $ID", "").Err).To(ContainSubstring("Quarantine is its last step"))
	})

	p.Step("is marked as unhealthy", func() {
		p.Eventually(p.AnnotationsOf(host)).Should(HaveKey(unhealthyAnnotation))
	})

	// The provider would choose the host again once its Machine is gone.
	p.Step("keeps the mark beyond its Machine, until the quarantine is ended", func() {
		p.DeleteMachine(machine)
		incident := p.AwaitOutcome(machine, v1alpha1.OutcomeMachineDeleted)
		p.Expect(p.AnnotationsOf(host)()).To(HaveKey(unhealthyAnnotation))

		p.CLI("repair unquarantine %s", incident.Spec.HostID)
		p.Eventually(p.AnnotationsOf(host)).Should(BeEmpty())
	})
}
