package delivery

// This file shares the workers. A pass that waits long for its cluster goes on in the
// background, so the workers stay free however many clusters or webhooks hang.

import (
	"context"
	"runtime/debug"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	// slowAfter is how long a pass may spend in its cluster before it gives its worker back.
	slowAfter = 500 * time.Millisecond
	// workersPerCluster is how many workers one cluster can have. Slow passes do not count.
	workersPerCluster = 8
)

// goal is the part of a ClusterAddon whose change makes a running pass pointless.
type goal struct {
	addon     v1alpha1.AddonReference
	revision  string
	isRemoval bool
}

// runningPass is the goroutine of a pass.
type runningPass struct {
	goal   goal
	cancel context.CancelFunc
	// missedEvent is true if the ClusterAddon was queued meanwhile. The lock of slowPasses guards it.
	missedEvent bool

	// done is closed once result and err are set.
	done   chan struct{}
	result ctrl.Result
	err    error
}

// Reconcile delivers or removes one slot in one cluster, and reports on it.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	wanted := goalOf(r.cached(ctx, request))
	if r.slowPasses.notify(request, wanted) {
		return ctrl.Result{}, nil
	}

	isSlow := make(chan struct{})
	p := &pass{
		reconciler:    r,
		request:       request,
		releaseWorker: func() { close(isSlow) },
		clusterAddon:  &v1alpha1.ClusterAddon{},
		cluster:       &clusterv1.Cluster{},
	}
	running := startPass(ctx, wanted, p.reconcileIfHeld)

	if r.slowPasses.endsOnWorker(running, isSlow) {
		return running.result, running.err
	}
	r.slowPasses.add(request, running)
	go r.requeueAfterSlowPass(ctx, request, running)
	return ctrl.Result{}, nil
}

func goalOf(clusterAddon *v1alpha1.ClusterAddon) goal {
	spec := &clusterAddon.Spec
	return goal{addon: spec.Addon, revision: spec.Revision, isRemoval: spec.Removal != nil}
}

func startPass(ctx context.Context, wanted goal, work func(context.Context) (ctrl.Result, error)) *runningPass {
	ctx, cancel := context.WithCancel(ctx)
	running := &runningPass{goal: wanted, cancel: cancel, done: make(chan struct{})}
	go func() {
		defer close(running.done)
		defer cancel()
		defer func() {
			// controller-runtime recovers only its own workers.
			cause := recover()
			if cause != nil {
				running.err = errors.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
		}()
		running.result, running.err = work(ctx)
	}()
	return running
}

// requeueAfterSlowPass does for a slow pass what the worker would have done with its result.
func (r *Reconciler) requeueAfterSlowPass(ctx context.Context, request ctrl.Request, running *runningPass) {
	<-running.done
	missedEvent := r.slowPasses.remove(request)
	switch {
	case missedEvent:
		r.queue.Add(request)
	case running.err != nil:
		ctrl.LoggerFrom(ctx).Error(running.err, "Delivery failed")
		r.queue.AddAfter(request, r.backoff.When(request))
	case running.result.RequeueAfter > 0:
		r.queue.AddAfter(request, running.result.RequeueAfter)
	}
}
