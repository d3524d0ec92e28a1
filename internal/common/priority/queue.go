// Package priority has controller-runtime's priority queue in a form that several workers can shut down.
package priority

import (
	"sync"

	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
)

// Workers returns the options of a controller with several workers and no queue of its own.
func Workers[T comparable](count int) controller.TypedOptions[T] {
	return controller.TypedOptions[T]{MaxConcurrentReconciles: count, NewQueue: newQueue[T]}
}

func newQueue[T comparable](name string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
	withLimiter := func(options *priorityqueue.Opts[T]) { options.RateLimiter = limiter }
	return &queue[T]{PriorityQueue: priorityqueue.New(name, withLimiter)}
}

// queue guards against a fault in controller-runtime v0.24. At a shutdown, its queue may be handing
// an item to a worker that leaves. It then keeps its locks for ever, and any other worker hangs on them.
type queue[T comparable] struct {
	priorityqueue.PriorityQueue[T]
	// getting lets one worker wait at a time. The next then sees the shutdown before it needs a lock.
	getting sync.Mutex
	// finishing makes a shutdown wait for the calls of Done that are under way.
	finishing sync.RWMutex
}

func (q *queue[T]) Get() (T, bool) {
	item, _, isShutDown := q.GetWithPriority()
	return item, isShutDown
}

func (q *queue[T]) GetWithPriority() (T, int, bool) {
	q.getting.Lock()
	defer q.getting.Unlock()
	return q.PriorityQueue.GetWithPriority()
}

func (q *queue[T]) Done(item T) {
	q.finishing.RLock()
	defer q.finishing.RUnlock()
	if !q.ShuttingDown() {
		q.PriorityQueue.Done(item)
	}
}

func (q *queue[T]) ShutDown() {
	q.finishing.Lock()
	defer q.finishing.Unlock()
	q.PriorityQueue.ShutDown()
}

// ShutDownWithDrain does not drain, and neither does the wrapped queue's.
func (q *queue[T]) ShutDownWithDrain() { q.ShutDown() }
