package shard

import (
	"github.com/pkg/errors"
	"github.com/prometheus/client_golang/prometheus"
)

// RegisterMetrics registers the metrics of the share, which every replica reports.
func (s *Shards) RegisterMetrics(registry prometheus.Registerer) error {
	if s == nil {
		return nil
	}
	for _, collector := range s.collectors() {
		if err := registry.Register(collector); err != nil {
			return errors.Wrap(err, "registering metrics")
		}
	}
	return nil
}

func (s *Shards) collectors() []prometheus.Collector {
	gauge := func(name, help string, count func() int) prometheus.Collector {
		return prometheus.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(count()) })
	}
	return []prometheus.Collector{
		gauge("fleetwright_buckets_held", "Buckets of clusters that this replica works on.", func() int { return s.held().Len() }),
		gauge("fleetwright_buckets_unserved", "Buckets of clusters that no replica works on.", s.countUnserved),
		gauge("fleetwright_replicas", "Replicas that renew their Leases.", s.countReplicas),
	}
}

func (s *Shards) countUnserved() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	unserved := 0
	for _, bucket := range s.coverage {
		if bucket.isUnserved {
			unserved++
		}
	}
	return unserved
}

func (s *Shards) countReplicas() int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.replicas
}
