package e2e

import (
	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// shortestStartupTimeout is the shortest nodeStartupTimeoutSeconds that the API allows.
const shortestStartupTimeout = 30

// healthCase is one MachineHealthCheck with Machines of its own.
type healthCase struct {
	name string
	// cluster is "up" unless set. "no-infra" has no infrastructure yet, and "no-cp" has no control plane yet.
	cluster string
	// machines has the traits of each Machine, separated by spaces. See createMachine and applyTraits.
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

func healthCases() []healthCase {
	twoOfThree := []string{"not-ready", "not-ready", "fine"}
	shortTimeout := new(int32(shortestStartupTimeout))

	return []healthCase{
		{name: "node", machines: []string{"fine", "not-ready", "unknown-long", "unknown-briefly", "hot", "node-deleted", "not-ready hot"}},
		{name: "machine", machines: []string{"sick-long", "sick-briefly", "sick-long not-ready", "sick-long node-deleted", "sick-briefly not-ready"}},
		{name: "annotations", machines: []string{"remediate", "remediate not-ready", "skip not-ready", "paused not-ready", "skip remediate"}},
		{name: "deleting", machines: []string{"deleting", "deleting not-ready"}},
		{name: "startup-over", startup: shortTimeout, machines: []string{"no-node", "no-node sick-long"}},
		{name: "startup-default", machines: []string{"no-node"}},
		{name: "startup-off", startup: new(int32(0)), machines: []string{"no-node", "no-node sick-long"}},
		{name: "no-machines"},
		{name: "gate-infra", cluster: "no-infra", startup: shortTimeout, machines: []string{"no-node sick-long", "no-node control-plane", "no-node remediate"}},
		{name: "gate-cp", cluster: "no-cp", startup: shortTimeout, machines: []string{"no-node sick-long", "no-node control-plane", "no-node remediate"}},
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
