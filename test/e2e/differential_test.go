package e2e

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	legacy "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// unlimited lifts the limits that Cluster API does not have.
const unlimited = "budget: {maxConcurrent: {total: 100, cluster: 100}, maxPerHour: {total: 100, cluster: 100}}, breaker: {minNodes: 100}"

// The very same objects go first to Cluster API's running controller and then, with its writes
// wiped, to Fleetwright's. The Machines' owner is a ConfigMap, so none is replaced.
func TestVerdictsAndCountsMatchClusterAPIs(t *testing.T) {
	t.Parallel()
	d := newDifferential(t)
	var ofClusterAPI []string

	d.Step("the cases draw every kind of verdict from Cluster API", func() {
		for _, c := range healthCases() {
			d.createCheck(c)
		}

		// Cluster API writes a health check's status after its Machines' status, so the report is then complete.
		d.Eventually(d.report).Should(HaveEach(Not(ContainSubstring("not evaluated"))))
		ofClusterAPI = d.report()

		verdicts := []string{
			"True/HealthCheckSucceeded", "False/UnhealthyNode", "False/UnhealthyMachine",
			"False/NodeDeleted", "False/NodeStartupTimeout", "False/HasRemediateAnnotation",
			"False/WaitingForRemediation", "False/TooManyUnhealthy", "True/RemediationAllowed",
		}
		for _, verdict := range verdicts {
			d.Expect(ofClusterAPI).To(ContainElement(ContainSubstring(verdict)))
		}
	})

	d.Step("Fleetwright writes the same", func() {
		d.enforce(unlimited, noStandby)
		d.wipeVerdicts()

		d.Eventually(d.report).Should(Equal(ofClusterAPI))
		d.Consistently(d.report).Should(Equal(ofClusterAPI))

		ourStatusWrites := d.AuditedWrites(d.Hub, func(write testenv.Write) bool {
			isToStatus := write.Resource == "machinehealthchecks" && write.Subresource == "status"
			return isToStatus && write.Namespace == d.ID && fixture.ByFleetwright(write)
		})
		d.Expect(ourStatusWrites).NotTo(BeEmpty())
	})
}

// differential has the Clusters and the Machines of all health cases.
type differential struct {
	*scenario
	*machines.Pool
	clusters map[string]cluster
	owner    *corev1.ConfigMap
	subjects []caseMachine
}

// caseMachine is one Machine of a health case.
type caseMachine struct {
	machine *clusterv1.Machine
	traits  sets.Set[string]
}

func newDifferential(t *testing.T) *differential {
	s := newScenario(t)
	d := &differential{
		scenario: s,
		Pool:     s.machinesOn(nodeServer),
		clusters: map[string]cluster{},
		owner:    &corev1.ConfigMap{ObjectMeta: s.Meta("owner")},
	}
	d.Must(d.Hub.Create(d.Ctx, d.owner))

	for _, name := range []string{"up", "no-infra", "no-cp"} {
		d.clusters[name] = d.newCluster("$ID-"+name, nodeServer, name == "no-infra")
	}
	d.Must(shared.CreateControlPlane(d.Ctx, specOf(d.clusters["up"])))
	for _, c := range healthCases() {
		for i := range c.machines {
			d.createMachine(c, i)
		}
	}

	// A startup timeout runs from the latest of the Machine's creation and these conditions.
	d.awaitClusterCondition("up", clusterv1.ClusterInfrastructureReadyCondition)
	d.awaitClusterCondition("up", clusterv1.ClusterControlPlaneInitializedCondition)
	d.awaitClusterCondition("no-cp", clusterv1.ClusterInfrastructureReadyCondition)
	timeoutsOverAt := time.Now().Add((shortestStartupTimeout + 1) * time.Second)

	for _, subject := range d.subjects {
		d.applyTraits(subject)
	}

	// No verdict must change between the two controllers' turns.
	time.Sleep(time.Until(timeoutsOverAt))
	return d
}

