package preview

// This file compares files with a hub.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// HubOptions widen a diff against a hub.
type HubOptions struct {
	// ServerDryRun sends each write to its cluster as a dry run.
	ServerDryRun bool
	// PruneFrom are the files as they were, or nil. What is gone from them counts as deleted from the hub.
	PruneFrom *Files
}

// Diff compares the revision that each cluster has been given with what it would get. It writes nothing.
func (f *Files) Diff(ctx context.Context, hubClient client.Client) (*Diff, error) {
	return f.DiffWith(ctx, hubClient, HubOptions{})
}

// DiffWith is Diff with options.
func (f *Files) DiffWith(ctx context.Context, hubClient client.Client, options HubOptions) (*Diff, error) {
	h := &hub{client: hubClient, revisions: store.New(hubClient, hubClient)}
	d := newDiffer(f, h)
	d.serverDryRun = options.ServerDryRun
	earlier := options.PruneFrom
	if earlier == nil {
		earlier = NewFiles(f.specs, f.defaultNamespace)
	}

	existing, targets, err := d.load(ctx, f.namespacesInUse().Union(earlier.namespacesInUse()))
	if err != nil {
		return nil, err
	}
	// What must be assumed about the present is not shown, so before has notes of its own.
	d.before = &hubState{
		specs:           f.specs,
		objects:         existing,
		inputs:          inputGetter{hub: h, fallback: f.inputs},
		hub:             h,
		isNamespaced:    f.isNamespaced,
		reportedSources: reportedSourcesOf(existing),
		notes:           newNotes(),
		charts:          newCharts(),
	}
	d.after = &hubState{
		specs:           f.specs,
		objects:         maps.Clone(existing),
		fromFiles:       f.objects,
		inputs:          inputGetter{files: maps.Clone(f.inputs), hub: h, deleted: f.inputsGoneFrom(earlier)},
		hub:             h,
		isNamespaced:    f.isNamespaced,
		reportedSources: d.before.reportedSources,
		notes:           d.notes,
		charts:          d.before.charts,
		localCharts:     f.localCharts,
	}

	d.reportUnread(earlier)
	if err := d.applyObjects(ctx, earlier); err != nil {
		return nil, err
	}
	if err := d.compareHubObjects(); err != nil {
		return nil, err
	}
	if err := d.checkCharts(earlier); err != nil {
		return nil, err
	}
	if err := d.applyInputs(ctx); err != nil {
		return nil, err
	}
	namespaces, err := d.applyNamespaces(ctx, earlier)
	if err != nil {
		return nil, err
	}
	edits, err := d.applyClusters(targets, namespaces, earlier)
	if err != nil {
		return nil, err
	}
	return d.finish(ctx, edits)
}

// load reads the objects and the Clusters of the namespaces that the files can affect.
func (d *differ) load(ctx context.Context, namespaces sets.Set[string]) (objects, []target, error) {
	if len(namespaces) == 0 {
		return nil, nil, errNothingToCompare
	}

	specs := d.files.specs
	existing := objects{}
	if namespaces.Has(specs.ManagerNamespace) {
		namespaces = sets.New(metav1.NamespaceAll)
	} else {
		err := d.hub.listObjects(ctx, specs, specs.ManagerNamespace, existing)
		if apierrors.IsForbidden(err) {
			d.notes.add("You may not read the add-ons in namespace %s, so the slots that they have are left out, and they may win others", specs.ManagerNamespace)
		} else if err != nil {
			return nil, nil, err
		}
	}

	var targets []target
	for _, namespace := range sets.List(namespaces) {
		found, err := d.hub.listTargets(ctx, namespace)
		if err != nil {
			return nil, nil, err
		}
		targets = append(targets, found...)
		if err := d.hub.listObjects(ctx, specs, namespace, existing); err != nil {
			return nil, nil, err
		}
	}
	return existing, targets, nil
}

var errNothingToCompare = errors.New("the files have no object of Fleetwright's, and no ConfigMap, Secret or Cluster")

