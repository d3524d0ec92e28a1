package main

import (
	"context"
	stderrors "errors"
	"fmt"
	"slices"
	"time"
)

// This file measures a fleet with Machines, four add-ons and health enforced.

const memoryTargetMiB = 700

// cost is the time and the memory that a manager needs for a fleet.
type cost struct {
	evaluation figure
	delivery   figure
	peakMemory figure
}

// measureSimulatedFleet measures how the cost grows with the number of clusters.
func (b *bench) measureSimulatedFleet(ctx context.Context) error {
	large, err := b.costOf(ctx, b.clusters, b.nodesPerCluster, b.measureConvergedFleet)
	if large == nil {
		return err
	}
	b.noteFailure(fleetPart, err)

	if !b.skip.has(tenthStep) && ctx.Err() == nil {
		small, err := b.costOf(ctx, b.clusters/10, b.nodesPerCluster, b.measureRestart)
		b.noteFailure(tenthStep, err)
		if small != nil {
			b.reportGrowth(fmt.Sprintf("From %d to %d clusters", b.clusters/10, b.clusters), small, large)
		}
	}
	if b.baseline != "" && ctx.Err() == nil {
		return b.compareWithBaseline(ctx, large)
	}
	return nil
}

// measureConvergedFleet runs the steps that follow the delivery to the whole fleet.
func (b *bench) measureConvergedFleet(ctx context.Context, f *simulatedFleet) error {
	if err := b.measureIdle(ctx, f); err != nil {
		return err
	}
	restartErr := b.measureRestart(ctx, f)
	if b.skip.has(replicasStep) {
		return restartErr
	}
	isFresh := !b.skip.has(restartStep) && restartErr == nil
	return stderrors.Join(restartErr, b.measureReplicas(ctx, f, isFresh))
}

// measureLargeCluster measures how the cost grows with the number of nodes in one cluster.
func (b *bench) measureLargeCluster(ctx context.Context) error {
	small, err := b.costOf(ctx, 1, b.largestCluster/10, b.measureRestart)
	if err != nil {
		return err
	}
	large, err := b.costOf(ctx, 1, b.largestCluster, b.measureRestart)
	if err != nil {
		return err
	}

	b.reportGrowth(fmt.Sprintf("From %d to %d nodes in one cluster", b.largestCluster/10, b.largestCluster), small, large)
	return nil
}

func (b *bench) reportGrowth(work string, small, large *cost) {
	b.report.addSimulated(work,
		ratio("Time to deliver the four add-ons", large.delivery, small.delivery).atMost(12),
		ratio("Time to evaluate every Machine", large.evaluation, small.evaluation).atMost(12),
		ratio("Peak memory", large.peakMemory, small.peakMemory).atMost(12),
	)
}

// costOf measures a new fleet of this size, and then runs further steps on it. The cost is returned even if those fail.
func (b *bench) costOf(ctx context.Context, clusters, nodes int, further func(context.Context, *simulatedFleet) error) (*cost, error) {
	var result *cost
	err := b.withSimulatedFleet(ctx, clusters, nodes, func(f *simulatedFleet) error {
		var err error
		if result, err = b.measureCost(ctx, f); err != nil {
			return err
		}
		return further(ctx, f)
	})
	return result, err
}

func (b *bench) measureCost(ctx context.Context, f *simulatedFleet) (*cost, error) {
	if err := f.addMachines(ctx); err != nil {
		return nil, err
	}
	startedAt := time.Now()
	if err := f.sandbox.Manager.Start(ctx); err != nil {
		return nil, err
	}
	evaluation, err := f.awaitEvaluation(ctx, startedAt)
	if err != nil {
		return nil, err
	}
	usage, err := f.sandbox.Manager.Usage()
	if err != nil {
		return nil, err
	}
	hub, err := b.measureHub(ctx, f)
	if err != nil {
		return nil, err
	}
	figures := []figure{evaluation, mebibytes("The manager's peak memory", usage.PeakMiB)}
	b.report.addSimulated(f.size()+", health enforced, before the add-ons", slices.Concat(figures, hub)...)

	var result *cost
	err = b.timeFourAddons(ctx, f, func(delivery figure, spending *account) error {
		if err := spending.noteHubWrites(ctx); err != nil {
			return err
		}
		usage, err := f.sandbox.Manager.Usage()
		if err != nil {
			return err
		}
		result = &cost{evaluation: evaluation, delivery: delivery, peakMemory: mebibytes("The manager's peak memory", usage.PeakMiB)}

		hub, err := b.measureHub(ctx, f)
		figures := []figure{delivery, result.peakMemory.atMost(memoryTargetMiB)}
		b.report.addSimulated(f.size()+", health enforced, with four add-ons", slices.Concat(figures, hub)...)
		b.report.addSimulated("What the four add-ons cost for each cluster", spending.figures...)
		return err
	})
	return result, err
}
