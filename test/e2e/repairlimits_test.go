package e2e

import (
	"fmt"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/uuid"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// deletions counts the Machines that their owners have deleted.
func (p *pool) deletions() int {
	var deleted []string
	for _, write := range p.AuditedWrites(p.Hub, func(write testenv.Write) bool {
		return write.Verb == "delete" && write.Resource == "machines" && write.Namespace == p.ID && write.Code == 200
	}) {
		deleted = append(deleted, write.Name)
	}
	return len(slices.Compact(slices.Sorted(slices.Values(deleted))))
}

// states returns the reason of each of the namespace's incidents.
func (w *scenario) states() (reasons []string, err error) {
	var list v1alpha1.RemediationList
	err = w.Hub.List(w.Ctx, &list, client.InNamespace(w.ID))
	for _, incident := range list.Items {
		reasons = append(reasons, "")
		for _, state := range incident.Status.Conditions {
			reasons[len(reasons)-1] = state.Reason
		}
	}
	return reasons, err
}

func (p *pool) resume() {
	p.Annotate(p.Cluster, v1alpha1.ResumeAnnotation, time.Now().UTC().Format(time.RFC3339))
}

// ownedMachine makes one whose owner is no controller, and waits for its Node.
func (p *pool) ownedMachine(name string, owner metav1.OwnerReference, labels map[string]string) *clusterv1.Machine {
	p.T.Helper()
	machine := &clusterv1.Machine{ObjectMeta: p.Meta(name)}
	machine.Labels, machine.OwnerReferences = labels, []metav1.OwnerReference{owner}
	p.Must(p.sandbox.CreateMachine(p.Ctx, specOf(p.cluster), machine.ObjectMeta, infra.SandboxMachineSpec{}))
	p.Eventually(fixture.Live(p.Fixture, p.Hub, machine)).Should(HaveField("Status.NodeRef.Name", machine.Name))
	p.replicas++
	return machine
}

func TestWhenAllWorkersFailNoMoreThanTheBudgetIsReplaced(t *testing.T) {
	p := newPool(t, 6)
	policy := p.enforce("budget: {maxConcurrent: {cluster: 1}, maxPerHour: {cluster: 3}}")
	for _, machine := range p.workers() {
		p.fail(machine)
	}
	atRest := BeElementOf(v1alpha1.BreakerOpenReason, string(v1alpha1.OutcomeReplaced))
	p.Eventually(p.states).Should(And(HaveLen(6), HaveEach(atRest)))
	p.Consistently(p.deletions).Should(BeNumerically("<=", 2), "the third failure opens the breaker")
	p.Eventually(p.Events(v1alpha1.BreakerOpenReason)).Should(ContainElement(ContainSubstring("repairs there hold")))
	p.Eventually(fixture.Live(p.Fixture, p.Hub, policy)).Should(HaveField("Status.Warnings", ConsistOf(HaveField("Reason", v1alpha1.BreakerOpenReason))))
	reader := p.metricsReader()
	reader.Host = shared.Manager.MetricsURL
	metrics, open := func() (string, error) { return testenv.Get(p.Ctx, reader, "/metrics") }, ContainSubstring(p.Expand(`name="$ID/$ID",policy="fleet",policy_namespace="$ID",scope="cluster"} 1`))
	p.Expect(metrics()).To(open)

	p.resume()
	p.Eventually(p.states).Should(ConsistOf(slices.Repeat([]string{string(v1alpha1.OutcomeReplaced), v1alpha1.WaitingForBudgetReason}, 3)))
	p.Consistently(p.deletions).Should(Equal(3))
	p.Expect(metrics()).NotTo(open)

	p.Must(p.Hub.Delete(p.Ctx, policy))
	p.AwaitGone(p.Hub, policy)
	p.Eventually(fixture.Live(p.Fixture, p.Hub, p.check)).Should(And(HaveField("Status.ExpectedMachines", HaveValue(BeEquivalentTo(3))),
		Satisfy(func(check *clusterv1.MachineHealthCheck) bool {
			return conditions.IsFalse(check, clusterv1.PausedCondition)
		})))
	p.Consistently(p.deletions).Should(Equal(3), "stock is in charge again, and passes over those that were held")
}

func TestAClusterThatWasCutOffLosesNoMachine(t *testing.T) {
	p := newPool(t, 2)
	p.Patch(p.Hub, p.check, `{"spec":{"checks":{"unhealthyNodeConditions":[{"type":"Ready","status":"Unknown","timeoutSeconds":2}]}}}`)
	policy, machines := p.enforce(), p.workers()
	p.Patch(p.Hub, policy, `{"spec":{"reconnectGrace":"1h"}}`)

	p.Link.Cut()
	p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "No verdicts")
	for _, machine := range machines {
		p.signal(machine, corev1.NodeReady, corev1.ConditionUnknown)
	}
	p.Consistently(p.states, "20s").Should(BeEmpty(), "that outlasts the health check's, the probes' and the requests' timeouts")
	p.Link.SetFault(nil)
	p.AwaitReason(policy, v1alpha1.ClustersUnknownReason, "has just come back")
	p.Consistently(p.states).Should(BeEmpty(), "the nodes look as if they had failed long ago")

	for _, machine := range machines {
		p.signal(machine, corev1.NodeReady, corev1.ConditionTrue)
	}
	p.enforce()
	p.Consistently(p.states).Should(BeEmpty())
	p.Expect(p.deletions()).To(BeZero())
}

