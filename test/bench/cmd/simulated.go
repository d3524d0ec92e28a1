package main

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/pkg/errors"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file has the work on simulated clusters behind a real hub.

const simulatedRuns = 3

type simulatedFleet struct {
	fleet
	clusters        []*fakecluster.Cluster
	nodesPerCluster int
	// workloadWrites counts Fleetwright's writes to all the clusters.
	workloadWrites atomic.Int64
}

// withSimulatedFleet runs work against a hub with these Clusters and no Machines. Cluster API's controllers are stopped.
func (b *bench) withSimulatedFleet(ctx context.Context, clusters, nodes int, work func(*simulatedFleet) error) error {
	logProgress("Starting a hub and %d simulated clusters of %d nodes", clusters, nodes)
	return withHub(ctx, func(s *sandbox.Sandbox) error {
		f := &simulatedFleet{fleet: fleet{sandbox: s}, nodesPerCluster: nodes}
		f.deleteObjects = f.wipeObjects
		defer f.closeClusters()

		options, err := s.SimulatorOptions()
		if err != nil {
			return err
		}
		options.RoundTrip = b.roundTrip
		options.OnWrite = f.recordWrite
		for i := range clusters {
			if err := f.addCluster(ctx, fmt.Sprintf("c%04d", i), options); err != nil {
				return err
			}
		}

		if err := stopClusterAPI(ctx, s); err != nil {
			return err
		}
		err = createWithStatus(ctx, s, "clusters", clusters, func(i int) []client.Object {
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
	if write.Program == "fleetwright" {
		f.workloadWrites.Add(1)
	}
	if write.Created {
		f.stopwatch.recordCreation(cluster.Name, write.Name)
	}
}

func (f *simulatedFleet) wipeObjects(_ context.Context, a addon) error {
	for _, cluster := range f.clusters {
		cluster.Wipe(a.objectPrefix())
	}
	return nil
}

func (b *bench) measureSimulatedDelivery(ctx context.Context) error {
	var smallFleet timings
	err := b.withSimulatedFleet(ctx, b.clusters/10, b.nodesPerCluster, func(f *simulatedFleet) error {
		if err := f.sandbox.ResumeClusterAPI(); err != nil {
			return err
		}
		for range simulatedRuns {
			if err := b.timeOnceIdle(ctx, f, "All answer", f.names, nil, &smallFleet); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}

	return b.withSimulatedFleet(ctx, b.clusters, b.nodesPerCluster, func(f *simulatedFleet) error {
		return b.compareDeliveries(ctx, f, smallFleet)
	})
}

// compareDeliveries keeps both Cluster API and Fleetwright running and connected, whichever is timed.
func (b *bench) compareDeliveries(ctx context.Context, f *simulatedFleet, smallFleet timings) error {
	if err := f.sandbox.ResumeClusterAPI(); err != nil {
		return err
	}
	if err := f.connect(ctx); err != nil {
		return err
	}

	var neverHung []string
	for i, cluster := range f.clusters {
		f.clients = append(f.clients, dynamic.NewForConfigOrDie(cluster.Config()))
		if i%5 != 0 {
			neverHung = append(neverHung, cluster.Name)
		}
	}

	logProgress("Timing the add-on")
	var direct timings
	for range 1 + simulatedRuns {
		if err := b.timeDelivery(ctx, &f.fleet, plainClient, neverHung, nil, &direct); err != nil {
			return err
		}
	}
	floor := direct.all[1:].median("The floor") // The first run only opens the connections.

	var allAnswer, someHang timings
	for range simulatedRuns {
		if err := b.timeOnceIdle(ctx, f, "All answer", neverHung, nil, &allAnswer); err != nil {
			return err
		}
		if err := b.timeOnceIdle(ctx, f, "Every fifth hangs", neverHung, f.hangEveryFifth, &someHang); err != nil {
			return err
		}
	}

	logProgress("Timing ClusterResourceSet, for %s at most", b.resourceSetLimit)
	_, err := b.deliver(ctx, &f.fleet, resourceSetApplyOnce, f.names, b.resourceSetLimit)
	if err != nil {
		return err
	}
	reached, seconds := f.stopwatch.read(f.names)
	if reached == 0 {
		return errors.New("ClusterResourceSet reached no cluster: raise -cap")
	}

	ours := allAnswer.all.median("Fleetwright")
	resourceSet := figure{
		Name:  "ClusterResourceSet, for all at that pace",
		Value: seconds * float64(b.clusters) / float64(reached),
		Unit:  "s",
	}
	b.report.addSimulated(fmt.Sprintf("The add-on into %d clusters at %s round trip", b.clusters, b.roundTrip),
		ours,
		floor,
		figure{Name: fmt.Sprint("Clusters that ClusterResourceSet reached in a run capped at ", b.resourceSetLimit), Value: float64(reached)},
		resourceSet,
		ratio("Faster than ClusterResourceSet", resourceSet, ours).atLeast(20),
	)

	withFault := someHang.healthy.median("The others")
	usual := allAnswer.healthy.median("The others, usually")
	b.report.addSimulated(fmt.Sprintf("The same with %d of them hung", b.clusters-len(neverHung)),
		withFault,
		usual,
		ratio("Over their usual time", withFault, usual).atMost(1.2),
	)

	small := smallFleet.all.median("Fleetwright")
	b.report.addSimulated(fmt.Sprintf("The same into %d clusters", b.clusters/10),
		small,
		ratio("Ten times as many take", ours, small).atMost(12),
	)
	return nil
}

// timeOnceIdle times one delivery by Fleetwright, once the hub has finished with the previous run.
func (b *bench) timeOnceIdle(ctx context.Context, f *simulatedFleet, title string, healthy []string, fault faultSwitch, results *timings) error {
	if err := f.connect(ctx); err != nil {
		return err
	}
	if err := f.awaitIdleQueues(ctx); err != nil {
		return err
	}

	logProgress("%s", title)
	if err := b.timeDelivery(ctx, &f.fleet, fleetwright, healthy, fault, results); err != nil {
		return err
	}
	logProgress("  %.1fs", results.healthy[len(results.healthy)-1])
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
