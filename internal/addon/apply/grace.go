package apply

// This file guards against a mistake that leaves objects over. A change that would delete
// most objects waits for a confirmation, and any other deletion waits for a grace period.

import (
	"context"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Origin is what chose a slot's objects.
type Origin struct {
	Addon    v1alpha1.AddonReference `json:"addon"`
	Revision string                  `json:"revision"`
	// Overrides tells which of the revision's overrides matched the Cluster.
	Overrides string `json:"overrides,omitempty"`
}

// isNewRevision reports whether the cluster has another revision, or another add-on's revision.
func (p *pass) isNewRevision() bool {
	wanted := p.slot.Origin
	recorded := p.inventory.Origin
	return wanted.Addon != recorded.Addon || wanted.Revision != recorded.Revision
}

// onlyNodesChanged reports whether new leftovers can only belong to Nodes that have gone.
func (p *pass) onlyNodesChanged() bool {
	return p.request.FollowsNodes && p.slot.Origin == p.inventory.Origin
}

// isSwitch reports whether new leftovers come from anything but an edit, a rollback
// or the Nodes: from another add-on, other overrides, or a template's input. One
// mistyped label can cause that.
func (p *pass) isSwitch() bool {
	if !p.isNewRevision() {
		return !p.onlyNodesChanged()
	}
	return p.slot.Origin.Addon != p.inventory.Origin.Addon && !p.request.Rollback
}

// DeletesMost reports whether the deletion of so many of a slot's objects needs a confirmation.
func DeletesMost(deleted, total int) bool { return deleted >= 2 && 2*deleted > total }

// checkPruneIsConfirmed keeps all of a change out if it would delete most of the slot's
// objects, until a person confirms it.
func (p *pass) checkPruneIsConfirmed(ctx context.Context) error {
	isConfirmed := p.request.PruneConfirmed && (p.isNewRevision() || p.request.Rollback)
	if isConfirmed || p.onlyNodesChanged() {
		return nil
	}

	// Namespaces and CRDs are usually spared. Counting them would hide how much else goes.
	counts := func(recorded entry) bool {
		return recorded.LeftAt.IsZero() && !recorded.IsSpared(p.slot.DeletionScope)
	}
	total := len(filter(p.items, p.isYetToBeInherited))
	for _, recorded := range p.inventory.entries {
		if counts(recorded) {
			total++
		}
	}
	isMost := func(leftovers []*leftover) bool { return DeletesMost(len(leftovers), total) }

	// The inventory alone rules most changes out. The others take a look at the live objects.
	leaving := filter(p.leftovers(), func(l *leftover) bool { return counts(l.entry) })
	if !isMost(leaving) {
		return nil
	}
	if err := p.inspectLeftovers(ctx, leaving); err != nil {
		return err
	}
	toDelete := filter(leaving, (*leftover).isToBeDeleted)
	if !isMost(toDelete) {
		return nil
	}
	return p.requireConfirmation(toDelete, total)
}

// requireConfirmation stops the pass unless a person has confirmed these deletions. A new
// revision is confirmed on the hub, through PruneConfirmed.
func (p *pass) requireConfirmation(toDelete []*leftover, total int) error {
	example := toDelete[0].Key
	if p.isNewRevision() {
		state := condition.Stalled.Because(v1alpha1.WaitingForConfirmationReason,
			"Revision %s would delete %d of the %d objects here, such as %s, so none of it is applied",
			p.slot.Origin.Revision, len(toDelete), total, example)
		return stopError{state: state, waitingFor: v1alpha1.WaitingForPruneConfirmation}
	}

	word := p.confirmationWord(toDelete)
	if slices.Contains(p.slot.Confirmations, word) {
		return nil
	}
	p.result.AwaitedConfirmation = word
	state := condition.Stalled.Because(v1alpha1.WaitingForConfirmationReason,
		"A change of the Cluster would delete %d of the %d objects here, such as %s, so none of it is applied: check the Cluster's labels",
		len(toDelete), total, example)
	return stopError{state: state, waitingFor: v1alpha1.WaitingForPruneConfirmation}
}

// confirmationWord covers these very objects, so a word that is left in Git confirms no later mistake.
func (p *pass) confirmationWord(toDelete []*leftover) string {
	var uids []byte
	for _, l := range toDelete {
		uids = append(uids, l.live.GetUID()...)
	}
	return p.slot.Origin.Revision + "/prune-" + digest(uids)[:8]
}

// recordLeftovers notes when and why each object left. It must be called before recordOrigin.
func (p *pass) recordLeftovers(now time.Time) {
	inventory := p.inventory
	for _, i := range p.items {
		if recorded, ok := inventory.entries[i.key]; ok {
			recorded.LeftAt = time.Time{}
			recorded.Switched = false
			inventory.entries[i.key] = recorded
		}
	}

	leftAt := now.UTC()
	isSwitch := p.isSwitch()
	if !inventory.SwitchedAt.IsZero() {
		leftAt = inventory.SwitchedAt
		isSwitch = true
	}
	inventory.SwitchedAt = time.Time{}

	for _, l := range p.leftovers() {
		if !l.LeftAt.IsZero() {
			continue
		}
		l.LeftAt = leftAt
		l.Switched = isSwitch
		l.expectLateWrite(now)
		inventory.entries[l.Key] = l.entry
	}
}

// recordOrigin notes which revision the slot now follows, and what the hub knows of its history.
func (p *pass) recordOrigin() {
	inventory := p.inventory
	owner := p.slot.Owner
	if p.isNewRevision() || p.isClaimedBack() {
		inventory.AssignedAt = owner.lastAssignment()
	}
	if owner.RemovalCalledOffAt.After(inventory.RemovalCalledOffAt) {
		inventory.RemovalCalledOffAt = owner.RemovalCalledOffAt
	}
	inventory.Origin = p.slot.Origin
}

// dueAt returns when a leftover may be deleted.
func (p *pass) dueAt(l *leftover) time.Time {
	switch {
	case l.Switched:
		return l.LeftAt.Add(p.request.Grace)
	case p.request.Rollback:
		return l.LeftAt
	}
	return l.LeftAt.Add(p.request.EditGrace)
}

func (p *pass) isDue(l *leftover) bool { return !p.now().Before(p.dueAt(l)) }

// reportGracePeriod says in the result that leftovers are yet to be deleted. After an
// edit the slot is not Ready until then, so that its gates see the deletion too.
func (p *pass) reportGracePeriod(waiting []*leftover) {
	for _, l := range waiting {
		remaining := p.dueAt(l).Sub(p.now())
		p.retryAfter(max(remaining, time.Millisecond))
		if baseline := p.request.Memory.Baseline; l.Switched && baseline != nil && !l.LeftAt.Before(baseline.StartedAt) {
			p.result.PruneAt = later(p.result.PruneAt, p.dueAt(l))
		}
	}

	result := &p.result
	edited := filter(waiting, func(l *leftover) bool { return !l.Switched })
	switch {
	case len(edited) == 0:
		result.State = result.Phase.Because(result.Reason,
			"%s. What the Cluster had before its labels or its add-on changed, such as %s, is deleted at %s",
			result.Message, waiting[0].Key, p.dueAt(waiting[0]).Format(time.RFC3339))
	case result.Phase == condition.Ready:
		result.State = condition.Progressing.Because(v1alpha1.RemovingReason,
			"What has left the add-on, such as %s, is deleted at %s unless another add-on takes it over",
			edited[0].Key, p.dueAt(edited[0]).Format(time.RFC3339))
	}
}
