// Package diagnosis says what is wrong with each node of a cluster, by its health
// checks and its signals, and which steps that calls for. It is pure.
package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Input is a cluster as it is known at one time.
type Input struct {
	Cluster  *clusterv1.Cluster
	Rules    []v1alpha1.RepairRule
	Checks   []*clusterv1.MachineHealthCheck
	Subjects []Subject
	// Quarantined has the IDs of the hosts that are.
	Quarantined sets.Set[string]
	// Doubt, if set, says why a signal on a Node is not to be believed, or returns "".
	Doubt func(*corev1.Node, corev1.NodeConditionType) string
	Now   time.Time
}

// Report is what is made of a cluster.
type Report struct {
	// Findings has every subject, by its key.
	Findings map[string]*Finding
	// Results has the health checks that could be evaluated.
	Results map[*clusterv1.MachineHealthCheck]mhc.Result
	// Deadline is when a running timer will give a new cause, or zero.
	Deadline time.Time

	input     Input
	selectors []labels.Selector
}

// Finding is what is made of one subject.
type Finding struct {
	Subject
	// Verdict merges those of Checks, since a Machine must have one. Check gave it, or
	// is nil. Of those that fail the Machine, it is the first whose triggerIf
	// allows a repair, if any does.
	Verdict     mhc.Verdict
	Check       *clusterv1.MachineHealthCheck
	Checks      []*clusterv1.MachineHealthCheck
	Restriction string
	// Causes are what is wrong now.
	Causes []v1alpha1.Cause
	HostID string

	report *Report
}

// Diagnose judges every subject.
func Diagnose(in Input) *Report {
	r := &Report{input: in, Findings: make(map[string]*Finding, len(in.Subjects)), Results: map[*clusterv1.MachineHealthCheck]mhc.Result{}}
	for _, rule := range in.Rules {
		r.selectors = append(r.selectors, selection.Compile(cmp.Or(rule.When.MachineSelector, &metav1.LabelSelector{})))
	}
	findings, machines, sharing := make([]Finding, len(in.Subjects)), make([]mhc.Subject, 0, len(in.Subjects)), map[string]int{}
	for i, subject := range in.Subjects {
		findings[i] = Finding{Subject: subject, HostID: subject.systemUUID(), report: r}
		r.Findings[subject.Key()] = &findings[i]
		if !subject.IsDeleting() {
			sharing[findings[i].HostID]++
		}
		if subject.Machine != nil {
			machines = append(machines, subject.Subject)
		}
	}
	for _, check := range in.Checks {
		// The policy's status reports those that cannot be evaluated.
		if result, err := mhc.Evaluate(check, in.Cluster, machines, in.Now); err == nil {
			r.Results[check] = result
			r.merge(check, result)
		}
	}
	for i := range findings {
		f := &findings[i]
		// Some vendors give every board one UUID.
		if f.HostID == "" || sharing[f.HostID] > 1 {
			f.HostID = hostrecord.FromProviderID(f.providerID())
		}
		if f.Exemption() == "" {
			f.addSignals()
		}
	}
	return r
}

// With judges the cluster again, with a newer look at one subject, and returns its finding.
func (r *Report) With(subject Subject, now time.Time) *Finding {
	in := r.input
	in.Now, in.Subjects = now, slices.Clone(in.Subjects)
	for i := range in.Subjects {
		if in.Subjects[i].Key() == subject.Key() {
			in.Subjects[i] = subject
		}
	}
	return Diagnose(in).Findings[subject.Key()]
}

func (r *Report) merge(check *clusterv1.MachineHealthCheck, result mhc.Result) {
	for name, verdict := range result.Verdicts {
		r.Deadline = mhc.Earliest(r.Deadline, verdict.Deadline)
		f := r.Findings[name]
		f.Checks = append(f.Checks, check)
		if f.Check == nil || verdict.Outcome > f.Verdict.Outcome || verdict.Outcome == f.Verdict.Outcome && f.Restriction != "" && result.Restriction == "" {
			f.Verdict, f.Check, f.Restriction = verdict, check, result.Restriction
		}
		if verdict.Outcome == mhc.Unhealthy {
			f.Causes = append(f.Causes, v1alpha1.Cause{HealthCheck: check.Name, Reason: verdict.Reason, Message: verdict.Message})
		}
	}
}

func (f *Finding) addSignals() {
	in := &f.report.input
	for i, rule := range in.Rules {
		for _, kind := range rule.When.Conditions {
			ripeAt, raised := f.ripeAt(i, kind)
			switch {
			case !raised:
			case ripeAt.After(in.Now):
				f.report.Deadline = mhc.Earliest(f.report.Deadline, ripeAt)
			case !f.Has(string(kind)):
				// A node writes these, at any length.
				condition := f.condition(kind)
				f.Causes = append(f.Causes, v1alpha1.Cause{Condition: kind, Reason: string(kind), Message: fmt.Sprintf("%.512s", cmp.Or(condition.Message, condition.Reason))})
			}
		}
	}
	if in.Quarantined.Has(f.HostID) {
		f.Causes = append(f.Causes, v1alpha1.Cause{Reason: "HostQuarantined", Message: "Host " + f.HostID + " is in quarantine"})
	}
}

