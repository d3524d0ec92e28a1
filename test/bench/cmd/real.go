package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/metadata"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file has the work on ten real API servers.

const (
	realClusters = 10
	realRuns     = 7
)

var (
	// timedResources are those of the add-on and of the chart.
	timedResources = []schema.GroupVersionResource{
		configMapResource,
		daemonSetResource,
		corev1.SchemeGroupVersion.WithResource("serviceaccounts"),
		rbacv1.SchemeGroupVersion.WithResource("roles"),
		rbacv1.SchemeGroupVersion.WithResource("rolebindings"),
	}
	timedObjects = metav1.ListOptions{LabelSelector: "bench=timed"}
)

type realFleet struct {
	fleet
	servers []*testenv.APIServer
}

// realStep is work on the real fleet.
type realStep struct {
	name     string
	isChosen bool
	measure  func(context.Context, *realFleet) error
}

// measureRealFleet runs the chosen parts that need real API servers, on one fleet.
// A step that fails may leave objects behind, so the next step gets a new fleet.
func (b *bench) measureRealFleet(ctx context.Context) error {
	isReal := b.only.has(realPart)
	steps := []realStep{
		{realPart, isReal, b.measureRealDelivery},
		{fluxPart, b.only.has(fluxPart), b.measureBesideFlux},
		{chartPart, b.only.has(chartPart), b.measureChart},
		{driftStep, isReal && !b.skip.has(driftStep), b.measureDrift},
		{faultsStep, isReal && !b.skip.has(faultsStep), b.measureNodeFaults},
	}
	steps = slices.DeleteFunc(steps, func(step realStep) bool { return !step.isChosen })

	for len(steps) > 0 {
		current := ""
		err := b.withRealFleet(ctx, func(f *realFleet) error {
			for len(steps) > 0 {
				step := steps[0]
				steps = steps[1:]
				current = step.name
				if err := step.measure(ctx, f); err != nil {
					return err
				}
			}
			return nil
		})
		if current == "" || ctx.Err() != nil {
			return err
		}
		b.noteFailure(current, err)
	}
	return nil
}

func (b *bench) withRealFleet(ctx context.Context, work func(*realFleet) error) error {
	logProgress("Starting a hub and %d real API servers", realClusters)
	return b.withHub(ctx, func(s *sandbox.Sandbox) error {
		f := &realFleet{fleet: fleet{sandbox: s, runLimit: 3*time.Minute + 4*b.settle}}
		f.deleteObjects = f.deleteTimedObjects
		f.meters = append(hubMeters(s, "etcd, of the hub and the clusters"), meter{"The clusters' API servers", f.serversTime})
		if err := f.startServers(ctx); err != nil {
			return err
		}
		for _, server := range f.servers {
			if err := f.addCluster(ctx, server); err != nil {
				return err
			}
		}
		if err := f.connect(ctx); err != nil {
			return err
		}
		return work(f)
	})
}

func (f *realFleet) startServers(ctx context.Context) error {
	f.servers = make([]*testenv.APIServer, realClusters)
	var group errgroup.Group
	// A server gives up on its start if it gets too little of the processor.
	group.SetLimit(4)
	for i := range f.servers {
		group.Go(func() error {
			var err error
			f.servers[i], err = f.sandbox.StartAPIServer(ctx, fmt.Sprint("c", i))
			return err
		})
	}
	return group.Wait()
}

func (f *realFleet) serversTime() (time.Duration, error) {
	var total time.Duration
	for _, server := range f.servers {
		usage, err := server.Usage()
		if err != nil {
			return 0, err
		}
		total += usage.CPU
	}
	return total, nil
}

func (f *realFleet) addCluster(ctx context.Context, server *testenv.APIServer) error {
	name := server.Name
	f.names = append(f.names, name)
	f.clients = append(f.clients, dynamic.NewForConfigOrDie(server.Config))

	metadataClient := metadata.NewForConfigOrDie(server.Config)
	for _, resource := range timedResources {
		objects := metadataClient.Resource(resource).Namespace(namespace)
		events, err := objects.Watch(ctx, timedObjects)
		if err != nil {
			return errors.WithStack(err)
		}
		go f.recordArrivals(name, events)
	}
	daemonSets := metadataClient.Resource(daemonSetResource).Namespace(namespace)
	events, err := daemonSets.Watch(ctx, timedObjects)
	if err != nil {
		return errors.WithStack(err)
	}
	go observeDaemonSets(ctx, daemonSets, events)

	cluster := sandbox.Cluster{
		ObjectKey: client.ObjectKey{Namespace: namespace, Name: name},
		Labels:    map[string]string{"bench": "timed"},
		Server:    server,
	}
	if err := f.sandbox.CreateCluster(ctx, cluster); err != nil {
		return err
	}
	return f.sandbox.Initialise(ctx, cluster.ObjectKey)
}

func (f *realFleet) recordArrivals(cluster string, events watch.Interface) {
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if isObject && event.Type != watch.Deleted && f.stopwatch.isTiming(object.Labels[versionLabel]) {
			f.stopwatch.recordArrival(cluster, object.Name)
		}
	}
}

