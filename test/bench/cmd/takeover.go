package main

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file kills one of several replicas.

const (
	takeoverTargetSeconds = 30
	// stoppedAfterSeconds is a third of a Lease, so a cluster that had to wait for one counts as stopped.
	stoppedAfterSeconds = 5
)

// measureTakeover kills the leader, which is the worst replica to lose.
func (b *bench) measureTakeover(ctx context.Context, f *simulatedFleet) error {
	leader, err := f.findLeader(ctx)
	if err != nil {
		return err
	}
	orphans, others, err := f.splitClusters(ctx, leader)
	if err != nil {
		return err
	}
	logProgress("Killing the leader, which has %d clusters", len(orphans))

	writesBefore := f.workloadWrites.Load()
	stopProbing := f.prober.keepSending(ctx, others)
	defer stopProbing()
	killedAt := time.Now()
	leader.Kill()
	orphanProbes := f.prober.send(orphans...)
	untilProbed := time.Since(killedAt).Seconds()

	profiles, err := b.startProfiles(ctx, &f.fleet, "takeover")
	if err != nil {
		return err
	}
	defer profiles.abandon()

	orphanTimes, err := f.prober.awaitRepairs(ctx, orphanProbes)
	if err != nil {
		return errors.Wrap(err, "in the killed replica's clusters")
	}
	if err := await(ctx, 500*time.Millisecond, func() error { return f.checkNodesAreWatched(ctx) }); err != nil {
		return err
	}
	untilServed := secondsSince("Until drift is repaired in each of its clusters, and all Nodes are watched", killedAt)

	otherTimes, err := f.prober.awaitRepairs(ctx, stopProbing())
	if err != nil {
		return errors.Wrap(err, "in the other replicas' clusters")
	}
	if err := f.awaitNewLeaderAtRest(ctx); err != nil {
		return err
	}

	const elsewhere = "Meanwhile, drift to repair in the other clusters"
	writes := f.workloadWrites.Load() - writesBefore
	b.report.addSimulated(fmt.Sprintf("kill -9 of the leader of three replicas, which has %d of %d clusters", len(orphans), len(f.clusters)),
		figure{Name: "Until drift is repaired in the first of its clusters", Value: untilProbed + slices.Min(orphanTimes), Unit: "s"},
		untilServed.atMost(takeoverTargetSeconds),
		otherTimes.median(elsewhere),
		figure{Name: elsewhere + ", at worst", Value: slices.Max(otherTimes), Unit: "s"}.atMost(stoppedAfterSeconds),
		figure{Name: "Writes to workload clusters, apart from the probes' repairs", Value: float64(writes)}.atMost(0),
	)
	return profiles.save(ctx)
}

// awaitNewLeaderAtRest gives the takeover's late writes the time to happen.
func (f *simulatedFleet) awaitNewLeaderAtRest(ctx context.Context) error {
	if _, err := f.findLeader(ctx); err != nil {
		return err
	}
	if err := f.awaitIdleQueues(ctx); err != nil {
		return err
	}
	if len(f.sandbox.Replicas()) < replicaCount-1 {
		return errors.New("a second replica has exited")
	}
	return sleep(ctx, 5*time.Second)
}

func (f *fleet) findLeader(ctx context.Context) (*sandbox.Manager, error) {
	var leader *sandbox.Manager
	err := await(ctx, time.Second, func() error {
		for _, replica := range f.sandbox.Replicas() {
			leads, err := replica.Gauge(ctx, "fleetwright_leader")
			if err == nil && leads == 1 {
				leader = replica
				return nil
			}
		}
		return errors.New("no replica leads")
	})
	return leader, err
}

// splitClusters returns the clusters to which a replica is connected, and the rest.
func (f *simulatedFleet) splitClusters(ctx context.Context, replica *sandbox.Manager) (its, others []*fakecluster.Cluster, err error) {
	config := rest.CopyConfig(f.sandbox.Hub.Config)
	config.Host = replica.MetricsURL
	metrics, err := testenv.Get(ctx, config, "/metrics")
	if err != nil {
		return nil, nil, err
	}

	for _, cluster := range f.clusters {
		if strings.Contains(metrics, fmt.Sprintf("fleetwright_cluster_connected{cluster=%q,", cluster.Name)) {
			its = append(its, cluster)
		} else {
			others = append(others, cluster)
		}
	}
	if len(its) == 0 || len(others) == 0 {
		return nil, nil, errors.Errorf("the replica has %d of %d clusters: raise -clusters", len(its), len(f.clusters))
	}
	return its, others, nil
}
