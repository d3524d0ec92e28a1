// Package fair shares a controller's workers between namespaces or clusters, so that
// the work for one does not delay another. It imports nothing of Fleetwright's.
package fair

import (
	"k8s.io/client-go/util/workqueue"
)

// QueueFactory is a value for controller.Options.NewQueue.
type QueueFactory[T comparable] = func(string, workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T]

// NewQueue makes queues that hand out items round-robin by namespace, and in the order of arrival
// within a namespace.
func NewQueue[T comparable](namespaceOf func(T) string) QueueFactory[T] {
	return NewPriorityQueue(namespaceOf, func(T) Priority { return Normal })
}

// NewPriorityQueue is NewQueue with priorities. priorityOf is asked each time
// that an item is added, and the highest answer counts.
func NewPriorityQueue[T comparable](namespaceOf func(T) string, priorityOf func(T) Priority) QueueFactory[T] {
	return func(name string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
		order := newByPriority(namespaceOf)
		// The names turn on the workqueue metrics.
		ordered := workqueue.NewTypedWithConfig(workqueue.TypedQueueConfig[T]{Name: name, Queue: order})
		ready := priorityQueue[T]{TypedInterface: ordered, order: order, priorityOf: priorityOf}
		delaying := workqueue.NewTypedDelayingQueueWithConfig(workqueue.TypedDelayingQueueConfig[T]{Name: name, Queue: ready})
		return workqueue.NewTypedRateLimitingQueueWithConfig(limiter, workqueue.TypedRateLimitingQueueConfig[T]{DelayingQueue: delaying})
	}
}

// roundRobin is a workqueue.Queue. The workqueue locks it and removes duplicates.
type roundRobin[T comparable] struct {
	namespaceOf func(T) string
	newQueue    func() workqueue.Queue[T]
	// waiting has the items of each namespace that has any.
	waiting map[string]workqueue.Queue[T]
	// turns has the keys of waiting, in the order in which they are served.
	turns  workqueue.Queue[string]
	length int
}

func newRoundRobin[T comparable](namespaceOf func(T) string, newQueue func() workqueue.Queue[T]) *roundRobin[T] {
	return &roundRobin[T]{
		namespaceOf: namespaceOf,
		newQueue:    newQueue,
		waiting:     map[string]workqueue.Queue[T]{},
		turns:       workqueue.DefaultQueue[string](),
	}
}

func (r *roundRobin[T]) Touch(item T) { r.waiting[r.namespaceOf(item)].Touch(item) }

func (r *roundRobin[T]) Len() int { return r.length }

func (r *roundRobin[T]) Push(item T) {
	namespace := r.namespaceOf(item)
	if r.waiting[namespace] == nil {
		r.waiting[namespace] = r.newQueue()
		r.turns.Push(namespace)
	}
	r.waiting[namespace].Push(item)
	r.length++
}

func (r *roundRobin[T]) Pop() T {
	namespace := r.turns.Pop()
	items := r.waiting[namespace]
	item := items.Pop()
	r.length--
	if items.Len() == 0 {
		delete(r.waiting, namespace)
	} else {
		r.turns.Push(namespace)
	}
	return item
}