func TestAPoolWhoseReplacementsFailBacksOffAndStops(t *testing.T) {
	p := newPool(t, 1)
	machine, template := p.workers()[0], &infra.SandboxMachineTemplate{ObjectMeta: p.Meta("$ID-workers")}
	p.Patch(p.Hub, template, `{"spec":{"template":{"spec":{"stalled":true}}}}`)
	neverStarts := `{"spec":{"checks":{"unhealthyMachineConditions":[{"type":"InfrastructureReady","status":"False","timeoutSeconds":%d}]}}}`
	p.Patch(p.Hub, p.check, fmt.Sprintf(neverStarts, 2))
	p.enforce("replacements: {backoff: 8s, maxFailures: 2}")

	p.fail(machine)
	failed := string(v1alpha1.OutcomeReplacementFailed)
	p.Eventually(p.states).Should(ConsistOf(failed, v1alpha1.ReplacementBackoffReason))
	p.Eventually(p.states).Should(ConsistOf(failed, failed, v1alpha1.ReplacementsStoppedReason))
	p.Consistently(p.deletions).Should(Equal(2))

	p.Patch(p.Hub, template, `{"spec":{"template":{"spec":{"stalled":false}}}}`)
	p.Patch(p.Hub, p.check, fmt.Sprintf(neverStarts, 3600))
	p.Annotate(p.onlyWorker(), clusterv1.RemediateMachineAnnotation, "")
	p.resume()
	p.Eventually(p.states).Should(ConsistOf(failed, failed, string(v1alpha1.OutcomeReplaced)))
}

func (p *pool) onlyWorker() *clusterv1.Machine {
	var list clusterv1.MachineList
	p.Must(p.Hub.List(p.Ctx, &list, client.InNamespace(p.ID), client.HasLabels{clusterv1.MachineDeploymentNameLabel}))
	p.Expect(list.Items).To(HaveLen(1))
	return &list.Items[0]
}

func TestAHostThatKeepsComingBackIsEscalatedAndThenQuarantined(t *testing.T) {
	p := newPool(t, 1)
	p.installRemediator()
	p.enforce("hosts: {escalateAfter: 1, quarantineAfter: 2}, breaker: {minNodes: 10}, rules: [{when: {}, steps: [" + rebootStep + ", {action: Replace}]}]")
	// Each new Machine lands on the same host.
	id := string(uuid.NewUUID())
	next := func() *clusterv1.Machine {
		machine := p.workers()[0]
		p.Kubectl(nodeServer, "patch", "node", machine.Name, "--subresource=status", `-p={"status":{"nodeInfo":{"systemUUID":"`+id+`"}}}`)
		return machine
	}
	for _, steps := range [][]string{{"External TimedOut", "Replace Completed"}, {"Replace Completed"}} {
		machine := next()
		p.fail(machine)
		p.Expect(stepsOf(p.awaitIncident(machine, string(v1alpha1.OutcomeReplaced)))).To(Equal(steps))
	}
	machine := next()
	p.fail(machine)
	p.Expect(p.awaitIncident(machine, v1alpha1.QuarantinedReason).Spec.Plan.Escalation).To(ContainSubstring("repairs number 2"))
	p.Must(testenv.RecoverNode(p.Ctx, nodeServer, machine.Name))
	p.Consistently(p.node(machine), "4s").Should(cordoned(true))

	p.Must(p.Hub.Delete(p.Ctx, machine))
	p.AwaitGone(p.Hub, machine)
	machine = next()
	incident := p.awaitIncident(machine, v1alpha1.QuarantinedReason)
	p.Expect(p.node(machine)()).To(cordoned(true), "the quarantine follows the host")

	p.Annotate(incident, v1alpha1.ReleaseAnnotation, "true")
	p.awaitIncident(machine, string(v1alpha1.OutcomeReleased))
	p.Consistently(p.node(machine)).Should(cordoned(false))
	p.Expect(p.Kubectl(p.Hub, "-n=$ID", "get", "hostrecords", "--field-selector=spec.hostID="+id, "-o=jsonpath={..quarantinedAt}{..incidents[*].clusterName}")).To(Equal(p.Expand("$ID $ID $ID $ID")))
}

