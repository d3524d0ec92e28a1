package apply

// This file decides on objects that exist and are not the slot's: whether they
// are adopted, handed over by another slot, or in the way.

import (
	"context"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// surveyUnlabelled decides on an object that exists without the slot's label.
func (p *pass) surveyUnlabelled(ctx context.Context, i *item, recorded entry) error {
	exists := func(advice string) {
		i.fail(condition.Stalled.Because(v1alpha1.ObjectExistsReason, "%s already exists %s", i.key, advice))
	}
	holder, err := p.holder(i.key, i.seen, recorded)
	switch {
	case err != nil:
		return err
	case holder != "":
		p.mu.Lock()
		p.holders.Insert(holder)
		p.mu.Unlock()
		exists("in slot " + holder + ", and is handed over in place once that slot lets it go: take it out of that add-on, or delete that add-on. " +
			"If the slot has no add-on any more, delete Secret " + inventoryNamespace + "/" + names.Inventory(holder))
		return nil
	// A handover that was interrupted has already made the other slot's fields ours.
	case wasDeliveredFor(i.seen.slot, i.seen.owners), i.seen.slot != "" && wasDeliveredFor(p.Name, i.seen.owners):
		i.need = needsAdoption
		return nil
	case recorded.UID == i.seen.uid:
		return nil
	}
	i.need = needsAdoption
	switch p.request.Settings.Adopt {
	case v1alpha1.AdoptAlways:
	case v1alpha1.AdoptIfIdentical:
		identical, err := p.isIdentical(ctx, i)
		if err == nil && !identical {
			exists("and differs: make them the same, or set adopt to Always to overwrite it")
		}
		return p.refused(i, "compared", err)
	case v1alpha1.AdoptNever:
		exists("and is not Fleetwright's: set adopt to IfIdentical or Always to take it over in place, or delete it")
	}
	return nil
}

// wasDeliveredFor reports whether a slot applied an object. Its label alone is
// also on copies, and on what controllers make of a template.
func wasDeliveredFor(slot string, owners []metav1.ManagedFieldsEntry) bool {
	return slot != "" && slices.ContainsFunc(owners, func(owner metav1.ManagedFieldsEntry) bool { return owner.Manager == names.FieldManager(slot) })
}

// holder returns the other slot that has a live object, if one does. Two slots
// that raced may both list it; then the label decides.
func (p *pass) holder(key Key, seen *observation, recorded entry) (string, error) {
	others, err := p.others()
	for _, other := range others {
		theirs, listed := other.entries[key]
		stillHas := listed && theirs.LeftAt.IsZero() || other.unreadable
		lostItsLabel := seen.slot == "" && theirs.UID == seen.uid && recorded.UID != seen.uid
		if stillHas && (seen.slot == other.slot || lostItsLabel) {
			return other.slot, nil
		}
	}
	return "", err
}

// noteWanted records the objects of other slots that this slot has yet to take,
// so that those slots do not delete them.
func (p *pass) noteWanted() {
	p.inventory.Wanted = nil
	for _, i := range p.items {
		if i.seen != nil && i.seen.slot != "" && i.seen.slot != p.Name {
			p.inventory.Wanted = append(p.inventory.Wanted, i.key)
		}
	}
}

func (c *Cluster) noteBlockers(slot string, holders sets.Set[string]) {
	if len(holders) == 0 {
		c.blockedBy.Delete(slot)
	} else {
		c.blockedBy.Store(slot, holders)
	}
}

// wakeSlotsBlockedBy is called when a slot's inventory changes, which no watch reports.
func (c *Cluster) wakeSlotsBlockedBy(holder string) {
	c.blockedBy.Range(func(key, value any) bool {
		slot, _ := key.(string)
		if holders, _ := value.(sets.Set[string]); holders.Has(holder) {
			c.watches.changed(slot)
		}
		return true
	})
}

// isIdentical asks the API server, which knows the defaults, whether adopting
// the object would change more than its metadata.
func (p *pass) isIdentical(ctx context.Context, i *item) (bool, error) {
	if err := p.Proceed(ctx); err != nil {
		return false, err
	}
	dryRun := []string{metav1.DryRunAll}
	result, err := p.client(i).Apply(ctx, i.key.Name, p.toApply(i), metav1.ApplyOptions{FieldManager: names.FieldManager(p.Name), Force: true, DryRun: dryRun})
	isSame := func() bool { return err == nil && reflect.DeepEqual(body(result), body(i.live)) }
	// An apply leaves the fields that adoption would remove.
	owned := p.liveOwnership(i)
	removed := owned.undesired(owned.toTakeOver())
	if isSame() && !removed.Empty() {
		stripped := result.DeepCopy()
		removed.Iterate(func(path fieldpath.Path) { fieldref.Remove(stripped.Object, path) })
		result, err = p.client(i).Update(ctx, stripped, metav1.UpdateOptions{DryRun: dryRun})
	}
	if isImmutable(err) {
		return false, nil
	}
	return isSame(), err
}
