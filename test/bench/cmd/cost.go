package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file measures a fleet with Machines, four add-ons and health enforced.

const memoryTargetMiB = 700

const enforcingPolicy = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: default, name: fleet}
spec: {clusterSelector: {}, mode: Enforce}
`

// otherAddons are three of the four add-ons. The fourth is the timed add-on.
const otherAddons = `
apiVersion: v1
kind: Secret
metadata: {namespace: default, name: keys}
stringData: {api-key: made-up}
---
apiVersion: fleetwright.dev/v1alpha1
kind: NodeAgent
metadata: {namespace: default, name: datadog}
spec: {clusterSelector: {}, datadog: {apiKey: {name: keys, key: api-key}}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: DCGMExporter
metadata: {namespace: default, name: dcgm}
spec: {clusterSelector: {}}
---
apiVersion: fleetwright.dev/v1alpha1
kind: CNIPluginSet
metadata: {namespace: default, name: cni}
spec: {clusterSelector: {}}
---
`

// cost is the time and the memory that a manager needs for a fleet.
type cost struct {
	evaluation figure
	delivery   figure
	peakMemory figure
}

// measureSimulatedFleet measures how the cost grows with the number of clusters.
func (b *bench) measureSimulatedFleet(ctx context.Context) error {
	large, err := b.costOf(ctx, b.clusters, b.nodesPerCluster, b.idleTime)
	if err != nil {
		return err
	}

	if !b.skip.has(tenthStep) {
		small, err := b.costOf(ctx, b.clusters/10, b.nodesPerCluster, 0)
		if err != nil {
			return err
		}
		b.reportGrowth(fmt.Sprintf("From %d to %d clusters", b.clusters/10, b.clusters), small, large)
	}
	if b.baseline == "" {
		return nil
	}
	return b.compareWithBaseline(ctx, large)
}

// measureLargeCluster measures how the cost grows with the number of nodes in one cluster.
func (b *bench) measureLargeCluster(ctx context.Context) error {
	small, err := b.costOf(ctx, 1, b.largestCluster/10, 0)
	if err != nil {
		return err
	}
	large, err := b.costOf(ctx, 1, b.largestCluster, 0)
	if err != nil {
		return err
	}

	b.reportGrowth(fmt.Sprintf("From %d to %d nodes in one cluster", b.largestCluster/10, b.largestCluster), small, large)
	return nil
}

func (b *bench) reportGrowth(work string, small, large cost) {
	b.report.addSimulated(work,
		ratio("Time to deliver the four add-ons", large.delivery, small.delivery).atMost(12),
		ratio("Time to evaluate every Machine", large.evaluation, small.evaluation).atMost(12),
		ratio("Peak memory", large.peakMemory, small.peakMemory).atMost(12),
	)
}

// costOf measures a new fleet of this size.
func (b *bench) costOf(ctx context.Context, clusters, nodes int, idleTime time.Duration) (cost, error) {
	var result cost
	err := b.withSimulatedFleet(ctx, clusters, nodes, func(f *simulatedFleet) error {
		var err error
		result, err = b.measureCost(ctx, f, idleTime)
		return err
	})
	return result, err
}

func (b *bench) measureCost(ctx context.Context, f *simulatedFleet, idleTime time.Duration) (cost, error) {
	evaluation, err := f.timeFirstEvaluation(ctx)
	if err != nil {
		return cost{}, err
	}
	usageBefore, err := f.sandbox.Manager.Usage()
	if err != nil {
		return cost{}, err
	}

	delivery, spent, err := b.timeFourAddons(ctx, f)
	if err != nil {
		return cost{}, err
	}
	idleFigures, err := f.measureIdle(ctx, idleTime)
	if err != nil {
		return cost{}, err
	}
	usageAfter, err := f.sandbox.Manager.Usage()
	if err != nil {
		return cost{}, err
	}

	size := fmt.Sprintf("%d × %d nodes", len(f.clusters), f.nodesPerCluster)
	peakMemory := mebibytes("Peak memory", usageAfter.PeakMiB)
	figures := []figure{
		evaluation,
		delivery,
		mebibytes("Peak memory before the add-ons", usageBefore.PeakMiB),
		peakMemory.atMost(memoryTargetMiB),
	}
	b.report.addSimulated(size+", four add-ons, health enforced", slices.Concat(figures, idleFigures)...)
	b.report.addSimulated("What the four add-ons cost for each cluster", spent...)

	if !b.skip.has(restartStep) {
		restartFigures, err := f.measureRestart(ctx)
		if err != nil {
			return cost{}, err
		}
		b.report.addSimulated("A restart at "+size, restartFigures...)
	}

	return cost{evaluation: evaluation, delivery: delivery, peakMemory: peakMemory}, nil
}

// timeFirstEvaluation adds the Machines and their health checks, and starts a fresh manager on them.
func (f *simulatedFleet) timeFirstEvaluation(ctx context.Context) (figure, error) {
	if err := f.sandbox.Hub.ApplyManifest(ctx, []byte(enforcingPolicy)); err != nil {
		return figure{}, err
	}
	f.sandbox.Manager.Kill()
	if err := f.createMachines(ctx); err != nil {
		return figure{}, err
	}

	startedAt := time.Now()
	if err := f.sandbox.Manager.Start(ctx); err != nil {
		return figure{}, err
	}
	err := await(ctx, time.Second, func() error {
		var checks clusterv1.MachineHealthCheckList
		if err := f.sandbox.Hub.List(ctx, &checks); err != nil {
			return err
		}
		for _, check := range checks.Items {
			// Only Cluster API's controller evaluates a standby, and it is stopped.
			isStandby := check.Name != check.Spec.ClusterName
			if !isStandby && len(check.Status.Targets) < f.nodesPerCluster {
				return errors.Errorf("MachineHealthCheck %s has not been evaluated", check.Name)
			}
		}
		return nil
	})
	return secondsSince("From a first start until every Machine is evaluated", startedAt), err
}

func (f *simulatedFleet) createMachines(ctx context.Context) error {
	machineCount := len(f.clusters) * f.nodesPerCluster
	logProgress("Creating %d Machines", machineCount)

	err := createWithStatus(ctx, f.sandbox, "machines", machineCount, func(i int) []client.Object {
		return []client.Object{newMachine(f.names[i/f.nodesPerCluster], i%f.nodesPerCluster)}
	})
	if err != nil {
		return err
	}
	err = createWithStatus(ctx, f.sandbox, "machinehealthchecks", len(f.clusters), func(i int) []client.Object {
		return []client.Object{newHealthCheck(f.names[i])}
	})
	if err != nil {
		return err
	}

	// A change to a CRD makes the API server read all its objects again. That must not count as the manager's time.
	return await(ctx, time.Second, func() error {
		return f.sandbox.Hub.List(ctx, &clusterv1.MachineList{}, client.HasLabels{"none"})
	})
}

// timeFourAddons also returns what each cluster has cost.
func (b *bench) timeFourAddons(ctx context.Context, f *simulatedFleet) (figure, []figure, error) {
	logProgress("Delivering four add-ons")
	a := b.newAddon()
	profile, err := b.startProfile(ctx, &f.fleet, "four-addons-"+string(a))
	if err != nil {
		return figure{}, nil, err
	}
	defer profile.abandon()
	spending, err := f.openAccount(ctx, nil)
	if err != nil {
		return figure{}, nil, err
	}

	startedAt := time.Now()
	if err := f.sandbox.Hub.ApplyObject(ctx, a.source(firstVersion)); err != nil {
		return figure{}, nil, err
	}
	manifests := otherAddons + fmt.Sprintf(bundleManifest, a)
	if err := f.sandbox.Hub.ApplyManifest(ctx, []byte(manifests)); err != nil {
		return figure{}, nil, err
	}
	if err := awaitReady(ctx, f.sandbox, namespace, "manifestbundles,nodeagents,dcgmexporters,cnipluginsets"); err != nil {
		return figure{}, nil, err
	}
	took := secondsSince("Until the four add-ons are Ready", startedAt)

	if err := spending.noteProcessorTime("until Ready"); err != nil {
		return figure{}, nil, err
	}
	if err := profile.save(ctx); err != nil {
		return figure{}, nil, err
	}
	err = spending.noteHubWrites(ctx)
	return took, spending.figures, err
}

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

// measureIdle waits for the manager to come to rest, and then watches it for a time, which may be 0.
func (f *simulatedFleet) measureIdle(ctx context.Context, length time.Duration) ([]figure, error) {
	writesBefore, err := f.awaitNoWrites(ctx)
	if err != nil || length == 0 {
		return nil, err
	}

	logProgress("Watching it idle for %s", length)
	usageBefore, err := f.sandbox.Manager.Usage()
	if err != nil {
		return nil, err
	}
	if err := sleep(ctx, length); err != nil {
		return nil, err
	}
	usageAfter, err := f.sandbox.Manager.Usage()
	if err != nil {
		return nil, err
	}
	writesAfter, err := f.countWrites()
	if err != nil {
		return nil, err
	}

	cores := float64(usageAfter.CPU-usageBefore.CPU) / float64(length)
	return []figure{
		mebibytes("Memory at the end", usageAfter.ResidentMiB),
		figure{Name: "Idle processor time", Value: cores, Unit: "cores"}.atMost(0.25),
		figure{Name: fmt.Sprint("Writes in ", length), Value: float64(writesAfter - writesBefore)}.atMost(0),
	}, nil
}
