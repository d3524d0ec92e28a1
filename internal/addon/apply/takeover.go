package apply

// Server-side apply removes a field only if we alone own it and no longer set it.
// This file edits managedFields before an apply, so that the right fields go and stay.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// releasedManager holds the fields that have left an add-on and keep their values.
const releasedManager = "fleetwright.dev/released"

func (p *pass) liveOwnership(i *item) *ownership {
	return newOwnership(i, names.FieldManager(p.Name), i.live.GetManagedFields())
}

func (o *ownership) isDesired(path fieldpath.Path) bool {
	return fieldref.Has(o.item.desired.Object, path)
}

// undesired returns those of the fields that the add-on neither sets nor ignores.
func (o *ownership) undesired(fields *fieldpath.Set) *fieldpath.Set {
	return o.filter(fields, func(path fieldpath.Path) bool { return !o.isDesired(path) })
}

// toTakeOver returns the fields that are to be ours alone: the strays, those that
// the add-on has dropped and, on adoption, those of whoever installed the object.
func (o *ownership) toTakeOver() *fieldpath.Set {
	taken := fieldpath.NewSet()
	if o.item.key.isNamespace() {
		return taken
	}
	for i := range o.entries {
		// A desired field is left to the apply. Were it ours first, an interruption would hide its drift.
		taken = taken.Union(o.undesired(o.strays(i)))
	}
	if o.item.need == needsAdoption {
		taken = taken.Union(o.installed())
	}
	return taken.Union(o.undesired(o.ours)).Difference(o.toRelease())
}

// toRelease returns our fields that the add-on no longer sets and that keep their
// values: ignored fields, and the replicas, which an autoscaler is to take over.
// No autoscaler wakes a workload that is scaled to zero, so a zero goes.
func (o *ownership) toRelease() *fieldpath.Set {
	kept := o.item.ignored
	if integerAt(o.item.live, replicas...) > 0 && !o.item.resetsReplicas {
		kept = append(slices.Clip(kept), replicas)
	}
	released := fieldpath.NewSet()
	o.ours.Iterate(func(path fieldpath.Path) {
		if o.isUnder(path, kept...) && !o.isDesired(path) {
			released.Insert(path.Copy())
		}
	})
	return released
}

// reassigned returns managedFields in which the taken fields are ours alone and
// the released fields are not ours, or nil if that is so already.
func (o *ownership) reassigned(taken, released *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	version := o.item.desired.GetAPIVersion()
	ours := o.ours.Union(taken).Difference(released)
	ourEntry := metav1.ManagedFieldsEntry{Manager: o.manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: version}
	changed := !ours.Equals(o.ours)
	// What is inside a field that goes must go with it.
	going := o.undesired(taken)
	var entries []metav1.ManagedFieldsEntry
	var fields []*fieldpath.Set
	for i, entry := range o.entries {
		theirs := o.fields[i].Difference(taken).RecursiveDifference(going.Leaves())
		switch {
		case o.isOurs(entry):
			ourEntry.APIVersion = entry.APIVersion
			continue
		case entry.Manager == releasedManager:
			released = released.Union(theirs)
		default:
			entries, fields = append(entries, entry), append(fields, theirs)
		}
		changed = changed || !theirs.Equals(o.fields[i])
	}
	if !changed {
		return nil, nil
	}
	entries = append(entries, ourEntry, metav1.ManagedFieldsEntry{Manager: releasedManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: version})
	return withFields(entries, append(fields, ours, released))
}

// withFields gives each entry its fields, and drops those that have none.
func withFields(entries []metav1.ManagedFieldsEntry, fields []*fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	var kept []metav1.ManagedFieldsEntry
	for i, entry := range entries {
		text, err := fields[i].ToJSON()
		if err != nil {
			return nil, errors.WithStack(err)
		}
		entry.FieldsType, entry.FieldsV1 = "FieldsV1", metav1.NewFieldsV1(string(text))
		if !fields[i].Empty() {
			kept = append(kept, entry)
		}
	}
	return kept, nil
}

// takeOver prepares the live object's managedFields for the apply, which is also to remove the blockers.
func (p *pass) takeOver(ctx context.Context, i *item, blockers *fieldpath.Set) error {
	if i.live == nil {
		return nil
	}
	owned := p.liveOwnership(i)
	entries, err := owned.reassigned(owned.toTakeOver().Union(blockers), owned.toRelease())
	if err != nil || entries == nil {
		return err
	}
	return p.setManagedFields(ctx, i, entries)
}

// migrateManagedFields moves every entry to the desired API version. The server
// converts an applied object to each entry's version, and fails if a field is unknown there.
func (p *pass) migrateManagedFields(ctx context.Context, i *item) (migrated bool, _ error) {
	entries, version := i.live.GetManagedFields(), i.desired.GetAPIVersion()
	for n := range entries {
		migrated = migrated || entries[n].APIVersion != version
		entries[n].APIVersion = version
	}
	if !migrated {
		return false, nil
	}
	return true, p.setManagedFields(ctx, i, entries)
}

func (p *pass) setManagedFields(ctx context.Context, i *item, entries []metav1.ManagedFieldsEntry) error {
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{ResourceVersion: i.live.GetResourceVersion(), ManagedFields: entries}})
	if err != nil {
		return errors.WithStack(err)
	}
	patched, err := p.client(i).Patch(ctx, i.key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: names.FieldManager(p.Name)})
	if err == nil {
		i.live = patched
	}
	return err
}
