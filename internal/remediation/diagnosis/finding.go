package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Finding is the diagnosis of one subject.
type Finding struct {
	Subject
	// Checks are the MachineHealthChecks that target the Machine.
	Checks []*clusterv1.MachineHealthCheck
	// Verdict is the worst of their verdicts, since a Machine can carry only one.
	Verdict mhc.Verdict
	// Check is the MachineHealthCheck that gave Verdict, or nil. If several gave
	// the same outcome, it is the first whose triggerIf allows a repair, if any does.
	Check *clusterv1.MachineHealthCheck
	// Restriction says why Check's triggerIf forbids a repair, or is empty.
	Restriction string
	// Causes are what is wrong now.
	Causes []v1alpha1.Cause
	// HostID identifies the host from one Machine to the next, or is empty.
	HostID string

	report *Report
	// countedUUID is the UUID under which report.nodesByUUID counts the subject, or is empty.
	countedUUID string
}

// addVerdict merges one MachineHealthCheck's verdict into the finding.
func (f *Finding) addVerdict(check *clusterv1.MachineHealthCheck, verdict mhc.Verdict, restriction string) {
	f.Checks = append(f.Checks, check)

	isWorse := verdict.Outcome > f.Verdict.Outcome
	liftsRestriction := verdict.Outcome == f.Verdict.Outcome && f.Restriction != "" && restriction == ""
	if f.Check == nil || isWorse || liftsRestriction {
		f.Verdict = verdict
		f.Check = check
		f.Restriction = restriction
	}

	if verdict.Outcome == mhc.Unhealthy {
		f.Causes = append(f.Causes, v1alpha1.Cause{HealthCheck: check.Name, Reason: verdict.Reason, Message: verdict.Message})
	}
}

// addSignals adds a cause for each signal that has been True for as long as a rule asks.
func (f *Finding) addSignals() {
	in := &f.report.input
	for i, rule := range in.Rules {
		for _, signal := range rule.When.Conditions {
			if !f.isRaised(i, signal) {
				continue
			}
			firesAt := f.firesAt(i, signal)
			if firesAt.After(in.Now) {
				f.report.Deadline = mhc.Earliest(f.report.Deadline, firesAt)
				continue
			}
			if f.Has(string(signal)) {
				continue
			}

			// The node writes the message and the reason, at any length.
			condition := f.condition(signal)
			message := fmt.Sprintf("%.512s", cmp.Or(condition.Message, condition.Reason))
			f.Causes = append(f.Causes, v1alpha1.Cause{Condition: signal, Reason: string(signal), Message: message})
		}
	}
}

func (f *Finding) addQuarantine() {
	if f.report.input.Quarantined.Has(f.HostID) {
		f.Causes = append(f.Causes, v1alpha1.Cause{Reason: "HostQuarantined", Message: "Host " + f.HostID + " is in quarantine"})
	}
}

// isSelectedBy reports whether the machineSelector of the rule with this index matches the subject.
func (f *Finding) isSelectedBy(rule int) bool {
	return f.report.selectors[rule].Matches(f.labels())
}

// isRaised reports whether a signal is trusted and is what the rule asks for, on a node that the rule selects.
func (f *Finding) isRaised(rule int, signal corev1.NodeConditionType) bool {
	isPresent := f.condition(signal).Status == corev1.ConditionTrue
	if signal == v1alpha1.GPUFaultCondition {
		isPresent = f.hasGPUFault(f.report.input.Rules[rule].When)
	}
	return isPresent && f.isSelectedBy(rule) && f.whyUntrusted(signal) == ""
}

// firesAt returns when a raised signal has been True for as long as the rule asks.
func (f *Finding) firesAt(rule int, signal corev1.NodeConditionType) time.Time {
	in := &f.report.input
	wait := in.Rules[rule].When.For.Or(0)
	if wait <= 0 {
		// With nothing to wait for, it must not matter if the node's clock is ahead.
		return in.Now
	}
	return f.condition(signal).LastTransitionTime.Add(wait)
}

func (f *Finding) whyUntrusted(signal corev1.NodeConditionType) string {
	if f.report.input.WhyUntrusted == nil {
		return ""
	}
	return f.report.input.WhyUntrusted(f.Node, signal)
}

// Has reports whether a present cause has this key.
func (f *Finding) Has(key string) bool {
	return slices.ContainsFunc(f.Causes, func(cause v1alpha1.Cause) bool {
		return cause.Key() == key
	})
}

// Keys returns the keys of the present causes, in a new slice.
func (f *Finding) Keys() []string {
	keys := make([]string, len(f.Causes))
	for i, cause := range f.Causes {
		keys[i] = cause.Key()
	}
	return slices.Compact(keys)
}

// Covers reports whether a health check or a rule still looks for a cause on this node.
func (f *Finding) Covers(key string) bool {
	switch key {
	case v1alpha1.HealthCheckCause:
		return f.Check != nil
	case v1alpha1.QuarantineCause:
		return true
	}

	for i, rule := range f.report.input.Rules {
		if slices.Contains(rule.When.Conditions, corev1.NodeConditionType(key)) && f.isSelectedBy(i) {
			return true
		}
	}
	return false
}

// WhyNotClear says why a cause cannot be called over, or is empty. Missing data does not count as a recovery.
func (f *Finding) WhyNotClear(key string) string {
	switch {
	case f.Has(key):
		return key + " is present"
	case !f.Covers(key), key == v1alpha1.QuarantineCause:
		return ""
	case key == v1alpha1.HealthCheckCause && f.Verdict.Outcome == mhc.Healthy:
		return ""
	case key == v1alpha1.HealthCheckCause:
		return "The Machine neither fails nor passes its checks"
	}

	signal := corev1.NodeConditionType(key)
	status := f.condition(signal).Status
	if status == "" {
		return "The Node has no condition " + key
	}
	untrusted := f.whyUntrusted(signal)
	if untrusted != "" {
		return key + " is not believed: " + untrusted
	}
	if status != corev1.ConditionFalse {
		return fmt.Sprintf("The Node's condition %s is %.16s", key, status)
	}
	return ""
}

// OwnProviderID returns the node's provider ID. It is empty if another node has
// the same ID, which is what a node that lies about its ID would cause.
func (f *Finding) OwnProviderID() string {
	id := f.providerID()
	others := f.report.countWithProviderID(id)
	if !f.IsDeleting() {
		others--
	}
	if others > 0 {
		return ""
	}
	return id
}

// ControlPlanePeers counts the other Machines of the control plane.
// It also returns the name of the first that is not healthy, or "".
func (f *Finding) ControlPlanePeers() (int, string) {
	count := 0
	firstUnhealthy := ""
	for name, other := range f.report.Findings {
		if other == f || !other.IsControlPlane() {
			continue
		}
		count++

		isFirst := firstUnhealthy == "" || name < firstUnhealthy
		if isFirst && !other.isHealthyMember() {
			firstUnhealthy = name
		}
	}
	return count, firstUnhealthy
}

// isHealthyMember reports whether the control plane can count on this Machine.
func (f *Finding) isHealthyMember() bool {
	if f.IsDeleting() || !f.IsReady() || f.Has(v1alpha1.HealthCheckCause) {
		return false
	}
	// The Machine's condition Ready includes what the control plane knows, such as the health of etcd.
	return !conditions.IsFalse(f.Machine, clusterv1.MachineReadyCondition)
}
