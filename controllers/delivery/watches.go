package delivery

import (
	"context"
	"runtime"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

const clusterIndex = "cluster"

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.links = newLinks(r.Clock)
	r.renders = fair.NewLimiter(int64(runtime.GOMAXPROCS(0)))
	r.backoff = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](250*time.Millisecond, time.Minute)
	err := mgr.GetCache().IndexField(ctx, &v1alpha1.ClusterAddon{}, clusterIndex, func(object client.Object) []string {
		clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
		return []string{clusterAddon.Spec.ClusterName}
	})
	if err != nil {
		return errors.Wrap(err, "indexing ClusterAddon")
	}
	err = mgr.GetCache().IndexField(ctx, &clusterv1.Machine{}, machineIndex, func(object client.Object) []string {
		machine, _ := object.(*clusterv1.Machine)
		return []string{machine.Spec.ClusterName}
	})
	if err != nil {
		return errors.Wrap(err, "indexing Machine")
	}
	b := ctrl.NewControllerManagedBy(mgr).Named("delivery").
		WithOptions(controller.Options{
			MaxConcurrentReconciles: r.Workers,
			NewQueue:                fair.NewQueue(func(request ctrl.Request) string { return request.Namespace }),
		}).
		For(&v1alpha1.ClusterAddon{}, builder.WithPredicates(reconcile.Changed()))
	for _, kind := range r.Directory.Kinds {
		b.Watches(kind.New(), handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			addon, _ := object.(v1alpha1.Addon)
			return r.clusterAddons(ctx, slots.InSlot(kind.SlotOf(addon)), reconcile.ClusterScope(addon.GetNamespace(), r.Directory.ManagerNamespace))
		}), builder.WithPredicates(reconcile.Changed()))
	}
	return b.
		Watches(inputs.Metadata(v1alpha1.SourceSecret), r.inputs.Handler(v1alpha1.SourceSecret)).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), r.nodeInputs.Handler(v1alpha1.SourceSecret)).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []ctrl.Request {
			machine, _ := object.(*clusterv1.Machine)
			requests := r.clusterAddonsOf(ctx, client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName})
			return slices.DeleteFunc(requests, func(request ctrl.Request) bool { return !r.links.needs(request).Machines })
		}), builder.WithPredicates(machineChanged())).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, cluster client.Object) []ctrl.Request {
			return r.clusterAddonsOf(ctx, client.ObjectKeyFromObject(cluster))
		}), builder.WithPredicates(reconcile.ClusterChanged())).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, namespace client.Object) []ctrl.Request {
			return r.clusterAddons(ctx, reconcile.ClusterScope(namespace.GetName(), r.Directory.ManagerNamespace))
		}), builder.WithPredicates(reconcile.Edited())).
		WatchesRawSource(source.Func(r.followConnections)).
		Complete(r)
}

func (r *Reconciler) followConnections(ctx context.Context, queue workqueue.TypedRateLimitingInterface[ctrl.Request]) error {
	r.queue, r.headStart.release = queue, queue.Add
	r.Pool.Subscribe(func(cluster client.ObjectKey, change remote.Change) {
		if change == remote.ConnectionChanged || change == remote.FreshnessChanged {
			r.headStart.noteProgress()
		}
		found, _ := r.Directory.ClusterAddons(ctx, client.InNamespace(cluster.Namespace), client.MatchingFields{clusterIndex: cluster.Name}) // The cache has been filled.
		for i := range found {
			request := ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&found[i])}
			// A node that goes down or comes back changes which pods are waited for.
			mayExcuseNodes := len(found[i].Status.ExcusedNodes) > 0 || meta.IsStatusConditionTrue(found[i].Status.Conditions, v1alpha1.ReconcilingCondition)
			awaitsNodes := change == remote.FreshnessChanged && r.isOnHub(ctx, cluster)
			if change == remote.ConnectionChanged || found[i].Spec.Change != nil || mayExcuseNodes || awaitsNodes || change != remote.NodeChanged && r.links.needs(request).Nodes {
				queue.Add(request)
			}
		}
	})
	return nil
}

func (r *Reconciler) clusterAddonsOf(ctx context.Context, cluster client.ObjectKey) []ctrl.Request {
	return r.clusterAddons(ctx, client.InNamespace(cluster.Namespace), client.MatchingFields{clusterIndex: cluster.Name})
}

func (r *Reconciler) clusterAddons(ctx context.Context, options ...client.ListOption) []ctrl.Request {
	found, err := r.Directory.ClusterAddons(ctx, options...)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the ClusterAddons that an event concerns")
	}
	requests := make([]ctrl.Request, len(found))
	for i := range found {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&found[i])
	}
	return requests
}
