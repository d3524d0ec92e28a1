package main

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file times the delivery of an add-on, to real and to simulated clusters alike.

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
	// deleteObjects deletes an add-on's objects in every cluster.
	deleteObjects func(context.Context, addon) error
}

// deliver starts a new add-on, and waits until these clusters have it. A limit other than 0 ends the wait early.
func (b *bench) deliver(ctx context.Context, f *fleet, who contender, clusters []string, limit time.Duration) (addon, error) {
	a := b.newAddon()
	objects := a.objects()
	if err := a.storeSource(ctx, f.sandbox.Hub); err != nil {
		return a, err
	}
	if err := sleep(ctx, time.Second); err != nil {
		return a, err
	}

	f.stopwatch.start(a)
	var err error
	if who == plainClient {
		err = applyDirectly(ctx, f.clients, objects)
	} else {
		err = f.sandbox.Hub.Create(ctx, who.hubObject(a))
	}
	if err != nil {
		return a, err
	}

	return a, await(ctx, 50*time.Millisecond, func() error {
		done, _ := f.stopwatch.read(clusters)
		isOutOfTime := limit > 0 && time.Since(f.stopwatch.startedAt) >= limit
		if done < len(clusters) && !isOutOfTime {
			return errors.Errorf("%s reached %d of %d clusters", a, done, len(clusters))
		}
		return nil
	})
}

// remove takes an add-on away again, so that each run finds the same fleet.
func (f *fleet) remove(ctx context.Context, who contender, a addon) error {
	if who == plainClient {
		return f.deleteObjects(ctx, a)
	}

	object := who.hubObject(a)
	if err := f.sandbox.Hub.Delete(ctx, object); err != nil {
		return errors.WithStack(err)
	}
	err := await(ctx, 200*time.Millisecond, func() error {
		err := f.sandbox.Hub.Get(ctx, client.ObjectKeyFromObject(object), object)
		if err == nil {
			return errors.Errorf("%s still exists", a)
		}
		return client.IgnoreNotFound(err)
	})
	if err != nil {
		return err
	}

	return f.deleteObjects(ctx, a)
}

// timings has the times of several runs.
type timings struct {
	// all is the time until the last cluster had the add-on.
	all samples
	// healthy is the same for only the clusters that no fault ever touches.
	healthy samples
}

// faultSwitch turns a fault in some clusters on or off.
type faultSwitch func(on bool) error

// timeDelivery delivers and removes one add-on, and adds its times to results. The fault may be nil.
func (b *bench) timeDelivery(ctx context.Context, f *fleet, who contender, healthy []string, fault faultSwitch, results *timings) error {
	awaited := healthy
	if fault == nil {
		awaited = f.names
		fault = func(bool) error { return nil }
	}

	if err := fault(true); err != nil {
		return err
	}
	a, deliveryErr := b.deliver(ctx, f, who, awaited, 0)
	_, allTook := f.stopwatch.read(f.names)
	_, healthyTook := f.stopwatch.read(healthy)
	faultErr := fault(false)
	if err := cmp.Or(deliveryErr, faultErr); err != nil {
		return err
	}

	results.all = append(results.all, allTook)
	results.healthy = append(results.healthy, healthyTook)
	return f.remove(ctx, who, a)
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

func (f *fleet) checkNodesAreWatched(ctx context.Context) error {
	ages, err := f.sandbox.Manager.Metric(ctx, "fleetwright_cluster_nodes_age_seconds")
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
		depths, err := f.sandbox.Manager.Metric(ctx, "workqueue_depth")
		workers, _ := f.sandbox.Manager.Metric(ctx, "controller_runtime_active_workers")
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
