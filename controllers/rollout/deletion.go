package rollout

import (
	"context"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// reconcileDelete takes a deleted add-on out of its clusters, and then removes its finalizer.
func (p *pass) reconcileDelete(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.addon, v1alpha1.Finalizer) {
		return nil
	}
	incidental, err := p.isDeletionIncidental(ctx)
	if err != nil {
		return err
	}
	if incidental {
		return reconcile.SetFinalizer(ctx, p.Client, p.addon, false)
	}

	if err := p.readRecord(ctx); err != nil {
		return err
	}
	if err := p.planFleet(ctx); err != nil {
		return err
	}
	err = p.writeClusterAddons(ctx)
	if len(p.fleet.leaving) > 0 {
		return kerrors.NewAggregate([]error{err, p.writeStatus(ctx)})
	}
	if err != nil {
		return err
	}

	installed, err := p.isInstalledAnywhere(ctx)
	if err != nil || installed {
		return err
	}
	return reconcile.SetFinalizer(ctx, p.Client, p.addon, false)
}

// isDeletionIncidental reports whether the add-on is only going with something larger: a move,
// its namespace or Fleetwright itself. Nobody has asked for a removal then.
func (p *pass) isDeletionIncidental(ctx context.Context) (bool, error) {
	if reconcile.IsMoving(p.addon) {
		return true, nil
	}
	return reconcile.IsKindGoing(ctx, p.Live, p.Client.RESTMapper(), p.ref.Kind, p.ref.Namespace)
}

// isInstalledAnywhere asks the API server, for a ClusterAddon that the cache has yet to see.
func (p *pass) isInstalledAnywhere(ctx context.Context) (bool, error) {
	var list v1alpha1.ClusterAddonList
	if err := p.Live.List(ctx, &list, p.clusterScope(), client.MatchingLabels{v1alpha1.SlotLabel: p.slot}); err != nil {
		return false, errors.Wrap(err, "listing ClusterAddons")
	}
	for _, clusterAddon := range list.Items {
		installed := clusterAddon.Spec.Addon == p.ref && !clusterAddon.IsRemoved()
		cluster := clusterAddon.ClusterKey()
		if installed && reconcile.ClusterExists(ctx, p.Client, cluster) {
			return true, nil
		}
	}
	return false, nil
}
