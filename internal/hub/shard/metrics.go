package shard

import "github.com/prometheus/client_golang/prometheus"

// Collectors returns the metrics of the share. Every replica reports them.
func (s *Shards) Collectors() []prometheus.Collector {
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
