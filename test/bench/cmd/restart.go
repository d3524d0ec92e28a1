package main

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// measureRestart fails a node in some clusters while the manager is dead. Health checks are live
// again when each failed node has its verdict, and the Nodes of all clusters are watched.
func (f *simulatedFleet) measureRestart(ctx context.Context) ([]figure, error) {
	logProgress("Killing the manager")
	f.sandbox.Manager.Kill()
	killedAt := time.Now()
	writesBefore := f.workloadWrites.Load()

	failed, err := f.failNodeInEveryFiftiethCluster(ctx)
	if err != nil {
		return nil, err
	}
	if err := f.sandbox.Manager.Recover(ctx); err != nil {
		return nil, err
	}

	if err := f.awaitVerdicts(ctx, failed); err != nil {
		return nil, err
	}
	untilLive := secondsSince("From kill -9 until health checks are live, with the Lease's 15s", killedAt)

	if err := f.awaitIdleQueues(ctx); err != nil {
		return nil, err
	}
	untilSettled := secondsSince("Until every add-on has been looked at again", killedAt)

	usage, err := f.sandbox.Manager.Usage()
	if err != nil {
		return nil, err
	}
	writes := f.workloadWrites.Load() - writesBefore
	return []figure{
		untilLive.atMost(60),
		untilSettled,
		mebibytes("Peak memory", usage.PeakMiB).atMost(memoryTargetMiB),
		figure{Name: "Writes to workload clusters", Value: float64(writes)}.atMost(0),
	}, nil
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