func (d *differential) awaitClusterCondition(name, conditionType string) {
	isTrue := func(c *clusterv1.Cluster) bool { return conditions.IsTrue(c, conditionType) }
	d.Eventually(fixture.Live(d.Fixture, d.Hub, d.clusters[name].Cluster)).Should(Satisfy(isTrue))
}

func (d *differential) clusterOf(c healthCase) cluster {
	return d.clusters[cmp.Or(c.cluster, "up")]
}

func (d *differential) createMachine(c healthCase, index int) {
	traits := sets.New(strings.Fields(c.machines[index])...)

	machine := &clusterv1.Machine{ObjectMeta: d.Meta(fmt.Sprintf("$ID-%s-%d", c.name, index))}
	machine.Labels = map[string]string{"case": c.name}
	d.Must(ctrl.SetControllerReference(d.owner, machine, d.Hub.Scheme()))
	if traits.Has("control-plane") {
		machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	}
	if traits.Has("deleting") {
		machine.Annotations = map[string]string{clusterv1.PreDrainDeleteHookAnnotationPrefix + "/stay": ""}
	}

	host := infra.SandboxMachineSpec{Stalled: traits.Has("no-node")}
	d.Must(shared.CreateMachine(d.Ctx, specOf(d.clusterOf(c)), machine.ObjectMeta, host))
	d.subjects = append(d.subjects, caseMachine{machine: machine, traits: traits})
}

// applyTraits gives a Machine the traits that it cannot have from its creation.
func (d *differential) applyTraits(subject caseMachine) {
	machine := subject.machine
	if !subject.traits.Has("no-node") {
		d.Eventually(fixture.Live(d.Fixture, d.Hub, machine)).Should(HaveField("Status.NodeRef.Name", machine.Name))
	}

	now := metav1.Now()
	longAgo := metav1.NewTime(now.Add(-2 * time.Hour))
	setNodeCondition := func(conditionType corev1.NodeConditionType, status corev1.ConditionStatus, since metav1.Time) {
		condition := corev1.NodeCondition{Type: conditionType, Status: status, LastTransitionTime: since}
		d.Must(testenv.SetNodeCondition(d.Ctx, nodeServer, machine.Name, condition))
	}
	setHostSick := func(since metav1.Time) {
		d.SetMachineCondition(machine, metav1.Condition{Type: "HostHealthy", Status: metav1.ConditionFalse, Reason: "Sick", LastTransitionTime: since})
	}

	// The deletions come last.
	actions := []struct {
		trait string
		apply func()
	}{
		{"not-ready", func() { setNodeCondition(corev1.NodeReady, corev1.ConditionFalse, now) }},
		{"unknown-long", func() { setNodeCondition(corev1.NodeReady, corev1.ConditionUnknown, longAgo) }},
		{"unknown-briefly", func() { setNodeCondition(corev1.NodeReady, corev1.ConditionUnknown, now) }},
		{"hot", func() { setNodeCondition("Hot", corev1.ConditionTrue, longAgo) }},
		{"sick-long", func() { setHostSick(longAgo) }},
		{"sick-briefly", func() { setHostSick(now) }},
		{"remediate", func() { d.Annotate(machine, clusterv1.RemediateMachineAnnotation, "") }},
		{"skip", func() { d.Annotate(machine, clusterv1.MachineSkipRemediationAnnotation, "") }},
		{"paused", func() { d.Annotate(machine, clusterv1.PausedAnnotation, "") }},
		{"node-deleted", func() { d.DeleteNode(machine) }},
		{"deleting", func() { d.Must(d.Hub.Delete(d.Ctx, machine)) }},
	}
	for _, action := range actions {
		if subject.traits.Has(action.trait) {
			action.apply()
		}
	}
}

