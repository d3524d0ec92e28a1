package e2e

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// hardwareRules takes the timeout of the power cycle that follows a GPU fault.
const hardwareRules = `
  budget: {maxOutOfService: {cluster: 100%%}},
  breaker: {minNodes: 10},
  rules: [
    {when: {conditions: [InletOverheat], for: 2s}, steps: [{action: Cordon}]},
    {when: {conditions: [GPUFault]}, steps: [
      {action: Cordon},
      {action: WaitForPods, podSelector: {matchLabels: {app: training}}},
      {action: Drain},
      {action: PowerCycle, timeout: %s},
      {action: Replace}]},
    {when: {healthCheckFailed: true}, steps: [{action: PowerCycle}]}]`

// hardware is a pool with Kubernetes' controllers, simulated kubelets and devices, and the real collectors.
type hardware struct {
	*pool
	rack       *sandbox.Rack
	collectors map[string]*sandbox.Collector
}

func TestHardwareFaultsAreRepairedByTheirRules(t *testing.T) {
	t.Parallel()
	h := newHardware(t)
	h.enforce(fmt.Sprintf(hardwareRules, "10m"))
	workers := h.workers()

	h.Step("a GPU fault is drained and power-cycled", func() { h.repairGPUFault(workers[0]) })
	h.Step("a hung host keeps its pods until it is off", func() { h.repairHungHost(workers[1]) })
	h.Step("a hot inlet only cordons", func() { h.overheatAndCool(workers[2], workers[1]) })
	h.Step("a fault that survives the power cycle is replaced", func() { h.repairLastingGPUFault(workers[3]) })
	h.Step("a dead collector is not believed", func() { h.killCollectorWhileHot(workers[2]) })
	h.Step("a policy that is deleted leaves no cordon behind", func() {
		h.Must(h.Hub.Delete(h.Ctx, &v1alpha1.RemediationPolicy{ObjectMeta: h.Meta("fleet")}))
		h.AwaitOutcome(workers[2], v1alpha1.OutcomeReleased)
		h.Expect(h.Node(workers[2])()).NotTo(machines.BeCordoned())
	})
}

func newHardware(t *testing.T) *hardware {
	s := newScenario(t)
	server, err := shared.StartWorkload(s.Ctx, s.ID)
	s.Must(err)
	t.Cleanup(server.Kill)

	h := &hardware{pool: s.poolOn(server, 4), collectors: map[string]*sandbox.Collector{}}
	h.rack = h.newRack()
	h.Apply(`
apiVersion: fleetwright.dev/v1alpha1
kind: DCGMExporter
metadata: {namespace: $ID, name: dcgm}
spec: {clusterSelector: {}, nodeSelector: {}}`)
	h.Apply(h.rack.Watchers(specOf(h.cluster)))

	for _, slot := range []string{sandbox.GPUWatcher, sandbox.InletWatcher} {
		clusterAddon := &v1alpha1.ClusterAddon{ObjectMeta: h.Meta(names.ClusterAddon(h.Name, slot))}
		h.AwaitReason(clusterAddon, v1alpha1.ReadyReason)

		collector, err := shared.RunCollector(h.Ctx, server, client.ObjectKey{Namespace: v1alpha1.DefaultTargetNamespace, Name: names.Collector(slot)})
		h.Must(err)
		t.Cleanup(collector.Kill)
		h.collectors[slot] = collector
	}
	return h
}

func (h *hardware) repairGPUFault(machine *clusterv1.Machine) {
	host := h.rack.Hosts[machine.Name]
	training := h.RunPod(machine, "training")
	web := h.RunPod(machine, "web")
	h.Kubectl(h.Server, "create", "poddisruptionbudget", "keep-web", "--selector=app=web", "--min-available=1")
	h.Eventually(fixture.Live(h.Fixture, h.Server, web)).Should(HaveField("Status.Phase", corev1.PodRunning))

	host.GPUs.XID.Store(79)
	incident := h.AwaitIncident(machine, v1alpha1.WaitingForPodsReason, "default/training")
	h.Expect(incident.Spec.Causes).To(ConsistOf(HaveField("Message", ContainSubstring("XID 79"))))
	h.Expect(incident.Spec.Slot).To(Equal(v1alpha1.SlotOutOfService))
	h.Expect(h.Node(machine)()).To(machines.BeCordoned())

	h.Must(h.Server.Delete(h.Ctx, training))
	h.AwaitIncident(machine, v1alpha1.DrainingReason, "default/web", "keep-web")
	h.Expect(host.BMC.PowerCuts.Load()).To(BeZero())
	h.Expect(h.Verdict(machine)()).To(Equal(metav1.ConditionTrue), "a Node condition that only a rule names leaves the Machine alone")

	h.Kubectl(h.Server, "delete", "poddisruptionbudget", "keep-web")
	incident = h.AwaitOutcome(machine, v1alpha1.OutcomeRecovered)
	h.Expect(machines.StepsOf(incident)).To(HaveExactElements("Cordon Completed", "WaitForPods Completed", "Drain Completed", "PowerCycle Completed"))
	h.Expect(host.BMC.PowerCuts.Load()).To(BeEquivalentTo(1))
	h.Expect(h.Exists(h.Server, web)()).To(BeFalse())
	h.Expect(h.Node(machine)()).To(machines.BeInService())
}

