package main

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/dynamic"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file has what fleets of real and of simulated clusters have in common.

const observingPolicy = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: default, name: fleet}
spec: {clusterSelector: {}}
`

// fleet is a hub and the clusters on which the add-on is timed.
type fleet struct {
	sandbox   *sandbox.Sandbox
	stopwatch stopwatch
	names     []string
	clients   []dynamic.Interface
	// runLimit is how long an add-on may take from its install to its removal.
	runLimit time.Duration
	// meters are the programs whose processor time is reported.
	meters []meter
	// deleteObjects deletes an add-on's objects in every cluster.
	deleteObjects func(context.Context, addon) error
}

// connect makes Fleetwright connect to every Cluster, as Cluster API does by itself, and waits for both.
func (f *fleet) connect(ctx context.Context) error {
	if err := f.sandbox.Hub.ApplyManifest(ctx, []byte(observingPolicy)); err != nil {
		return err
	}

	return await(ctx, 2*time.Second, func() error {
		probes, err := f.sandbox.Hub.Kubectl(ctx, nil, "get", "clusters", `-o=jsonpath={..conditions[?(@.type=="RemoteConnectionProbe")].status}`)
		if err != nil {
			return err
		}
		connected := strings.Count(probes, "True")
		if connected < len(f.names) {
			return errors.Errorf("Cluster API has connected to %d clusters", connected)
		}
		return f.checkNodesAreWatched(ctx)
	})
}

// metric returns the values of a metric's series in all replicas that run.
func (f *fleet) metric(ctx context.Context, name string) ([]float64, error) {
	replicas := f.sandbox.Replicas()
	if len(replicas) == 0 {
		return nil, errors.New("the manager has exited")
	}
	var all []float64
	for _, replica := range replicas {
		values, err := replica.Metric(ctx, name)
		if err != nil {
			return nil, err
		}
		all = append(all, values...)
	}
	return all, nil
}

func (f *fleet) checkNodesAreWatched(ctx context.Context) error {
	ages, err := f.metric(ctx, "fleetwright_cluster_nodes_age_seconds")
	if err != nil {
		return err
	}
	if len(ages) < len(f.names) {
		return errors.Errorf("Fleetwright has the Nodes of %d clusters", len(ages))
	}
	return nil
}

// awaitIdleQueues waits until two polls in a row find nothing queued or being worked on.
func (f *fleet) awaitIdleQueues(ctx context.Context) error {
	idlePolls := 0
	return await(ctx, 2*time.Second, func() error {
		depths, err := f.metric(ctx, "workqueue_depth")
		workers, _ := f.metric(ctx, "controller_runtime_active_workers")
		isBusy := slices.ContainsFunc(slices.Concat(depths, workers), func(value float64) bool { return value > 0 })

		idlePolls++
		if err != nil || isBusy {
			idlePolls = 0
		}
		if idlePolls < 2 {
			return errors.Errorf("the manager is still busy: %v", err)
		}
		return nil
	})
}

// awaitReady waits until all objects of these kinds in a namespace are Ready.
func awaitReady(ctx context.Context, s *sandbox.Sandbox, namespace, kinds string) error {
	ctx, cancel := s.Manager.WhileRunning(ctx)
	defer cancel()

	_, err := s.Hub.Kubectl(ctx, nil, "wait", "--for=condition=Ready", "--timeout=20m", "--all", "--namespace="+namespace, kinds)
	if s.Manager.HasExited() {
		return errors.New("the manager has exited")
	}
	return err
}
