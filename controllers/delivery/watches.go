package delivery

import (
	"context"
	"maps"
	"runtime"
	"slices"
	"sync"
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
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

const clusterIndex = "cluster"

// ofCluster selects the ClusterAddons of one Cluster.
func ofCluster(cluster client.ObjectKey) []client.ListOption {
	return []client.ListOption{client.InNamespace(cluster.Namespace), client.MatchingFields{clusterIndex: cluster.Name}}
}

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.engines = newEngines(r.Clock)
	r.renders = newRenderCache()
	r.routine = newRoutine(r.Clock)
	r.clusterLimit = fair.NewLimiter(workersPerCluster)
	r.renderLimit = fair.NewLimiter(int64(runtime.GOMAXPROCS(0)))
	r.statusWrites = newStatusLimit()
	r.backoff = workqueue.NewTypedItemExponentialFailureRateLimiter[ctrl.Request](250*time.Millisecond, time.Minute)
	r.firstRecheckAt = sync.OnceValue(func() time.Time { return r.endOfStartup(ctx) })
	if err := addIndexes(ctx, mgr.GetCache()); err != nil {
		return err
	}
	if err := r.setupUnservedReporter(mgr); err != nil {
		return err
	}

	options := controller.Options{
		NeedLeaderElection:      new(false),
		MaxConcurrentReconciles: r.Workers,
		NewQueue:                r.queueFactory(ctx),
	}
	b := ctrl.NewControllerManagedBy(mgr).
		Named("delivery").
		WithOptions(options).
		For(&v1alpha1.ClusterAddon{}, builder.WithPredicates(predicate.Or(reconcile.Changed(), markedUnserved())))
	for _, kind := range r.Directory.Kinds {
		// An edit reaches a cluster through the ClusterAddon, and its first wave must not wait for a pass over every other cluster.
		b.Watches(kind.New(), r.routine.handler(r.requestsForAddon(kind)), builder.WithPredicates(reconcile.Changed()))
	}
	return b.
		Watches(inputs.Metadata(v1alpha1.SourceSecret), r.revisionSecrets.Handler(v1alpha1.SourceSecret)).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), r.nodeSecrets.Handler(v1alpha1.SourceSecret)).
		Watches(&clusterv1.Machine{}, handler.EnqueueRequestsFromMapFunc(r.requestsForMachine), builder.WithPredicates(machineChanged())).
		Watches(&clusterv1.Cluster{}, handler.EnqueueRequestsFromMapFunc(r.requestsForCluster), builder.WithPredicates(reconcile.ClusterChanged())).
		Watches(&corev1.Namespace{}, handler.EnqueueRequestsFromMapFunc(r.requestsForNamespace), builder.WithPredicates(reconcile.Edited())).
		WatchesRawSource(source.Func(r.watchConnections)).
		WatchesRawSource(r.Shards.ShareChanges(r.requestsForBuckets)).
		Complete(r)
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	err := indexer.IndexField(ctx, &v1alpha1.ClusterAddon{}, clusterIndex, func(object client.Object) []string {
		clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
		return []string{clusterAddon.Spec.ClusterName}
	})
	if err != nil {
		return errors.Wrap(err, "indexing ClusterAddon")
	}

	err = indexer.IndexField(ctx, &clusterv1.Machine{}, machineIndex, func(object client.Object) []string {
		machine, _ := object.(*clusterv1.Machine)
		return []string{machine.Spec.ClusterName}
	})
	return errors.Wrap(err, "indexing Machine")
}

// machineChanged passes the updates that change a template's view of a Machine.
func machineChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*clusterv1.Machine)
		after, _ := e.ObjectNew.(*clusterv1.Machine)
		sameMetadata := maps.Equal(before.Labels, after.Labels) && maps.Equal(before.Annotations, after.Annotations)
		return !sameMetadata || before.Generation != after.Generation || before.Status.NodeRef != after.Status.NodeRef
	}}
}

// watchConnections queues ClusterAddons when the connection to their cluster or its Nodes change.
func (r *Reconciler) watchConnections(ctx context.Context, queue requestQueue) error {
	r.queue = queue
	r.Pool.Subscribe(func(cluster client.ObjectKey, change remote.Change) {
		found, _ := r.Directory.ClusterAddons(ctx, ofCluster(cluster)...) // The cache has been filled.
		for i := range found {
			if r.isAffected(ctx, &found[i], change) {
				queue.Add(requestFor(&found[i]))
			}
		}
	})
	return nil
}

// isAffected reports whether a change in its workload cluster calls for a pass over a ClusterAddon.
func (r *Reconciler) isAffected(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon, change remote.Change) bool {
	if change == remote.ConnectionChanged || clusterAddon.Spec.Change != nil {
		return true
	}

	// A node that goes down or comes back changes which pods are waited for.
	isReconciling := meta.IsStatusConditionTrue(clusterAddon.Status.Conditions, v1alpha1.ReconcilingCondition)
	if isReconciling || len(clusterAddon.Status.ExcusedNodes) > 0 {
		return true
	}

	// Every pass on the hub's own API server waits for the Nodes.
	cluster := client.ObjectKey{Namespace: clusterAddon.Namespace, Name: clusterAddon.Spec.ClusterName}
	if change == remote.FreshnessChanged && r.isOnHub(ctx, cluster) {
		return true
	}

	rendersFromNodes := r.engines.needs(requestFor(clusterAddon)).Nodes
	return rendersFromNodes && change != remote.NodeChanged
}

func (r *Reconciler) requestsForAddon(kind addon.Kind) handler.MapFunc {
	return func(ctx context.Context, object client.Object) []ctrl.Request {
		changed, _ := object.(v1alpha1.Addon)
		scope := reconcile.ClusterScope(changed.GetNamespace(), r.Directory.ManagerNamespace)
		return r.requests(ctx, slots.InSlot(kind.SlotOf(changed)), scope)
	}
}

func (r *Reconciler) requestsForMachine(ctx context.Context, object client.Object) []ctrl.Request {
	machine, _ := object.(*clusterv1.Machine)
	cluster := client.ObjectKey{Namespace: machine.Namespace, Name: machine.Spec.ClusterName}
	ignoresMachines := func(request ctrl.Request) bool { return !r.engines.needs(request).Machines }
	return slices.DeleteFunc(r.requests(ctx, ofCluster(cluster)...), ignoresMachines)
}

func (r *Reconciler) requestsForCluster(ctx context.Context, cluster client.Object) []ctrl.Request {
	return r.requests(ctx, ofCluster(client.ObjectKeyFromObject(cluster))...)
}

func (r *Reconciler) requestsForNamespace(ctx context.Context, namespace client.Object) []ctrl.Request {
	return r.requests(ctx, reconcile.ClusterScope(namespace.GetName(), r.Directory.ManagerNamespace))
}

// requests returns a request for each ClusterAddon that the options select.
func (r *Reconciler) requests(ctx context.Context, options ...client.ListOption) []ctrl.Request {
	found, err := r.Directory.ClusterAddons(ctx, options...)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the ClusterAddons that an event concerns")
	}
	requests := make([]ctrl.Request, len(found))
	for i := range found {
		requests[i] = requestFor(&found[i])
	}
	return requests
}

func requestFor(clusterAddon *v1alpha1.ClusterAddon) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKeyFromObject(clusterAddon)}
}
