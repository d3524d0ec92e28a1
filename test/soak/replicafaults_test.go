package soak

import (
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const maxReplicas = 3

// replicaFaults spare the first replica, which serves the webhooks. hubFaults kills that one.
func (f *fleet) replicaFaults() []fault {
	return []fault{
		{"a replica added", func() { f.furtherReplica(maxReplicas) }},
		{"kill -9 of a further replica", func() { f.furtherReplica(2).Kill() }},
		{"a replica paused beyond its Lease", f.pauseReplica},
	}
}

// furtherReplica adds replicas until there are this many, and returns one that is not the first.
func (f *fleet) furtherReplica(atLeast int) *sandbox.Manager {
	f.keepManagerRunning()
	for len(f.sandbox.Replicas()) < atLeast {
		f.addReplica()
	}
	further := f.sandbox.Replicas()[1:]
	return further[f.random.IntN(len(further))]
}

// addReplica returns once the replica works on some buckets.
func (f *fleet) addReplica() {
	replica, err := f.sandbox.AddReplica(f.ctx, managerFlags...)
	f.must(err)
	f.Eventually(func() bool {
		f.keepManagerRunning()
		held, _ := replica.Gauge(f.ctx, "fleetwright_buckets_held")
		return held > 0
	}).Should(BeTrue())
}

// pauseReplica returns at once, so the next faults come while the pause lasts.
func (f *fleet) pauseReplica() {
	process := f.furtherReplica(2).Process
	f.must(process.Freeze(true))
	f.pauses.Go(func() {
		time.Sleep(shard.DefaultTiming().Expiry + 8*time.Second)
		_ = process.Freeze(false) // Another fault may have killed it.
	})
}

// stopFurtherReplicas leaves all buckets to the first replica.
func (f *fleet) stopFurtherReplicas() {
	f.pauses.Wait()
	for _, replica := range f.sandbox.Replicas() {
		if replica != f.sandbox.Manager {
			f.must(replica.Terminate(f.ctx))
		}
	}
	f.awaitShares()
}

func (f *fleet) awaitShares() {
	f.t.Helper()
	f.retry(func() error {
		f.keepManagerRunning()
		return f.sandbox.CheckShares(f.ctx)
	})
}
