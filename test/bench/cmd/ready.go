package main

import (
	"context"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/tools/cache"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// This file notes when a contender reports Ready on the hub. The hub has one timed add-on at a time.

// readyWatch has its result once done is closed.
type readyWatch struct {
	done    chan struct{}
	readyAt time.Time
	err     error
}

// watchReady is called before the step starts.
func (f *fleet) watchReady(ctx context.Context, s step) (*readyWatch, error) {
	reports := dynamic.NewForConfigOrDie(f.sandbox.Hub.Config).Resource(s.who.reportsIn).Namespace(namespace)
	before, err := reports.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, errors.WithStack(err)
	}

	isDone := f.allClustersAreReady()
	if s.who.isFleetwright {
		oldRevision := ""
		if len(before.Items) > 0 {
			oldRevision, _, _ = unstructured.NestedString(before.Items[0].Object, "status", "revision")
		}
		isDone = f.addonIsReady(oldRevision)
	}

	w := &readyWatch{done: make(chan struct{})}
	go func() {
		defer close(w.done)
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, w.err = watchtools.Until(ctx, before.GetResourceVersion(), &cache.ListWatch{WatchFuncWithContext: reports.Watch}, isDone)
		w.readyAt = time.Now()
	}()
	return w, nil
}

func (w *readyWatch) await() (time.Time, error) {
	<-w.done
	return w.readyAt, errors.WithStack(w.err)
}

// addonIsReady waits for a revision other than the old one to be Ready in every cluster.
func (f *fleet) addonIsReady(oldRevision string) watchtools.ConditionFunc {
	return func(event watch.Event) (bool, error) {
		var report struct {
			Status v1alpha1.AddonStatus `json:"status"`
		}
		if err := decodeEvent(event, &report); err != nil {
			return false, err
		}
		status := report.Status
		if failure := status.Rollout.Failure; failure != nil {
			return false, errors.Errorf("the rollout has failed: %+v", *failure)
		}
		isEverywhere := status.Revision != oldRevision && int(status.Clusters.Ready) == len(f.names)
		return isEverywhere && meta.IsStatusConditionTrue(status.Conditions, v1alpha1.ReadyCondition), nil
	}
}

// allClustersAreReady is for a peer, which has an object for each cluster.
func (f *fleet) allClustersAreReady() watchtools.ConditionFunc {
	ready := sets.New[string]()
	return func(event watch.Event) (bool, error) {
		var report struct {
			Metadata metav1.ObjectMeta `json:"metadata"`
			Status   struct {
				Conditions []metav1.Condition `json:"conditions"`
			} `json:"status"`
		}
		if err := decodeEvent(event, &report); err != nil {
			return false, err
		}
		if event.Type != watch.Deleted && meta.IsStatusConditionTrue(report.Status.Conditions, "Ready") {
			ready.Insert(report.Metadata.Name)
		}
		return ready.Len() == len(f.names), nil
	}
}

func decodeEvent(event watch.Event, into any) error {
	object, isObject := event.Object.(*unstructured.Unstructured)
	if !isObject {
		return errors.Errorf("the watch has failed: %v", event.Object)
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, into)
}
