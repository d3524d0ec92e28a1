package remote

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
)

// collector reads the supervisors at each scrape, so a cluster that is gone has
// no series left to delete.
type collector struct {
	pool                       *Pool
	connected, nodeAge, tooOld *prometheus.Desc
}

// Collector returns the pool's metrics.
func (p *Pool) Collector() prometheus.Collector {
	labels := []string{"cluster_namespace", "cluster"}
	return collector{
		pool:      p,
		connected: prometheus.NewDesc("fleetwright_cluster_connected", "Whether a workload cluster that something selects is connected.", labels, nil),
		nodeAge:   prometheus.NewDesc("fleetwright_cluster_nodes_age_seconds", "Time since a connected cluster's Node watch was last heard from.", labels, nil),
		tooOld:    prometheus.NewDesc("fleetwright_cluster_kubernetes_too_old", "Present while a connected cluster runs an older Kubernetes than Fleetwright supports.", labels, nil),
	}
}

func (c collector) Describe(to chan<- *prometheus.Desc) {
	to <- c.connected
	to <- c.nodeAge
	to <- c.tooOld
}

func (c collector) Collect(to chan<- prometheus.Metric) {
	c.pool.mu.RLock()
	defer c.pool.mu.RUnlock()
	for key, s := range c.pool.supervisors {
		connected := 0.0
		if connection := s.status().Connection; connection != nil {
			connected = 1
			if connection.tooOld.Load() {
				to <- prometheus.MustNewConstMetric(c.tooOld, prometheus.GaugeValue, 1, key.Namespace, key.Name)
			}
			if heard := connection.Nodes.HeardAt(); !heard.IsZero() {
				to <- prometheus.MustNewConstMetric(c.nodeAge, prometheus.GaugeValue, time.Since(heard).Seconds(), key.Namespace, key.Name)
			}
		}
		to <- prometheus.MustNewConstMetric(c.connected, prometheus.GaugeValue, connected, key.Namespace, key.Name)
	}
}
