package gate

// A check can wait for a cluster or an endpoint until its timeout. This file runs each check in a
// goroutine of its own, so that no number of hanging checks delays another.

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// task checks one object. It returns when the next check is due, or the zero time for no further check.
type task func(context.Context) (next time.Time, err error)

// planner reads only the cache. It returns nil for an object that needs no check.
type planner func(context.Context, ctrl.Request) (task, error)

// background is a reconciler that runs one task at a time for each object.
type background struct {
	clock   clock.PassiveClock
	plan    planner
	queue   workqueue.TypedDelayingInterface[ctrl.Request]
	backoff workqueue.TypedRateLimiter[ctrl.Request]

	mu sync.Mutex
	// missedEvent has a key for each running task. The value is true if its object was queued meanwhile.
	missedEvent map[ctrl.Request]bool
}

func newBackground(clock clock.PassiveClock, plan planner) *background {
	return &background{
		clock:       clock,
		plan:        plan,
		backoff:     workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](50*time.Millisecond, pollPeriod),
		missedEvent: map[ctrl.Request]bool{},
	}
}

func (b *background) newController(mgr ctrl.Manager, name string, object client.Object, filter predicate.Predicate) *builder.Builder {
	keepQueue := func(_ context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
		b.queue = queue
		return nil
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named(name).
		For(object, builder.WithPredicates(filter)).
		WatchesRawSource(source.Func(keepQueue))
}

// Reconcile starts an object's task, and does not wait for it. The controller has one worker.
func (b *background) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	if b.notifyRunningTask(request) {
		return ctrl.Result{}, nil
	}
	work, err := b.plan(ctx, request)
	if err != nil || work == nil {
		b.backoff.Forget(request)
		return ctrl.Result{}, err
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.missedEvent[request] = false
	go func() {
		next, err := runSafely(ctx, work)
		b.finish(ctx, request, next, err)
	}()
	return ctrl.Result{}, nil
}

// notifyRunningTask reports whether the object has a running task. If so, another will follow it.
func (b *background) notifyRunningTask(request ctrl.Request) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	_, isRunning := b.missedEvent[request]
	if isRunning {
		b.missedEvent[request] = true
	}
	return isRunning
}

func runSafely(ctx context.Context, work task) (next time.Time, err error) {
	defer recoverInto(&err)
	return work(ctx)
}

// recoverInto turns a goroutine's panic into an error. controller-runtime recovers only its own workers.
func recoverInto(err *error) {
	cause := recover()
	if cause != nil {
		*err = errors.Errorf("Observed a panic: %v\n%s", cause, debug.Stack())
	}
}

func (b *background) finish(ctx context.Context, request ctrl.Request, next time.Time, err error) {
	b.mu.Lock()
	missedEvent := b.missedEvent[request]
	delete(b.missedEvent, request)
	b.mu.Unlock()

	if err == nil {
		b.backoff.Forget(request)
	} else if reconcile.IsFailure(err) && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot check the gates")
	}

	switch {
	case missedEvent:
		b.queue.Add(request)
	case err != nil:
		b.queue.AddAfter(request, b.backoff.When(request))
	case !next.IsZero():
		b.queue.AddAfter(request, next.Sub(b.clock.Now()))
	}
}
