package preview

// This file compares two sets of files, with no hub and no cluster.

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// DiffFrom compares what the clusters get from the earlier files with what they get from these files.
// What is gone from the files counts as deleted.
func (f *Files) DiffFrom(ctx context.Context, earlier *Files) (*Diff, error) {
	if len(f.namespacesInUse())+len(earlier.namespacesInUse()) == 0 {
		return nil, errNothingToCompare
	}
	d := newDiffer(f, nil)
	d.before = earlier.offlineState()
	d.before.isPartial = true
	d.before.isNamespaced = maps.Clone(earlier.isNamespaced)
	maps.Copy(d.before.isNamespaced, f.isNamespaced)

	d.after = f.offlineState()
	d.after.isPartial = true
	d.after.isNamespaced = d.before.isNamespaced
	d.after.notes = d.notes
	d.after.charts = d.before.charts
	d.after.inputs.deleted = f.inputsGoneFrom(earlier)

	d.reportUnread(earlier)
	if err := d.compareHubObjects(); err != nil {
		return nil, err
	}
	if err := d.checkCharts(earlier); err != nil {
		return nil, err
	}
	d.changedInputs = d.after.inputs.deleted.Clone()
	for input, given := range f.inputs {
		if old, existed := earlier.inputs[input]; !existed || !given.equal(old) {
			d.changedInputs.Insert(input)
		}
	}
	d.changed.Insert(d.usersOf(d.changedInputs, d.compareLocalCharts())...)

	edits, err := d.compareClusters(f.pairClusters(earlier))
	if err != nil {
		return nil, err
	}
	if err := d.compareNamespaces(earlier); err != nil {
		return nil, err
	}
	return d.finish(ctx, append(edits, d.makeUpClusters(ctx, edits)...))
}

// compareLocalCharts names the charts that differ. Both sides get the same package of a chart that does not.
func (d *differ) compareLocalCharts() sets.Set[string] {
	changed := sets.KeySet(d.before.localCharts).Union(sets.KeySet(d.after.localCharts))
	d.before.localCharts = maps.Clone(d.before.localCharts)
	for name, local := range d.after.localCharts {
		if d.before.localCharts[name].filesDigest == local.filesDigest {
			d.before.localCharts[name] = local
			changed.Delete(name)
		}
	}
	return changed
}

func compareObjectKeys(a, b client.ObjectKey) int {
	return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// pairClusters returns each Cluster of either set of files. Both versions get the Nodes and CRDs of the new files.
func (f *Files) pairClusters(earlier *Files) []clusterEdit {
	var edits []clusterEdit
	keys := sets.KeySet(f.clusters).Union(sets.KeySet(earlier.clusters))
	for _, key := range slices.SortedFunc(maps.Keys(keys), compareObjectKeys) {
		var edit clusterEdit
		if old := earlier.clusters[key]; old != nil {
			edit.before = f.targetFor(old)
			edit.before.namespace = earlier.targetFor(old).namespace
		}
		if cluster := f.clusters[key]; cluster != nil {
			edit.after = f.targetFor(cluster)
		}
		edit.specFields = changedFields("spec", earlier.writtenSpec(key), f.writtenSpec(key))
		edits = append(edits, edit)
	}
	return edits
}

// targetFor returns a target with only the facts that the files have. The diff says itself which facts are missing.
func (f *Files) targetFor(cluster *clusterv1.Cluster) target {
	t := f.offlineTarget(cluster, cluster.Namespace, Target{Version: versionOf(cluster)}, newNotes())
	t.namespace = t.namespace.DeepCopy()
	return t
}

// makeUpClusters returns a made-up Cluster for each changed add-on that no Cluster in the files gets.
func (d *differ) makeUpClusters(ctx context.Context, edits []clusterEdit) []clusterEdit {
	var madeUp []clusterEdit
	byName := func(a, b v1alpha1.AddonReference) int { return cmp.Compare(a.String(), b.String()) }
	for _, ref := range slices.SortedFunc(maps.Keys(d.changed), byName) {
		slot := cmp.Or(d.after.slotOf(ref), d.before.slotOf(ref))
		wins := func(s *hubState, t target) bool {
			if t.cluster == nil {
				return false
			}
			winner, _ := s.winner(ctx, slot, t) // The comparison of that Cluster reports the error.
			return winner == ref
		}
		getsIt := func(edit clusterEdit) bool { return wins(d.before, edit.before) || wins(d.after, edit.after) }
		if slot == "" || slices.ContainsFunc(edits, getsIt) {
			continue
		}
		t := d.files.targetFor(madeUpCluster(ref.Namespace, ""))
		t.madeUpFor = ref
		madeUp = append(madeUp, clusterEdit{before: t, after: t})
	}
	return madeUp
}

// slotOf returns "" for an object that is missing, or is no add-on.
func (s *hubState) slotOf(ref v1alpha1.AddonReference) string {
	kind, object := s.addon(ref)
	if object == nil {
		return ""
	}
	return kind.SlotOf(object)
}
