package apply

// Server-side apply removes a field only if the slot alone owns it and no longer sets it.
// This file edits managedFields before an apply, so that the right fields go and stay.

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// releasedManager owns the fields that have left an add-on and keep their values.
const releasedManager = "fleetwright.dev/released"

// takeOver prepares the live object's managedFields for the apply, which is also to remove toRemove.
func (p *pass) takeOver(ctx context.Context, i *item, toRemove *fieldpath.Set) error {
	if i.live == nil {
		return nil
	}
	owned := p.liveOwnership(i)
	entries, err := owned.reassign(owned.toTakeOver().Union(toRemove), owned.toRelease())
	if err != nil || entries == nil {
		return err
	}
	return p.setManagedFields(ctx, i, entries)
}

// undesired returns the given fields that the add-on neither sets nor ignores.
func (o *ownership) undesired(fields *fieldpath.Set) *fieldpath.Set {
	return o.filter(fields, func(path fieldpath.Path) bool { return !o.isDesired(path) })
}

// toTakeOver returns the fields that are to be ours alone: the foreign fields, the fields that
// the add-on has dropped and, on adoption, the fields of whoever installed the object.
func (o *ownership) toTakeOver() *fieldpath.Set {
	taken := fieldpath.NewSet()
	if o.item.key.isNamespace() {
		return taken
	}
	for index := range o.entries {
		// A desired field is left to the apply. If it became ours first, an interruption would hide its drift.
		taken = taken.Union(o.undesired(o.foreignFields(index)))
	}
	if o.item.need == needsAdoption {
		taken = taken.Union(o.installedFields())
	}
	dropped := o.undesired(o.ours)
	return taken.Union(dropped).Difference(o.toRelease())
}

// toRelease returns our fields that the add-on no longer sets and that keep their
// values: ignored fields, and the replicas, which an autoscaler is to take over.
// No autoscaler wakes a workload that is scaled to zero, so a zero is not kept.
func (o *ownership) toRelease() *fieldpath.Set {
	kept := slices.Clone(o.item.ignored)
	keepsReplicas := integerAt(o.item.live, replicasField...) > 0 && !o.item.resetsReplicas
	if keepsReplicas {
		kept = append(kept, replicasField)
	}

	released := fieldpath.NewSet()
	o.ours.Iterate(func(path fieldpath.Path) {
		if o.isUnder(path, kept...) && !o.isDesired(path) {
			released.Insert(path.Copy())
		}
	})
	return released
}

// managerFields is an entry of managedFields with the fields that it is to have.
type managerFields struct {
	entry  metav1.ManagedFieldsEntry
	fields *fieldpath.Set
}

// reassign returns managedFields in which the taken fields are ours alone and the
// released fields are not ours. It returns nil if that is so already.
func (o *ownership) reassign(taken, released *fieldpath.Set) ([]metav1.ManagedFieldsEntry, error) {
	version := o.item.desired.GetAPIVersion()
	ours := managerFields{
		entry:  metav1.ManagedFieldsEntry{Manager: o.manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: version},
		fields: o.ours.Union(taken).Difference(released),
	}
	nobodys := managerFields{
		entry:  metav1.ManagedFieldsEntry{Manager: releasedManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: version},
		fields: released,
	}
	hasChanged := !ours.fields.Equals(o.ours)

	// What is inside a field that goes must go with it.
	going := o.undesired(taken).Leaves()
	var others []managerFields
	for index, entry := range o.entries {
		if o.isOurs(entry) {
			ours.entry.APIVersion = entry.APIVersion
			continue
		}
		remaining := o.fields[index].Difference(taken).RecursiveDifference(going)
		if !remaining.Equals(o.fields[index]) {
			hasChanged = true
		}
		if entry.Manager == releasedManager {
			nobodys.fields = nobodys.fields.Union(remaining)
		} else {
			others = append(others, managerFields{entry: entry, fields: remaining})
		}
	}

	if !hasChanged {
		return nil, nil
	}
	return encodeManagedFields(append(others, ours, nobodys))
}

// encodeManagedFields gives each entry its fields, and drops the entries that have none.
func encodeManagedFields(managers []managerFields) ([]metav1.ManagedFieldsEntry, error) {
	var entries []metav1.ManagedFieldsEntry
	for _, manager := range managers {
		if manager.fields.Empty() {
			continue
		}
		text, err := manager.fields.ToJSON()
		if err != nil {
			return nil, errors.WithStack(err)
		}
		entry := manager.entry
		entry.FieldsType = "FieldsV1"
		entry.FieldsV1 = metav1.NewFieldsV1(string(text))
		entries = append(entries, entry)
	}
	return entries, nil
}

// migrateManagedFields moves every entry to the desired API version, and reports whether any
// entry had another. The server converts an applied object to each entry's version, and fails if
// a field is unknown there.
func (p *pass) migrateManagedFields(ctx context.Context, i *item) (bool, error) {
	entries := i.live.GetManagedFields()
	version := i.desired.GetAPIVersion()
	hasOtherVersion := func(entry metav1.ManagedFieldsEntry) bool { return entry.APIVersion != version }
	if !slices.ContainsFunc(entries, hasOtherVersion) {
		return false, nil
	}

	for index := range entries {
		entries[index].APIVersion = version
	}
	return true, p.setManagedFields(ctx, i, entries)
}

func (p *pass) setManagedFields(ctx context.Context, i *item, entries []metav1.ManagedFieldsEntry) error {
	metadata := metav1.ObjectMeta{ResourceVersion: i.live.GetResourceVersion(), ManagedFields: entries}
	patch, err := json.Marshal(metav1.PartialObjectMetadata{ObjectMeta: metadata})
	if err != nil {
		return errors.WithStack(err)
	}
	patched, err := p.client(i).Patch(ctx, i.key.Name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: p.fieldManager()})
	if err != nil {
		return err
	}
	i.live = patched
	return nil
}