// ripeAt returns when a signal has been raised for as long as a rule asks.
func (f *Finding) ripeAt(rule int, kind corev1.NodeConditionType) (_ time.Time, raised bool) {
	in, condition := &f.report.input, f.condition(kind)
	if condition.Status != corev1.ConditionTrue || !f.report.selectors[rule].Matches(f.labels()) || f.doubt(kind) != "" {
		return time.Time{}, false
	}
	// With nothing to wait for, a node's clock that is ahead must not matter.
	if wait := in.Rules[rule].When.For.Or(0); wait > 0 {
		return condition.LastTransitionTime.Add(wait), true
	}
	return in.Now, true
}

func (f *Finding) doubt(kind corev1.NodeConditionType) string {
	if f.report.input.Doubt == nil {
		return ""
	}
	return f.report.input.Doubt(f.Node, kind)
}

// Has reports whether one of the present causes has this key.
func (f *Finding) Has(key string) bool {
	return slices.ContainsFunc(f.Causes, func(cause v1alpha1.Cause) bool { return cause.Key() == key })
}

// Keys returns those of the present causes.
func (f *Finding) Keys() []string {
	keys := make([]string, len(f.Causes))
	for i, cause := range f.Causes {
		keys[i] = cause.Key()
	}
	return slices.Compact(keys)
}

// Covers reports whether anything still looks for a cause on this node.
func (f *Finding) Covers(key string) bool {
	switch key {
	case v1alpha1.HealthCheckCause:
		return f.Check != nil
	case v1alpha1.QuarantineCause:
		return true
	}
	for i, rule := range f.report.input.Rules {
		if slices.Contains(rule.When.Conditions, corev1.NodeConditionType(key)) && f.report.selectors[i].Matches(f.labels()) {
			return true
		}
	}
	return false
}

// NotClear says why a cause cannot be called over, or is empty. Missing data is no recovery.
func (f *Finding) NotClear(key string) string {
	kind := corev1.NodeConditionType(key)
	switch condition := f.condition(kind); {
	case f.Has(key):
		return key + " is present"
	case !f.Covers(key), key == v1alpha1.QuarantineCause, key == v1alpha1.HealthCheckCause && f.Verdict.Outcome == mhc.Healthy:
		return ""
	case key == v1alpha1.HealthCheckCause:
		return "The Machine neither fails nor passes its checks"
	case condition.Status == "":
		return "The Node has no condition " + key
	case f.doubt(kind) != "":
		return key + " is not believed: " + f.doubt(kind)
	case condition.Status != corev1.ConditionFalse:
		return fmt.Sprintf("The Node's condition %s is %.16s", key, condition.Status)
	}
	return ""
}

// OwnProviderID is empty if another node has the same, as one that lies about it would.
func (f *Finding) OwnProviderID() string {
	id := f.providerID()
	for _, other := range f.report.Findings {
		if other != f && !other.IsDeleting() && other.providerID() == id {
			return ""
		}
	}
	return id
}

// Peers counts the other Machines of the control plane, and names one that is not healthy, if any.
func (f *Finding) Peers() (count int, unhealthy string) {
	for name, other := range f.report.Findings {
		if other == f || !other.IsControlPlane() {
			continue
		}
		// Ready takes in what the control plane knows, such as the health of etcd.
		sick := other.IsDeleting() || !other.IsReady() || other.Has(v1alpha1.HealthCheckCause) || conditions.IsFalse(other.Machine, clusterv1.MachineReadyCondition)
		if count++; sick && (unhealthy == "" || name < unhealthy) {
			unhealthy = name
		}
	}
	return count, unhealthy
}

// PoolSize counts a pool's Machines that are not being deleted.
func (r *Report) PoolSize(pool string) (machines int32) {
	for _, f := range r.Findings {
		if f.Machine != nil && !f.IsDeleting() && PoolOf(f.Machine) == pool {
			machines++
		}
	}
	return machines
}

// Successors returns the Machines that a pool has made since a time, oldest first.
func (r *Report) Successors(pool string, since time.Time) (made []*Finding) {
	for _, f := range r.Findings {
		if f.Machine != nil && PoolOf(f.Machine) == pool && f.Machine.CreationTimestamp.Unix() >= since.Unix() {
			made = append(made, f)
		}
	}
	slices.SortFunc(made, func(a, b *Finding) int {
		return cmp.Or(a.Machine.CreationTimestamp.Compare(b.Machine.CreationTimestamp.Time), cmp.Compare(a.Machine.Name, b.Machine.Name))
	})
	return made
}
