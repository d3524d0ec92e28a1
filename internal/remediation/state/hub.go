// Package state gathers what health, admission and repair all need to
// know of a Cluster: who is in charge of it, whether it can be seen, and what is
// wrong with its nodes.
package state

import (
	"context"
	"sync"
	"time"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

const (
	clusterIndex    = "cluster"
	openIndex       = "open"
	quarantineIndex = "quarantined"
	changingIndex   = "changing"
)

// Queue is that of a controller of Clusters.
type Queue = workqueue.TypedRateLimitingInterface[ctrl.Request]

// Timers brings a Cluster's next pass after a delay. A Queue does.
type Timers interface {
	AddAfter(request ctrl.Request, delay time.Duration)
}

// Hub is the management cluster, and the way to the others.
type Hub struct {
	Client           *inputs.Client
	Live             client.Reader
	Workloads        Workloads
	Clock            clock.PassiveClock
	ManagerNamespace string

	// ClaimLock is held for reading while a health check is claimed, and for writing while a
	// policy loses its finalizer. So no claim is made for a policy that is gone.
	ClaimLock sync.RWMutex

	rights rightsCache
}

func clusterParts() []client.Object {
	return []client.Object{&clusterv1.MachineHealthCheck{}, &clusterv1.Machine{}, &clusterv1.MachinePool{}, &v1alpha1.Remediation{}}
}

// NewHub returns the Hub of a manager, and adds its indexes to the manager's cache.
func NewHub(ctx context.Context, mgr ctrl.Manager, cached *inputs.Client, pool *remote.Pool, clock clock.PassiveClock, managerNamespace string) (*Hub, error) {
	hub := &Hub{Client: cached, Live: mgr.GetAPIReader(), Workloads: pooledWorkloads{pool}, Clock: clock, ManagerNamespace: managerNamespace}
	return hub, AddIndexes(ctx, mgr.GetCache())
}

// AddIndexes adds the indexes by which a Hub lists objects to a cache.
func AddIndexes(ctx context.Context, cache client.FieldIndexer) error {
	var err error
	index := func(kind client.Object, name string, value func(client.Object) string) {
		if err == nil {
			err = errors.Wrapf(cache.IndexField(ctx, kind, name, func(object client.Object) []string { return []string{value(object)} }), "indexing %T", kind)
		}
	}
	for _, kind := range clusterParts() {
		index(kind, clusterIndex, clusterOf)
	}
	index(&v1alpha1.Remediation{}, openIndex, func(object client.Object) string {
		if incident, _ := object.(*v1alpha1.Remediation); incident.Spec.EndedAt == nil {
			return incident.Spec.ClusterName
		}
		return ""
	})
	index(&v1alpha1.HostRecord{}, quarantineIndex, func(object client.Object) string {
		if record, _ := object.(*v1alpha1.HostRecord); record.Spec.QuarantinedAt != nil {
			return "true"
		}
		return ""
	})
	index(&v1alpha1.ClusterAddon{}, changingIndex, func(object client.Object) string {
		if clusterAddon, _ := object.(*v1alpha1.ClusterAddon); clusterAddon.Spec.Change != nil {
			return clusterAddon.Spec.ClusterName
		}
		return ""
	})
	return err
}

// Controller returns one of Clusters that is woken by all that goes into a View. It
// sets timers when it starts.
func (h *Hub) Controller(mgr ctrl.Manager, name string, workers int, timers *Timers) *builder.Builder {
	b := ctrl.NewControllerManagedBy(mgr).Named(name).
		WithOptions(controller.Options{MaxConcurrentReconciles: workers}).
		For(&clusterv1.Cluster{}, builder.WithPredicates(reconcile.ClusterChanged()))
	for _, kind := range clusterParts() {
		b.Watches(kind, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: clusterOf(object)}}}
		}))
	}
	inReach := handler.EnqueueRequestsFromMapFunc(h.clustersInReach)
	return b.
		Watches(&v1alpha1.RemediationPolicy{}, inReach, builder.WithPredicates(reconcile.Changed())).
		Watches(&corev1.Namespace{}, inReach, builder.WithPredicates(reconcile.Edited())).
		Watches(&v1alpha1.HostRecord{}, handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) (requests []ctrl.Request) {
			record, _ := object.(*v1alpha1.HostRecord)
			for _, incident := range record.Spec.Incidents {
				requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKey{Namespace: record.Namespace, Name: incident.ClusterName}})
			}
			return requests
		})).
		WatchesRawSource(source.Func(func(_ context.Context, q Queue) error {
			*timers = q
			h.Workloads.Subscribe(func(cluster client.ObjectKey, _ remote.Change) { q.Add(ctrl.Request{NamespacedName: cluster}) })
			return nil
		}))
}

func clusterOf(object client.Object) string {
	switch object := object.(type) {
	case *clusterv1.MachineHealthCheck:
		return object.Spec.ClusterName
	case *clusterv1.Machine:
		return object.Spec.ClusterName
	case *clusterv1.MachinePool:
		return object.Spec.ClusterName
	case *v1alpha1.Remediation:
		return object.Spec.ClusterName
	}
	return ""
}

// NamespaceOf returns an object's namespace, or the name of a Namespace.
func NamespaceOf(object client.Object) string {
	if namespace, ok := object.(*corev1.Namespace); ok {
		return namespace.Name
	}
	return object.GetNamespace()
}

func (h *Hub) clustersInReach(ctx context.Context, object client.Object) []ctrl.Request {
	var clusters clusterv1.ClusterList
	if err := h.Client.List(ctx, &clusters, reconcile.ClusterScope(NamespaceOf(object), h.ManagerNamespace), client.UnsafeDisableDeepCopy); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the Clusters that an event concerns")
	}
	requests := make([]ctrl.Request, len(clusters.Items))
	for i := range clusters.Items {
		requests[i].NamespacedName = client.ObjectKeyFromObject(&clusters.Items[i])
	}
	return requests
}

// ListOf lists a Cluster's objects. They are shared with the cache: copy one before changing it.
func (h *Hub) ListOf(ctx context.Context, cluster client.ObjectKey, list client.ObjectList) error {
	return h.listBy(ctx, cluster.Namespace, clusterIndex, cluster.Name, list)
}

// OpenIncidents returns those that name a Cluster, which need not exist.
func (h *Hub) OpenIncidents(ctx context.Context, cluster client.ObjectKey) ([]*v1alpha1.Remediation, error) {
	var list v1alpha1.RemediationList
	err := h.listBy(ctx, cluster.Namespace, openIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

// ChangingAddons returns a Cluster's ClusterAddons that are in the middle of a change.
func (h *Hub) ChangingAddons(ctx context.Context, cluster client.ObjectKey) ([]*v1alpha1.ClusterAddon, error) {
	var list v1alpha1.ClusterAddonList
	err := h.listBy(ctx, cluster.Namespace, changingIndex, cluster.Name, &list)
	return Pointers(list.Items), err
}

func (h *Hub) listBy(ctx context.Context, namespace, index, value string, list client.ObjectList) error {
	options := &client.ListOptions{Namespace: namespace, FieldSelector: fields.OneTermEqualSelector(index, value)}
	return errors.Wrapf(h.Client.List(ctx, list, options, client.UnsafeDisableDeepCopy), "listing %T", list)
}

// Pointers returns one to each of a list's items.
func Pointers[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}
