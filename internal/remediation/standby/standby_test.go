package standby

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// inputOf takes the YAML fields of a policy's spec and of a health check's spec. The cluster has
// ten Machines in the zone a, of which the first two have a GPU.
func inputOf(g Gomega, policy, check string) Input {
	in := Input{Policy: &v1alpha1.RemediationPolicySpec{}, Check: &clusterv1.MachineHealthCheck{}, Delay: time.Minute}
	g.Expect(yaml.UnmarshalStrict([]byte("{"+policy+"}"), in.Policy)).To(Succeed())
	g.Expect(yaml.UnmarshalStrict([]byte("{clusterName: c, "+check+"}"), &in.Check.Spec)).To(Succeed())
	for i := range 10 {
		labels := map[string]string{clusterv1.ClusterNameLabel: "c", "zone": "a", "gpu": fmt.Sprint(i < 2)}
		in.Machines = append(in.Machines, &clusterv1.Machine{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint(i), Labels: labels}})
	}
	in.MostAtOnce = budget.MostAtOnce(*in.Policy, budget.Ceiling{Concurrent: 100, PerHour: 300}, len(in.Machines))
	return in
}

func TestEveryTimeoutIsLongerAndAStartupCheckThatIsOffStaysOff(t *testing.T) {
	g := NewWithT(t)
	checks := Spec(inputOf(g, "", `checks: {nodeStartupTimeoutSeconds: 0,
		unhealthyNodeConditions: [{type: Ready, status: Unknown, timeoutSeconds: 300}, {type: Hot, status: "True", timeoutSeconds: 2147483640}],
		unhealthyMachineConditions: [{type: NodeReady, status: Unknown, timeoutSeconds: 0}]}`)).Checks
	g.Expect(checks.NodeStartupTimeoutSeconds).To(HaveValue(BeZero()))
	g.Expect(checks.UnhealthyNodeConditions[0].TimeoutSeconds).To(HaveValue(BeEquivalentTo(360)))
	g.Expect(checks.UnhealthyNodeConditions[1].TimeoutSeconds).To(HaveValue(BeEquivalentTo(math.MaxInt32)))
	g.Expect(checks.UnhealthyMachineConditions[0].TimeoutSeconds).To(HaveValue(BeEquivalentTo(60)))
}

func TestTriggerIfIsNoHigherThanTheUsersOrThePolicys(t *testing.T) {
	const generous = "budget: {maxConcurrent: {cluster: 9}, maxPerHour: {cluster: 9}}"
	for _, test := range []struct {
		policy, triggerIf string
		labelled          int
		least, most       int32
	}{
		{most: 2},
		{policy: "budget: {maxConcurrent: {total: 1}}", most: 1},
		{policy: "budget: {maxPerHour: {cluster: 0}}", most: 0},
		{policy: generous, most: 4}, // Five would open the breaker.
		{policy: generous + ", breaker: {maxFailing: {cluster: 100%}}", most: 9},
		{triggerIf: "unhealthyLessThanOrEqualTo: 1", most: 1},
		{triggerIf: "unhealthyLessThanOrEqualTo: 5%", most: 0},
		{triggerIf: "unhealthyLessThanOrEqualTo: 30%", labelled: 2, most: 1},
		{triggerIf: "unhealthyLessThanOrEqualTo: 100%", labelled: 9, most: 2},
		{triggerIf: "unhealthyInRange: '[2-5]'", least: 2, most: 2},
		{triggerIf: "unhealthyInRange: '[3-5]'", most: 0},
	} {
		t.Run(test.policy+test.triggerIf, func(t *testing.T) {
			g := NewWithT(t)
			in := inputOf(g, test.policy, "remediation: {triggerIf: {"+test.triggerIf+"}}")
			for _, machine := range in.Machines[:test.labelled] {
				machine.Labels[v1alpha1.IncidentLabel] = "true"
			}
			least, most := mhc.TriggerRange(&clusterv1.MachineHealthCheck{Spec: Spec(in)}, 10)
			g.Expect([]int32{least, most}).To(Equal([]int32{test.least, test.most}))
		})
	}
}

func TestNoStandbyDoesWhatThePolicyWouldNotDoUnasked(t *testing.T) {
	const window = "maintenanceWindows: [{start: '22:00', duration: 1h}]"
	for policy, why := range map[string]string{
		"": "",
		"rules: [{when: {conditions: [GPUFault]}, steps: [{action: Replace, requireApproval: true}]}]":      "",
		"rules: [{when: {}, steps: [{action: Replace}, {action: Quarantine, requireApproval: true}]}]":      "",
		window + ", rules: [{when: {}, steps: [{action: Replace}], ignoreMaintenanceWindows: true}]":        "",
		"rules: [{when: {}, steps: [{action: Drain, requireApproval: true}, {action: Replace}]}]":           "wants an approval",
		"rules: [{when: {conditions: [GPUFault], healthCheckFailed: true}, steps: [{action: PowerCycle}]}]": "never replaces",
		window: "maintenance window",
	} {
		g := NewWithT(t)
		in := inputOf(g, policy, "")
		if why == "" {
			g.Expect(Forbidden(in.Policy, in.Check)).To(BeEmpty(), policy)
		} else {
			g.Expect(Forbidden(in.Policy, in.Check)).To(ContainSubstring(why), policy)
		}
	}
}

func TestOnlyTheMachinesOfARuleThatWantsApprovalLoseTheirStandby(t *testing.T) {
	g := NewWithT(t)
	in := inputOf(g, "rules: [{when: {machineSelector: {matchLabels: {zone: a, gpu: 'true'}}}, steps: [{action: Replace, requireApproval: true}]}]", "")
	in.Machines[9].Labels[v1alpha1.IncidentLabel] = "true"
	g.Expect(Forbidden(in.Policy, in.Check)).To(BeEmpty())
	standby := &clusterv1.MachineHealthCheck{Spec: Spec(in)}
	selected := ""
	for _, machine := range in.Machines {
		if mhc.Selects(standby, machine) {
			selected += machine.Name
		}
	}
	g.Expect(selected).To(Equal("2345678"))
}

func TestAStandbyIsKnownByItsNameAlone(t *testing.T) {
	g := NewWithT(t)
	for _, name := range []string{"workers", "workers-standby", "workers-standby-12345678", strings.Repeat("a", 253)} {
		users := &clusterv1.MachineHealthCheck{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{v1alpha1.StandbyLabel: "true"}}}
		ours := New(users, &clusterv1.Cluster{})
		if len(name) < 200 {
			g.Expect(ours.Name).To(HavePrefix(name))
		}
		g.Expect(len(ours.Name)).To(BeNumerically("<=", 253))
		g.Expect(Is(users)).To(BeFalse(), name)
		g.Expect(Is(ours)).To(BeTrue(), name)
	}
}
