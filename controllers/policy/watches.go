package policy

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/remote"
)

// setupPolicies adds the controller policy. An edit of a policy is reconciled at once. All other
// events are debounced, since each reconcile looks at every cluster.
func (r *Reconciler) setupPolicies(mgr ctrl.Manager) error {
	samePolicy := r.pacer.Handler(func(_ context.Context, policy client.Object) []ctrl.Request {
		return []ctrl.Request{requestFor(policy)}
	})
	policiesInReach := r.pacer.Handler(func(ctx context.Context, object client.Object) []ctrl.Request {
		return r.policiesThatReach(ctx, state.NamespaceOf(object))
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("policy").
		WithOptions(priority.Workers[ctrl.Request](4)).
		For(&v1alpha1.RemediationPolicy{}, builder.WithPredicates(reconcile.Changed())).
		Watches(&v1alpha1.RemediationPolicy{}, samePolicy).
		Watches(&v1alpha1.RemediationPolicy{}, policiesInReach, builder.WithPredicates(reconcile.Changed())).
		Watches(&clusterv1.Cluster{}, policiesInReach, builder.WithPredicates(reconcile.ClusterChanged())).
		Watches(&corev1.Namespace{}, policiesInReach, builder.WithPredicates(reconcile.Edited())).
		Watches(&v1alpha1.Remediation{}, policiesInReach, builder.WithPredicates(predicate.Funcs{UpdateFunc: changesPolicyStatus})).
		Watches(&clusterv1.MachineHealthCheck{}, policiesInReach).
		WatchesRawSource(source.Func(r.watchConnections)).
		WatchesRawSource(r.Hub.Shards.CoverageChanges(r.allPolicies)).
		WatchesRawSource(r.Hub.Shards.ShareChanges(r.allPolicies)).
		Complete(ctrlreconcile.AsReconciler(r.Hub.Client, r))
}

// watchConnections reconciles the policies of a cluster that is lost or regained, or whose Node data turns stale or fresh.
func (r *Reconciler) watchConnections(ctx context.Context, queue state.Queue) error {
	r.Hub.Workloads.Subscribe(func(cluster client.ObjectKey, change remote.Change) {
		if change != remote.ConnectionChanged && change != remote.FreshnessChanged {
			return
		}
		for _, request := range r.policiesThatReach(ctx, cluster.Namespace) {
			queue.AddAfter(request, r.pacer.Delay(request))
		}
	})
	return nil
}

// changesPolicyStatus reports whether an update of a Remediation shows in a policy's status.
func changesPolicyStatus(update event.UpdateEvent) bool {
	before, _ := update.ObjectOld.(*v1alpha1.Remediation)
	after, _ := update.ObjectNew.(*v1alpha1.Remediation)
	return before.Spec.Outcome != after.Spec.Outcome ||
		before.Spec.Policy != after.Spec.Policy ||
		budget.IsDisruptive(before) != budget.IsDisruptive(after) ||
		incidentWarning(before) != incidentWarning(after)
}

// allPolicies is for a change in some buckets, which have clusters of any namespace.
func (r *Reconciler) allPolicies(ctx context.Context, _ shard.Set) []ctrl.Request {
	return r.policiesThatReach(ctx, r.Hub.ManagerNamespace)
}

func (r *Reconciler) policiesThatReach(ctx context.Context, namespace string) []ctrl.Request {
	scope := reconcile.ClusterScope(namespace, r.Hub.ManagerNamespace)
	policies, err := r.Hub.Policies(ctx, string(scope))
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the policies that an event concerns")
	}

	requests := make([]ctrl.Request, len(policies))
	for i, policy := range policies {
		requests[i] = requestFor(policy.Object)
	}
	return requests
}

func requestFor(policy client.Object) ctrl.Request {
	return ctrl.Request{NamespacedName: client.ObjectKeyFromObject(policy)}
}