func TestFailedControlPlaneMachinesAreAllPutToTheirOwnerAndNoOtherIsDisturbed(t *testing.T) {
	p := newPool(t, 1)
	owner := &corev1.ConfigMap{ObjectMeta: p.Meta("control-plane")}
	p.Must(p.Hub.Create(p.Ctx, owner))
	var members []*clusterv1.Machine
	for i := range 2 {
		members = append(members, p.ownedMachine(fmt.Sprint("$ID-member-", i), *metav1.NewControllerRef(owner, corev1.SchemeGroupVersion.WithKind("ConfigMap")), map[string]string{clusterv1.MachineControlPlaneLabel: ""}))
	}
	p.Patch(p.Hub, p.check, `{"spec":{"selector":{"matchLabels":{"`+clusterv1.MachineDeploymentNameLabel+`":null,"`+clusterv1.MachineControlPlaneLabel+`":""}}}}`)
	p.enforce("breaker: {minNodes: 10}, rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")
	third := &clusterv1.Machine{ObjectMeta: p.Meta("$ID-control-plane")}

	p.fail(members[0])
	p.awaitIncident(members[0], v1alpha1.WaitingForOwnerReason)
	p.signal(third, "Sick", corev1.ConditionTrue)
	p.awaitIncident(third, v1alpha1.ControlPlaneAtRiskReason, members[0].Name+" is not")
	p.fail(members[1])
	p.awaitIncident(members[1], v1alpha1.WaitingForOwnerReason)
	for _, member := range members {
		p.Expect(p.conditionOf(member, clusterv1.MachineOwnerRemediatedCondition)()).To(Equal(metav1.ConditionFalse), "the owner chooses among them")
	}
	differential{scenario: p.scenario}.updateStatus(members[0], func() {
		conditions.Set(members[0], metav1.Condition{Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse, Reason: "CannotBeRemediated", Message: "etcd would lose its quorum"})
	})
	p.Expect(p.awaitIncident(members[0], v1alpha1.WaitingForOwnerReason, "etcd would lose its quorum").Spec.Slot).To(BeEmpty())
	p.Expect(p.node(third)()).To(cordoned(false))

	for _, member := range members {
		p.Must(testenv.RecoverNode(p.Ctx, nodeServer, member.Name))
	}
	p.Eventually(p.node(third)).Should(cordoned(true))
}

func TestAHealthCheckThatCanNeverRepairIsPointedOut(t *testing.T) {
	p := newPool(t, 3)
	p.Patch(p.Hub, p.check, `{"spec":{"remediation":{"triggerIf":{"unhealthyLessThanOrEqualTo":"20%"}}}}`)
	p.AwaitReason(p.enforce(), v1alpha1.EnforcingReason, "can never repair", "rounds down to 0")
	machine := p.workers()[0]
	p.fail(machine)
	p.awaitIncident(machine, v1alpha1.TooManyUnhealthyReason)
}

func TestObservingShowsWhatTheLimitsWouldDoAndChangesNothing(t *testing.T) {
	p := newPool(t, 3)
	const rules = "budget: {maxConcurrent: {cluster: 1}}, rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}, {action: PowerCycle}]}]"
	p.AwaitReason(p.policy(v1alpha1.ModeObserve, rules), v1alpha1.ObservingReason)
	machines, rack := p.workers(), p.newRack()

	p.signal(machines[0], "Sick", corev1.ConditionTrue)
	p.Expect(stepsOf(p.awaitIncident(machines[0], v1alpha1.ObservingReason, "would take the step PowerCycle"))).To(Equal([]string{"Drain Completed", "PowerCycle "}))
	p.signal(machines[1], "Sick", corev1.ConditionTrue)
	p.awaitIncident(machines[1], v1alpha1.WaitingForBudgetReason, "Only observing", "maxConcurrent.cluster is 1")
	p.signal(machines[2], "Sick", corev1.ConditionTrue)
	p.awaitIncident(machines[2], v1alpha1.BreakerOpenReason, "Only observing")

	p.Expect(p.cluster.Writes()).To(BeEmpty())
	for _, machine := range machines {
		p.Expect(p.ourWritesTo(machine) + int(rack.Hosts[machine.Name].BMC.Requests.Load())).To(BeZero())
	}
}
