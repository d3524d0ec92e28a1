// Package slots finds the add-ons of every kind in the hub's cache, and which
// of them has a slot in a Cluster.
package slots

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

const (
	slotIndex = "slot"
	// These start the entries of slotIndex for followers and dependants. No slot has a slash.
	followingPrefix, needingPrefix = "following/", "needing/"
)

// Directory reads add-ons and ClusterAddons. What it lists is shared with the
// cache: do not change it.
type Directory struct {
	Kinds            []addon.Kind
	ManagerNamespace string

	cache client.Reader
}

// NewDirectory indexes the cache by slot.
func NewDirectory(ctx context.Context, c cache.Cache, kinds []addon.Kind, managerNamespace string) (*Directory, error) {
	for _, kind := range kinds {
		err := c.IndexField(ctx, kind.New(), slotIndex, func(object client.Object) []string {
			addon, _ := object.(v1alpha1.Addon)
			keys := []string{kind.SlotOf(addon), followingPrefix + FollowedBy(addon)}
			for _, slot := range addon.GetAddonSpec().DependsOn {
				keys = append(keys, needingPrefix+slot)
			}
			return keys
		})
		if err != nil {
			return nil, errors.Wrapf(err, "indexing %s", kind.Name)
		}
	}
	err := c.IndexField(ctx, &v1alpha1.ClusterAddon{}, slotIndex, func(object client.Object) []string {
		clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
		return []string{clusterAddon.Spec.Slot}
	})
	return &Directory{Kinds: kinds, ManagerNamespace: managerNamespace, cache: c}, errors.Wrap(err, "indexing ClusterAddon")
}

// Kind returns the kind of this name.
func (d *Directory) Kind(name string) (addon.Kind, bool) {
	if i := slices.IndexFunc(d.Kinds, func(kind addon.Kind) bool { return kind.Name == name }); i >= 0 {
		return d.Kinds[i], true
	}
	return addon.Kind{}, false
}

// InSlot limits a list to one slot.
func InSlot(slot string) client.ListOption { return client.MatchingFields{slotIndex: slot} }

// Following limits a list of add-ons to those that follow the agent in a slot.
func Following(slot string) client.ListOption { return InSlot(followingPrefix + slot) }

// Needing limits a list of add-ons to those that depend on a slot.
func Needing(slot string) client.ListOption { return InSlot(needingPrefix + slot) }

// Each visits the add-ons of every kind.
func (d *Directory) Each(ctx context.Context, visit func(addon.Kind, v1alpha1.Addon), options ...client.ListOption) error {
	for _, kind := range d.Kinds {
		list, _ := kind.NewList().(client.ObjectList)
		if err := d.cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
			return errors.Wrapf(err, "listing %s", kind.Name)
		}
		err := meta.EachListItem(list, func(object runtime.Object) error {
			addon, _ := object.(v1alpha1.Addon)
			visit(kind, addon)
			return nil
		})
		if err != nil {
			return errors.WithStack(err)
		}
	}
	return nil
}

// ClusterAddons lists ClusterAddons.
func (d *Directory) ClusterAddons(ctx context.Context, options ...client.ListOption) ([]v1alpha1.ClusterAddon, error) {
	var list v1alpha1.ClusterAddonList
	err := d.cache.List(ctx, &list, append(options, client.UnsafeDisableDeepCopy)...)
	return list.Items, errors.Wrap(err, "listing ClusterAddons")
}

// Candidate is an add-on with its selectors compiled.
type Candidate = selection.Candidate[v1alpha1.Addon]

// Contest is the add-ons that have one slot in common.
type Contest struct {
	candidates []*Candidate
	references []v1alpha1.AddonReference
}

// Contest returns the add-ons in a slot.
func (d *Directory) Contest(ctx context.Context, slot string) (*Contest, error) {
	c := &Contest{}
	err := d.Each(ctx, func(kind addon.Kind, addon v1alpha1.Addon) {
		candidate := selection.NewCandidate(addon, pause.Suspension(addon) != "", d.ManagerNamespace)
		if followed := FollowedBy(addon); followed != "" {
			candidate.Declines = func(cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
				return d.declines(ctx, slot, followed, cluster, namespace)
			}
		}
		c.candidates, c.references = append(c.candidates, candidate), append(c.references, kind.Reference(addon))
	}, InSlot(slot))
	return c, err
}

// Find returns an add-on in the slot, or nil.
func (c *Contest) Find(addon v1alpha1.AddonReference) *Candidate {
	if i := slices.Index(c.references, addon); i >= 0 {
		return c.candidates[i]
	}
	return nil
}

// Winner names the add-on that has the slot in a Cluster, if any has. The
// current ClusterAddon may be nil.
//
// A move goes one namespace at a time, so an incumbent from another namespace
// keeps the slot while it is missing: a rival would otherwise replace it, only
// to be replaced again. One that is being deleted keeps it until a removal is
// recorded, since it may only be going with its namespace or its CRD. So does
// one whose namespaceSelector has yet to match the namespace that a move has made.
func (c *Contest) Winner(current *v1alpha1.ClusterAddon, cluster *clusterv1.Cluster, namespace *corev1.Namespace) (v1alpha1.AddonReference, bool) {
	var incumbent *Candidate
	if current != nil {
		incumbent = c.Find(current.Spec.Addon)
		away := incumbent == nil && current.Spec.Addon.Namespace != cluster.Namespace ||
			incumbent != nil && (reconcile.IsMoving(incumbent.Object) || incumbent.Object.GetDeletionTimestamp() != nil ||
				current.Spec.NamespaceUID != "" && current.Spec.NamespaceUID != namespace.UID && !incumbent.Reaches(namespace))
		if away && current.Spec.Removal == nil {
			return current.Spec.Addon, true
		}
	}
	winner := selection.Winner(c.candidates, incumbent, cluster, namespace)
	if winner == nil {
		return v1alpha1.AddonReference{}, false
	}
	return c.references[slices.Index(c.candidates, winner)], true
}
