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
	// delayPerCost leaves an object's reconciles a tenth of one core.
	delayPerCost = 10
	// minDelay bounds how often a status is written, however cheap it is to work out.
	minDelay = 250 * time.Millisecond
	// maxDelayPerCluster comes before minDelay, so a few clusters wait for next to nothing.
	// With maxDelay, it also bounds the effect of a reconcile that was starved of processor time.
	maxDelayPerCluster = 3 * time.Millisecond
	maxDelay           = 10 * time.Second
)

// Debouncer debounces the events of an object whose reconcile looks at all its clusters, in proportion
// to what the last look cost. If every cluster's event brought a reconcile of its own, the work would
// grow with the square of the fleet. The zero value is ready to use.
type Debouncer[R comparable] struct{ delays sync.Map }

// Record records how long a reconcile took to look at its clusters. The cost must leave out writes:
// they are due anyway, and would make the step after each wave wait longest.
func (d *Debouncer[R]) Record(request R, clusters int, cost time.Duration) {
	longest := min(time.Duration(clusters)*maxDelayPerCluster, maxDelay)
	d.delays.Store(request, min(max(cost*delayPerCost, minDelay), longest))
}

// Forget frees what is kept for an object.
func (d *Debouncer[R]) Forget(request R) { d.delays.Delete(request) }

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
