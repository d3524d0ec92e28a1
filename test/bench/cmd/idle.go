package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
)

// This file watches a fleet that has nothing to do.

// countWrites counts Fleetwright's writes to the hub and the clusters. The audit log has no Leases.
func (f *simulatedFleet) countWrites() (int64, error) {
	hubWrites, err := f.sandbox.Hub.Writes()
	if err != nil {
		return 0, err
	}

	count := f.workloadWrites.Load()
	for _, write := range hubWrites {
		// Reviews check whoever scrapes the metrics, and store nothing.
		isReview := write.Resource == "tokenreviews" || write.Resource == "subjectaccessreviews"
		if write.Program == "fleetwright" && !isReview {
			count++
		}
	}
	return count, nil
}

// awaitNoWrites waits until there has been no write for five seconds, and returns the count so far.
func (f *simulatedFleet) awaitNoWrites(ctx context.Context) (int64, error) {
	previous := int64(-1)
	err := await(ctx, 5*time.Second, func() error {
		count, err := f.countWrites()
		if err != nil {
			return err
		}
		if count != previous {
			previous = count
			return errors.New("the manager keeps writing")
		}
		return nil
	})
	return previous, err
}

// measureIdle waits for the manager to come to rest, and then watches it.
func (b *bench) measureIdle(ctx context.Context, f *simulatedFleet) error {
	if b.idleTime == 0 {
		return nil
	}
	writesBefore, err := f.awaitNoWrites(ctx)
	if err != nil {
		return err
	}

	logProgress("Watching it idle for %s", b.idleTime)
	usageBefore, err := f.sandbox.Manager.Usage()
	if err != nil {
		return err
	}
	if err := sleep(ctx, b.idleTime); err != nil {
		return err
	}
	usageAfter, err := f.sandbox.Manager.Usage()
	if err != nil {
		return err
	}
	writesAfter, err := f.countWrites()
	if err != nil {
		return err
	}

	cores := float64(usageAfter.CPU-usageBefore.CPU) / float64(b.idleTime)
	b.report.addSimulated("The idle fleet at "+f.size(),
		mebibytes("Memory at the end", usageAfter.ResidentMiB),
		mebibytes("Peak memory since the start", usageAfter.PeakMiB).atMost(memoryTargetMiB),
		figure{Name: "Idle processor time", Value: cores, Unit: "cores"}.atMost(0.25),
		figure{Name: fmt.Sprint("Writes in ", b.idleTime), Value: float64(writesAfter - writesBefore)}.atMost(0),
	)
	return nil
}
