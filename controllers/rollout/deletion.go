package rollout

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// leave takes a deleted add-on out of its clusters, and then lets it go.
func (p *pass) leave(ctx context.Context) error {
	if !controllerutil.ContainsFinalizer(p.addon, v1alpha1.Finalizer) {
		return nil
	}
	if swept, err := p.isSweptAway(ctx); err != nil {
		return err
	} else if swept {
		return reconcile.SetFinalizer(ctx, p.Client, p.addon, false)
	}
	if err := p.readRecord(ctx); err != nil {
		return err
	}
	if err := p.planFleet(ctx); err != nil {
		return err
	}
	if len(p.fleet.leaving) > 0 {
		return kerrors.NewAggregate([]error{p.writeFleet(ctx), p.writeStatus(ctx)})
	}
	if err := p.writeFleet(ctx); err != nil {
		return err
	}
	if remains, err := p.remainsAnywhere(ctx); err != nil || remains {
		return err
	}
	return reconcile.SetFinalizer(ctx, p.Client, p.addon, false)
}

// isSweptAway reports whether the add-on is only going because something larger
// is: a move, its namespace or Fleetwright itself. Nobody asked for a removal
// then. It reads live, because the cause may reach the cache after the effect.
func (p *pass) isSweptAway(ctx context.Context) (bool, error) {
	if reconcile.IsMoving(p.addon) {
		return true, nil
	}
	return p.isKindSweptAway(ctx, p.ref.Kind)
}

// isKindSweptAway reports whether all objects of a kind in the add-on's namespace are going.
func (p *pass) isKindSweptAway(ctx context.Context, kind string) (bool, error) {
	namespace, err := reconcile.GetNamespace(ctx, p.Live, p.ref.Namespace)
	if err != nil || namespace.DeletionTimestamp != nil {
		return err == nil, err
	}
	mapping, err := p.Client.RESTMapper().RESTMapping(v1alpha1.GroupVersion.WithKind(kind).GroupKind())
	if err != nil {
		return false, errors.WithStack(err)
	}
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err = p.Live.Get(ctx, client.ObjectKey{Name: mapping.Resource.GroupResource().String()}, crd)
	return crd.DeletionTimestamp != nil || apierrors.IsNotFound(err), errors.Wrapf(client.IgnoreNotFound(err), "reading the CRD of %s", kind)
}

// remainsAnywhere looks live for a ClusterAddon that the cache has yet to see.
func (p *pass) remainsAnywhere(ctx context.Context) (bool, error) {
	var list v1alpha1.ClusterAddonList
	err := p.Live.List(ctx, &list, reconcile.ClusterScope(p.ref.Namespace, p.Directory.ManagerNamespace), client.MatchingLabels{v1alpha1.SlotLabel: p.slot})
	return slices.ContainsFunc(list.Items, func(clusterAddon v1alpha1.ClusterAddon) bool {
		return clusterAddon.Spec.Addon == p.ref && !clusterAddon.IsRemoved() &&
			reconcile.ClusterExists(ctx, p.Client, client.ObjectKey{Namespace: clusterAddon.Namespace, Name: clusterAddon.Spec.ClusterName})
	}), errors.Wrap(err, "listing ClusterAddons")
}
