package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	legacy "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

// healthCase is one MachineHealthCheck with Machines of its own. Each Machine is
// a list of the traits in differential.create and differential.afflict.
type healthCase struct {
	name string
	// cluster is "up" unless set: "no-infra" and "no-cp" are behind the two gates.
	cluster   string
	machines  []string
	startup   *int32
	triggerIf clusterv1.MachineHealthCheckRemediationTriggerIf
}

func atMost(limit string) clusterv1.MachineHealthCheckRemediationTriggerIf {
	return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyLessThanOrEqualTo: new(intstr.Parse(limit))}
}

func inRange(limits string) clusterv1.MachineHealthCheckRemediationTriggerIf {
	return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: limits}
}

func scenarios() []healthCase {
	twoOfThree, short := []string{"not-ready", "not-ready", "fine"}, new(int32(30))
	return []healthCase{
		{name: "node", machines: []string{"fine", "not-ready", "unknown-long", "unknown-briefly", "hot", "node-deleted", "not-ready hot"}},
		{name: "machine", machines: []string{"sick-long", "sick-briefly", "sick-long not-ready", "sick-long node-deleted", "sick-briefly not-ready"}},
		{name: "annotations", machines: []string{"remediate", "remediate not-ready", "skip not-ready", "paused not-ready", "skip remediate"}},
		{name: "deleting", machines: []string{"deleting", "deleting not-ready"}},
		{name: "startup-over", startup: short, machines: []string{"no-node", "no-node sick-long"}},
		{name: "startup-default", machines: []string{"no-node"}},
		{name: "startup-off", startup: new(int32(0)), machines: []string{"no-node", "no-node sick-long"}},
		{name: "no-machines"},
		{name: "gate-infra", cluster: "no-infra", startup: short, machines: []string{"no-node sick-long", "no-node control-plane", "no-node remediate"}},
		{name: "gate-cp", cluster: "no-cp", startup: short, machines: []string{"no-node sick-long", "no-node control-plane", "no-node remediate"}},
		{name: "count-at", triggerIf: atMost("2"), machines: twoOfThree},
		{name: "count-over", triggerIf: atMost("1"), machines: twoOfThree},
		{name: "count-zero", triggerIf: atMost("0"), machines: []string{"fine"}},
		{name: "percent-at", triggerIf: atMost("67%"), machines: twoOfThree},
		{name: "percent-over", triggerIf: atMost("66%"), machines: twoOfThree},
		{name: "percent-rounds-to-none", triggerIf: atMost("40%"), machines: []string{"not-ready", "fine"}},
		{name: "undecided-count", triggerIf: atMost("3"), machines: []string{"not-ready", "no-node", "unknown-briefly", "deleting"}},
		{name: "skipped-do-not-count", triggerIf: atMost("50%"), machines: []string{"not-ready", "fine", "skip not-ready"}},
		{name: "range-low-edge", triggerIf: inRange("[2-5]"), machines: twoOfThree},
		{name: "range-high-edge", triggerIf: inRange("[1-2]"), machines: twoOfThree},
		{name: "range-below", triggerIf: inRange("[2-3]"), machines: []string{"not-ready", "fine"}},
		{name: "range-above", triggerIf: inRange("[0-1]"), machines: twoOfThree},
		{name: "range-wins", machines: []string{"not-ready", "fine"},
			triggerIf: clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: "[1-3]", UnhealthyLessThanOrEqualTo: new(intstr.FromInt32(0))}},
	}
}

// The very same objects go first to the running stock controller and then, with
// its writes wiped, to ours. The Machines' owner is no controller, so none is replaced.
func TestVerdictsAndCountsMatchTheStockController(t *testing.T) {
	t.Parallel()
	d := differential{scenario: newScenario(t), clusters: map[string]cluster{}}
	for _, name := range []string{"up", "no-infra", "no-cp"} {
		d.clusters[name] = d.newCluster("$ID-"+name, nodeServer, name == "no-infra")
	}
	d.Must(shared.CreateControlPlane(d.Ctx, specOf(d.clusters["up"])))
	d.owner = &corev1.ConfigMap{ObjectMeta: d.Meta("owner")}
	d.Must(d.Hub.Create(d.Ctx, d.owner))
	d.eachMachine(d.create)
	d.eachMachine(d.afflict)
	d.awaitStartupTimeouts()

	for _, s := range scenarios() {
		d.createCheck(s)
	}
	d.Eventually(d.report).Should(HaveEach(Not(ContainSubstring("not evaluated"))))
	// Stock writes a health check's status after its Machines', so this is complete.
	stock := d.report()
	for _, seen := range []string{
		"True/HealthCheckSucceeded", "False/UnhealthyNode", "False/UnhealthyMachine", "False/NodeDeleted", "False/NodeStartupTimeout",
		"False/HasRemediateAnnotation", "False/WaitingForRemediation", "False/TooManyUnhealthy", "True/RemediationAllowed",
	} {
		d.Expect(stock).To(ContainElement(ContainSubstring(seen)), "no case makes stock say this")
	}

	d.enforce(unlimited, noStandby)
	d.wipe()
	d.Eventually(d.report).Should(Equal(stock))
	d.Consistently(d.report).Should(Equal(stock))
	d.Expect(d.AuditedWrites(d.Hub, func(write testenv.Write) bool {
		return fixture.ByFleetwright(write) && write.Namespace == d.ID && write.Resource == "machinehealthchecks" && write.Subresource == "status"
	})).NotTo(BeEmpty())
}

