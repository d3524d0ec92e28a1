package main

import (
	"context"
	"fmt"
	"time"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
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

type realFleet struct {
	fleet
	servers []*testenv.APIServer
}

func (b *bench) measureRealFleet(ctx context.Context) error {
	logProgress("Starting a hub and %d real API servers", realClusters)
	return withHub(ctx, func(s *sandbox.Sandbox) error {
		f := &realFleet{fleet: fleet{sandbox: s}}
		f.deleteObjects = f.deleteTimedObjects
		for i := range realClusters {
			if err := f.addCluster(ctx, fmt.Sprint("c", i)); err != nil {
				return err
			}
		}
		if err := f.connect(ctx); err != nil {
			return err
		}

		if err := b.measureRealDelivery(ctx, f); err != nil {
			return err
		}
		if err := b.measureDrift(ctx, f); err != nil {
			return err
		}
		return b.measureNodeFaults(ctx, s, f.servers[0])
	})
}

func (f *realFleet) addCluster(ctx context.Context, name string) error {
	server, err := f.sandbox.StartAPIServer(ctx, name)
	if err != nil {
		return err
	}
	f.names = append(f.names, name)
	f.servers = append(f.servers, server)
	f.clients = append(f.clients, dynamic.NewForConfigOrDie(server.Config))

	for _, resource := range []schema.GroupVersionResource{configMapResource, daemonSetResource} {
		objects := metadata.NewForConfigOrDie(server.Config).Resource(resource).Namespace(namespace)
		events, err := objects.Watch(ctx, metav1.ListOptions{})
		if err != nil {
			return errors.WithStack(err)
		}
		go f.recordCreations(name, events)
	}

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

func (f *realFleet) recordCreations(cluster string, events watch.Interface) {
	for event := range events.ResultChan() {
		object, isObject := event.Object.(*metav1.PartialObjectMetadata)
		if isObject && event.Type == watch.Added {
			f.stopwatch.recordCreation(cluster, object.Name)
		}
	}
}

func (f *realFleet) deleteTimedObjects(ctx context.Context, _ addon) error {
	for _, server := range f.servers {
		for _, kind := range []client.Object{&corev1.ConfigMap{}, &appsv1.DaemonSet{}} {
			if err := server.DeleteAllOf(ctx, kind, client.InNamespace(namespace), client.HasLabels{"bench"}); err != nil {
				return errors.WithStack(err)
			}
		}
	}
	return nil
}

func (b *bench) measureRealDelivery(ctx context.Context, f *realFleet) error {
	logProgress("Timing the add-on")
	contenders := []contender{plainClient, fleetwright, resourceSetApplyOnce, resourceSetReconcile}
	neverFrozen := f.names[1:]

	// The first round only warms the servers and the connections.
	times := map[contender]*timings{}
	for _, who := range contenders {
		if err := b.timeDelivery(ctx, &f.fleet, who, neverFrozen, nil, &timings{}); err != nil {
			return err
		}
		times[who] = &timings{}
	}

	// The contenders take turns.
	var oneFrozen timings
	for range realRuns {
		for _, who := range contenders {
			if err := b.timeDelivery(ctx, &f.fleet, who, neverFrozen, nil, times[who]); err != nil {
				return err
			}
		}
		if err := b.timeDelivery(ctx, &f.fleet, fleetwright, neverFrozen, f.servers[0].Freeze, &oneFrozen); err != nil {
			return err
		}
	}

	ours := times[fleetwright].all.median("Fleetwright")
	floor := times[plainClient].all.median("The floor")
	resourceSet := times[resourceSetApplyOnce].all.median("ClusterResourceSet")
	b.report.addReal("A new 20-object add-on into 10 real, connected clusters",
		ours,
		floor,
		resourceSet,
		times[resourceSetReconcile].all.median("The same with strategy Reconcile"),
		ratio("Fleetwright over the floor", ours, floor).atMost(2),
		ratio("Faster than ClusterResourceSet", resourceSet, ours).atLeast(3),
	)

	usual := times[fleetwright].healthy.median("The other nine, usually")
	withFault := oneFrozen.healthy.median("The other nine")
	b.report.addReal("The same with one cluster frozen",
		withFault,
		usual,
		ratio("Over their usual time", withFault, usual).atMost(1.2),
	)
	return nil
}

// measureDrift changes each object of an add-on only once, since Fleetwright backs off from an object that keeps changing.
func (b *bench) measureDrift(ctx context.Context, f *realFleet) error {
	logProgress("Timing the repair of drift")
	a, err := b.deliver(ctx, &f.fleet, fleetwright, f.names, 0)
	if err != nil {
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

	b.report.addReal("Drift to repair", times.median("Fleetwright"), times.p99("Fleetwright").atMost(1))
	return f.remove(ctx, fleetwright, a)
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
