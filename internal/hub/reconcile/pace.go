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

// Pacer spaces out the passes of an object that looks at all its clusters each time. Were
// every cluster's news to bring a pass of its own, the work would grow with the square of the fleet.
type Pacer[R comparable] struct{ delays sync.Map }

// Note takes how many clusters a pass has looked at. None forgets the object.
func (p *Pacer[R]) Note(request R, clusters int) {
	const perCluster, longest = 3 * time.Millisecond, 10 * time.Second
	if clusters == 0 {
		p.delays.Delete(request)
	} else {
		p.delays.Store(request, min(time.Duration(clusters)*perCluster, longest))
	}
}

// Delay is how long news is collected before a pass.
func (p *Pacer[R]) Delay(request R) time.Duration {
	stored, _ := p.delays.Load(request)
	delay, _ := stored.(time.Duration)
	return delay
}

// Handler enqueues those that an event concerns, after that delay.
func (p *Pacer[R]) Handler(concerned func(context.Context, client.Object) []R) handler.TypedEventHandler[client.Object, R] {
	type queue = workqueue.TypedRateLimitingInterface[R]
	add := func(ctx context.Context, q queue, objects ...client.Object) {
		for _, object := range objects {
			for _, request := range concerned(ctx, object) {
				q.AddAfter(request, p.Delay(request))
			}
		}
	}
	return handler.TypedFuncs[client.Object, R]{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, q queue) { add(ctx, q, e.Object) },
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, q queue) { add(ctx, q, e.ObjectOld, e.ObjectNew) },
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, q queue) { add(ctx, q, e.Object) },
	}
}
