package preview

// This file compares the Namespaces in the files. Their labels choose add-ons, and an annotation freezes the hub.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

const namespaceKind = "Namespace"

func (d *differ) addNamespaceChange(name string, before, after client.Object) error {
	_, err := d.addHubChange(v1alpha1.AddonReference{Kind: namespaceKind, Name: name}, before, after)
	return err
}

// compareNamespaces lists the changes between the Namespaces of two sets of files.
func (d *differ) compareNamespaces(earlier *Files) error {
	managerNamespace := d.files.specs.ManagerNamespace
	d.managerNamespace = cmp.Or(d.files.namespaces[managerNamespace], newNamespace(managerNamespace, nil))
	hasCluster := sets.New[string]()
	for key := range d.files.clusters {
		hasCluster.Insert(key.Namespace)
	}

	for _, name := range sets.List(sets.KeySet(d.files.namespaces).Union(sets.KeySet(earlier.namespaces))) {
		before := cmp.Or(earlier.namespaces[name], newNamespace(name, nil))
		var after client.Object
		if given := d.files.namespaces[name]; given != nil {
			after = given
		}
		if err := d.addNamespaceChange(name, before, after); err != nil {
			return err
		}
		switch {
		case after == nil:
			d.reportDeletedNamespace(name)
		case !hasCluster.Has(name) && !maps.Equal(before.Labels, after.GetLabels()):
			d.addUnknown("The labels of Namespace %s may decide which add-ons its Clusters get, and no Cluster in the files is in it", name)
		}
	}
	return nil
}

func (d *differ) reportDeletedNamespace(name string) {
	d.addUnknown("All that is in Namespace %s is deleted with it, and that is not shown", name)
}

// applyNamespaces lists the changes to the hub's Namespaces, and returns the files' Namespaces as they would be.
func (d *differ) applyNamespaces(ctx context.Context, earlier *Files) (map[string]*corev1.Namespace, error) {
	applied := map[string]*corev1.Namespace{}
	for _, name := range slices.Sorted(maps.Keys(d.files.namespaces)) {
		before, err := d.liveNamespace(ctx, name)
		if err != nil {
			return nil, err
		}
		before = cmp.Or(before, newNamespace(name, nil))
		applied[name], err = d.files.editNamespace(before, earlier.namespaces[name])
		if err != nil {
			return nil, errors.Wrapf(err, "Namespace %s", name)
		}
		if err := d.addNamespaceChange(name, before, applied[name]); err != nil {
			return nil, err
		}
	}
	if err := d.pruneNamespaces(ctx, earlier); err != nil {
		return nil, err
	}

	name := d.files.specs.ManagerNamespace
	live, err := d.hub.namespace(ctx, name)
	d.managerNamespace = cmp.Or(applied[name], live)
	d.liftsFreeze = pause.Freezes(live, pause.Delivery) && !pause.Freezes(d.managerNamespace, pause.Delivery)
	return applied, client.IgnoreNotFound(err)
}

func (d *differ) pruneNamespaces(ctx context.Context, earlier *Files) error {
	for _, name := range sets.List(sets.KeySet(earlier.namespaces).Difference(sets.KeySet(d.files.namespaces))) {
		live, err := d.liveNamespace(ctx, name)
		if live != nil {
			d.reportDeletedNamespace(name)
			err = d.addNamespaceChange(name, live, nil)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// liveNamespace returns nil for a Namespace that is missing or hidden.
func (d *differ) liveNamespace(ctx context.Context, name string) (*corev1.Namespace, error) {
	live, err := reconcile.GetNamespace(ctx, d.hub.client, name)
	switch {
	case apierrors.IsForbidden(err):
		d.addUnknown("You may not read Namespace %s, so the labels and the freeze that it would lose are not shown", name)
		return nil, nil
	case err != nil:
		return nil, client.IgnoreNotFound(err)
	}
	live.Labels = newNamespace(name, live.Labels).Labels
	return live, nil
}

// editNamespace returns a live Namespace with its file applied. earlier is the file's earlier version, or nil.
func (f *Files) editNamespace(live, earlier *corev1.Namespace) (*corev1.Namespace, error) {
	onHub, err := toUnstructured(live)
	if err != nil {
		return nil, err
	}
	written := f.written[v1alpha1.AddonReference{Kind: namespaceKind, Name: live.Name}]
	applied, err := asApplied(written, onHub)
	if err != nil {
		return nil, err
	}

	edited := live.DeepCopy()
	edited.Labels = applied.GetLabels()
	edited.Annotations = applied.GetAnnotations()
	if earlier != nil {
		dropLostKeys(edited.Labels, earlier.Labels, written.GetLabels())
		dropLostKeys(edited.Annotations, earlier.Annotations, written.GetAnnotations())
	}
	edited.Labels = newNamespace(live.Name, edited.Labels).Labels
	return edited, nil
}

// dropLostKeys takes away what a file had, and no longer has.
func dropLostKeys(from, earlier, written map[string]string) {
	for key := range sets.KeySet(earlier).Difference(sets.KeySet(written)) {
		delete(from, key)
	}
}