// unlimited lifts the limits that stock does not have.
const unlimited = "budget: {maxConcurrent: {total: 100, cluster: 100}, maxPerHour: {total: 100, cluster: 100}}, breaker: {minNodes: 100}"

type differential struct {
	*scenario
	clusters map[string]cluster
	owner    *corev1.ConfigMap
}

func (d differential) clusterOf(s healthCase) cluster {
	if s.cluster == "" {
		return d.clusters["up"]
	}
	return d.clusters[s.cluster]
}

func (d differential) eachMachine(visit func(s healthCase, machine *clusterv1.Machine, has func(trait string) bool)) {
	for _, s := range scenarios() {
		for i, traits := range s.machines {
			machine := &clusterv1.Machine{ObjectMeta: d.Meta(fmt.Sprintf("$ID-%s-%d", s.name, i))}
			visit(s, machine, func(trait string) bool { return strings.Contains(" "+traits+" ", " "+trait+" ") })
		}
	}
}

func (d differential) create(s healthCase, machine *clusterv1.Machine, has func(string) bool) {
	machine.Labels = map[string]string{"scenario": s.name}
	machine.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(d.owner, corev1.SchemeGroupVersion.WithKind("ConfigMap"))}
	if has("control-plane") {
		machine.Labels[clusterv1.MachineControlPlaneLabel] = ""
	}
	if has("deleting") {
		machine.Annotations = map[string]string{clusterv1.PreDrainDeleteHookAnnotationPrefix + "/stay": ""}
	}
	d.Must(shared.CreateMachine(d.Ctx, specOf(d.clusterOf(s)), machine.ObjectMeta, infra.SandboxMachineSpec{Stalled: has("no-node")}))
}

func (d differential) afflict(_ healthCase, machine *clusterv1.Machine, has func(string) bool) {
	if !has("no-node") {
		d.Eventually(fixture.Live(d.Fixture, d.Hub, machine)).Should(HaveField("Status.NodeRef.Name", machine.Name))
	}
	now, long := metav1.Now(), metav1.NewTime(time.Now().Add(-2*time.Hour))
	for trait, condition := range map[string]corev1.NodeCondition{
		"not-ready":       {Type: corev1.NodeReady, Status: corev1.ConditionFalse, LastTransitionTime: now},
		"unknown-long":    {Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: long},
		"unknown-briefly": {Type: corev1.NodeReady, Status: corev1.ConditionUnknown, LastTransitionTime: now},
		"hot":             {Type: "Hot", Status: corev1.ConditionTrue, LastTransitionTime: long},
	} {
		if has(trait) {
			d.Must(testenv.SetNodeCondition(d.Ctx, nodeServer, machine.Name, condition))
		}
	}
	for trait, since := range map[string]metav1.Time{"sick-long": long, "sick-briefly": now} {
		if has(trait) {
			d.updateStatus(machine, func() {
				conditions.Set(machine, metav1.Condition{Type: "HostHealthy", Status: metav1.ConditionFalse, Reason: "Sick", LastTransitionTime: since})
			})
		}
	}
	for trait, annotation := range map[string]string{
		"remediate": clusterv1.RemediateMachineAnnotation, "skip": clusterv1.MachineSkipRemediationAnnotation, "paused": clusterv1.PausedAnnotation,
	} {
		if has(trait) {
			d.Annotate(machine, annotation, "")
		}
	}
	if has("node-deleted") {
		d.Must(nodeServer.Delete(d.Ctx, &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: machine.Name}}))
	}
	if has("deleting") {
		d.Must(d.Hub.Delete(d.Ctx, machine))
	}
}

func (d differential) updateStatus(object client.Object, change func()) {
	d.Eventually(func() error {
		if err := d.Hub.Get(d.Ctx, client.ObjectKeyFromObject(object), object); err != nil {
			return err
		}
		change()
		return d.Hub.Status().Update(d.Ctx, object)
	}).Should(Succeed())
}

