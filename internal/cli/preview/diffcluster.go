package preview

// This file compares the slots of each cluster.

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/facts"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
)

// concurrentClusters is how many clusters are compared at a time.
const concurrentClusters = 32

// clusterEdit is one Cluster as it is and as it would be. A new Cluster has no before.cluster, and a deleted Cluster no after.cluster.
type clusterEdit struct {
	before, after target
	// isInFiles is true for a Cluster of the hub that the files have too, or whose freeze they end.
	isInFiles bool
	// specFields are the paths at which the spec changes.
	specFields []string
}

// hasChanged reports whether anything differs that a selector or a template can read.
func (e clusterEdit) hasChanged() bool {
	if e.before.cluster == nil {
		return true
	}
	isSameCluster := facts.InputsOf(e.before.cluster).Equal(facts.InputsOf(e.after.cluster))
	return !isSameCluster || !maps.Equal(e.before.namespace.Labels, e.after.namespace.Labels)
}

// compareClusters lists the changes to the Clusters. It returns the Clusters that remain.
func (d *differ) compareClusters(edits []clusterEdit) ([]clusterEdit, error) {
	var remaining []clusterEdit
	for _, edit := range edits {
		var before, after client.Object
		var key client.ObjectKey
		if edit.before.cluster != nil {
			before = edit.before.cluster
			key = client.ObjectKeyFromObject(before)
		}
		if edit.after.cluster != nil {
			after = edit.after.cluster
			key = client.ObjectKeyFromObject(after)
			remaining = append(remaining, edit)
		}
		if _, err := d.addHubChange(referenceTo(clusterv1.ClusterKind, key), before, after); err != nil {
			return nil, err
		}
		if before != nil && after != nil {
			d.reportSpecFields(key, edit.specFields)
		}
	}
	return remaining, nil
}

func (d *differ) diffClusters(ctx context.Context, edits []clusterEdit) ([]slotResult, error) {
	results := make([][]slotResult, len(edits))
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentClusters)
	for i, edit := range edits {
		group.Go(func() error {
			var err error
			results[i], err = d.diffCluster(groupCtx, edit)
			return errors.Wrapf(err, "Cluster %s", client.ObjectKeyFromObject(edit.after.cluster))
		})
	}
	err := group.Wait()
	return slices.Concat(results...), err
}

func (d *differ) diffCluster(ctx context.Context, edit clusterEdit) ([]slotResult, error) {
	ctx, disconnect := context.WithCancel(ctx)
	defer disconnect()
	if d.hub != nil && edit.before.cluster != nil {
		edit.before = d.hub.attach(ctx, edit.before)
		edit.after.connect = edit.before.connect
		edit.after.gatherer = edit.before.gatherer
	}
	if edit.before.cluster == nil {
		edit.after.connect = func() (connection, error) { return connection{}, errors.New("it does not exist yet") }
	}

	var results []slotResult
	for _, slot := range d.affectedSlots(edit) {
		result, err := d.diffSlot(ctx, edit, slot)
		if err != nil {
			return nil, errors.Wrapf(err, "slot %s", slot)
		}
		results = append(results, result)
	}
	markHandovers(results)
	compareHandedOver(results)
	for i := range results {
		results[i].guardPruning()
	}
	return results, nil
}

// affectedSlots returns the slots that the files may change in a cluster.
func (d *differ) affectedSlots(edit clusterEdit) []string {
	isEdited := edit.isInFiles || edit.hasChanged()
	affected := sets.New[string]()
	for _, state := range []*hubState{d.before, d.after} {
		for ref := range state.objects {
			kind, object := state.addon(ref)
			if object == nil || edit.after.isMadeUp() && ref != edit.after.madeUpFor {
				continue
			}
			if isEdited || d.touched.Has(ref) || slots.FollowedBy(object) != "" {
				affected.Insert(kind.SlotOf(object))
			}
		}
	}
	return sets.List(affected)
}

// compareHandedOver says what its new slot does to an object that is handed over.
func compareHandedOver(results []slotResult) {
	leaving := objectsByKey{}
	for _, result := range results {
		maps.Copy(leaving, result.leaving)
	}
	for i := range results {
		result := &results[i]
		for j := range result.change.Objects {
			change := &result.change.Objects[j]
			before := leaving[change.key]
			after := result.arriving[change.key]
			if before == nil || after == nil {
				continue
			}
			apply.KeepIgnored(after, before, result.ignore)
			change.Restarts = replacesPods(before, after)
			if path := changedImmutableField(before, after); path != "" {
				result.addUnknown("%s may be refused or recreated after its handover, because %s is immutable", change.key, path)
			}
		}
		result.leaving = nil
		result.arriving = nil
	}
}

// markHandovers finds the objects that leave one of a cluster's slots and come to another. They are neither deleted nor in the way.
func markHandovers(results []slotResult) {
	nextSlots := map[apply.Key]string{}
	for _, result := range results {
		for _, change := range result.change.Objects {
			if change.Action == Create && change.key.Kind != "Namespace" {
				nextSlots[change.key] = result.change.Slot
			}
		}
	}

	handedOver := sets.New[apply.Key]()
	for _, result := range results {
		for i, change := range result.change.Objects {
			isLeaving := change.Action == Delete || change.Action == Retain || change.Action == Orphan
			if next := nextSlots[change.key]; isLeaving && next != "" {
				result.change.Objects[i] = Change{key: change.key, Object: change.Object, Action: HandOver, Reason: "slot " + next + " takes it"}
				handedOver.Insert(change.key)
			}
		}
	}

	for i := range results {
		var refused []apply.Objection
		for _, objection := range results[i].refused {
			if objection.Holder != "" && handedOver.Has(objection.Key) {
				results[i].addUnknown("%s could not be checked: slot %s has yet to hand it over", objection.Key, objection.Holder)
			} else {
				refused = append(refused, objection)
			}
		}
		results[i].refused = refused
	}
}
