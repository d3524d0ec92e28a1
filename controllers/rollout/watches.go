package rollout

import (
	"context"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlsource "sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/source/poll"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// workers is how many add-ons are reconciled at a time.
const workers = 10

type (
	request           = v1alpha1.AddonReference
	queue             = workqueue.TypedRateLimitingInterface[request]
	controllerBuilder = builder.TypedBuilder[request]
)

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	r.creations = newCreations()
	r.parsing = fair.NewLimiter(parsingCapacity)
	log := mgr.GetLogger().WithValues("controller", "rollout")
	b := builder.TypedControllerManagedBy[request](mgr).
		Named("rollout").
		WithOptions(controller.TypedOptions[request]{
			MaxConcurrentReconciles: workers,
			NewQueue:                fair.NewQueue(func(ref request) string { return ref.Namespace }),
		}).
		WithLogConstructor(func(ref *request) logr.Logger {
			if ref == nil {
				return log
			}
			return log.WithValues(ref.Kind, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name})
		}).
		WatchesRawSource(ctrlsource.TypedFunc[request](func(lifetime context.Context, q queue) error {
			r.queue = q
			r.poller = poll.New(lifetime, poll.Options{Runner: r.Fetcher, Hub: r.Data, Clock: r.Clock, Notify: q.Add})
			return nil
		}))

	for _, kind := range r.Directory.Kinds {
		r.watchAddons(b, kind)
	}
	for _, kindExtension := range r.Extensions {
		attachmentEvents, err := kindExtension.Setup(ctx, mgr)
		if err != nil {
			return err
		}
		b.WatchesRawSource(attachmentEvents)
	}
	r.watchInputs(b)
	r.watchClusters(b)
	return b.Complete(r)
}

// watchAddons reconciles at once after an edit, and with a delay after a change of status.
func (r *Reconciler) watchAddons(b *controllerBuilder, kind addon.Kind) {
	itself := func(_ context.Context, object v1alpha1.Addon) []request {
		return []request{kind.Reference(object)}
	}
	edited := func(ctx context.Context, object v1alpha1.Addon) []request {
		r.audiences.forget()
		return itself(ctx, object)
	}
	rivalsAndFollowers := func(ctx context.Context, object v1alpha1.Addon) []request {
		slot := kind.SlotOf(object)
		return slices.Concat(r.addons(ctx, slots.InSlot(slot)), r.addons(ctx, slots.Following(slot)))
	}
	dependants := func(ctx context.Context, object v1alpha1.Addon) []request {
		return r.addons(ctx, slots.DependingOn(kind.SlotOf(object)))
	}

	b.Watches(kind.New(), atOnce(edited), builder.WithPredicates(reconcile.Changed()))
	b.Watches(kind.New(), atOnce(rivalsAndFollowers), builder.WithPredicates(reconcile.Changed()))
	b.Watches(kind.New(), debounced(r, itself))
	b.Watches(kind.New(), debounced(r, dependants))
}

// watchInputs watches the sources, the credentials, the stored revisions and the AddonRollouts.
func (r *Reconciler) watchInputs(b *controllerBuilder) {
	for _, kind := range []v1alpha1.SourceKind{v1alpha1.SourceConfigMap, v1alpha1.SourceSecret} {
		forgetContent := func(_ context.Context, e event.DeleteEvent, _ queue) {
			r.Data.Forget(kind, client.ObjectKeyFromObject(e.Object))
		}
		b.Watches(inputs.Metadata(kind), r.inputs.Handler(kind))
		b.Watches(inputs.Metadata(kind), handler.TypedFuncs[client.Object, request]{DeleteFunc: forgetContent})
	}

	// A new sensor credential may need the label for a move.
	sensorUsers := func(ctx context.Context, secret client.Object) []request {
		if !facts.IsSensorCredential(secret.GetLabels()) {
			return nil
		}
		return r.addons(ctx, client.InNamespace(secret.GetNamespace()))
	}
	b.Watches(inputs.Metadata(v1alpha1.SourceSecret), atOnce(sensorUsers))
	b.Watches(inputs.Metadata(v1alpha1.SourceSecret), handler.TypedFuncs[client.Object, request]{DeleteFunc: r.revisionDeleted})
	b.Watches(&v1alpha1.AddonRollout{}, debounced(r, func(_ context.Context, record *v1alpha1.AddonRollout) []request {
		return []request{record.Spec.Addon}
	}))
}

