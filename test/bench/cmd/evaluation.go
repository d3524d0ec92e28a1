package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// This file gives a simulated fleet its Machines, and times their first evaluation.

const enforcingPolicy = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: default, name: fleet}
spec: {clusterSelector: {}, mode: Enforce}
`

// addMachines adds a policy, the Machines and their health checks. It leaves the manager dead.
func (f *simulatedFleet) addMachines(ctx context.Context) error {
	if err := f.sandbox.Hub.ApplyManifest(ctx, []byte(enforcingPolicy)); err != nil {
		return err
	}
	f.sandbox.Manager.Kill()

	machineCount := len(f.clusters) * f.nodesPerCluster
	logProgress("Creating %d Machines", machineCount)
	err := createWithStatus(ctx, f.sandbox, []string{"machines", "machinehealthchecks"}, machineCount, func(i int) []client.Object {
		cluster := f.names[i/f.nodesPerCluster]
		index := i % f.nodesPerCluster
		if index == 0 {
			return []client.Object{newMachine(cluster, index), newHealthCheck(cluster)}
		}
		return []client.Object{newMachine(cluster, index)}
	})
	if err != nil {
		return err
	}

	// A change to a CRD makes the API server read all its objects again. That must not count as the manager's time.
	return await(ctx, time.Second, func() error {
		return f.sandbox.Hub.List(ctx, &clusterv1.MachineList{}, client.HasLabels{"none"})
	})
}

// awaitEvaluation lists the health checks only when a sample of the waiting ones is done.
// A list in each poll would take a core from the manager.
func (f *simulatedFleet) awaitEvaluation(ctx context.Context, startedAt time.Time) (figure, error) {
	const sampleSize = 30
	var sample []string
	var waiting int

	err := f.awaitManager(ctx, func() error {
		for len(sample) > 0 {
			var check clusterv1.MachineHealthCheck
			if err := f.sandbox.Hub.Get(ctx, client.ObjectKey{Namespace: namespace, Name: sample[0]}, &check); err != nil {
				return err
			}
			if f.awaitsEvaluation(&check) {
				return errors.Errorf("up to %d health checks have not been evaluated", waiting)
			}
			sample = sample[1:]
		}

		names, err := f.listUnevaluated(ctx)
		waiting = len(names)
		if err != nil || waiting == 0 {
			return err
		}
		rand.Shuffle(waiting, func(i, j int) { names[i], names[j] = names[j], names[i] })
		sample = names[:min(waiting, sampleSize)]
		return errors.Errorf("%d health checks have not been evaluated", waiting)
	})
	return secondsSince("From a first start until every Machine is evaluated", startedAt), err
}

func (f *simulatedFleet) listUnevaluated(ctx context.Context) ([]string, error) {
	var checks clusterv1.MachineHealthCheckList
	if err := f.sandbox.Hub.List(ctx, &checks); err != nil {
		return nil, errors.WithStack(err)
	}
	var names []string
	for i := range checks.Items {
		if f.awaitsEvaluation(&checks.Items[i]) {
			names = append(names, checks.Items[i].Name)
		}
	}
	return names, nil
}

func (f *simulatedFleet) awaitsEvaluation(check *clusterv1.MachineHealthCheck) bool {
	// Only Cluster API's controller evaluates a standby, and it is stopped.
	isStandby := check.Name != check.Spec.ClusterName
	return !isStandby && len(check.Status.Targets) < f.nodesPerCluster
}
