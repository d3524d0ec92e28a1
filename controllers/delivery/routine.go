package delivery

// This file says which passes are routine, and so wait behind the passes that something has asked for.

import (
	"context"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
)

// resyncPeriod catches what no watch reports, such as a new API server version.
const resyncPeriod = 10 * time.Minute

// routine knows which ClusterAddons are about to be queued for a pass that is unlikely to change anything.
type routine struct {
	clock clock.PassiveClock

	mu       sync.Mutex
	resyncAt map[ctrl.Request]time.Time
	marked   sets.Set[ctrl.Request]
}

func newRoutine(clock clock.PassiveClock) *routine {
	return &routine{clock: clock, resyncAt: map[ctrl.Request]time.Time{}, marked: sets.New[ctrl.Request]()}
}

// untilResync returns the time until a ClusterAddon's next resync. Other passes do not put that off.
func (r *routine) untilResync(request ctrl.Request) time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := r.clock.Now()
	if !r.resyncAt[request].After(now) {
		r.resyncAt[request] = now.Add(wait.Jitter(resyncPeriod, 0.5))
	}
	return r.resyncAt[request].Sub(now)
}

// mark makes the next queueing of a ClusterAddon routine.
func (r *routine) mark(request ctrl.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.marked.Insert(request)
}

// take is called each time that a ClusterAddon is queued, and reports whether that is routine.
// If an event takes a resync's place, the resync follows at once, and is not routine.
func (r *routine) take(request ctrl.Request) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.marked.Has(request) {
		r.marked.Delete(request)
		return true
	}
	resyncAt, isPlanned := r.resyncAt[request]
	isResync := isPlanned && !resyncAt.After(r.clock.Now())
	if isResync {
		delete(r.resyncAt, request)
	}
	return isResync
}

func (r *routine) forget(request ctrl.Request) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.resyncAt, request)
}

// handler queues routine passes. requestsFor cannot mark them itself: an update calls it twice
// and queues each request once, so a mark would be left for the next event.
func (r *routine) handler(requestsFor handler.MapFunc) handler.EventHandler {
	mapped := handler.EnqueueRequestsFromMapFunc(requestsFor)
	return handler.Funcs{
		CreateFunc: func(ctx context.Context, e event.CreateEvent, queue requestQueue) {
			mapped.Create(ctx, e, routineQueue{requestQueue: queue, routine: r})
		},
		UpdateFunc: func(ctx context.Context, e event.UpdateEvent, queue requestQueue) {
			mapped.Update(ctx, e, routineQueue{requestQueue: queue, routine: r})
		},
		DeleteFunc: func(ctx context.Context, e event.DeleteEvent, queue requestQueue) {
			mapped.Delete(ctx, e, routineQueue{requestQueue: queue, routine: r})
		},
	}
}

// routineQueue marks what is added to it.
type routineQueue struct {
	requestQueue
	routine *routine
}

func (q routineQueue) Add(request ctrl.Request) {
	q.routine.mark(request)
	q.requestQueue.Add(request)
}
