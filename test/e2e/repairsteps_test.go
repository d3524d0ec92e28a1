package e2e

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func (p *pool) node(machine client.Object) func() (*corev1.Node, error) {
	return fixture.Live(p.Fixture, p.Server, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.GetName()}})
}

func cordoned(is bool) OmegaMatcher { return HaveField("Spec.Unschedulable", is) }

func fenced() OmegaMatcher {
	return HaveField("Spec.Taints", ContainElement(HaveField("Key", corev1.TaintNodeOutOfService)))
}

// signal writes a Node condition, as a node problem detector would.
func (p *pool) signal(machine client.Object, kind corev1.NodeConditionType, status corev1.ConditionStatus) {
	p.T.Helper()
	p.Must(testenv.SetNodeCondition(p.Ctx, p.Server, machine.GetName(), corev1.NodeCondition{Type: kind, Status: status, LastTransitionTime: metav1.Now()}))
}

// runPod puts one on a Machine's Node, with the label app=<name>.
func (p *pool) runPod(machine client.Object, name string) *corev1.Pod {
	p.T.Helper()
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: metav1.NamespaceDefault, Name: name, Labels: map[string]string{"app": name}},
		Spec:       corev1.PodSpec{NodeName: machine.GetName(), Containers: []corev1.Container{{Name: "main", Image: "registry.invalid/app"}}},
	}
	p.Must(p.Server.Create(p.Ctx, pod))
	return pod
}

func (p *pool) newRack() *sandbox.Rack {
	p.T.Helper()
	rack, err := p.sandbox.NewRack(p.Ctx, specOf(p.cluster))
	p.Must(err)
	p.T.Cleanup(rack.Close)
	return rack
}

// stepsOf lists an incident's as "action result".
func stepsOf(incident *v1alpha1.Remediation) (steps []string) {
	for _, step := range incident.Spec.Steps {
		steps = append(steps, fmt.Sprint(step.Action, " ", step.Result))
	}
	return steps
}

// hardware is a pool with controllers, simulated kubelets and devices, and the real collectors.
type hardware struct {
	*pool
	rack       *sandbox.Rack
	collectors map[string]*sandbox.Collector
}

const hardwareRules = `budget: {maxOutOfService: {cluster: 100%%}}, breaker: {minNodes: 10}, rules: [
	{when: {conditions: [InletOverheat], for: 2s}, steps: [{action: Cordon}]},
	{when: {conditions: [GPUFault]}, steps: [{action: Cordon}, {action: WaitForPods, podSelector: {matchLabels: {app: training}}}, {action: Drain},
		{action: PowerCycle, timeout: %s}, {action: Replace}]},
	{when: {healthCheckFailed: true}, steps: [{action: PowerCycle}]}]`

func TestHardwareFaultsAreRepairedByTheirRules(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	server, err := shared.StartWorkload(w.Ctx, w.ID)
	w.Must(err)
	t.Cleanup(server.Kill)
	h := &hardware{pool: w.poolOn(server, 4), collectors: map[string]*sandbox.Collector{}}
	h.rack = h.newRack()
	h.Apply("{apiVersion: fleetwright.dev/v1alpha1, kind: DCGMExporter, metadata: {namespace: $ID, name: dcgm}, spec: {clusterSelector: {}, nodeSelector: {}}}")
	h.Apply(h.rack.Watchers(specOf(h.cluster)))
	for _, slot := range []string{sandbox.GPUWatcher, sandbox.InletWatcher} {
		h.AwaitReason(&v1alpha1.ClusterAddon{ObjectMeta: h.Meta(names.ClusterAddon(h.Name, slot))}, v1alpha1.ReadyReason)
		h.collectors[slot], err = shared.RunCollector(h.Ctx, server, client.ObjectKey{Namespace: v1alpha1.DefaultTargetNamespace, Name: names.Collector(slot)})
		h.Must(err)
		t.Cleanup(h.collectors[slot].Kill)
	}
	h.enforce(fmt.Sprintf(hardwareRules, "10m"))
	machines := h.workers()

	h.aGPUFaultIsDrainedAndPowerCycled(machines[0])
	h.aHungHostKeepsItsPodsUntilItIsOff(machines[1])
	h.aHotInletOnlyCordons(machines[2], machines[1])
	h.enforce(fmt.Sprintf(hardwareRules, "12s"))
	h.aFaultThatSurvivesThePowerCycleIsReplaced(machines[3])
	h.aDeadCollectorIsNotBelieved(machines[2])
}

