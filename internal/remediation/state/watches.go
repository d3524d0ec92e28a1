package state

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

// Queue is a controller's work queue.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Timers schedules a Cluster's next reconcile. A Queue implements it.
type Timers interface {
	AddAfter(request ctrl.Request, delay time.Duration)
}

// NewClusterController returns the builder of a controller of Clusters that watches everything
// that goes into a View. It runs on every replica. When the controller starts, its queue is stored in timers.
func (h *Hub) NewClusterController(mgr ctrl.Manager, name string, workers int, timers *Timers) *builder.Builder {
	options := priority.Workers[ctrl.Request](workers)
	options.NeedLeaderElection = new(false)
	b := ctrl.NewControllerManagedBy(mgr).
		Named(name).
		WithOptions(options).
		For(&clusterv1.Cluster{}, builder.WithPredicates(reconcile.ClusterChanged()))
	for _, kind := range kindsWithClusterName() {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(clusterOfObject))
	}

	workloadChanges := source.Func(func(_ context.Context, queue Queue) error {
		*timers = queue
		h.Workloads.Subscribe(func(cluster client.ObjectKey, _ remote.Change) {
			queue.Add(ctrl.Request{NamespacedName: cluster})
		})
		return nil
	})
	clustersInReach := handler.EnqueueRequestsFromMapFunc(h.clustersInReach)
	return b.
		Watches(&v1alpha1.RemediationPolicy{}, clustersInReach, builder.WithPredicates(reconcile.Changed())).
		Watches(&corev1.Namespace{}, clustersInReach, builder.WithPredicates(reconcile.Edited())).
		Watches(&v1alpha1.HostRecord{}, handler.EnqueueRequestsFromMapFunc(clustersOfHostRecord)).
		WatchesRawSource(h.Shards.ShareChanges(h.clustersInBuckets)).
		WatchesRawSource(workloadChanges)
}

func clusterOfObject(_ context.Context, object client.Object) []ctrl.Request {
	cluster := client.ObjectKey{Namespace: object.GetNamespace(), Name: clusterNameOf(object)}
	return []ctrl.Request{{NamespacedName: cluster}}
}

func clustersOfHostRecord(_ context.Context, object client.Object) []ctrl.Request {
	record, _ := object.(*v1alpha1.HostRecord)
	var requests []ctrl.Request
	for _, incident := range record.Spec.Incidents {
		cluster := client.ObjectKey{Namespace: record.Namespace, Name: incident.ClusterName}
		requests = append(requests, ctrl.Request{NamespacedName: cluster})
	}
	return requests
}

// clustersInReach returns the Clusters that a policy or a Namespace may affect.
func (h *Hub) clustersInReach(ctx context.Context, object client.Object) []ctrl.Request {
	scope := reconcile.ClusterScope(NamespaceOf(object), h.ManagerNamespace)
	var clusters clusterv1.ClusterList
	if err := h.Client.List(ctx, &clusters, scope, client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the Clusters that an event concerns")
	}

	requests := make([]ctrl.Request, len(clusters.Items))
	for i := range clusters.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&clusters.Items[i])
	}
	return requests
}

// NamespaceOf returns an object's namespace, or the name of a Namespace.
func NamespaceOf(object client.Object) string {
	if namespace, ok := object.(*corev1.Namespace); ok {
		return namespace.Name
	}
	return object.GetNamespace()
}
