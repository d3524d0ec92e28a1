// Package diagnosis finds what is wrong with each node of a cluster, and which repair steps that calls for.
// A cause is a failed MachineHealthCheck, a host in quarantine, or a signal: a Node condition that a
// policy's rule names. The package is pure: objects and a time go in, and findings come out.
package diagnosis

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Input is what is known of a cluster at one time.
type Input struct {
	Cluster  *clusterv1.Cluster
	Rules    []v1alpha1.RepairRule
	Checks   []*clusterv1.MachineHealthCheck
	Subjects []Subject
	// Quarantined has the IDs of the hosts that are in quarantine.
	Quarantined sets.Set[string]
	// WhyUntrusted says why a signal on a Node cannot be trusted, or returns "". It may be nil.
	WhyUntrusted func(*corev1.Node, corev1.NodeConditionType) string
	Now          time.Time
}

// Report is the diagnosis of a whole cluster.
type Report struct {
	// Findings has the diagnosis of every subject, by the subject's key.
	Findings map[string]*Finding
	// Results has the result of each MachineHealthCheck that could be evaluated.
	Results map[*clusterv1.MachineHealthCheck]mhc.Result
	// Deadline is when a running timer will add a cause, or zero.
	Deadline time.Time

	input Input
	// selectors has the compiled machineSelector of each rule in input.Rules.
	selectors []labels.Selector
	// nodesByUUID counts the subjects that have each system UUID, and are not being deleted.
	nodesByUUID map[string]int
	// nodesByProviderID does so for provider IDs. It is filled when it is first needed.
	nodesByProviderID map[string]int
}

// Diagnose finds what is wrong with every subject.
func Diagnose(in Input) *Report { return diagnose(in, map[string]int{}) }

// diagnose takes the count of the system UUIDs of those nodes of the cluster that are not among the subjects.
func diagnose(in Input, otherNodesByUUID map[string]int) *Report {
	r := &Report{
		Findings:    make(map[string]*Finding, len(in.Subjects)),
		Results:     map[*clusterv1.MachineHealthCheck]mhc.Result{},
		input:       in,
		nodesByUUID: otherNodesByUUID,
	}
	for _, rule := range in.Rules {
		selector := cmp.Or(rule.When.MachineSelector, &metav1.LabelSelector{})
		r.selectors = append(r.selectors, selection.Compile(selector))
	}

	findings := make([]Finding, len(in.Subjects))
	for i, subject := range in.Subjects {
		findings[i] = Finding{Subject: subject, report: r}
		r.Findings[subject.Key()] = &findings[i]
	}
	r.identifyHosts(findings)

	r.runHealthChecks()
	for i := range findings {
		if findings[i].Exemption() == "" {
			findings[i].addSignals()
			findings[i].addQuarantine()
		}
	}
	return r
}

// identifyHosts sets each HostID to the system UUID or, where that is of no use, takes it from the provider ID.
func (r *Report) identifyHosts(findings []Finding) {
	for i := range findings {
		f := &findings[i]
		f.HostID = f.systemUUID()
		if !f.IsDeleting() {
			f.countedUUID = f.HostID
			r.nodesByUUID[f.HostID]++
		}
	}

	for i := range findings {
		f := &findings[i]
		// Some vendors give every board the same UUID.
		isShared := r.nodesByUUID[f.HostID] > 1
		if f.HostID == "" || isShared {
			f.HostID = hostrecord.FromProviderID(f.providerID())
		}
	}
}

// runHealthChecks evaluates every MachineHealthCheck, and adds its verdicts to the findings.
func (r *Report) runHealthChecks() {
	machines := make([]mhc.Subject, 0, len(r.input.Subjects))
	for _, subject := range r.input.Subjects {
		if subject.Machine != nil {
			machines = append(machines, subject.Subject)
		}
	}

	for _, check := range r.input.Checks {
		result, err := mhc.Evaluate(check, r.input.Cluster, machines, r.input.Now)
		if err != nil {
			// The policy's status reports the health checks that cannot be evaluated.
			continue
		}
		r.Results[check] = result
		for name, verdict := range result.Verdicts {
			r.Deadline = mhc.Earliest(r.Deadline, verdict.Deadline)
			r.Findings[name].addVerdict(check, verdict, result.Restriction)
		}
	}
}

// Rediagnose diagnoses the cluster again with newer data for one subject, and returns that subject's finding.
// It does not change the report.
func (r *Report) Rediagnose(subject Subject, now time.Time) *Finding {
	in := r.input
	in.Now = now
	in.Subjects = slices.Clone(in.Subjects)
	for i := range in.Subjects {
		if in.Subjects[i].Key() == subject.Key() {
			in.Subjects[i] = subject
		}
	}
	return Diagnose(in).Findings[subject.Key()]
}

// CauseKeys returns the Keys of the finding that Rediagnose would return. It looks at no other
// subject, so it can be called for every node of a mass failure.
func (r *Report) CauseKeys(subject Subject, now time.Time) []string {
	uuid := subject.systemUUID()
	othersWithUUID := r.nodesByUUID[uuid]
	if r.Findings[subject.Key()].countedUUID == uuid {
		othersWithUUID--
	}

	in := r.input
	in.Now = now
	in.Subjects = []Subject{subject}
	return diagnose(in, map[string]int{uuid: othersWithUUID}).Findings[subject.Key()].Keys()
}

// countWithProviderID counts the subjects that have a provider ID, and are not being deleted.
func (r *Report) countWithProviderID(id string) int {
	if r.nodesByProviderID == nil {
		r.nodesByProviderID = map[string]int{}
		for _, f := range r.Findings {
			if !f.IsDeleting() {
				r.nodesByProviderID[f.providerID()]++
			}
		}
	}
	return r.nodesByProviderID[id]
}

// PoolSize counts a pool's Machines that are not being deleted.
func (r *Report) PoolSize(pool string) int32 {
	var size int32
	for _, f := range r.Findings {
		if f.isMachineOf(pool) && !f.IsDeleting() {
			size++
		}
	}
	return size
}

// MachinesCreatedSince returns the Machines that a pool has created since a time, oldest first.
func (r *Report) MachinesCreatedSince(pool string, since time.Time) []*Finding {
	var created []*Finding
	for _, f := range r.Findings {
		if f.isMachineOf(pool) && f.Machine.CreationTimestamp.Unix() >= since.Unix() {
			created = append(created, f)
		}
	}

	slices.SortFunc(created, func(a, b *Finding) int {
		return cmp.Or(
			a.Machine.CreationTimestamp.Compare(b.Machine.CreationTimestamp.Time),
			cmp.Compare(a.Machine.Name, b.Machine.Name),
		)
	})
	return created
}
