package main

import (
	"context"
	stderrors "errors"
	"fmt"
	"runtime/debug"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// This file runs the largest fleet, with three replicas.

const (
	nodesInLargestFleet = 5
	// simulatorGOGC leaves more of the memory to what is measured.
	simulatorGOGC = 50
)

func (b *bench) measureLargestFleet(ctx context.Context) error {
	b.isFrugal = true
	defer func() { b.isFrugal = false }()
	usualGOGC := debug.SetGCPercent(simulatorGOGC)
	defer debug.SetGCPercent(usualGOGC)

	return b.withSimulatedFleet(ctx, b.largestFleet, nodesInLargestFleet, func(f *simulatedFleet) error {
		limited, cancel := whileMemoryLasts(ctx)
		defer cancel()

		startedAt := time.Now()
		err := b.timeLargestFleet(limited, f)
		if err == nil {
			return nil
		}
		reportErr := b.reportProcesses(context.WithoutCancel(ctx), f, f.size()+", when the part failed", secondsSince("Time so far", startedAt))
		return stderrors.Join(err, context.Cause(limited), reportErr)
	})
}

func (b *bench) timeLargestFleet(ctx context.Context, f *simulatedFleet) error {
	if err := f.addMachines(ctx); err != nil {
		return err
	}

	logProgress("Starting %d replicas", replicaCount)
	startedAt := time.Now()
	if err := f.startCrew(ctx); err != nil {
		return err
	}
	evaluation, err := f.awaitEvaluation(ctx, startedAt)
	if err != nil {
		return err
	}
	work := f.size() + ", three replicas, health enforced"
	if err := b.reportProcesses(ctx, f, work+", before the add-ons", evaluation); err != nil {
		return err
	}

	return b.timeFourAddons(ctx, f, func(delivery figure, spending *account) error {
		if err := b.reportProcesses(ctx, f, work+", with four add-ons", delivery); err != nil {
			return err
		}
		// Periodic checks may have begun, so the queues of such a fleet need never be empty.
		err := spending.noteHubWritesSoFar(ctx)
		b.report.addSimulated("What the four add-ons cost for each cluster, until Ready", spending.figures...)
		return err
	})
}

// startCrew puts replicas in the place of the lone manager, and of its meter.
func (f *simulatedFleet) startCrew(ctx context.Context) error {
	replicas, err := f.sandbox.StartFreshReplicas(ctx, replicaCount)
	if replicas == nil {
		return err
	}
	if err != nil {
		// It is still starting, or it will be started again.
		logProgress("A replica is not ready: %v", err)
	}

	var meters []meter
	for i, replica := range replicas {
		m := &member{Manager: replica}
		f.crew = append(f.crew, m)
		meters = append(meters, usageMeter(replicaName(i), func() (testenv.Usage, error) { return m.read(), nil }))
	}
	others := slices.DeleteFunc(f.meters, func(m meter) bool { return m.name == managerMeter })
	f.meters = slices.Concat(meters, others)
	return nil
}

// reportProcesses adds a row with the time that some work took, and what each process has used since it started.
func (b *bench) reportProcesses(ctx context.Context, f *simulatedFleet, work string, took figure) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	figures := []figure{took}
	exits := 0
	for i, m := range f.crew {
		figures = append(figures, mebibytes(replicaName(i)+": peak memory", m.read().PeakMiB))
		exits += m.exits
	}
	figures = append(figures, figure{Name: "Exits of a replica", Value: float64(exits)}.atMost(0))

	for _, m := range f.meters {
		used, err := m.read()
		if err != nil {
			return err
		}
		figures = append(figures, figure{Name: fmt.Sprint("Processor time since its start: ", m.name), Value: used.Seconds(), Unit: "s"})
	}

	hub, hubErr := b.measureHub(ctx, f)
	machine, machineErr := measureMachine()
	b.report.addSimulated(work, slices.Concat(figures, hub, machine)...)
	return stderrors.Join(hubErr, machineErr)
}
