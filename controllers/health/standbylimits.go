package health

// This file decides how late, how much and whether a standby repairs.

import (
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

const (
	// outageMargin covers the time that Cluster API takes to notice an outage, and a late reconcile by Fleetwright.
	outageMargin = 5 * time.Minute
	// longestStandbyDelay keeps the doubling within what a health check's timeout can hold.
	longestStandbyDelay = 10 * 365 * 24 * time.Hour
)

// standbyLimits are the same for all the standbys of a Cluster.
type standbyLimits struct {
	machines []*clusterv1.Machine
	// mostAtOnce is how many Machines each standby may repair at once.
	mostAtOnce int
	mustPause  bool
}

// standbyLimits must be called only for a Cluster that has a policy and a health check.
func (p *pass) standbyLimits() standbyLimits {
	var machines []*clusterv1.Machine
	for _, finding := range p.findings {
		if finding.Machine != nil {
			machines = append(machines, finding.Machine)
		}
	}

	// Each standby counts on its own, so the standbys share the cluster's limit. Each may still repair a lone failure.
	clusterLimit := budget.MostAtOnce(p.clusterPolicy.Policy.Spec, p.ceiling, len(p.findings))
	share := clusterLimit / len(p.clusterPolicy.Checks)
	loneFailure := min(clusterLimit, 1)
	return standbyLimits{
		machines:   machines,
		mostAtOnce: max(share, loneFailure),
		mustPause:  p.clusterPolicy.PausesStandbys() || p.haveStandbysOverspent(clusterLimit),
	}
}

// configureStandby gives the standby of a health check its spec, its delay and its pause.
func (p *pass) configureStandby(standbyCheck, check *clusterv1.MachineHealthCheck, limits standbyLimits) {
	delay := p.standbyDelay(standbyCheck)
	metav1.SetMetaDataAnnotation(&standbyCheck.ObjectMeta, v1alpha1.StandbyDelayAnnotation, delay.String())
	standbyCheck.Spec = standby.Spec(standby.Input{
		Check:      check,
		Policy:     &p.clusterPolicy.Policy.Spec,
		Machines:   limits.machines,
		Verdicts:   p.view.Report.Results[check].Verdicts,
		Delay:      delay,
		MostAtOnce: limits.mostAtOnce,
	})

	// A paused Cluster's Machines are not labelled, so its standbys are never unpaused.
	if limits.mustPause || !p.clusterPolicy.IsPaused() {
		standby.SetPaused(standbyCheck, limits.mustPause)
	}
}

// haveStandbysOverspent reports whether Cluster API has begun so many replacements by itself in the
// last hour that the next replacement must be admitted by the budget. A failure with no timeout
// would otherwise bypass the budget again and again.
func (p *pass) haveStandbysOverspent(clusterLimit int) bool {
	incidents := slices.Concat(p.clusterPolicy.OpenIncidents, p.incidents.ended)
	isByClusterAPI := func(step v1alpha1.StepRecord) bool { return step.ByClusterAPI }
	begunByClusterAPI := 0
	for _, incident := range incidents {
		countsUntil := budget.CountsUntil(incident)
		if countsUntil.After(p.view.Now) && slices.ContainsFunc(incident.Spec.Steps, isByClusterAPI) {
			begunByClusterAPI++
			p.view.WakeAt(countsUntil)
		}
	}
	if begunByClusterAPI == 0 {
		return false
	}

	spent := budget.Spent(incidents, p.view.Now)
	left := spent.InCluster(p.clusterPolicy.Policy, client.ObjectKeyFromObject(p.cluster), len(p.findings))
	return begunByClusterAPI >= clusterLimit || left.PerHour == 0
}

// standbyDelay returns how much longer a standby's timeouts are than the user's.
//
// During an outage or a pause of the Cluster, the delay doubles so that it stays longer than the
// outage. No Machine is labelled meanwhile, and afterwards Cluster API would at once replace the
// Machines that seem to have failed long ago. To pause the standby would work too, but a manager
// that died would leave it paused.
func (p *pass) standbyDelay(standbyCheck *clusterv1.MachineHealthCheck) time.Duration {
	delay := standby.After(&p.clusterPolicy.Policy.Spec)
	canLabelMachines := p.view.Stale == nil && !p.clusterPolicy.IsPaused()
	if canLabelMachines {
		return delay
	}

	// A new standby has no annotation, which counts as no delay.
	currentDelay, _ := time.ParseDuration(standbyCheck.Annotations[v1alpha1.StandbyDelayAnnotation])
	delay = max(delay, currentDelay)
	idleSince := p.clusterAPIIdleSince()
	if idleSince.IsZero() {
		return delay
	}

	coverFrom := idleSince.Add(-p.clusterPolicy.ReconnectGrace() - outageMargin)
	timeToCover := p.view.Now.Sub(coverFrom)
	for delay <= timeToCover && delay < longestStandbyDelay {
		delay *= 2
	}
	if delay < longestStandbyDelay {
		p.view.WakeAt(coverFrom.Add(delay))
	}
	return delay
}

// clusterAPIIdleSince returns since when Cluster API has been unable to reach the cluster, or has
// been paused for it. It returns zero if Cluster API is at work.
func (p *pass) clusterAPIIdleSince() time.Time {
	var unreachableSince time.Time
	if conditions.IsFalse(p.cluster, clusterv1.ClusterRemoteConnectionProbeCondition) {
		unreachableSince = conditions.GetLastTransitionTime(p.cluster, clusterv1.ClusterRemoteConnectionProbeCondition).Time
	}
	if !p.clusterPolicy.IsPausedBySpec() {
		return unreachableSince
	}

	pausedSince := p.view.Now
	if conditions.IsTrue(p.cluster, clusterv1.PausedCondition) {
		pausedSince = conditions.GetLastTransitionTime(p.cluster, clusterv1.PausedCondition).Time
	}
	return mhc.Earliest(unreachableSince, pausedSince)
}
