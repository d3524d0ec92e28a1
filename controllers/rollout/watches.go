package rollout

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/workqueue"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

type (
	request = v1alpha1.AddonReference
	queue   = workqueue.TypedRateLimitingInterface[request]
)

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(ctx context.Context, mgr ctrl.Manager) error {
	err := mgr.GetCache().IndexField(ctx, &v1alpha1.AgentProfile{}, agentIndex, func(object client.Object) []string {
		profile, _ := object.(*v1alpha1.AgentProfile)
		return []string{profile.Spec.Agent}
	})
	if err != nil {
		return errors.Wrap(err, "indexing AgentProfile")
	}
	if err := metrics.Registry.Register(newAgentCollector(mgr.GetCache(), mgr.Elected())); err != nil {
		return errors.Wrap(err, "registering metrics")
	}
	r.parsing = fair.NewLimiter(parsingCapacity)
	byNamespace := fair.NewQueue(func(addon request) string { return addon.Namespace })
	log := mgr.GetLogger().WithValues("controller", "rollout")
	b := builder.TypedControllerManagedBy[request](mgr).Named("rollout").
		WithOptions(controller.TypedOptions[request]{MaxConcurrentReconciles: 10, NewQueue: byNamespace}).
		WithLogConstructor(func(addon *request) logr.Logger {
			if addon == nil {
				return log
			}
			return log.WithValues(addon.Kind, client.ObjectKey{Namespace: addon.Namespace, Name: addon.Name})
		})
	for _, kind := range r.Directory.Kinds {
		itself := func(_ context.Context, addon v1alpha1.Addon) []request { return []request{kind.Reference(addon)} }
		b.Watches(kind.New(), enqueue(itself), builder.WithPredicates(reconcile.Changed()))
		b.Watches(kind.New(), paced(r, itself))
		b.Watches(kind.New(), enqueue(func(ctx context.Context, addon v1alpha1.Addon) []request {
			return append(r.addons(ctx, slots.InSlot(kind.SlotOf(addon))), r.addons(ctx, slots.Following(kind.SlotOf(addon)))...)
		}), builder.WithPredicates(reconcile.Changed()))
		b.Watches(kind.New(), paced(r, func(ctx context.Context, addon v1alpha1.Addon) []request {
			return r.addons(ctx, slots.Needing(kind.SlotOf(addon)))
		}))
	}
	for _, kind := range []v1alpha1.SourceKind{v1alpha1.SourceConfigMap, v1alpha1.SourceSecret} {
		b.Watches(inputs.Metadata(kind), r.inputs.Handler(kind))
		b.Watches(inputs.Metadata(kind), handler.TypedFuncs[client.Object, request]{DeleteFunc: func(_ context.Context, e event.DeleteEvent, _ queue) {
			r.Data.Forget(kind, client.ObjectKeyFromObject(e.Object))
		}})
	}
	return b.
		WatchesRawSource(source.TypedFunc[request](func(_ context.Context, q queue) error {
			r.queue = q
			return nil
		})).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), handler.TypedFuncs[client.Object, request]{DeleteFunc: r.revisionDeleted}).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), enqueue(func(ctx context.Context, secret client.Object) []request {
			if secret.GetLabels()[v1alpha1.SensorCredentialsLabel] != "true" {
				return nil
			}
			return r.addons(ctx, client.InNamespace(secret.GetNamespace())) // It may need the label for a move.
		})).
		Watches(&v1alpha1.AgentProfile{}, enqueue(func(_ context.Context, profile *v1alpha1.AgentProfile) []request {
			if reconcile.IsMoving(profile) {
				r.profileMovedAt.Store(agentOf(profile), time.Now())
			}
			return []request{agentOf(profile)}
		})).
		Watches(&v1alpha1.AddonRollout{}, paced(r, func(_ context.Context, record *v1alpha1.AddonRollout) []request {
			return []request{record.Spec.Addon}
		})).
		Watches(&v1alpha1.ClusterAddon{}, paced(r, func(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon) []request {
			concerned := r.addonsThatReach(ctx, clusterAddon.Namespace, slots.Needing(clusterAddon.Spec.Slot))
			// A rival that is waiting to take the slot over needs to know when the cluster is back.
			if unreachable(clusterAddon) != nil {
				concerned = append(concerned, r.addonsThatReach(ctx, clusterAddon.Namespace, slots.InSlot(clusterAddon.Spec.Slot))...)
			}
			return append(concerned, clusterAddon.Spec.Addon)
		})).
		Watches(&v1alpha1.ClusterAddon{}, paced(r, func(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon) []request {
			return append(
				r.addonsThatReach(ctx, clusterAddon.Namespace, slots.InSlot(clusterAddon.Spec.Slot)),
				r.addonsThatReach(ctx, clusterAddon.Namespace, slots.Following(clusterAddon.Spec.Slot))...)
		}), builder.WithPredicates(reconcile.Changed())).
		Watches(&clusterv1.Cluster{}, paced(r, func(ctx context.Context, cluster *clusterv1.Cluster) []request {
			return r.addonsThatReach(ctx, cluster.Namespace)
		}), builder.WithPredicates(reconcile.ClusterChanged())).
		Watches(&corev1.Namespace{}, enqueue(func(ctx context.Context, namespace *corev1.Namespace) []request {
			if namespace.Name == r.Directory.ManagerNamespace {
				return r.addons(ctx) // It carries the hub's freeze.
			}
			return r.addonsThatReach(ctx, namespace.Name)
		}), builder.WithPredicates(reconcile.Edited())).
		Complete(r)
}

func enqueue[T client.Object](affected func(context.Context, T) []request) handler.TypedEventHandler[client.Object, request] {
	return handler.TypedEnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []request {
		typed, _ := object.(T)
		return affected(ctx, typed)
	})
}

// paced is for what comes from each cluster, or from our own writes.
func paced[T client.Object](r *Reconciler, affected func(context.Context, T) []request) handler.TypedEventHandler[client.Object, request] {
	return r.pacer.Handler(func(ctx context.Context, object client.Object) []request {
		typed, _ := object.(T)
		return affected(ctx, typed)
	})
}

// revisionDeleted frees a revision's memory, and wakes its add-on, which may store it again.
func (r *Reconciler) revisionDeleted(_ context.Context, e event.DeleteEvent, q queue) {
	id, isRevision := e.Object.GetLabels()[v1alpha1.RevisionLabel]
	if !isRevision {
		return
	}
	for _, owner := range e.Object.GetOwnerReferences() {
		addon := request{Kind: owner.Kind, Namespace: e.Object.GetNamespace(), Name: owner.Name}
		r.Revisions.Forget(addon, id)
		q.Add(addon)
	}
}

func (r *Reconciler) addonsThatReach(ctx context.Context, namespace string, options ...client.ListOption) []request {
	return append(
		r.addons(ctx, append(options, client.InNamespace(namespace))...),
		r.addons(ctx, append(options, client.InNamespace(r.Directory.ManagerNamespace))...)...)
}

func (r *Reconciler) addons(ctx context.Context, options ...client.ListOption) []request {
	var requests []request
	err := r.Directory.Each(ctx, func(kind addon.Kind, addon v1alpha1.Addon) { requests = append(requests, kind.Reference(addon)) }, options...)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the add-ons that an event concerns")
	}
	return requests
}
