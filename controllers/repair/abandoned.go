package repair

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// endOrphans ends the open incidents whose Cluster is gone, though another may have its name by now. The charge may be nil.
func (r *Reconciler) endOrphans(ctx context.Context, key client.ObjectKey, charge *state.ClusterPolicy) error {
	orphans, err := r.OpenIncidents(ctx, key)
	orphans = slices.DeleteFunc(orphans, func(incident *v1alpha1.Remediation) bool {
		return reconcile.IsMoving(incident) || charge != nil && !reconcile.IsLeftOver(incident, charge.Cluster)
	})
	if err != nil || len(orphans) == 0 {
		return err
	}
	// During a move, the cache can show incidents before their Cluster.
	var live clusterv1.Cluster
	if err := r.Live.Get(ctx, key, &live); err == nil {
		orphans = slices.DeleteFunc(orphans, func(incident *v1alpha1.Remediation) bool { return !reconcile.IsLeftOver(incident, &live) })
	} else if !apierrors.IsNotFound(err) {
		return errors.Wrap(err, "reading the Cluster")
	}
	gone := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name, DeletionTimestamp: new(metav1.NewTime(r.Clock.Now()))}}
	p := &pass{Reconciler: r}
	p.View, err = r.Evaluate(ctx, &state.ClusterPolicy{Cluster: gone, Open: orphans}, state.Link{Reason: v1alpha1.ClusterUnreachableReason, Message: "The Cluster is gone"})
	if err != nil {
		return err
	}
	defer p.Schedule(r.Timers)
	return p.advanceAll(ctx)
}
