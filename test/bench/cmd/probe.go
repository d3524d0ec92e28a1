package main

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

// This file proves that a cluster is served: it deletes a delivered object, and sees it come back.

// probePatience is far beyond a takeover, and the wait of a manager that has just started.
const probePatience = 4 * time.Minute

// inventoryWritesOfRepair are the intent and the outcome.
const inventoryWritesOfRepair = 2

// probe is one deletion.
type probe struct {
	sentAt time.Time
	// repairedAt is zero until the object is back.
	repairedAt time.Time
}

// prober has at most one open probe in each cluster.
type prober struct {
	mu sync.Mutex
	// object names the ConfigMap that is deleted. No other object's name starts with it.
	object string
	// inventory names the Secret of that object's add-on.
	inventory string
	open      map[*fakecluster.Cluster]*probe
	// inventoryWritesDue counts those that probes have asked for, and that have not come yet.
	inventoryWritesDue map[*fakecluster.Cluster]int
}

func (p *prober) aimAt(a addon) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.object = a.objectName(0)
	p.inventory = names.Inventory("manifestbundle-" + string(a))
	p.inventoryWritesDue = map[*fakecluster.Cluster]int{}
	p.open = map[*fakecluster.Cluster]*probe{}
}

// send probes those of the clusters that have no open probe.
func (p *prober) send(clusters ...*fakecluster.Cluster) []*probe {
	p.mu.Lock()
	defer p.mu.Unlock()

	var sent []*probe
	for _, cluster := range clusters {
		if p.open[cluster] != nil {
			continue
		}
		p.open[cluster] = &probe{sentAt: time.Now()}
		sent = append(sent, p.open[cluster])
		p.inventoryWritesDue[cluster] += inventoryWritesOfRepair
		cluster.Wipe(p.object)
	}
	return sent
}

// recordRepair reports whether the write is one that a probe has asked for.
func (p *prober) recordRepair(cluster *fakecluster.Cluster, write fakecluster.Write) bool {
	p.mu.Lock()
	defer p.mu.Unlock()

	if write.Name == p.inventory && p.inventoryWritesDue[cluster] > 0 {
		p.inventoryWritesDue[cluster]--
		return true
	}
	answered := p.open[cluster]
	if answered == nil || write.Name != p.object || !write.Created {
		return false
	}
	answered.repairedAt = time.Now()
	delete(p.open, cluster)
	return true
}

// awaitRepairs returns the seconds that each probe took.
func (p *prober) awaitRepairs(ctx context.Context, probes []*probe) (samples, error) {
	if len(probes) == 0 {
		return nil, errors.New("no cluster could be probed")
	}
	ctx, cancel := context.WithTimeout(ctx, probePatience)
	defer cancel()

	var times samples
	err := await(ctx, 100*time.Millisecond, func() error {
		p.mu.Lock()
		defer p.mu.Unlock()

		times = nil
		for _, sent := range probes {
			if !sent.repairedAt.IsZero() {
				times = append(times, sent.repairedAt.Sub(sent.sentAt).Seconds())
			}
		}
		if len(times) < len(probes) {
			return errors.Errorf("%d of %d deleted objects are back", len(times), len(probes))
		}
		return nil
	})
	return times, err
}

// keepSending probes one cluster after another, until the result is called.
func (p *prober) keepSending(ctx context.Context, clusters []*fakecluster.Cluster) (stop func() []*probe) {
	// Fleetwright backs off from an object that is deleted too often, so a round takes five seconds at least.
	interval := max(100*time.Millisecond, 5*time.Second/time.Duration(len(clusters)))
	ctx, cancel := context.WithCancel(ctx)

	var sent []*probe
	var sending sync.WaitGroup
	sending.Go(func() {
		for i := 0; ctx.Err() == nil; i++ {
			sent = append(sent, p.send(clusters[i%len(clusters)])...)
			_ = sleep(ctx, interval) // The loop sees the end.
		}
	})
	return func() []*probe {
		cancel()
		sending.Wait()
		return sent
	}
}
