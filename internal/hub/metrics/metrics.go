// Package metrics has the manager's metrics of add-ons, policies and repairs. None has
// a series for each cluster, node or revision.
package metrics

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Counters are of things that the controllers have done.
type Counters struct {
	DriftRepairs, StepsStarted, IncidentsEnded *prometheus.CounterVec
}

// NewCounters returns counters that are not registered.
func NewCounters() Counters {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return Counters{
		DriftRepairs:   counter("fleetwright_drift_repairs_total", "Delivered objects that were restored, by the kind of add-on.", "kind"),
		StepsStarted:   counter("fleetwright_repair_steps_total", "Steps that were admitted.", "mode", "action"),
		IncidentsEnded: counter("fleetwright_incidents_ended_total", "Incidents that have ended.", "mode", "outcome"),
	}
}

// SetupWithManager registers the metrics.
func SetupWithManager(mgr ctrl.Manager, directory *slots.Directory) (Counters, error) {
	c := NewCounters()
	// A series that starts at 1 shows no increase.
	for _, kind := range directory.Kinds {
		c.DriftRepairs.WithLabelValues(kind.Name)
	}
	for _, mode := range []v1alpha1.RemediationMode{v1alpha1.ModeEnforce, v1alpha1.ModeObserve} {
		for _, action := range []v1alpha1.Action{
			v1alpha1.ActionCordon, v1alpha1.ActionWaitForPods, v1alpha1.ActionDrain, v1alpha1.ActionPowerCycle, v1alpha1.ActionExternal, v1alpha1.ActionReplace, v1alpha1.ActionQuarantine,
		} {
			c.StepsStarted.WithLabelValues(string(mode), string(action))
		}
		for _, outcome := range []v1alpha1.Outcome{
			v1alpha1.OutcomeRecovered, v1alpha1.OutcomeReplaced, v1alpha1.OutcomeReplacementFailed, v1alpha1.OutcomeMachineDeleted, v1alpha1.OutcomeReleased,
		} {
			c.IncidentsEnded.WithLabelValues(string(mode), string(outcome))
		}
	}
	for _, collector := range []prometheus.Collector{c.DriftRepairs, c.StepsStarted, c.IncidentsEnded, gauges{mgr.GetCache(), directory, mgr.Elected()}} {
		if err := metrics.Registry.Register(collector); err != nil {
			return c, errors.Wrap(err, "registering metrics")
		}
	}
	return c, nil
}

// gauges reads the cache at each scrape, so an object that is gone has no series left to delete.
type gauges struct {
	cache     client.Reader
	directory *slots.Directory
	// elected is closed once this replica leads. Only the leader reports, or sums would double.
	elected <-chan struct{}
}

// Describe names nothing, which leaves the registry to take whatever is collected.
func (gauges) Describe(chan<- *prometheus.Desc) {}

type report func(name, help string, value int, labels prometheus.Labels)

func (g gauges) Collect(to chan<- prometheus.Metric) {
	gauge := func(name, help string, value int, labels prometheus.Labels) {
		to <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
	}
	var leads int
	select {
	case <-g.elected:
		ctx, cancel := context.WithTimeout(context.Background(), 2*time.Second)
		defer cancel()
		// While the cache is still filling, a series is absent and never a false 0.
		leads = 1
		g.addons(ctx, gauge)
		g.policies(ctx, gauge)
		g.incidents(ctx, gauge)
		g.holds(ctx, gauge)
	default:
	}
	gauge("fleetwright_leader", "1 on the replica that acts.", leads, nil)
}