func (h *hardware) repairHungHost(machine *clusterv1.Machine) {
	host := h.rack.Hosts[machine.Name]
	database := h.RunPod(machine, "database")

	host.BMC.Lingers.Store(true)
	h.FailNode(machine)
	h.AwaitIncident(machine, v1alpha1.PowerCyclingReason, "confirm that the host is off")
	h.Consistently(h.Node(machine)).ShouldNot(machines.BeOutOfService())
	h.Expect(fixture.Current(h.Fixture, h.Server, database).DeletionTimestamp).To(BeNil())

	host.BMC.Lingers.Store(false)
	h.AwaitOutcome(machine, v1alpha1.OutcomeRecovered)
	h.Expect(h.Exists(h.Server, database)()).To(BeFalse(), "the taint has had it evicted")
	h.Expect(h.Node(machine)()).To(machines.BeInService())
}

func (h *hardware) overheatAndCool(machine, cordonedByHand *clusterv1.Machine) {
	pod := h.RunPod(machine, "stays")
	h.Kubectl(h.Server, "cordon", cordonedByHand.Name)
	both := []*clusterv1.Machine{machine, cordonedByHand}

	h.setInletCelsius(41, both...)
	for _, hot := range both {
		incident := h.AwaitIncident(hot, v1alpha1.WaitingForRecoveryReason, "InletOverheat")
		h.Expect(machines.StepsOf(incident)).To(HaveExactElements("Cordon Completed"))
		h.Expect(h.Node(hot)()).To(machines.BeCordoned())
	}

	h.setInletCelsius(24, both...)
	for _, cooled := range both {
		h.Eventually(h.Incidents(cooled)).Should(HaveEach(HaveField("Spec.Outcome", v1alpha1.OutcomeRecovered)))
	}
	h.Expect(h.Node(machine)()).NotTo(machines.BeCordoned())
	h.Expect(h.Node(cordonedByHand)()).To(machines.BeCordoned(), "only our own cordon is lifted")
	h.Expect(h.Exists(h.Server, pod)()).To(BeTrue())
}

func (h *hardware) setInletCelsius(celsius int64, workers ...*clusterv1.Machine) {
	for _, machine := range workers {
		h.rack.Hosts[machine.Name].BMC.Celsius.Store(celsius)
	}
}

func (h *hardware) repairLastingGPUFault(machine *clusterv1.Machine) {
	h.enforce(fmt.Sprintf(hardwareRules, "12s"))
	host := h.rack.Hosts[machine.Name]
	host.Stubborn.Store(true)
	host.GPUs.XID.Store(79)

	incident := h.AwaitOutcome(machine, v1alpha1.OutcomeReplaced, "is Ready")
	h.Expect(machines.StepsOf(incident)[2:]).To(HaveExactElements("Drain Completed", "PowerCycle TimedOut", "Replace Completed"))
	h.Expect(host.BMC.PowerCuts.Load()).To(BeEquivalentTo(1))
	h.Expect(h.Exists(h.Hub, machine)()).To(BeFalse())
}

func (h *hardware) killCollectorWhileHot(machine *clusterv1.Machine) {
	h.setInletCelsius(41, machine)
	h.Eventually(h.Node(machine)).Should(machines.BeCordoned())

	h.collectors[sandbox.InletWatcher].Kill()
	lease := &coordinationv1.Lease{}
	lease.Namespace = v1alpha1.DefaultTargetNamespace
	lease.Name = names.Collector(sandbox.InletWatcher)
	h.Patch(h.Server, lease, `{"spec":{"renewTime":"2020-01-01T00:00:00.000000Z"}}`)

	h.SetNodeCondition(machine, v1alpha1.InletOverheatCondition, corev1.ConditionFalse)
	h.AwaitIncident(machine, v1alpha1.WaitingForRecoveryReason, "is not believed")
	h.Consistently(h.Node(machine)).Should(machines.BeCordoned())
}
