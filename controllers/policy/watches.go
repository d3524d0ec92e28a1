package policy

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/remote"
)

func (r *Reconciler) setupPolicies(mgr ctrl.Manager) error {
	concerned := r.pacer.Handler(func(ctx context.Context, object client.Object) []ctrl.Request {
		return r.policiesThatReach(ctx, state.NamespaceOf(object))
	})
	return ctrl.NewControllerManagedBy(mgr).Named("policy").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&v1alpha1.RemediationPolicy{}, builder.WithPredicates(reconcile.Changed())).
		Watches(&v1alpha1.RemediationPolicy{}, r.pacer.Handler(func(_ context.Context, policy client.Object) []ctrl.Request {
			return []ctrl.Request{{NamespacedName: client.ObjectKeyFromObject(policy)}}
		})).
		Watches(&v1alpha1.RemediationPolicy{}, concerned, builder.WithPredicates(reconcile.Changed())).
		Watches(&clusterv1.Cluster{}, concerned, builder.WithPredicates(reconcile.ClusterChanged())).
		Watches(&corev1.Namespace{}, concerned, builder.WithPredicates(reconcile.Edited())).
		Watches(&v1alpha1.Remediation{}, concerned, builder.WithPredicates(predicate.Funcs{UpdateFunc: showsInPolicy})).
		Watches(&clusterv1.MachineHealthCheck{}, concerned).
		WatchesRawSource(source.Func(func(ctx context.Context, q state.Queue) error {
			r.Workloads.Subscribe(func(cluster client.ObjectKey, change remote.Change) {
				if change == remote.ConnectionChanged || change == remote.FreshnessChanged {
					for _, request := range r.policiesThatReach(ctx, cluster.Namespace) {
						q.AddAfter(request, r.pacer.Delay(request))
					}
				}
			})
			return nil
		})).
		Complete(ctrlreconcile.AsReconciler(r.Client, r))
}

func showsInPolicy(e event.UpdateEvent) bool {
	before, _ := e.ObjectOld.(*v1alpha1.Remediation)
	after, _ := e.ObjectNew.(*v1alpha1.Remediation)
	return before.Spec.Outcome != after.Spec.Outcome || before.Spec.Policy != after.Spec.Policy || warningOf(before) != warningOf(after)
}

func (r *Reconciler) policiesThatReach(ctx context.Context, namespace string) []ctrl.Request {
	policies, err := r.Policies(ctx, string(reconcile.ClusterScope(namespace, r.ManagerNamespace)))
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the policies that an event concerns")
	}
	requests := make([]ctrl.Request, len(policies))
	for i, policy := range policies {
		requests[i].NamespacedName = client.ObjectKeyFromObject(policy.Object)
	}
	return requests
}
