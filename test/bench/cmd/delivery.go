package main

import (
	"cmp"
	"context"
	"fmt"

	"github.com/pkg/errors"
	"k8s.io/client-go/dynamic"
)

// This file times the add-on in simulated clusters. Both Cluster API and Fleetwright stay running
// and connected, whichever is timed.

const simulatedRuns = 3

func (b *bench) measureSimulatedDelivery(ctx context.Context) error {
	var small figure
	if !b.skip.has(tenthStep) {
		err := b.withConnectedFleet(ctx, b.clusters/10, func(f *simulatedFleet) error {
			ours := &entrant{contender: b.bundle()}
			if err := b.takeTurnsOnceIdle(ctx, f, f.names, ours); err != nil {
				return err
			}
			small = ours.arrival()
			b.report.addSimulated(b.deliveryTitle(f), small, ours.ready())
			b.reportCosts(b.report.addSimulated, ours)
			return nil
		})
		if err != nil {
			return err
		}
	}

	return b.withConnectedFleet(ctx, b.clusters, func(f *simulatedFleet) error {
		large, err := b.compareWithFloor(ctx, f)
		if err != nil {
			return err
		}
		if !b.skip.has(tenthStep) {
			b.report.addSimulated(fmt.Sprintf("The add-on, from %d to %d clusters", b.clusters/10, b.clusters),
				ratio("Ten times as many take", large, small).atMost(11))
		}
		if b.skip.has(resourceSetStep) {
			return nil
		}
		return b.compareWithResourceSet(ctx, f, large)
	})
}

func (b *bench) deliveryTitle(f *simulatedFleet) string {
	return fmt.Sprintf("The add-on into %d clusters at %s round trip", len(f.names), b.roundTrip)
}

func (b *bench) withConnectedFleet(ctx context.Context, clusters int, work func(*simulatedFleet) error) error {
	return b.withSimulatedFleet(ctx, clusters, b.nodesPerCluster, func(f *simulatedFleet) error {
		if err := f.sandbox.ResumeClusterAPI(); err != nil {
			return err
		}
		if err := f.connect(ctx); err != nil {
			return err
		}
		logProgress("Timing the add-on")
		return work(f)
	})
}

// compareWithFloor returns Fleetwright's time until arrival.
func (b *bench) compareWithFloor(ctx context.Context, f *simulatedFleet) (figure, error) {
	var neverHung []string
	for i, cluster := range f.clusters {
		f.clients = append(f.clients, dynamic.NewForConfigOrDie(cluster.Config()))
		if i%5 != 0 {
			neverHung = append(neverHung, cluster.Name)
		}
	}

	floor := &entrant{contender: plainClient()}
	ours := &entrant{contender: b.bundle(), timesUpdate: !b.skip.has(updateStep)}
	someHang := &entrant{contender: b.bundle(), fault: f.hangEveryFifth}
	entrants := []*entrant{floor, ours}
	if !b.skip.has(hungStep) {
		entrants = append(entrants, someHang)
	}
	// Fleetwright is connected already.
	if err := b.warmUp(ctx, &f.fleet, floor); err != nil {
		return figure{}, err
	}
	if err := b.takeTurnsOnceIdle(ctx, f, neverHung, entrants...); err != nil {
		return figure{}, err
	}

	b.report.addSimulated(b.deliveryTitle(f),
		ours.arrival(),
		ours.ready(),
		floor.arrival(),
		ratio("Fleetwright over the floor", ours.arrival(), floor.arrival()).atMost(2.5),
	)
	b.reportCosts(b.report.addSimulated, floor)
	b.reportCosts(b.report.addSimulated, ours)
	if !b.skip.has(hungStep) {
		b.report.addSimulated(fmt.Sprintf("The add-on with %d clusters hung", b.clusters-len(neverHung)), compareWithFault(someHang, ours)...)
	}
	return ours.arrival(), nil
}

// takeTurnsOnceIdle starts each run once the hub has finished with the previous one.
func (b *bench) takeTurnsOnceIdle(ctx context.Context, f *simulatedFleet, healthy []string, entrants ...*entrant) error {
	for range cmp.Or(b.runs, simulatedRuns) {
		for _, e := range entrants {
			if err := f.awaitRest(ctx); err != nil {
				return err
			}
			if err := b.timeRun(ctx, &f.fleet, e, healthy); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *simulatedFleet) awaitRest(ctx context.Context) error {
	if err := f.connect(ctx); err != nil {
		return err
	}
	return f.awaitIdleQueues(ctx)
}

func (b *bench) compareWithResourceSet(ctx context.Context, f *simulatedFleet, ours figure) error {
	logProgress("Timing ClusterResourceSet, for %s at most", b.resourceSetLimit)
	if err := f.awaitRest(ctx); err != nil {
		return err
	}
	capped := f.install(resourceSet("ClusterResourceSet", "ApplyOnce"), b.newAddon())
	capped.limit = b.resourceSetLimit
	if _, err := b.timeStep(ctx, &f.fleet, capped); err != nil {
		return err
	}
	reached, seconds := f.stopwatch.read(f.names)
	if reached == 0 {
		return errors.New("ClusterResourceSet reached no cluster: raise -cap")
	}

	atThatPace := figure{Name: "For all at that pace", Value: seconds * float64(b.clusters) / float64(reached), Unit: "s"}
	b.report.addSimulated(fmt.Sprintf("The add-on into %d clusters by ClusterResourceSet", b.clusters),
		figure{Name: fmt.Sprint("Clusters that it reached in a run capped at ", b.resourceSetLimit), Value: float64(reached)},
		atThatPace,
		ratio("Fleetwright is faster", atThatPace, ours).atLeast(20),
	)
	return nil
}
