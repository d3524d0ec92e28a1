// Package slots finds the add-ons of every kind in the hub's cache, and decides which of them
// has a slot in a Cluster.
package slots

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
)

const (
	slotIndex = "slot"
	// These start the entries of slotIndex for followers and dependants. No slot has a slash.
	followingPrefix = "following/"
	dependingPrefix = "depending/"
)

// Directory reads add-ons and ClusterAddons. What it returns is shared with the cache: do not change it.
type Directory struct {
	Kinds            []addon.Kind
	ManagerNamespace string

	cache client.Reader
}

// NewDirectory indexes the cache by slot.
func NewDirectory(ctx context.Context, hub cache.Cache, kinds []addon.Kind, managerNamespace string) (*Directory, error) {
	for _, kind := range kinds {
		err := hub.IndexField(ctx, kind.New(), slotIndex, func(object client.Object) []string {
			typed, _ := object.(v1alpha1.Addon)
			return indexEntries(kind, typed)
		})
		if err != nil {
			return nil, errors.Wrapf(err, "indexing %s", kind.Name)
		}
	}
	err := hub.IndexField(ctx, &v1alpha1.ClusterAddon{}, slotIndex, func(object client.Object) []string {
		clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
		return []string{clusterAddon.Spec.Slot}
	})
	if err != nil {
		return nil, errors.Wrap(err, "indexing ClusterAddon")
	}
	return &Directory{Kinds: kinds, ManagerNamespace: managerNamespace, cache: hub}, nil
}

func indexEntries(kind addon.Kind, object v1alpha1.Addon) []string {
	entries := []string{kind.SlotOf(object), followingPrefix + FollowedBy(object)}
	for _, slot := range object.GetAddonSpec().DependsOn {
		entries = append(entries, dependingPrefix+slot)
	}
	return entries
}

// Kind returns the kind of this name.
func (d *Directory) Kind(name string) (addon.Kind, bool) {
	return addon.FindKind(d.Kinds, name)
}

// InSlot limits a list to one slot.
func InSlot(slot string) client.ListOption { return client.MatchingFields{slotIndex: slot} }

// Following limits a list of add-ons to those that follow the agent in a slot.
func Following(slot string) client.ListOption { return InSlot(followingPrefix + slot) }

// DependingOn limits a list of add-ons to those with a slot in their dependsOn.
func DependingOn(slot string) client.ListOption { return InSlot(dependingPrefix + slot) }

// Each visits the add-ons of every kind.
func (d *Directory) Each(ctx context.Context, visit func(addon.Kind, v1alpha1.Addon), options ...client.ListOption) error {
	for _, kind := range d.Kinds {
		list, _ := kind.NewList().(client.ObjectList)
		if err := d.cache.List(ctx, list, append(options, client.UnsafeDisableDeepCopy)...); err != nil {
			return errors.Wrapf(err, "listing %s", kind.Name)
		}
		err := meta.EachListItem(list, func(object runtime.Object) error {
			typed, _ := object.(v1alpha1.Addon)
			visit(kind, typed)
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

// ClusterAddonKey names the ClusterAddon of a slot in a Cluster.
func ClusterAddonKey(cluster *clusterv1.Cluster, slot string) client.ObjectKey {
	return client.ObjectKey{Namespace: cluster.Namespace, Name: names.ClusterAddon(cluster.Name, slot)}
}

// ClusterAddon returns the ClusterAddon of a slot in a Cluster, or nil if there is none.
func (d *Directory) ClusterAddon(ctx context.Context, cluster *clusterv1.Cluster, slot string) (*v1alpha1.ClusterAddon, error) {
	var clusterAddon v1alpha1.ClusterAddon
	if err := d.cache.Get(ctx, ClusterAddonKey(cluster, slot), &clusterAddon, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	return &clusterAddon, nil
}

// Contest returns the add-ons in a slot.
func (d *Directory) Contest(ctx context.Context, slot string) (*Contest, error) {
	contest := NewContest(d.ManagerNamespace)
	add := func(kind addon.Kind, object v1alpha1.Addon) {
		candidate := contest.Add(kind, object, pause.Suspension(object) != "")
		if followed := FollowedBy(object); followed != "" {
			candidate.Declines = func(cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
				return d.followerDeclines(ctx, slot, followed, cluster, namespace)
			}
		}
	}
	err := d.Each(ctx, add, InSlot(slot))
	return contest, err
}