// watchClusters watches ClusterAddons, Clusters and their Namespaces.
func (r *Reconciler) watchClusters(b *controllerBuilder) {
	readersOfCluster := func(ctx context.Context, cluster *clusterv1.Cluster) []request {
		return r.addonsInScope(ctx, cluster.Namespace, anySlot, "")
	}
	readersOfNamespace := func(ctx context.Context, namespace *corev1.Namespace) []request {
		if namespace.Name == r.Directory.ManagerNamespace {
			return r.addons(ctx) // It carries the freeze of the whole hub.
		}
		return r.addonsInScope(ctx, namespace.Name, anySlot, "")
	}

	b.Watches(&v1alpha1.ClusterAddon{}, handler.TypedFuncs[client.Object, request]{CreateFunc: r.creations.seen})
	b.Watches(&v1alpha1.ClusterAddon{}, debounced(r, r.readersOfStatus))
	b.Watches(&v1alpha1.ClusterAddon{}, debounced(r, r.readersOfSpec), builder.WithPredicates(reconcile.Changed()))
	b.Watches(&clusterv1.Cluster{}, debounced(r, readersOfCluster), builder.WithPredicates(reconcile.ClusterChanged()))
	b.Watches(&corev1.Namespace{}, atOnce(readersOfNamespace), builder.WithPredicates(reconcile.Edited()))
}

func (r *Reconciler) readersOfStatus(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon) []request {
	readers := r.addonsInScope(ctx, clusterAddon.Namespace, dependingOn, clusterAddon.Spec.Slot)
	// A rival that waits to take the slot over, or was rolled back, needs to know when the cluster is back.
	if unreachable(clusterAddon) != nil || clusterAddon.Spec.Rollback {
		readers = append(readers, r.addonsInScope(ctx, clusterAddon.Namespace, inSlot, clusterAddon.Spec.Slot)...)
	}
	return append(readers, clusterAddon.Spec.Addon)
}

func (r *Reconciler) readersOfSpec(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon) []request {
	rivals := r.addonsInScope(ctx, clusterAddon.Namespace, inSlot, clusterAddon.Spec.Slot)
	followers := r.addonsInScope(ctx, clusterAddon.Namespace, following, clusterAddon.Spec.Slot)
	return slices.Concat(rivals, followers)
}

// mapFunc returns the add-ons that an event about an object concerns.
type mapFunc[T client.Object] func(context.Context, T) []request

func (f mapFunc[T]) untyped(ctx context.Context, object client.Object) []request {
	typed, _ := object.(T)
	return f(ctx, typed)
}

// atOnce is for what people change.
func atOnce[T client.Object](concerned mapFunc[T]) handler.TypedEventHandler[client.Object, request] {
	return handler.TypedEnqueueRequestsFromMapFunc(concerned.untyped)
}

// debounced is for what comes from every cluster, or from Fleetwright's own writes.
func debounced[T client.Object](r *Reconciler, concerned mapFunc[T]) handler.TypedEventHandler[client.Object, request] {
	return r.debouncer.Handler(concerned.untyped)
}

// revisionDeleted frees a revision's memory, and wakes its add-on, which may store it again.
func (r *Reconciler) revisionDeleted(_ context.Context, e event.DeleteEvent, q queue) {
	id, isRevision := e.Object.GetLabels()[v1alpha1.RevisionLabel]
	if !isRevision {
		return
	}
	for _, owner := range e.Object.GetOwnerReferences() {
		ref := request{Kind: owner.Kind, Namespace: e.Object.GetNamespace(), Name: owner.Name}
		r.Revisions.Forget(ref, id)
		q.Add(ref)
	}
}