func (h *hardware) aGPUFaultIsDrainedAndPowerCycled(machine *clusterv1.Machine) {
	host, server := h.rack.Hosts[machine.Name], h.Server
	training, web := h.runPod(machine, "training"), h.runPod(machine, "web")
	h.Kubectl(server, "create", "poddisruptionbudget", "keep-web", "--selector=app=web", "--min-available=1")
	h.Eventually(fixture.Live(h.Fixture, server, web)).Should(HaveField("Status.Phase", corev1.PodRunning))

	host.GPUs.XID.Store(79)
	incident := h.awaitIncident(machine, v1alpha1.WaitingForPodsReason, "default/training")
	h.Expect(incident.Spec.Causes).To(ConsistOf(HaveField("Message", ContainSubstring("XID 79"))))
	h.Expect(incident.Spec.Slot).To(Equal(v1alpha1.SlotOutOfService))
	h.Expect(h.node(machine)()).To(cordoned(true))
	h.Must(server.Delete(h.Ctx, training))

	h.awaitIncident(machine, v1alpha1.DrainingReason, "default/web", "keep-web")
	h.Expect(host.BMC.PowerCuts.Load()).To(BeZero())
	h.Expect(h.conditionOf(machine, clusterv1.MachineHealthCheckSucceededCondition)()).To(Equal(metav1.ConditionTrue), "a signal leaves the Machine alone")
	h.Kubectl(server, "delete", "poddisruptionbudget", "keep-web")

	incident = h.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	h.Expect(stepsOf(incident)).To(Equal([]string{"Cordon Completed", "WaitForPods Completed", "Drain Completed", "PowerCycle Completed"}))
	h.Expect(host.BMC.PowerCuts.Load()).To(BeEquivalentTo(1))
	h.Expect(h.Exists(server, web)()).To(BeFalse())
	h.Expect(h.node(machine)()).To(And(cordoned(false), Not(fenced())))
}

func (h *hardware) aHungHostKeepsItsPodsUntilItIsOff(machine *clusterv1.Machine) {
	host, database := h.rack.Hosts[machine.Name], h.runPod(machine, "database")
	host.BMC.Lingers.Store(true)
	h.fail(machine)
	h.awaitIncident(machine, v1alpha1.PowerCyclingReason, "confirm that the host is off")
	h.Consistently(h.node(machine)).ShouldNot(fenced())
	h.Expect(fixture.Live(h.Fixture, h.Server, database)()).To(HaveField("DeletionTimestamp", BeNil()))

	host.BMC.Lingers.Store(false)
	h.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	h.Expect(h.Exists(h.Server, database)()).To(BeFalse(), "the taint has had it evicted")
	h.Expect(h.node(machine)()).To(And(cordoned(false), Not(fenced())))
}

func (h *hardware) aHotInletOnlyCordons(machine, cordonedByHand *clusterv1.Machine) {
	pod := h.runPod(machine, "stays")
	h.Kubectl(h.Server, "cordon", cordonedByHand.Name)
	for _, hot := range []*clusterv1.Machine{machine, cordonedByHand} {
		h.rack.Hosts[hot.Name].BMC.Celsius.Store(41)
		h.Expect(stepsOf(h.awaitIncident(hot, v1alpha1.WaitingForRecoveryReason, "InletOverheat"))).To(Equal([]string{"Cordon Completed"}))
		h.Expect(h.node(hot)()).To(cordoned(true))
	}
	for _, hot := range []*clusterv1.Machine{machine, cordonedByHand} {
		h.rack.Hosts[hot.Name].BMC.Celsius.Store(24)
		h.Eventually(h.incidents(hot)).Should(HaveEach(HaveField("Spec.Outcome", v1alpha1.OutcomeRecovered)))
	}
	h.Expect(h.node(machine)()).To(cordoned(false))
	h.Expect(h.node(cordonedByHand)()).To(cordoned(true), "only our own cordon is lifted")
	h.Expect(h.Exists(h.Server, pod)()).To(BeTrue())
}

