package inprocess

import (
	"context"
	"reflect"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// imminent is a delay that a test can sit out in real time.
const imminent = 500 * time.Millisecond

type queueFactory[T comparable] = func(string, workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T]

// putQueueOnClock makes the delays in a controller's work queue follow the clock. It leaves any other
// runnable alone. The controller keeps the kind of queue that it has in production.
//
// It needs reflection because controller-runtime's controller is of an internal type.
func putQueueOnClock(runnable manager.Runnable, clock *Clock) error {
	value := reflect.Indirect(reflect.ValueOf(runnable))
	_, isController := runnable.(interface{ Warmup(context.Context) error })
	if !isController {
		return nil
	}
	field := value.FieldByName("NewQueue")
	if !field.IsValid() {
		return errors.Errorf("%T has no field NewQueue", runnable)
	}

	switch factory := field.Addr().Interface().(type) {
	case *queueFactory[ctrl.Request]:
		*factory = onClock(*factory, clock)
	case *queueFactory[v1alpha1.AddonReference]:
		*factory = onClock(*factory, clock)
	default:
		return errors.Errorf("add the request type of %T to putQueueOnClock", runnable)
	}
	return nil
}

func onClock[T comparable](newQueue queueFactory[T], clock *Clock) queueFactory[T] {
	return func(name string, limiter workqueue.TypedRateLimiter[T]) workqueue.TypedRateLimitingInterface[T] {
		inner := newQueue(name, limiter)
		queue := &clockQueue[T]{
			TypedRateLimitingInterface: inner,
			clock:                      clock,
			dueAt:                      map[T]time.Time{},
			jumpedAtGet:                map[T]time.Duration{},
		}
		clock.afterEachJump(queue.shortenDelays)

		if withPriorities, ok := inner.(priorityqueue.PriorityQueue[T]); ok {
			return clockPriorityQueue[T]{clockQueue: queue, inner: withPriorities}
		}
		return queue
	}
}

// clockQueue notes when each delayed item is due. After a jump, it adds the item again with the delay
// that is left. The wrapped queue keeps only an item's earliest time, and so does clockQueue.
type clockQueue[T comparable] struct {
	workqueue.TypedRateLimitingInterface[T]
	clock *Clock

	mu    sync.Mutex
	dueAt map[T]time.Time
	// jumpedAtGet is how far the clock had jumped when each item's latest reconcile began.
	jumpedAtGet map[T]time.Duration
	// jumpedAtShortening is how far the clock had jumped when the delays were last shortened.
	jumpedAtShortening time.Duration
}

func (q *clockQueue[T]) Get() (T, bool) {
	item, isShutDown := q.TypedRateLimitingInterface.Get()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jumpedAtGet[item] = q.clock.jumped()
	return item, isShutDown
}

func (q *clockQueue[T]) AddAfter(item T, delay time.Duration) {
	q.TypedRateLimitingInterface.AddAfter(item, q.noteDelay(item, delay))
}

// noteDelay records when an item is due, and returns the delay for the wrapped queue.
func (q *clockQueue[T]) noteDelay(item T, delay time.Duration) time.Duration {
	q.mu.Lock()
	defer q.mu.Unlock()

	// The clock may have jumped after the reconcile worked the delay out.
	if jumpedAtGet, ok := q.jumpedAtGet[item]; ok {
		delay -= q.clock.jumped() - jumpedAtGet
	}
	if delay <= 0 {
		return 0
	}

	now := q.timeAtShortening()
	dueAt := now.Add(delay + q.clock.jumped() - q.jumpedAtShortening)
	// An entry that is about to fire needs no jump, and the wrapped queue may have dropped it
	// for a still earlier entry. It must not hide a long delay.
	earlier := q.dueAt[item]
	isImminent := earlier.Before(now.Add(imminent))
	if isImminent || (dueAt.Before(earlier) && delay >= imminent) {
		q.dueAt[item] = dueAt
	}
	return delay
}

// timeAtShortening returns the clock's time without the jumps that the queue has yet to follow. An
// item that is due before this time has left the wrapped queue's timer.
func (q *clockQueue[T]) timeAtShortening() time.Time {
	return time.Now().Add(q.jumpedAtShortening)
}

func (q *clockQueue[T]) shortenDelays() {
	q.mu.Lock()
	defer q.mu.Unlock()

	beforeJump := q.timeAtShortening()
	q.jumpedAtShortening = q.clock.jumped()
	for item, dueAt := range q.dueAt {
		if dueAt.After(beforeJump) {
			// With a delay above zero, the new time replaces the old time in the wrapped queue.
			left := max(dueAt.Sub(q.timeAtShortening()), time.Millisecond)
			q.TypedRateLimitingInterface.AddAfter(item, left)
		}
	}
}

// clockPriorityQueue is a clockQueue around controller-runtime's priority queue.
type clockPriorityQueue[T comparable] struct {
	*clockQueue[T]
	inner priorityqueue.PriorityQueue[T]
}

func (q clockPriorityQueue[T]) AddWithOpts(options priorityqueue.AddOpts, items ...T) {
	for _, item := range items {
		shortened := options
		if options.After > 0 {
			shortened.After = q.noteDelay(item, options.After)
		}
		q.inner.AddWithOpts(shortened, item)
	}
}

func (q clockPriorityQueue[T]) GetWithPriority() (T, int, bool) {
	item, priority, isShutDown := q.inner.GetWithPriority()
	q.mu.Lock()
	defer q.mu.Unlock()
	q.jumpedAtGet[item] = q.clock.jumped()
	// The priority queue forgets an item's delay when it hands the item out.
	delete(q.dueAt, item)
	return item, priority, isShutDown
}