// applyObjects puts the files' objects of Fleetwright's in place of the hub's, and takes away the objects that the files have lost.
func (d *differ) applyObjects(ctx context.Context, earlier *Files) error {
	for ref := range earlier.objects {
		delete(d.after.objects, ref)
	}
	for _, ref := range d.files.objects.sortedReferences() {
		object := d.files.objects[ref]
		old := d.before.objects[ref]
		if old != nil {
			applied, err := d.hub.asApplied(ctx, d.files.written[ref])
			if err == nil {
				object, err = d.files.admit(ctx, applied)
			}
			if err != nil {
				return errors.Wrapf(err, "%s, with the fields that others have set on the hub", ref)
			}
		}
		d.after.objects[ref] = object
		d.touched.Insert(addonsOf(ref, old, object)...)
	}
	return nil
}

// applyInputs finds the ConfigMaps and Secrets that the files change, and the add-ons that use any of the files' inputs.
func (d *differ) applyInputs(ctx context.Context) error {
	d.changedInputs = d.after.inputs.deleted.Clone()
	for input, given := range d.files.inputs {
		onHub, err := d.hub.input(ctx, input)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) {
			d.changedInputs.Insert(input)
			continue
		}
		if err != nil {
			return err
		}
		if !given.equal(onHub) && input.Kind == v1alpha1.SourceConfigMap {
			given, err = d.configMapAsApplied(ctx, input)
			if err != nil {
				return err
			}
			d.after.inputs.files[input] = given
		}
		if !given.equal(onHub) {
			d.changedInputs.Insert(input)
		}
	}

	charts := sets.KeySet(d.files.localCharts)
	d.changed.Insert(d.usersOf(d.changedInputs, charts)...)
	d.touched.Insert(d.usersOf(sets.KeySet(d.files.inputs), charts)...)
	return nil
}

func (d *differ) configMapAsApplied(ctx context.Context, input inputs.Source) (content, error) {
	applied, err := d.hub.asApplied(ctx, d.files.written[referenceTo(string(input.Kind), input.ObjectKey)])
	if err != nil {
		return content{}, err
	}
	return configMapContentOf(applied)
}

// applyClusters returns the hub's Clusters with the files' edits, and then the Clusters that only the files have.
func (d *differ) applyClusters(targets []target, namespaces map[string]*corev1.Namespace, earlier *Files) ([]clusterEdit, error) {
	var edits []clusterEdit
	newClusters := maps.Clone(d.files.clusters)
	for _, t := range targets {
		key := client.ObjectKeyFromObject(t.cluster)
		delete(newClusters, key)
		edit := clusterEdit{before: t, after: t}
		switch {
		case d.files.clusters[key] != nil:
			if err := d.files.applyCluster(&edit, key); err != nil {
				return nil, errors.Wrapf(err, "Cluster %s", key)
			}
		case earlier.clusters[key] != nil:
			edit.after.cluster = nil
		}
		edit.after.namespace = cmp.Or(namespaces[key.Namespace], t.namespace)
		// The end of the hub's freeze lets through what has waited in any slot.
		edit.isInFiles = edit.isInFiles || d.liftsFreeze
		edits = append(edits, edit)
	}

	for _, key := range slices.SortedFunc(maps.Keys(newClusters), compareObjectKeys) {
		t := d.files.targetFor(newClusters[key])
		isBeside := func(other target) bool { return other.cluster.Namespace == key.Namespace }
		if index := slices.IndexFunc(targets, isBeside); index >= 0 {
			t.namespace = targets[index].namespace
		}
		t.namespace = cmp.Or(namespaces[key.Namespace], t.namespace)
		edits = append(edits, clusterEdit{after: t})
	}
	return d.compareClusters(edits)
}

// applyCluster edits a Cluster of the hub as its file says.
func (f *Files) applyCluster(edit *clusterEdit, key client.ObjectKey) error {
	written := f.written[referenceTo(clusterv1.ClusterKind, key)]
	edited, err := editCluster(edit.before.cluster, f.clusters[key], written)
	if err != nil {
		return err
	}
	edit.after.cluster = edited
	edit.isInFiles = true
	edit.specFields, err = specFieldsToApply(edit.before.cluster, f.clusters[key], written)
	return err
}