// awaitStartupTimeouts lets the shortest startup timeout that the API allows run
// out, so that no verdict changes between the two controllers' turns.
func (d differential) awaitStartupTimeouts() {
	var latest time.Time
	for _, name := range []string{"up", "no-cp"} {
		c := d.clusters[name].Cluster
		d.Eventually(fixture.Live(d.Fixture, d.Hub, c)).Should(Satisfy(func(c *clusterv1.Cluster) bool {
			return conditions.IsTrue(c, clusterv1.ClusterInfrastructureReadyCondition) && (name != "up" || conditions.IsTrue(c, clusterv1.ClusterControlPlaneInitializedCondition))
		}))
		latest = time.Now()
	}
	time.Sleep(time.Until(latest.Add(31 * time.Second)))
}

func (d differential) createCheck(s healthCase) {
	hour := new(int32(3600))
	d.Must(d.Hub.Create(d.Ctx, &clusterv1.MachineHealthCheck{ObjectMeta: d.Meta(s.name), Spec: clusterv1.MachineHealthCheckSpec{
		ClusterName: d.clusterOf(s).Name,
		Selector:    metav1.LabelSelector{MatchLabels: map[string]string{"scenario": s.name}},
		Remediation: clusterv1.MachineHealthCheckRemediation{TriggerIf: s.triggerIf},
		Checks: clusterv1.MachineHealthCheckChecks{
			NodeStartupTimeoutSeconds: s.startup,
			UnhealthyNodeConditions: []clusterv1.UnhealthyNodeCondition{
				{Type: corev1.NodeReady, Status: corev1.ConditionFalse, TimeoutSeconds: new(int32(0))},
				{Type: corev1.NodeReady, Status: corev1.ConditionUnknown, TimeoutSeconds: hour},
				{Type: "Hot", Status: corev1.ConditionTrue, TimeoutSeconds: hour},
			},
			UnhealthyMachineConditions: []clusterv1.UnhealthyMachineCondition{{Type: "HostHealthy", Status: metav1.ConditionFalse, TimeoutSeconds: hour}},
		},
	}}))
}

func (d differential) wipe() {
	for _, s := range scenarios() {
		check := &clusterv1.MachineHealthCheck{ObjectMeta: d.Meta(s.name)}
		d.updateStatus(check, func() {
			check.Status = clusterv1.MachineHealthCheckStatus{Conditions: []metav1.Condition{*conditions.Get(check, clusterv1.PausedCondition)}}
		})
	}
	d.eachMachine(func(_ healthCase, machine *clusterv1.Machine, _ func(string) bool) {
		d.updateStatus(machine, func() {
			for _, kind := range []string{clusterv1.MachineHealthCheckSucceededCondition, clusterv1.MachineOwnerRemediatedCondition} {
				conditions.Delete(machine, kind)
				legacy.Delete(machine, clusterv1.ConditionType(kind))
			}
		})
	})
}

// report describes all that a health check controller writes, but its messages.
func (d differential) report() []string {
	var checks clusterv1.MachineHealthCheckList
	var machines clusterv1.MachineList
	d.Must(d.Hub.List(d.Ctx, &checks, client.InNamespace(d.ID)))
	d.Must(d.Hub.List(d.Ctx, &machines, client.InNamespace(d.ID)))
	var lines []string
	for _, check := range checks.Items {
		status := check.Status
		if !conditions.Has(&check, clusterv1.MachineHealthCheckRemediationAllowedCondition) || status.ObservedGeneration == 0 {
			lines = append(lines, check.Name+" is not evaluated")
			continue
		}
		lines = append(lines, fmt.Sprintf("%s: generation %d, expected %d, healthy %d, allowed %d, targets %v, %s", check.Name, status.ObservedGeneration,
			ptr.Deref(status.ExpectedMachines, -1), ptr.Deref(status.CurrentHealthy, -1), ptr.Deref(status.RemediationsAllowed, -1), status.Targets,
			describeCondition(&check, clusterv1.MachineHealthCheckRemediationAllowedCondition)))
	}
	for _, machine := range machines.Items {
		lines = append(lines, fmt.Sprintf("%s: check %s, owner %s", machine.Name,
			describeCondition(&machine, clusterv1.MachineHealthCheckSucceededCondition), describeCondition(&machine, clusterv1.MachineOwnerRemediatedCondition)))
	}
	return lines
}

func describeCondition(object interface {
	conditions.Getter
	legacy.Getter
}, kind string) string {
	current, old := "none", "none"
	if c := conditions.Get(object, kind); c != nil {
		current = string(c.Status) + "/" + c.Reason
	}
	if c := legacy.Get(object, clusterv1.ConditionType(kind)); c != nil {
		old = string(c.Status) + "/" + c.Reason + "/" + string(c.Severity)
	}
	return current + " (v1beta1: " + old + ")"
}
