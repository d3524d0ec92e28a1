package delivery

// This file runs on the leader. It reports the clusters that no replica works on, since their
// ClusterAddons would otherwise stay Ready.

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// unservedReporter marks ClusterAddons as unseen. The next holder's first pass replaces the mark.
type unservedReporter struct{ *Reconciler }

func (r *Reconciler) setupUnservedReporter(mgr ctrl.Manager) error {
	if r.Shards == nil {
		return nil
	}
	return ctrl.NewControllerManagedBy(mgr).
		Named("unserved").
		WithOptions(priority.Workers[ctrl.Request](4)).
		For(&v1alpha1.ClusterAddon{}, builder.WithPredicates(reconcile.Changed())).
		WatchesRawSource(r.Shards.CoverageChanges(r.requestsForBuckets)).
		Complete(ctrlreconcile.AsReconciler(r.Client, unservedReporter{r}))
}

// Reconcile leaves observedGeneration as it is, because the rest of the status is no newer.
func (r unservedReporter) Reconcile(ctx context.Context, clusterAddon *v1alpha1.ClusterAddon) (ctrl.Result, error) {
	blindness := r.Shards.Blindness(clusterAddon.ClusterKey())
	if blindness.Reason != v1alpha1.NoReplicaReason || clusterAddon.IsRemoved() {
		return ctrl.Result{}, nil
	}

	before := clusterAddon.DeepCopy()
	status := &clusterAddon.Status
	status.WaitingFor = v1alpha1.WaitingForCluster
	unseen := condition.Unknown.Because(blindness.Reason, "%s", blindness.Message)
	unseen.Set(&status.Conditions, status.ObservedGeneration)
	if equality.Semantic.DeepEqual(before, clusterAddon) {
		return ctrl.Result{}, nil
	}
	err := r.Client.Status().Update(ctx, clusterAddon)
	return reconcile.Finish(ctrl.Result{}, errors.Wrap(client.IgnoreNotFound(err), "writing the status"))
}

// markedUnserved passes the leader's mark, which may arrive after a new holder's first pass.
func markedUnserved() predicate.Predicate {
	return predicate.NewPredicateFuncs(func(object client.Object) bool {
		clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
		state, _ := condition.Get(clusterAddon.Status.Conditions, clusterAddon.Status.ObservedGeneration)
		return state.Reason == v1alpha1.NoReplicaReason
	})
}
