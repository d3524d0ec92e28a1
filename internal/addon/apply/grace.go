package apply

// This file guards against a mistake that leaves objects over: it holds a change
// that would delete most of them, and has the others wait.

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

func (o Origin) hasRevisionOf(other Origin) bool {
	return o.Addon == other.Addon && o.Revision == other.Revision
}

// onlyNodesChanged reports whether new leftovers can only be those of Nodes that have gone.
func (p *pass) onlyNodesChanged() bool {
	return p.request.FollowsNodes && p.Origin == p.inventory.Origin
}

// isSwitch reports whether new leftovers come from anything but an edit, a rollback
// or the Nodes: from another add-on, other overrides, or a template's input. One
// mistyped label does that.
func (p *pass) isSwitch() bool {
	if p.Origin.hasRevisionOf(p.inventory.Origin) {
		return !p.onlyNodesChanged()
	}
	return p.Origin.Addon != p.inventory.Origin.Addon && !p.request.Rollback
}

// guardPrune keeps a change out, whole, if it would delete most of the slot's objects.
func (p *pass) guardPrune(ctx context.Context) error {
	isNewRevision := !p.Origin.hasRevisionOf(p.inventory.Origin)
	if isNewRevision && p.request.PruneConfirmed || p.onlyNodesChanged() {
		return nil
	}
	// Namespaces and CRDs are mostly left, and would hide how much else goes.
	all := 0
	for key, recorded := range p.inventory.entries {
		if !key.IsSpared(p.DeletionScope) && recorded.LeftAt.IsZero() {
			all++
		}
	}
	isMost := func(doomed []*leftover) bool { return len(doomed) >= 2 && 2*len(doomed) > all }
	doomed := filter(p.leftovers(), func(l *leftover) bool { return l.LeftAt.IsZero() && !l.IsSpared(p.DeletionScope) })
	if !isMost(doomed) {
		return nil
	}
	if err := p.inspect(ctx, doomed); err != nil {
		return err
	}
	doomed = filter(doomed, (*leftover).isDoomed)
	if !isMost(doomed) {
		return nil
	}
	if isNewRevision {
		p.result.WaitingFor = v1alpha1.WaitingForPruneConfirmation
		return stopped{condition.Stalled.Because(v1alpha1.WaitingForConfirmationReason,
			"Revision %s would delete %d of the %d objects here, such as %s, so none of it is applied", p.Origin.Revision, len(doomed), all, doomed[0].Key)}
	}
	word := p.pruneWord(doomed)
	if slices.Contains(p.Confirmations, word) {
		return nil
	}
	p.result.AwaitedConfirmation = word
	p.result.WaitingFor = v1alpha1.WaitingForPruneConfirmation
	return stopped{condition.Stalled.Because(v1alpha1.WaitingForConfirmationReason,
		"A change of the Cluster would delete %d of the %d objects here, such as %s, so none of it is applied: check the Cluster's labels", len(doomed), all, doomed[0].Key)}
}

// pruneWord covers these very objects, so a word that is left in Git covers no later mistake.
func (p *pass) pruneWord(doomed []*leftover) string {
	var uids []byte
	for _, l := range doomed {
		uids = append(uids, l.live.GetUID()...)
	}
	return p.Origin.Revision + "/prune-" + digest(uids)[:8]
}

// markLeftovers notes when and why each object left, and what the slot now follows.
func (p *pass) markLeftovers(now time.Time) {
	inventory := p.inventory
	for _, i := range p.items {
		if recorded, listed := inventory.entries[i.key]; listed {
			recorded.LeftAt, recorded.Switched = time.Time{}, false
			inventory.entries[i.key] = recorded
		}
	}
	for _, l := range p.leftovers() {
		if !l.LeftAt.IsZero() {
			continue
		}
		l.LeftAt, l.Switched = now.UTC(), p.isSwitch()
		if !inventory.SwitchedAt.IsZero() {
			l.LeftAt, l.Switched = inventory.SwitchedAt, true
		}
		l.expectLateWrite(now)
		inventory.entries[l.Key] = l.entry
	}
	if !p.Origin.hasRevisionOf(inventory.Origin) || p.isClaimedBack() {
		inventory.AssignedAt = p.Owner.lastAssignment()
	}
	if p.Owner.RemovalCalledOffAt.After(inventory.RemovalCalledOffAt) {
		inventory.RemovalCalledOffAt = p.Owner.RemovalCalledOffAt
	}
	inventory.Origin, inventory.SwitchedAt = p.Origin, time.Time{}
}

// dueAt is when a leftover may be deleted.
func (p *pass) dueAt(l *leftover) time.Time {
	switch {
	case l.Switched:
		return l.LeftAt.Add(p.request.Grace)
	case p.request.Rollback:
		return l.LeftAt
	}
	return l.LeftAt.Add(p.request.EditGrace)
}

// announceGrace says in the result that a leftover is yet to be deleted. After an
// edit the slot is not Ready until then, so that its gates see the deletion too.
func (p *pass) announceGrace(waiting []*leftover) {
	for _, l := range waiting {
		p.retryAfter(max(p.dueAt(l).Sub(p.now()), time.Millisecond))
	}
	first, result := waiting[0], &p.result
	edited := slices.IndexFunc(waiting, func(l *leftover) bool { return !l.Switched })
	switch {
	case edited < 0:
		result.State = result.Phase.Because(result.Reason, "%s. What the Cluster had before its labels or its add-on changed, such as %s, is deleted at %s",
			result.Message, first.Key, p.dueAt(first).Format(time.RFC3339))
	case result.Phase == condition.Ready:
		result.State = condition.Progressing.Because(v1alpha1.RemovingReason, "What has left the add-on, such as %s, is deleted at %s unless another add-on takes it over",
			waiting[edited].Key, p.dueAt(waiting[edited]).Format(time.RFC3339))
	}
}
