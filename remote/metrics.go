package remote

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// poolMetrics reads the supervisors at each scrape, so a cluster that is gone has
// no series left to delete.
type poolMetrics struct {
	pool      *Pool
	connected *prometheus.Desc
	nodesAge  *prometheus.Desc
	tooOld    *prometheus.Desc
}

// Collector returns the pool's metrics.
func (p *Pool) Collector() prometheus.Collector {
	labels := []string{"cluster_namespace", "cluster"}
	return poolMetrics{
		pool: p,
		connected: prometheus.NewDesc("fleetwright_cluster_connected",
			"Whether a workload cluster that something selects is connected.", labels, nil),
		nodesAge: prometheus.NewDesc("fleetwright_cluster_nodes_age_seconds",
			"Time since a connected cluster's Node watch was last heard from.", labels, nil),
		tooOld: prometheus.NewDesc("fleetwright_cluster_kubernetes_too_old",
			"Present while a connected cluster runs an older Kubernetes than Fleetwright supports.", labels, nil),
	}
}

func (m poolMetrics) Describe(to chan<- *prometheus.Desc) {
	to <- m.connected
	to <- m.nodesAge
	to <- m.tooOld
}

func (m poolMetrics) Collect(to chan<- prometheus.Metric) {
	m.pool.mu.RLock()
	defer m.pool.mu.RUnlock()
	for cluster, s := range m.pool.supervisors {
		gauge := func(desc *prometheus.Desc, value float64) {
			to <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, cluster.Namespace, cluster.Name)
		}
		connection := s.status().Connection
		if connection == nil {
			gauge(m.connected, 0)
			continue
		}

		gauge(m.connected, 1)
		if connection.tooOld.Load() {
			gauge(m.tooOld, 1)
		}
		heardAt := connection.Nodes.HeardAt()
		if !heardAt.IsZero() {
			gauge(m.nodesAge, time.Since(heardAt).Seconds())
		}
	}
}