func (d *differential) createCheck(c healthCase) {
	hour := new(int32(3600))

	check := &clusterv1.MachineHealthCheck{ObjectMeta: d.Meta(c.name)}
	check.Spec.ClusterName = d.clusterOf(c).Name
	check.Spec.Selector.MatchLabels = map[string]string{"case": c.name}
	check.Spec.Remediation.TriggerIf = c.triggerIf
	check.Spec.Checks = clusterv1.MachineHealthCheckChecks{
		NodeStartupTimeoutSeconds: c.startup,
		UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
			{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: hour},
			{Type: "Hot", Status: corev1.ConditionTrue, TimeoutSeconds: hour},
		},
		UnhealthyMachineConditions: []clusterv1.UnhealthyMachineCondition{
			{Type: "HostHealthy", Status: metav1.ConditionFalse, TimeoutSeconds: hour},
		},
	}
	d.Must(d.Hub.Create(d.Ctx, check))
}

// wipeVerdicts removes all that a health check controller has written, except the Paused condition.
func (d *differential) wipeVerdicts() {
	for _, c := range healthCases() {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: d.Meta(c.name)}
		d.UpdateStatus(check, func() {
			paused := conditions.Get(check, clusterv1.PausedCondition)
			check.Status = clusterv1.MachineHealthCheckStatus{Conditions: []metav1.Condition{*paused}}
		})
	}

	for _, subject := range d.subjects {
		d.UpdateStatus(subject.machine, func() {
			for _, conditionType := range []string{clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition} {
				conditions.Delete(subject.machine, conditionType)
				legacy.Delete(subject.machine, clusterv1.ConditionType(conditionType))
			}
		})
	}
}

// report describes all that a health check controller writes, except its messages.
func (d *differential) report() []string {
	var checkList clusterv1.MachineHealthCheckList
	d.Must(d.Hub.List(d.Ctx, &checkList, client.InNamespace(d.ID)))
	var machineList clusterv1.MachineList
	d.Must(d.Hub.List(d.Ctx, &machineList, client.InNamespace(d.ID)))

	var lines []string
	for _, check := range checkList.Items {
		lines = append(lines, describeCheck(&check))
	}
	for _, machine := range machineList.Items {
		verdict := describeCondition(&machine, clusterv1.MachineHealthCheckSucceededCondition)
		request := describeCondition(&machine, clusterv1.MachineOwnerRemediatedCondition)
		lines = append(lines, fmt.Sprintf("%s: check %s, owner %s", machine.Name, verdict, request))
	}
	return lines
}

func describeCheck(check *clusterv1.MachineHealthCheck) string {
	status := check.Status
	isEvaluated := conditions.Has(check, clusterv1.MachineHealthCheckRemediationAllowedCondition) && status.ObservedGeneration != 0
	if !isEvaluated {
		return check.Name + " is not evaluated"
	}

	return fmt.Sprintf("%s: generation %d, expected %d, healthy %d, allowed %d, targets %v, %s",
		check.Name,
		status.ObservedGeneration,
		ptr.Deref(status.ExpectedMachines, -1),
		ptr.Deref(status.CurrentHealthy, -1),
		ptr.Deref(status.RemediationsAllowed, -1),
		status.Targets,
		describeCondition(check, clusterv1.MachineHealthCheckRemediationAllowedCondition),
	)
}

// withBothConditionLists is an object with v1beta2 conditions and the deprecated v1beta1 conditions.
type withBothConditionLists interface {
	conditions.Getter
	legacy.Getter
}

func describeCondition(object withBothConditionLists, conditionType string) string {
	text := "none"
	current := conditions.Get(object, conditionType)
	if current != nil {
		text = fmt.Sprintf("%s/%s", current.Status, current.Reason)
	}

	deprecated := legacy.Get(object, clusterv1.ConditionType(conditionType))
	if deprecated == nil {
		return text + " (v1beta1: none)"
	}
	return fmt.Sprintf("%s (v1beta1: %s/%s/%s)", text, deprecated.Status, deprecated.Reason, deprecated.Severity)
}
