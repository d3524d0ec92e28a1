package delivery

// A pass that waits long for its cluster goes on without a worker. However many
// clusters or webhooks hang, the workers thus stay free for the others.

import (
	"context"
	"runtime/debug"
	"sync"
	"time"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// slowAfter is how long a pass may spend in its cluster before it gives its worker back.
const slowAfter = 500 * time.Millisecond

// run is a pass under way.
type run struct {
	// slow is closed when the pass is to give its worker back, and done when it is over.
	slow, done chan struct{}
	cancel     context.CancelFunc
	// goal is what the pass is working towards.
	goal goal
	// missedEvent is true if the ClusterAddon was queued meanwhile. The lock of runs guards it.
	missedEvent bool

	result ctrl.Result
	err    error
}

// goal is the part of a ClusterAddon whose change makes a pass pointless.
type goal struct {
	addon    v1alpha1.AddonReference
	revision string
	removal  bool
}

// runs has the slow passes. A ClusterAddon has one pass at a time.
type runs struct {
	mu   sync.Mutex
	slow map[ctrl.Request]*run
}

// Reconcile delivers or removes one slot in one cluster, and reports on it.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	wanted := r.goalOf(ctx, request)
	if r.runs.deferToSlowPass(request, wanted) {
		return ctrl.Result{}, nil
	}
	admitted := r.throttle.admit(ctx)
	defer admitted()
	passCtx, cancel := context.WithCancel(ctx)
	current := &run{slow: make(chan struct{}), done: make(chan struct{}), cancel: cancel, goal: wanted}
	p := &pass{Reconciler: r, run: current, request: request, clusterAddon: &v1alpha1.ClusterAddon{}, cluster: &clusterv1.Cluster{}}
	go p.runToEnd(passCtx)
	select {
	case <-current.done:
		return current.result, current.err
	case <-current.slow:
		r.runs.add(request, current)
		go r.requeueAfterSlowPass(ctx, request, current)
		return ctrl.Result{}, nil
	}
}

// goalOf is zero for a ClusterAddon that is gone.
func (r *Reconciler) goalOf(ctx context.Context, request ctrl.Request) goal {
	var clusterAddon v1alpha1.ClusterAddon
	_ = r.Client.Get(ctx, request.NamespacedName, &clusterAddon, client.UnsafeDisableDeepCopy) // The pass reports an error.
	return goal{addon: clusterAddon.Spec.Addon, revision: clusterAddon.Spec.Revision, removal: clusterAddon.Spec.Removal != nil}
}

func (p *pass) runToEnd(ctx context.Context) {
	defer close(p.run.done)
	defer p.run.cancel()
	defer func() {
		// controller-runtime recovers only its own workers.
		if cause := recover(); cause != nil {
			p.run.err = errors.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	p.run.result, p.run.err = p.reconcile(ctx)
}

// requeueAfterSlowPass does for a slow pass what the worker would have done with its result.
func (r *Reconciler) requeueAfterSlowPass(ctx context.Context, request ctrl.Request, finished *run) {
	<-finished.done
	switch missedEvent := r.runs.remove(request); {
	case missedEvent:
		r.queue.Add(request)
	case finished.err != nil:
		ctrl.LoggerFrom(ctx).Error(finished.err, "Delivery failed")
		r.queue.AddAfter(request, r.backoff.When(request))
	case finished.result.RequeueAfter > 0:
		r.queue.AddAfter(request, finished.result.RequeueAfter)
	}
}

// deferToSlowPass reports whether a slow pass is under way, and ends one that has another goal.
func (r *runs) deferToSlowPass(request ctrl.Request, wanted goal) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	running := r.slow[request]
	if running == nil {
		return false
	}
	running.missedEvent = true
	if running.goal != wanted {
		running.cancel()
	}
	return true
}

func (r *runs) add(request ctrl.Request, running *run) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.slow == nil {
		r.slow = map[ctrl.Request]*run{}
	}
	r.slow[request] = running
}

func (r *runs) remove(request ctrl.Request) (missedEvent bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	missedEvent = r.slow[request].missedEvent
	delete(r.slow, request)
	return missedEvent
}
