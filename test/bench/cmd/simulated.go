package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file has the simulated clusters behind a real hub.

type simulatedFleet struct {
	fleet
	clusters        []*fakecluster.Cluster
	nodesPerCluster int
	// workloadWrites counts Fleetwright's writes to all the clusters, apart from the repairs of probes.
	workloadWrites atomic.Int64
	prober         prober
	// crew is empty unless replicas are kept running.
	crew []*member
}

func (f *simulatedFleet) size() string {
	return fmt.Sprintf("%d × %d nodes", len(f.clusters), f.nodesPerCluster)
}

// withSimulatedFleet runs work against a hub with these Clusters and no Machines. Cluster API's controllers are stopped.
func (b *bench) withSimulatedFleet(ctx context.Context, clusters, nodes int, work func(*simulatedFleet) error) error {
	logProgress("Starting a hub and %d simulated clusters of %d nodes", clusters, nodes)
	return b.withHub(ctx, func(s *sandbox.Sandbox) error {
		f := &simulatedFleet{fleet: fleet{sandbox: s, runLimit: patience + 4*b.settle}, nodesPerCluster: nodes}
		f.deleteObjects = f.wipeObjects
		f.meters = append(hubMeters(s, "etcd"), meter{"The simulator and the benchmark", ownTime})
		defer f.closeClusters()

		options, err := s.SimulatorOptions()
		if err != nil {
			return err
		}
		options.RoundTrip = b.roundTrip
		options.PodTime = b.podTime
		options.OnWrite = f.recordWrite
		for i := range clusters {
			if err := f.addCluster(ctx, fmt.Sprintf("c%04d", i), options); err != nil {
				return err
			}
		}

		if err := stopClusterAPI(ctx, s); err != nil {
			return err
		}
		err = createWithStatus(ctx, s, []string{"clusters"}, clusters, func(i int) []client.Object {
			return clusterObjects(f.clusters[i])
		})
		if err != nil {
			return err
		}
		return work(f)
	})
}

func (f *simulatedFleet) addCluster(ctx context.Context, name string, options fakecluster.Options) error {
	var nodes []string
	for i := range f.nodesPerCluster {
		nodes = append(nodes, nodeName(name, i))
	}

	cluster, err := fakecluster.New(ctx, name, options, nodes...)
	if err != nil {
		return err
	}
	f.names = append(f.names, name)
	f.clusters = append(f.clusters, cluster)
	return nil
}

func (f *simulatedFleet) closeClusters() {
	for _, cluster := range f.clusters {
		cluster.Close()
	}
}

func (f *simulatedFleet) recordWrite(cluster *fakecluster.Cluster, write fakecluster.Write) {
	if write.Program == "fleetwright" && !f.prober.recordRepair(cluster, write) {
		f.workloadWrites.Add(1)
	}
	if write.Changed {
		f.stopwatch.recordArrival(cluster.Name, write.Name)
	}
}

func (f *simulatedFleet) wipeObjects(_ context.Context, a addon) error {
	for _, cluster := range f.clusters {
		cluster.Wipe(a.objectPrefix())
	}
	return nil
}

// hangEveryFifth is called just before a run, while the clusters are still connected and so can hold workers.
func (f *simulatedFleet) hangEveryFifth(hung bool) error {
	for i := 0; i < len(f.clusters); i += 5 {
		cluster := f.clusters[i]
		if hung {
			cluster.SetFault(fakecluster.Hung)
			continue
		}

		// A partition closes the connections, which ends the requests that hang.
		cluster.SetFault(fakecluster.Partitioned)
		cluster.SetFault(fakecluster.None)
	}
	return nil
}
