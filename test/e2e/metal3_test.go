package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// No controller of Metal3's runs: the BareMetalHost is only an object, and the BMC is simulated.
func TestABareMetalHostIsObeyedAndToldOfAQuarantine(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	w.Apply(bareMetalHostCRD)
	p := w.poolOn(nodeServer, 0)
	machine := &clusterv1.Machine{ObjectMeta: p.Meta("$ID-metal")}
	p.Must(p.sandbox.CreateMachine(p.Ctx, specOf(p.cluster), machine.ObjectMeta, infra.SandboxMachineSpec{ProviderID: p.Expand("metal3://$ID/host-1/$ID-metal")}))
	p.Eventually(fixture.Live(w.Fixture, p.Hub, machine)).Should(HaveField("Status.NodeRef.Name", machine.Name))
	setHost := func(spec string) {
		p.Apply("{apiVersion: metal3.io/v1alpha1, kind: BareMetalHost, metadata: {namespace: $ID, name: host-1}, spec: " + spec + "}")
	}
	marks := func() string {
		return p.Kubectl(p.Hub, "-n=$ID", "get", "baremetalhost", "host-1", "-o=jsonpath={.metadata.annotations}")
	}
	bmc := &p.newRack().Hosts[machine.Name].BMC
	setHost("{online: false}")
	p.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: PowerCycle}, {action: Quarantine}]}]")

	p.signal(machine, "Sick", corev1.ConditionTrue)
	p.awaitIncident(machine, v1alpha1.StepFailingReason, "host-1 has spec.online set to false")
	setHost("{online: true, disablePowerOff: true}")
	p.awaitIncident(machine, v1alpha1.StepFailingReason, "host-1 has spec.disablePowerOff")
	p.Expect(p.CLI("repair next %s", machine.Name)).To(ContainSubstring("gives up PowerCycle for Quarantine"))
	p.Expect(stepsOf(p.awaitIncident(machine, v1alpha1.QuarantinedReason))).To(Equal([]string{"PowerCycle Skipped", "Quarantine "}))
	p.Expect(bmc.PowerCuts.Load()).To(BeZero())
	p.Expect(p.TryCLI("repair next $ID-metal -n $ID", "").Err).To(ContainSubstring("Quarantine is its last step"))
	p.Eventually(marks).Should(ContainSubstring("capm3.metal3.io/unhealthy"))

	// The mark outlasts the Machine, which is when the provider would choose the host again.
	p.Must(p.Hub.Delete(p.Ctx, machine))
	incident := p.awaitIncident(machine, string(v1alpha1.OutcomeMachineDeleted))
	p.Expect(marks()).To(ContainSubstring("capm3.metal3.io/unhealthy"))
	p.CLI("repair unquarantine %s", incident.Spec.HostID)
	p.Eventually(marks).Should(BeEmpty())
}

const bareMetalHostCRD = `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: baremetalhosts.metal3.io}
spec:
  group: metal3.io
  scope: Namespaced
  names: {kind: BareMetalHost, plural: baremetalhosts}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`
