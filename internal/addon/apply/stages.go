package apply

// This file writes a revision stage by stage, between a record of intent and a
// record of the outcome. Whatever interrupts it, the next pass knows which
// objects it cannot trust.

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// lateWriteWindow is twice as long as an API server works on a request by default.
const lateWriteWindow = 2 * time.Minute

// applyAll writes what is due. Once something stands in the way, the new
// revision goes no further, but what was applied before is still repaired.
func (p *pass) applyAll(ctx context.Context) error {
	blocked := !p.request.Rollback && slices.ContainsFunc(p.items, func(i *item) bool {
		return i.problem != nil && i.problem.Reason == v1alpha1.ObjectExistsReason
	})
	p.markLeftovers(p.now())
	p.noteWanted()
	if !blocked {
		p.inventory.NodeCondition = cmp.Or(p.request.NodeCondition, p.inventory.NodeCondition)
	}
	for current := range stages {
		staged := filter(p.items, func(i *item) bool { return i.stage() == current })
		p.backOffFromRivals(staged)
		due := filter(staged, func(i *item) bool { return i.isChange() && !blocked || i.isRepair() })
		if err := p.recordIntent(ctx, due, blocked); err != nil {
			return err
		}
		if err := each(ctx, due, p.write); err != nil {
			return err
		}
		// A rollback takes back all that it can: the next stage may be what is broken.
		blocked = blocked || !p.request.Rollback && slices.ContainsFunc(staged, (*item).blocksLaterStages)
	}
	for _, i := range p.items {
		p.recordOutcome(i)
	}
	p.noteWanted()
	p.inventory.Memo = p.request.Memo
	if err := p.saveInventory(ctx); err != nil {
		return err
	}
	if p.inventory.secret == nil {
		return nil
	}
	return p.recordOwnerIfUnrecorded(ctx)
}

func (i *item) isChange() bool {
	return i.problem == nil && (i.need == needsChange || i.need == needsAdoption)
}

func (i *item) isRepair() bool { return i.problem == nil && i.need == needsRepair }

func (i *item) blocksLaterStages() bool {
	if i.problem != nil {
		// A rival must not hold a rollout up, nor an API that a later stage may bring.
		return i.need != needsRepair && i.problem.Reason != v1alpha1.WaitingForAPIReason
	}
	return i.key.isCRD() && (i.seen == nil || !i.seen.ready())
}

// recordIntent makes sure that the stored inventory has a stage's writes as pending.
// It adds the changes of the later stages too, to save a write for each. The repair of
// a live object needs no record: it is made on the condition that the object is as it was read.
func (p *pass) recordIntent(ctx context.Context, due []*item, blocked bool) error {
	intended := filter(due, func(i *item) bool { return i.isChange() || i.live == nil })
	if len(intended) == 0 {
		return nil
	}
	p.result.Touched = p.result.Touched || slices.ContainsFunc(intended, (*item).isChange)
	isUnrecorded := slices.ContainsFunc(intended, func(i *item) bool { return !p.inventory.entries[i.key].Pending })
	if isUnrecorded && !blocked {
		later := filter(p.items, func(i *item) bool { return i.isChange() && i.stage() > due[0].stage() })
		intended = append(intended, later...)
	}
	for _, i := range intended {
		p.markPending(i)
	}
	return p.saveInventory(ctx)
}

func (p *pass) markPending(i *item) {
	recorded := p.inventory.entries[i.key]
	recorded.Key, recorded.Pending = i.key, true
	recorded.Adopted = recorded.Adopted || i.need == needsAdoption
	if p.takesReplicas(i) {
		recorded.ReplicasBefore = integerAt(i.live, replicas...)
	}
	p.inventory.entries[i.key] = recorded
}

// recordOutcome brings an object's entry up to date after the stages.
func (p *pass) recordOutcome(i *item) {
	recorded, listed := p.inventory.entries[i.key]
	mayArriveLate := p.interrupted.Has(i.key) && recorded.isUnanswered()
	switch {
	case i.written:
		recorded = entry{
			Key: i.key, UID: i.seen.uid, Generation: i.seen.generation, Digest: i.digest,
			Fields: p.fingerprint(i, i.seen), Content: i.content, UnsureUntil: recorded.UnsureUntil,
			Adopted: recorded.Adopted, ReplicasBefore: recorded.ReplicasBefore,
		}
	case i.verified:
		recorded.Key, recorded.UID, recorded.Digest = i.key, i.seen.uid, i.digest
		recorded.Pending, recorded.Refused = false, false
	case !listed:
		return
	case i.attempted:
		recorded.Refused = recorded.Pending && !isTimeout(i.refusal)
	case !p.interrupted.Has(i.key):
		recorded.Pending = false
	}
	if mayArriveLate && !recorded.isUnanswered() {
		recorded.UnsureUntil = p.now().Add(lateWriteWindow).UTC()
	}
	if i.job != "" {
		recorded.Job = i.job
	}
	wasNeverWritten := recorded.UID == "" && !recorded.Pending
	if wasNeverWritten && (i.live == nil || i.need == needsAdoption) {
		delete(p.inventory.entries, i.key)
		return
	}
	p.inventory.entries[i.key] = recorded
}

// isUnanswered reports whether a write may have been sent that got no answer.
func (e entry) isUnanswered() bool { return e.Pending && !e.Refused }

// expectLateWrite is for a leftover: its pending write is given up, and may yet arrive.
func (e *entry) expectLateWrite(now time.Time) {
	if e.isUnanswered() && e.UnsureUntil.IsZero() {
		e.UnsureUntil = now.Add(lateWriteWindow).UTC()
	}
}

// isUnsure reports whether a write of ours may have changed the object behind the record.
func (e entry) isUnsure(now time.Time) bool { return e.Pending || now.Before(e.UnsureUntil) }
