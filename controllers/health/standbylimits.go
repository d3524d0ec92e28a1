package health

// This file decides how late, how much and whether a standby repairs.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

const (
	// outageMargin covers the time that Cluster API takes to notice an outage, and a late pass of ours.
	outageMargin = 5 * time.Minute
	// longestStandbyDelay keeps the doubling within what a health check's timeout can hold.
	longestStandbyDelay = 10 * 365 * 24 * time.Hour
)

// shapeStandby gives a standby its spec, its delay and its pause.
func (p *pass) shapeStandby(shaped, check *clusterv1.MachineHealthCheck) {
	mostAtOnce := budget.MostAtOnce(p.Policy.Spec, p.Ceiling, len(p.findings))
	in := standby.Input{Check: check, Policy: &p.Policy.Spec, Verdicts: p.Report.Results[check].Verdicts, Delay: p.standbyDelay(shaped)}
	// Each standby counts on its own, so they share the cluster's limit. Each may still repair a lone failure.
	in.MostAtOnce = max(mostAtOnce/len(p.Checks), min(mostAtOnce, 1))
	for _, f := range p.findings {
		if f.Machine != nil {
			in.Machines = append(in.Machines, f.Machine)
		}
	}
	shaped.Spec = standby.Spec(in)
	metav1.SetMetaDataAnnotation(&shaped.ObjectMeta, v1alpha1.StandbyDelayAnnotation, in.Delay.String())
	// A paused Cluster's Machines are not labelled, so no pause is lifted there.
	if paused := p.PausesStandbys() || p.hasStandbyOverspent(mostAtOnce); paused || !p.isPaused() {
		standby.SetPaused(shaped, paused)
	}
}

// hasStandbyOverspent reports whether Cluster API has begun so many replacements by itself in the last hour that
// the next must be admitted. A failure with no timeout would otherwise go round the budget again and again.
func (p *pass) hasStandbyOverspent(mostAtOnce int) bool {
	incidents, begun := slices.Concat(p.Open, p.incidents.ended), 0
	for _, incident := range incidents {
		until := budget.CountsUntil(incident)
		if until.After(p.Now) && slices.ContainsFunc(incident.Spec.Steps, func(step v1alpha1.StepRecord) bool { return step.ByClusterAPI }) {
			begun++
			p.Wake(until)
		}
	}
	if begun == 0 {
		return false
	}
	left := budget.Spent(incidents, p.Now).InCluster(p.Policy, client.ObjectKeyFromObject(p.Cluster), len(p.findings))
	return begun >= mostAtOnce || left.PerHour == 0
}

// standbyDelay outgrows an outage or a pause of the Cluster. No Machine is labelled meanwhile, and afterwards Cluster API
// would at once replace those that seem to have failed long ago. A pause would do too, but a manager that died would leave it on.
func (p *pass) standbyDelay(existing *clusterv1.MachineHealthCheck) time.Duration {
	delay := standby.After(&p.Policy.Spec)
	if p.Blind == nil && !p.isPaused() {
		return delay
	}
	current, _ := time.ParseDuration(existing.Annotations[v1alpha1.StandbyDelayAnnotation]) // A new standby has none.
	delay = max(delay, current)
	idleSince := p.clusterAPIIdleSince()
	if idleSince.IsZero() {
		return delay
	}
	coveredFrom := idleSince.Add(-p.ReconnectGrace() - outageMargin)
	for !coveredFrom.Add(delay).After(p.Now) && delay < longestStandbyDelay {
		delay *= 2
	}
	if delay < longestStandbyDelay {
		p.Wake(coveredFrom.Add(delay))
	}
	return delay
}

// clusterAPIIdleSince returns since when Cluster API has been unable to reach the cluster, or has been paused for it, or zero.
func (p *pass) clusterAPIIdleSince() (since time.Time) {
	if conditions.IsFalse(p.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition) {
		since = conditions.GetLastTransitionTime(p.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition).Time
	}
	switch {
	case !ptr.Deref(p.Cluster.Spec.Paused, false):
		return since
	case conditions.IsTrue(p.Cluster, clusterv1.PausedCondition):
		return mhc.Earliest(since, conditions.GetLastTransitionTime(p.Cluster, clusterv1.PausedCondition).Time)
	}
	return mhc.Earliest(since, p.Now)
}