func (h *hardware) aFaultThatSurvivesThePowerCycleIsReplaced(machine *clusterv1.Machine) {
	host := h.rack.Hosts[machine.Name]
	host.Stubborn.Store(true)
	host.GPUs.XID.Store(79)
	incident := h.awaitIncident(machine, string(v1alpha1.OutcomeReplaced), "is Ready")
	h.Expect(stepsOf(incident)[2:]).To(Equal([]string{"Drain Completed", "PowerCycle TimedOut", "Replace Completed"}))
	h.Expect(host.BMC.PowerCuts.Load()).To(BeEquivalentTo(1))
	h.Expect(h.Exists(h.Hub, machine)()).To(BeFalse())
}

func (h *hardware) aDeadCollectorIsNotBelieved(machine *clusterv1.Machine) {
	h.rack.Hosts[machine.Name].BMC.Celsius.Store(41)
	h.Eventually(h.node(machine)).Should(cordoned(true))
	h.collectors[sandbox.InletWatcher].Kill()
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: names.Collector(sandbox.InletWatcher)}}
	h.Patch(h.Server, lease, `{"spec":{"renewTime":"2020-01-01T00:00:00.000000Z"}}`)
	h.signal(machine, v1alpha1.InletOverheatCondition, corev1.ConditionFalse)
	h.awaitIncident(machine, v1alpha1.WaitingForRecoveryReason, "is not believed")
	h.Consistently(h.node(machine)).Should(cordoned(true))

	h.Must(h.Hub.Delete(h.Ctx, &v1alpha1.RemediationPolicy{ObjectMeta: h.Meta("fleet")}))
	h.awaitIncident(machine, string(v1alpha1.OutcomeReleased))
	h.Expect(h.node(machine)()).To(cordoned(false), "a policy that goes leaves no cordon behind")
}

func TestEachStepWaitsForWhatAPersonHasAskedAndAHungRemediatorIsPassedOver(t *testing.T) {
	p := newPool(t, 1)
	p.installRemediator()
	const rules = `rules: [{when: {conditions: [Sick]}, steps: [{action: Cordon}, ` + rebootStep + `, {action: Replace, requireApproval: true}]}]`
	closed := fmt.Sprintf(`maintenanceWindows: [{start: %q, duration: 1h, timeZone: UTC}]`, time.Now().UTC().Add(6*time.Hour).Format("15:04"))
	p.enforce(rules, closed)
	machine := p.workers()[0]
	p.signal(machine, "Sick", corev1.ConditionTrue)
	p.awaitIncident(machine, v1alpha1.WaitingForWindowReason, "External waits")
	p.Expect(p.node(machine)()).To(cordoned(true), "a cordon needs no window")

	p.policy(v1alpha1.ModeEnforce, rules, "suspend: true")
	p.awaitIncident(machine, v1alpha1.SuspendedReason)
	p.Annotate(machine, clusterv1.MachineSkipRemediationAnnotation, "")
	p.enforce(rules)
	p.awaitIncident(machine, v1alpha1.SkippedReason)
	p.Patch(p.Hub, p.Cluster, `{"spec":{"paused":true}}`)
	p.awaitIncident(machine, v1alpha1.ClusterPausedReason)
	p.RemoveAnnotation(machine, clusterv1.MachineSkipRemediationAnnotation)
	p.Consistently(p.Exists(p.Hub, p.reboot(machine))).Should(BeFalse())

	p.Patch(p.Hub, p.Cluster, `{"spec":{"paused":false}}`)
	incident := p.awaitIncident(machine, v1alpha1.WaitingForApprovalReason, v1alpha1.ApproveAnnotation+"=Replace")
	p.Expect(stepsOf(incident)).To(Equal([]string{"Cordon Completed", "External TimedOut"}))
	p.Expect(p.Exists(p.Hub, p.reboot(machine))()).To(BeTrue())
	p.Expect(p.conditionOf(machine, clusterv1.MachineOwnerRemediatedCondition)()).To(BeEmpty())

	p.Kubectl(p.Hub, "-n=$ID", "create", "role", "owner", "--verb=get,patch", "--resource=remediations")
	p.Kubectl(p.Hub, "-n=$ID", "create", "rolebinding", "owner", "--role=owner", "--user=tenant")
	asTenant := func(args ...string) (string, error) {
		return p.Hub.Kubectl(p.Ctx, nil, append(args, "--as=tenant", "-n="+p.ID)...)
	}
	p.Eventually(asTenant).WithArguments("get", "remediation", incident.Name).ShouldNot(BeEmpty())
	p.Expect(asTenant("patch", "remediation", incident.Name, "--type=merge", `-p={"spec":{"slot":null}}`)).Error().To(MatchError(ContainSubstring("Fleetwright writes")))
	p.Expect(asTenant("annotate", "remediation", incident.Name, v1alpha1.ApproveAnnotation+"=Replace")).Error().NotTo(HaveOccurred())
	p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced))
}

