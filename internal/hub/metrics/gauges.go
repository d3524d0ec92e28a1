package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// scrapeTimeout bounds a scrape's wait for a cache that is still filling.
const scrapeTimeout = 2 * time.Second

// gauges reads the cache at each scrape, so an object that is gone has no series left to delete.
// While the cache is still filling, a series is absent and never a false 0.
type gauges struct {
	cache     client.Reader
	directory *slots.Directory
	// elected is closed once this replica leads. Only the leader reports, or sums would double.
	elected <-chan struct{}
}

// scrape receives the samples of one scrape.
type scrape chan<- prometheus.Metric

func (s scrape) gauge(name, help string, value int, labels prometheus.Labels) {
	s <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, float64(value))
}

// Describe names nothing, which leaves the registry to take whatever is collected.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(to chan<- prometheus.Metric) {
	leader := 0
	select {
	case <-g.elected:
		leader = 1
		ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
		defer cancel()
		g.addons(ctx, to)
		g.policies(ctx, to)
		g.healthChecks(ctx, to)
		g.incidents(ctx, to)
		g.hosts(ctx, to)
		g.freezes(ctx, to)
	default:
	}
	scrape(to).gauge("fleetwright_leader", "1 on the replica that acts.", leader, nil)
}

func (g gauges) addons(ctx context.Context, to scrape) {
	_ = g.directory.Each(ctx, func(kind addon.Kind, object v1alpha1.Addon) {
		labelsWith := func(more prometheus.Labels) prometheus.Labels {
			more["kind"] = kind.Name
			more["addon_namespace"] = object.GetNamespace()
			more["addon"] = object.GetName()
			return more
		}
		status := object.GetAddonStatus()
		if ready, observed := condition.Get(status.Conditions, status.ObservedGeneration); observed {
			to.gauge("fleetwright_addon_status", "1 for an add-on's phase and reason.", 1,
				labelsWith(prometheus.Labels{"phase": ready.Phase.String(), "reason": ready.Reason}))
		}
		for clusterState, clusters := range map[string]int32{
			"ready":       status.Clusters.Ready,
			"progressing": status.Clusters.Progressing,
			"failed":      status.Clusters.Failed,
			"unknown":     status.Clusters.Unknown,
			"superseded":  status.Clusters.Superseded,
			"removing":    status.Clusters.Removing,
		} {
			to.gauge("fleetwright_addon_clusters", "An add-on's clusters by state.", int(clusters), labelsWith(prometheus.Labels{"state": clusterState}))
		}
	})
}

func (g gauges) policies(ctx context.Context, to scrape) {
	var policies v1alpha1.RemediationPolicyList
	if err := g.cache.List(ctx, &policies, client.UnsafeDisableDeepCopy); err != nil {
		return
	}
	for _, policy := range policies.Items {
		ready, observed := condition.Get(policy.Status.Conditions, policy.Status.ObservedGeneration)
		if !observed {
			continue
		}
		to.gauge("fleetwright_policy_status", "1 for a policy's mode, phase and reason.", 1, prometheus.Labels{
			"policy_namespace": policy.Namespace,
			"policy":           policy.Name,
			"mode":             string(policy.Spec.Mode),
			"phase":            ready.Phase.String(),
			"reason":           ready.Reason,
		})
	}
}

func (g gauges) healthChecks(ctx context.Context, to scrape) {
	var checks clusterv1.MachineHealthCheckList
	if err := g.cache.List(ctx, &checks, client.UnsafeDisableDeepCopy); err != nil {
		return
	}
	claimed := count(checks.Items, func(check *clusterv1.MachineHealthCheck) bool { return capi.ClaimantOf(check) != "" })
	to.gauge("fleetwright_health_checks_claimed", "MachineHealthChecks that only Fleetwright runs.", claimed, nil)
}

func (g gauges) incidents(ctx context.Context, to scrape) {
	var incidents v1alpha1.RemediationList
	if err := g.cache.List(ctx, &incidents, client.UnsafeDisableDeepCopy); err != nil {
		return
	}
	type series struct {
		policy v1alpha1.PolicyReference
		mode   v1alpha1.RemediationMode
		reason string
	}
	open := map[series]int{}
	for i := range incidents.Items {
		incident := &incidents.Items[i]
		if incident.Spec.EndedAt == nil {
			open[series{policy: incident.Spec.Policy, mode: incident.Spec.Mode, reason: state.IncidentCondition(incident).Reason}]++
		}
	}
	for s, value := range open {
		to.gauge("fleetwright_incidents_open", "Open incidents by what they wait for.", value, prometheus.Labels{
			"policy_namespace": s.policy.Namespace,
			"policy":           s.policy.Name,
			"mode":             string(s.mode),
			"reason":           s.reason,
		})
	}
}

func (g gauges) hosts(ctx context.Context, to scrape) {
	var hosts v1alpha1.HostRecordList
	if err := g.cache.List(ctx, &hosts, client.UnsafeDisableDeepCopy); err != nil {
		return
	}
	quarantined := count(hosts.Items, func(host *v1alpha1.HostRecord) bool { return host.Spec.QuarantinedAt != nil })
	to.gauge("fleetwright_hosts_quarantined", "Hosts in quarantine.", quarantined, nil)
}

func (g gauges) freezes(ctx context.Context, to scrape) {
	managerNamespace, err := reconcile.GetNamespace(ctx, g.cache, g.directory.ManagerNamespace)
	if err != nil {
		return
	}
	var clusters clusterv1.ClusterList
	if err := g.cache.List(ctx, &clusters, client.UnsafeDisableDeepCopy); err != nil {
		return
	}
	for _, scope := range []pause.Scope{pause.Delivery, pause.Repair} {
		frozen := count(clusters.Items, func(cluster *clusterv1.Cluster) bool {
			return pause.Freezes(cluster, scope) || pause.Freezes(managerNamespace, scope)
		})
		to.gauge("fleetwright_clusters_frozen", "Clusters under a freeze, their own or the hub's.", frozen, prometheus.Labels{"scope": string(scope)})
	}
}

func count[T any](items []T, matches func(*T) bool) int {
	matching := 0
	for i := range items {
		if matches(&items[i]) {
			matching++
		}
	}
	return matching
}
