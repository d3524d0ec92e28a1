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

// endOrphans ends the open incidents whose Cluster is gone, though another Cluster may have
// its name by now. clusterPolicy is nil if no Cluster has the name.
func (r *Reconciler) endOrphans(ctx context.Context, key client.ObjectKey, clusterPolicy *state.ClusterPolicy) error {
	orphans, err := r.findOrphans(ctx, key, clusterPolicy)
	if err != nil || len(orphans) == 0 {
		return err
	}

	// The orphans end as the incidents of a Cluster that is being deleted do.
	goneCluster := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{
		Namespace:         key.Namespace,
		Name:              key.Name,
		DeletionTimestamp: new(metav1.NewTime(r.Hub.Clock.Now())),
	}}
	gone := &state.ClusterPolicy{Cluster: goneCluster, OpenIncidents: orphans}
	noLink := state.Link{Reason: v1alpha1.ClusterUnreachableReason, Message: "The Cluster is gone"}
	view, err := r.Hub.Evaluate(ctx, gone, noLink)
	if err != nil {
		return err
	}
	defer view.Schedule(r.Timers)
	return r.newPass(gone, view).advanceAll(ctx)
}

func (r *Reconciler) findOrphans(ctx context.Context, key client.ObjectKey, clusterPolicy *state.ClusterPolicy) ([]*v1alpha1.Remediation, error) {
	open, err := r.Hub.OpenIncidents(ctx, key)
	if err != nil {
		return nil, err
	}
	orphans := slices.DeleteFunc(open, func(incident *v1alpha1.Remediation) bool {
		hasCluster := clusterPolicy != nil && !reconcile.IsLeftOver(incident, clusterPolicy.Cluster)
		return hasCluster || reconcile.IsMoving(incident)
	})
	if len(orphans) == 0 {
		return nil, nil
	}

	// During a move, the cache can show incidents before it shows their Cluster.
	var liveCluster clusterv1.Cluster
	err = r.Hub.Live.Get(ctx, key, &liveCluster)
	if apierrors.IsNotFound(err) {
		return orphans, nil
	}
	if err != nil {
		return nil, errors.Wrap(err, "reading the Cluster")
	}
	return slices.DeleteFunc(orphans, func(incident *v1alpha1.Remediation) bool {
		return !reconcile.IsLeftOver(incident, &liveCluster)
	}), nil
}
