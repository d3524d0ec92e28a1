package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file compares the memory of three replicas with that of a lone replica.

const (
	replicaCount       = 3
	shareTargetPercent = 55
)

// measureReplicas needs a fleet whose add-ons are Ready. The lone replica is fresh if it has just been restarted.
func (b *bench) measureReplicas(ctx context.Context, f *simulatedFleet, isFresh bool) error {
	if !isFresh {
		if _, err := f.startFresh(ctx, 1); err != nil {
			return err
		}
	}
	lone, err := f.sandbox.Manager.Usage()
	if err != nil {
		return err
	}
	if err := b.saveHeaps(ctx, &f.fleet, "fresh-alone"); err != nil {
		return err
	}

	replicas, err := f.startFresh(ctx, replicaCount)
	if err != nil {
		return err
	}
	figures, err := compareMemory(replicas, lone)
	if err != nil {
		return err
	}
	work := "Three replicas beside a lone one at %s: all are fresh processes that have looked at every add-on once"
	b.report.addSimulated(fmt.Sprintf(work, f.size()), figures...)
	if err := b.saveHeaps(ctx, &f.fleet, "fresh-of-three"); err != nil {
		return err
	}

	return b.measureTakeover(ctx, f)
}

// startFresh replaces the manager's processes, and waits until they have taken up all their work.
func (f *simulatedFleet) startFresh(ctx context.Context, count int) ([]*sandbox.Manager, error) {
	logProgress("Starting fresh replicas: %d", count)
	replicas, err := f.sandbox.StartFreshReplicas(ctx, count)
	if err != nil {
		return nil, err
	}
	if err := await(ctx, time.Second, func() error { return f.sandbox.CheckShares(ctx) }); err != nil {
		return nil, err
	}
	if err := f.awaitRechecks(ctx); err != nil {
		return nil, err
	}
	if len(f.sandbox.Replicas()) < count {
		return nil, errors.New("a replica has exited")
	}
	return replicas, nil
}

func compareMemory(replicas []*sandbox.Manager, lone testenv.Usage) ([]figure, error) {
	figures := []figure{
		mebibytes("The lone replica's resident memory", lone.ResidentMiB),
		mebibytes("The lone replica's peak", lone.PeakMiB),
	}
	for i, replica := range replicas {
		usage, err := replica.Usage()
		if err != nil {
			return nil, err
		}
		name := replicaName(i)
		share := figure{Name: name + ": resident, over the lone replica's", Value: 100 * usage.ResidentMiB / lone.ResidentMiB, Unit: "%"}
		figures = append(figures,
			mebibytes(name+": resident memory", usage.ResidentMiB),
			mebibytes(name+": peak", usage.PeakMiB),
			share.atMost(shareTargetPercent),
		)
	}
	return figures, nil
}

func replicaName(index int) string { return fmt.Sprint("Replica ", index+1) }
