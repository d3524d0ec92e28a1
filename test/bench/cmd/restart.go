package main

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

// measureRestart fails a node in some clusters while the manager is dead. Health checks are live
// again when each failed node has its verdict, and the Nodes of all clusters are watched.
func (b *bench) measureRestart(ctx context.Context, f *simulatedFleet) error {
	if b.skip.has(restartStep) {
		return nil
	}
	logProgress("Killing the manager")
	f.sandbox.Manager.Kill()
	killedAt := time.Now()
	writesBefore := f.workloadWrites.Load()

	failed, err := f.failNodeInEveryFiftiethCluster(ctx)
	if err != nil {
		return err
	}
	if err := f.sandbox.Manager.Recover(ctx); err != nil {
		return err
	}

	if err := f.awaitVerdicts(ctx, failed); err != nil {
		return err
	}
	untilLive := secondsSince("From kill -9 until health checks are live, with the Lease's 15s", killedAt)

	if err := f.awaitRechecks(ctx); err != nil {
		return err
	}
	untilSettled := secondsSince("Until every add-on has been looked at again", killedAt)

	usage, err := f.sandbox.Manager.Usage()
	if err != nil {
		return err
	}
	writes := f.workloadWrites.Load() - writesBefore
	b.report.addSimulated("A restart at "+f.size(),
		untilLive.atMost(60),
		untilSettled,
		mebibytes("Peak memory", usage.PeakMiB).atMost(memoryTargetMiB),
		figure{Name: "Writes to workload clusters, apart from the probes' repairs", Value: float64(writes)}.atMost(0),
	)
	return nil
}

// awaitRechecks waits until fresh replicas have looked at every add-on. They put that off for a while,
// with empty queues, so only repaired drift shows that it has begun. Each bucket gets a probe.
func (f *simulatedFleet) awaitRechecks(ctx context.Context) error {
	byBucket := map[shard.Bucket]*fakecluster.Cluster{}
	for _, cluster := range f.clusters {
		byBucket[shard.BucketOf(client.ObjectKey{Namespace: namespace, Name: cluster.Name})] = cluster
	}
	probes := f.prober.send(slices.Collect(maps.Values(byBucket))...)
	if _, err := f.prober.awaitRepairs(ctx, probes); err != nil {
		return err
	}
	if err := await(ctx, time.Second, func() error { return f.checkNodesAreWatched(ctx) }); err != nil {
		return err
	}
	return f.awaitIdleQueues(ctx)
}

// failNodeInEveryFiftiethCluster returns the names of the Nodes, which their Machines have too.
func (f *simulatedFleet) failNodeInEveryFiftiethCluster(ctx context.Context) ([]string, error) {
	var failed []string
	var group errgroup.Group
	for i := len(f.clusters) - 1; i >= 0; i -= 50 {
		node := nodeName(f.names[i], 0)
		failed = append(failed, node)

		group.Go(func() error {
			server, err := f.sandbox.Simulated(f.clusters[i])
			if err != nil {
				return err
			}
			return testenv.FailNode(ctx, server, node)
		})
	}
	return failed, group.Wait()
}

func (f *simulatedFleet) awaitVerdicts(ctx context.Context, failedMachines []string) error {
	return await(ctx, 500*time.Millisecond, func() error {
		for _, name := range failedMachines {
			var machine clusterv1.Machine
			if err := f.sandbox.Hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, &machine); err != nil {
				return err
			}
			if !conditions.IsFalse(&machine, clusterv1.MachineHealthCheckSucceededCondition) {
				return errors.Errorf("Machine %s has no verdict", name)
			}
		}
		return f.checkNodesAreWatched(ctx)
	})
}
