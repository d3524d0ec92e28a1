package soak

import (
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const maxReplicas = 3

// replicaFaults never pause the first replica, which serves the webhooks. They spare a replica
// that is paused, so that each pause runs its course.
func (f *fleet) replicaFaults() []fault {
	return []fault{
		{"a replica added", f.scaleUp},
		{"kill -9 of a further replica", func() { f.furtherReplica().Kill() }},
		{"kill -9 of the leader as nodes fail", f.killLeader},
		{"a replica paused beyond its Lease", f.pauseReplica},
	}
}

// runningReplicas returns the replicas that are not paused.
func (f *fleet) runningReplicas() []*sandbox.Manager {
	return slices.DeleteFunc(f.sandbox.Replicas(), func(replica *sandbox.Manager) bool {
		_, isPaused := f.paused.Load(replica)
		return isPaused
	})
}

// furtherReplica returns a running replica that is not the first. It adds one if there is none.
func (f *fleet) furtherReplica() *sandbox.Manager {
	f.keepManagerRunning()
	further := slices.DeleteFunc(f.runningReplicas(), func(replica *sandbox.Manager) bool { return replica == f.sandbox.Manager })
	if len(further) == 0 {
		return f.addReplica()
	}
	return further[f.random.IntN(len(further))]
}

// scaleUp first stops a replica cleanly if there is no room for another.
func (f *fleet) scaleUp() {
	if len(f.runningReplicas()) >= maxReplicas {
		f.must(f.furtherReplica().Terminate(f.ctx))
	}
	f.addReplica()
}

// addReplica returns once the replica works on some buckets.
func (f *fleet) addReplica() *sandbox.Manager {
	replica, err := f.sandbox.AddReplica(f.ctx, managerFlags...)
	f.must(err)
	f.Eventually(func() bool {
		f.keepManagerRunning()
		held, _ := replica.Gauge(f.ctx, "fleetwright_buckets_held")
		return held > 0
	}).Should(BeTrue())
	return replica
}

// killLeader leaves failed nodes to the next leader, which must get to them before the standby does.
func (f *fleet) killLeader() {
	f.furtherReplica()
	leader := f.leader()
	f.failNodesBeyondBudget()
	leader.Kill()
}

// pauseReplica returns at once, so the next faults come while the pause lasts.
func (f *fleet) pauseReplica() {
	replica := f.furtherReplica()
	f.must(replica.Freeze(true))
	f.paused.Store(replica, true)
	f.pauses.Go(func() {
		defer f.paused.Delete(replica)
		time.Sleep(shard.DefaultTiming().Expiry + 8*time.Second)
		if err := replica.Freeze(false); err != nil {
			f.monitor.addViolation("a paused replica could not go on: %v", err)
		}
	})
}

func (f *fleet) awaitShares() {
	f.t.Helper()
	f.retry(func() error {
		f.keepManagerRunning()
		return f.sandbox.CheckShares(f.ctx)
	})
}
