package reconcile

import (
	"context"
	"sync"
	"time"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

const (
	delayPerCluster = 3 * time.Millisecond
	maxDelay        = 10 * time.Second
)

// Debouncer debounces the events of an object whose reconcile looks at all its clusters, by 3 ms per
// cluster, up to 10 s. If every cluster's event brought a reconcile of its own, the work would
// grow with the square of the fleet. The zero value is ready to use.
type Debouncer[R comparable] struct{ delays sync.Map }

// SetClusters records how many clusters a reconcile has looked at. Zero forgets the object.
func (d *Debouncer[R]) SetClusters(request R, clusters int) {
	if clusters == 0 {
		d.delays.Delete(request)
		return
	}
	d.delays.Store(request, min(time.Duration(clusters)*delayPerCluster, maxDelay))
}

// Delay is how long events are collected before a reconcile.
func (d *Debouncer[R]) Delay(request R) time.Duration {
	stored, _ := d.delays.Load(request)
	delay, _ := stored.(time.Duration)
	return delay
}

// Handler enqueues the requests that an event concerns, after their delay.
func (d *Debouncer[R]) Handler(concerned func(context.Context, client.Object) []R) handler.TypedEventHandler[client.Object, R] {
	type queue = workqueue.TypedRateLimitingInterface[R]
	add := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, object := range objects {
			for _, request := range concerned(ctx, object) {
				q.AddAfter(request, d.Delay(request))
			}
		}
	}
	return handler.TypedFuncs[client.Object, R]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, q, e.Object) },
	}
}