func (g gauges) addons(ctx context.Context, gauge report) {
	_ = g.directory.Each(ctx, func(kind addon.Kind, addon v1alpha1.Addon) {
		status := addon.GetAddonStatus()
		if state, observed := condition.Get(status.Conditions, status.ObservedGeneration); observed {
			gauge("fleetwright_addon_status", "1 for an add-on's phase and reason.", 1,
				prometheus.Labels{"kind": kind.Name, "addon_namespace": addon.GetNamespace(), "addon": addon.GetName(), "phase": state.Phase.String(), "reason": state.Reason})
		}
		counts := status.Clusters
		for state, count := range map[string]int32{
			"ready": counts.Ready, "progressing": counts.Progressing, "failed": counts.Failed, "unknown": counts.Unknown, "superseded": counts.Superseded, "removing": counts.Removing,
		} {
			gauge("fleetwright_addon_clusters", "An add-on's clusters by state.", int(count),
				prometheus.Labels{"kind": kind.Name, "addon_namespace": addon.GetNamespace(), "addon": addon.GetName(), "state": state})
		}
	})
}

func (g gauges) policies(ctx context.Context, gauge report) {
	var policies v1alpha1.RemediationPolicyList
	_ = g.cache.List(ctx, &policies, client.UnsafeDisableDeepCopy)
	for _, policy := range policies.Items {
		if state, observed := condition.Get(policy.Status.Conditions, policy.Status.ObservedGeneration); observed {
			gauge("fleetwright_policy_status", "1 for a policy's mode, phase and reason.", 1,
				prometheus.Labels{"policy_namespace": policy.Namespace, "policy": policy.Name, "mode": string(policy.Spec.Mode), "phase": state.Phase.String(), "reason": state.Reason})
		}
	}
	var checks clusterv1.MachineHealthCheckList
	if g.cache.List(ctx, &checks, client.UnsafeDisableDeepCopy) == nil {
		gauge("fleetwright_health_checks_claimed", "MachineHealthChecks that only Fleetwright runs.",
			count(checks.Items, func(check *clusterv1.MachineHealthCheck) bool { return capi.ClaimantOf(check) != "" }), nil)
	}
}

func (g gauges) incidents(ctx context.Context, gauge report) {
	type group struct {
		policy v1alpha1.PolicyReference
		mode   v1alpha1.RemediationMode
		reason string
	}
	var incidents v1alpha1.RemediationList
	_ = g.cache.List(ctx, &incidents, client.UnsafeDisableDeepCopy)
	open := map[group]int{}
	for _, incident := range state.Pointers(incidents.Items) {
		if incident.Spec.EndedAt == nil {
			open[group{incident.Spec.Policy, incident.Spec.Mode, state.StateOfIncident(incident).Reason}]++
		}
	}
	for of, count := range open {
		gauge("fleetwright_incidents_open", "Open incidents by what they wait for.", count,
			prometheus.Labels{"policy_namespace": of.policy.Namespace, "policy": of.policy.Name, "mode": string(of.mode), "reason": of.reason})
	}
	var hosts v1alpha1.HostRecordList
	if g.cache.List(ctx, &hosts, client.UnsafeDisableDeepCopy) == nil {
		gauge("fleetwright_hosts_quarantined", "Hosts in quarantine.", count(hosts.Items, func(host *v1alpha1.HostRecord) bool { return host.Spec.QuarantinedAt != nil }), nil)
	}
}

func (g gauges) holds(ctx context.Context, gauge report) {
	var clusters clusterv1.ClusterList
	hub, err := reconcile.GetNamespace(ctx, g.cache, g.directory.ManagerNamespace)
	if err != nil || g.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy) != nil {
		return
	}
	for _, scope := range []pause.Scope{pause.Delivery, pause.Repair} {
		frozen := count(clusters.Items, func(cluster *clusterv1.Cluster) bool {
			return pause.Freezes(cluster, scope) || pause.Freezes(hub, scope)
		})
		gauge("fleetwright_clusters_frozen", "Clusters under a freeze, their own or the hub's.", frozen, prometheus.Labels{"scope": string(scope)})
	}
}

func count[T any](items []T, counts func(*T) bool) (n int) {
	for i := range items {
		if counts(&items[i]) {
			n++
		}
	}
	return n
}