// observeDaemonSets writes the status that the DaemonSet controller would, in a cluster with no Nodes.
func observeDaemonSets(ctx context.Context, daemonSets metadata.ResourceInterface, events watch.Interface) {
	observed := map[types.UID]int64{}
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if !isObject || event.Type == watch.Deleted || observed[object.UID] == object.Generation {
			continue
		}
		observed[object.UID] = object.Generation
		status := fmt.Appendf(nil, `{"status":{"observedGeneration":%d}}`, object.Generation)
		// The DaemonSet may be gone already.
		_, _ = daemonSets.Patch(ctx, object.Name, types.MergePatchType, status, metav1.PatchOptions{}, "status")
	}
}

func (f *realFleet) deleteTimedObjects(ctx context.Context, _ addon) error {
	var group errgroup.Group
	for _, cluster := range f.clients {
		for _, resource := range timedResources {
			group.Go(func() error {
				return cluster.Resource(resource).Namespace(namespace).DeleteCollection(ctx, metav1.DeleteOptions{}, timedObjects)
			})
		}
	}
	return errors.WithStack(group.Wait())
}

func (b *bench) measureRealDelivery(ctx context.Context, f *realFleet) error {
	logProgress("Timing the add-on")
	floor := &entrant{contender: plainClient()}
	ours := &entrant{contender: b.bundle(), timesUpdate: !b.skip.has(updateStep)}
	applyOnce := &entrant{contender: resourceSet("ClusterResourceSet", "ApplyOnce")}
	reconcile := &entrant{contender: resourceSet("The same with strategy Reconcile", "Reconcile")}
	oneFrozen := &entrant{contender: b.bundle(), fault: f.servers[0].Freeze}

	entrants := []*entrant{floor, ours}
	if !b.skip.has(resourceSetStep) {
		entrants = append(entrants, applyOnce, reconcile)
	}
	if !b.skip.has(hungStep) {
		entrants = append(entrants, oneFrozen)
	}
	if err := b.takeTurns(ctx, &f.fleet, f.names[1:], entrants...); err != nil {
		return err
	}

	const work = "A new 20-object add-on into 10 real, connected clusters"
	figures := []figure{
		ours.arrival(),
		ours.ready(),
		floor.arrival(),
		ratio("Fleetwright over the floor", ours.arrival(), floor.arrival()).atMost(1.2),
	}
	if !b.skip.has(resourceSetStep) {
		figures = append(figures,
			applyOnce.arrival(),
			reconcile.arrival(),
			ratio("Faster than ClusterResourceSet", applyOnce.arrival(), ours.arrival()).atLeast(3),
		)
	}
	b.report.addReal(work, figures...)
	b.reportCosts(b.report.addReal, floor)
	b.reportCosts(b.report.addReal, ours)

	if !b.skip.has(hungStep) {
		b.report.addReal("The add-on with one cluster frozen", compareWithFault(oneFrozen, ours)...)
	}
	return nil
}

// measureDrift changes each object of an add-on only once, since Fleetwright backs off from an object that keeps changing.
func (b *bench) measureDrift(ctx context.Context, f *realFleet) error {
	logProgress("Timing the repair of drift")
	a := b.newAddon()
	if _, err := b.timeStep(ctx, &f.fleet, f.install(b.bundle(), a)); err != nil {
		return err
	}
	if err := sleep(ctx, 2*time.Second); err != nil {
		return err
	}

	var times samples
	for index := range objectsInAddon {
		for _, cluster := range f.clients {
			seconds, err := timeDriftRepair(ctx, cluster, a, index)
			if err != nil {
				return err
			}
			times = append(times, seconds)
		}
	}

	b.report.addReal("Drift to repair", times.median("Fleetwright"), times.p99("Fleetwright").atMost(0.1))
	return f.remove(ctx, b.bundle(), a)
}

// timeDriftRepair edits the object if it is a ConfigMap with an even index, and otherwise deletes it.
func timeDriftRepair(ctx context.Context, cluster dynamic.Interface, a addon, index int) (float64, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()

	objects := cluster.Resource(resourceOf(index)).Namespace(namespace)
	name := a.objectName(index)
	events, err := objects.Watch(ctx, metav1.ListOptions{FieldSelector: "metadata.name=" + name})
	if err != nil {
		return 0, errors.WithStack(err)
	}
	<-events.ResultChan() // The first event is the object as it is.

	startedAt := time.Now()
	if index < configMapsInAddon && index%2 == 0 {
		_, err = objects.Patch(ctx, name, types.MergePatchType, []byte(`{"data":{"value":"drifted"}}`), metav1.PatchOptions{})
	} else {
		err = objects.Delete(ctx, name, metav1.DeleteOptions{})
	}
	if err != nil {
		return 0, errors.WithStack(err)
	}

	for event := range events.ResultChan() {
		object, isObject := event.Object.(*unstructured.Unstructured)
		if !isObject || event.Type == watch.Deleted {
			continue
		}
		value, _, _ := unstructured.NestedString(object.Object, "data", "value")
		if value != "drifted" {
			return time.Since(startedAt).Seconds(), nil
		}
	}
	return 0, errors.Errorf("%s was not restored", name)
}
