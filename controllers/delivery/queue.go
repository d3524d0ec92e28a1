package delivery

// This file says in which order the passes run when there are more than the cores can take.

import (
	"context"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/workqueue"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

type requestQueue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// queueFactory takes the place of controller-runtime's priority queue, which cannot have namespaces take turns.
func (r *Reconciler) queueFactory(ctx context.Context) fair.QueueFactory[ctrl.Request] {
	newQueue := fair.NewPriorityQueue(
		func(request ctrl.Request) string { return request.Namespace },
		func(request ctrl.Request) fair.Priority { return r.priorityOf(ctx, request) },
	)
	return func(name string, limiter workqueue.TypedRateLimiter[ctrl.Request]) requestQueue {
		return &throttledQueue{requestQueue: newQueue(name, limiter), isBehind: coresAreBehind}
	}
}

// priorityOf is called each time that a ClusterAddon is queued.
func (r *Reconciler) priorityOf(ctx context.Context, request ctrl.Request) fair.Priority {
	if r.routine.take(request) {
		return fair.Low
	}
	return priorityByState(r.cached(ctx, request), r.engines.tried(request))
}

// assignment is the part of a ClusterAddon's spec whose change calls for writes in the cluster.
type assignment struct {
	goal
	inputs        *v1alpha1.ClusterInputs
	credentialsAt *metav1.MicroTime
}

func assignmentOf(clusterAddon *v1alpha1.ClusterAddon) *assignment {
	return &assignment{goal: goalOf(clusterAddon), inputs: clusterAddon.Spec.Inputs, credentialsAt: clusterAddon.Spec.CredentialsAt}
}

// priorityByState puts the passes that may change a cluster before those that only report on it.
// tried is nil if this process has yet to work on the ClusterAddon.
func priorityByState(clusterAddon *v1alpha1.ClusterAddon, tried *assignment) fair.Priority {
	reported, _ := condition.Get(clusterAddon.Status.Conditions, clusterAddon.Generation)
	isReady := reported.Phase == condition.Ready
	switch {
	case isReady && tried == nil && clusterAddon.Spec.Change == nil:
		// The first check after a start or a takeover.
		return fair.Low
	case isReady:
		// Drift, or a workload that has failed.
		return fair.High
	case !reflect.DeepEqual(tried, assignmentOf(clusterAddon)):
		return fair.High
	}
	return fair.Normal
}

// cached returns the cache's own copy of a ClusterAddon. It is empty if that cannot be read.
func (r *Reconciler) cached(ctx context.Context, request ctrl.Request) *v1alpha1.ClusterAddon {
	var clusterAddon v1alpha1.ClusterAddon
	_ = r.Client.Get(ctx, request.NamespacedName, &clusterAddon, client.UnsafeDisableDeepCopy) // The pass reports an error.
	return &clusterAddon
}