func TestAPowerCycleGoesOnlyWhereThePlatformSays(t *testing.T) {
	p := newPool(t, 1)
	p.enforce("rules: [{when: {}, steps: [{action: PowerCycle}]}]")
	machine, rack := p.workers()[0], p.newRack()
	set := &v1alpha1.BMCSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: p.Name + "-bmcs"}}
	p.Patch(p.Hub, set, `{"spec":{"clusterNamespace":"another-tenant"}}`)
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.StepFailingReason, "no BMCSet for namespace "+p.ID)

	p.Patch(p.Hub, set, `{"spec":{"clusterNamespace":"$ID","hosts":[{"providerID":"sandbox://$ID/*","endpoint":"http://127.0.0.2:`+rack.Port+`"}]}}`)
	p.awaitIncident(machine, v1alpha1.StepFailingReason, "127.0.0.2 is outside --bmc-networks")
	p.Expect(rack.Hosts[machine.Name].BMC.Requests.Load()).To(BeZero())
	p.Expect(p.node(machine)()).To(cordoned(false))
}

func TestAPoolsNodesGetEveryStepButReplace(t *testing.T) {
	p := newPool(t, 1)
	p.installRemediator()
	// No provider serves these pools, so their status stays as it is written here.
	pools := map[string]*clusterv1.MachinePool{}
	for _, name := range []string{"bare", "with-machines"} {
		p.Apply(`{apiVersion: cluster.x-k8s.io/v1beta2, kind: MachinePool, metadata: {namespace: $ID, name: ` + name + `}, spec: {clusterName: $ID, template: {spec: {clusterName: $ID,
			version: v1.34.0, bootstrap: {dataSecretName: unused}, infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: NoSuchPool, name: none}}}}}`)
		pools[name] = &clusterv1.MachinePool{ObjectMeta: p.Meta(name)}
		p.Must(p.Hub.Get(p.Ctx, client.ObjectKeyFromObject(pools[name]), pools[name]))
	}
	bare := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: p.ID + "-bare"}}
	p.Must(nodeServer.Create(p.Ctx, bare))
	p.signal(bare, corev1.NodeReady, corev1.ConditionTrue)
	p.Kubectl(p.Hub, "-n=$ID", "patch", "machinepool", "bare", "--subresource=status", "--type=merge", `-p={"status":{"nodeRefs":[{"name":"$ID-bare"}]}}`)
	member := p.ownedMachine("$ID-member", *metav1.NewControllerRef(pools["with-machines"], clusterv1.GroupVersion.WithKind("MachinePool")), nil)
	p.enforce(`budget: {maxOutOfService: {cluster: 2}}, rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}, ` + rebootStep + `, {action: Replace}]}]`)

	for _, subject := range []client.Object{bare, member} {
		p.signal(subject, "Sick", corev1.ConditionTrue)
		p.Expect(stepsOf(p.awaitIncident(subject, v1alpha1.NoOwnerReason))).To(Equal([]string{"Drain Completed", "External TimedOut"}))
		p.Expect(p.Exists(p.Hub, p.reboot(subject))()).To(BeTrue())
		p.signal(subject, "Sick", corev1.ConditionFalse)
		p.awaitIncident(subject, string(v1alpha1.OutcomeRecovered))
		p.Expect(p.node(subject)()).To(cordoned(false))
		p.Expect(p.Exists(p.Hub, p.reboot(subject))()).To(BeFalse())
	}
	p.Expect(p.conditionOf(member, clusterv1.MachineHealthCheckSucceededCondition)()).To(BeEmpty())
}
