package nodeagent

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// agentCollector reads the NodeAgents' status at each scrape, so an agent that is gone
// has no series left to delete. No series is for a single cluster.
type agentCollector struct {
	cache client.Reader
	// elected is closed once this replica leads. Only the leader reports, or sums would double.
	elected                   <-chan struct{}
	pods, features, uncovered *prometheus.Desc
}

func newAgentCollector(cache client.Reader, elected <-chan struct{}) prometheus.Collector {
	describe := func(name, help string, labels ...string) *prometheus.Desc {
		return prometheus.NewDesc(name, help, append([]string{"agent_namespace", "agent"}, labels...), nil)
	}
	return agentCollector{
		cache:     cache,
		elected:   elected,
		pods:      describe("fleetwright_agent_pods", "Pods of a NodeAgent's component that are desired, ready or up to date.", "component", "profile", "state"),
		features:  describe("fleetwright_agent_feature_clusters", "Clusters in which a NodeAgent has a feature on.", "feature"),
		uncovered: describe("fleetwright_agent_uncovered_nodes", "Nodes in a NodeAgent's clusters on which it cannot run."),
	}
}

func (c agentCollector) Describe(to chan<- *prometheus.Desc) {
	to <- c.pods
	to <- c.features
	to <- c.uncovered
}

func (c agentCollector) Collect(to chan<- prometheus.Metric) {
	select {
	case <-c.elected:
	default:
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	var agents v1alpha1.NodeAgentList
	if err := c.cache.List(ctx, &agents, client.UnsafeDisableDeepCopy); err != nil {
		return // The cache is still filling.
	}
	for _, agent := range agents.Items {
		report := func(metric *prometheus.Desc, value int32, labels ...string) {
			labels = append([]string{agent.Namespace, agent.Name}, labels...)
			to <- prometheus.MustNewConstMetric(metric, prometheus.GaugeValue, float64(value), labels...)
		}
		for _, part := range agent.Status.Components {
			for state, count := range map[string]int32{"desired": part.Desired, "ready": part.Ready, "up_to_date": part.UpToDate} {
				report(c.pods, count, part.Component.Component, part.Profile, state)
			}
		}
		for _, feature := range agent.Status.Features {
			report(c.features, feature.Clusters, feature.Name)
		}
		report(c.uncovered, agent.Status.Uncovered.Count)
	}
}
