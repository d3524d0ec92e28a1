package apply

// This file keeps the list of retained objects. One that holds data stays on it
// until it returns, goes, is taken by another slot, or a person has it deleted.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func (r retainedEntry) object() v1alpha1.RetainedObject {
	return v1alpha1.RetainedObject{Group: r.Group, Kind: r.Kind, Namespace: r.Namespace, Name: r.Name, UID: r.UID, Reason: r.Reason}
}

func (r retainedEntry) entry() entry {
	return entry{Key: r.Key, UID: r.UID, UnsureUntil: r.UnsureUntil}
}

// leftover is for an object that is no longer retained. A handover that is called off is no edit, and so has the grace period.
func (r retainedEntry) leftover(now time.Time) *leftover {
	l := &leftover{entry: r.entry()}
	if r.Handover || now.Before(r.UnsureUntil) {
		l.LeftAt, l.Switched = now.UTC(), r.Handover
	}
	return l
}

// mayDeleteData reports whether a person has asked for this object to be deleted though it holds data.
func (p *pass) mayDeleteData(key Key, uid types.UID) bool {
	return p.DeleteData || slices.Contains(p.Confirmations, retainedEntry{Key: key, UID: uid}.object().DeleteWord())
}

// reviewRetained takes up the retained objects that have returned, and forgets those that are no longer the slot's.
func (p *pass) reviewRetained(ctx context.Context) error {
	for _, kept := range p.inventory.sortedRetained() {
		if p.byKey[kept.Key] != nil {
			delete(p.inventory.retained, kept.Key)
			p.inventory.entries[kept.Key] = kept.entry()
			continue
		}
		remains, err := p.remains(ctx, kept)
		if err != nil {
			return err
		}
		if remains {
			continue
		}
		delete(p.inventory.retained, kept.Key)
		if p.now().Before(kept.UnsureUntil) {
			// A late write may make it the slot's again.
			p.inventory.entries[kept.Key] = kept.leftover(p.now()).entry
		}
	}
	return nil
}

func (p *pass) remains(ctx context.Context, kept retainedEntry) (bool, error) {
	resource, served := p.apis.anyVersion(kept.groupKind())
	if !served {
		return p.apis.unanswered.Has(kept.Group), nil
	}
	isSame := func(seen *observation) bool {
		return seen != nil && seen.uid == kept.UID && (seen.slot == p.Name || seen.slot == "")
	}
	if cached, _ := p.cluster.watches.cached(topic{resource: resource.GroupVersionResource}, kept.Key); isSame(cached) {
		return true, nil
	}
	live, err := p.cluster.get(ctx, resource, kept.Key)
	if _, isRefusal := refusalIn(err); isRefusal {
		return true, nil
	}
	return live != nil && isSame(observe(live)), err
}

// retainedToReconsider returns the retained objects that may be deleted after all.
func (p *pass) retainedToReconsider() []*leftover {
	var found []*leftover
	for _, kept := range p.inventory.sortedRetained() {
		if kept.Handover || p.mayDeleteData(kept.Key, kept.UID) {
			found = append(found, kept.leftover(p.now()))
		}
	}
	return found
}

// protectData retains the leftovers that hold data, and then those that would take a retained object along.
func (p *pass) protectData(ctx context.Context, all []*leftover) error {
	index := p.newStorageIndex()
	protect := func(reasonOf func(*leftover) (string, error)) error {
		for _, l := range all {
			isProtected := l.retained != nil && !l.retained.Handover
			if l.live == nil || isProtected || p.mayDeleteData(l.Key, l.live.GetUID()) {
				continue
			}
			reason, err := reasonOf(l)
			if err != nil {
				return err
			}
			if reason != "" {
				l.retained = &retainedEntry{Key: l.Key, UID: l.live.GetUID(), Reason: reason}
			}
		}
		return nil
	}
	ownReason := func(l *leftover) (string, error) {
		if l.Adopted && p.request.Rollback && !l.Switched {
			return "it was adopted, so the rollback would delete what the cluster had before", nil
		}
		return index.reasonToKeep(ctx, l.live, p.Name)
	}
	if err := protect(ownReason); err != nil {
		return err
	}
	if !slices.ContainsFunc(all, (*leftover).isDoomed) {
		return nil
	}
	retained, err := p.indexRetained(ctx, all)
	if err != nil {
		return err
	}
	return protect(func(l *leftover) (string, error) { return retained.reasonToKeep(l.live), nil })
}

// indexRetained finds what the objects that any slot retains depend on.
func (p *pass) indexRetained(ctx context.Context, all []*leftover) (*dependents, error) {
	others, err := p.others()
	if err != nil {
		return nil, err
	}
	var entries []retainedEntry
	for _, inventory := range append(slices.Clip(others), p.inventory) {
		entries = append(entries, inventory.sortedRetained()...)
	}
	for _, l := range all {
		if l.retained != nil {
			entries = append(entries, *l.retained)
		}
	}
	index := p.newDependents()
	for _, kept := range entries {
		resource, served := p.apis.anyVersion(kept.groupKind())
		if !served || kept.Handover {
			continue
		}
		live, err := p.cluster.get(ctx, resource, kept.Key)
		if err == nil && live != nil {
			err = index.add(ctx, kept.Key, live)
		}
		if err != nil {
			return nil, err
		}
	}
	return index, nil
}

// retain moves a leftover to the list of retained objects.
func (p *pass) retain(l *leftover) {
	_, listed := p.inventory.retained[l.Key]
	delete(p.inventory.entries, l.Key)
	l.retained.UnsureUntil = l.UnsureUntil
	p.inventory.retained[l.Key] = *l.retained
	if l.retained.Handover {
		p.retryAfter(handoverRecheck)
	}
	if !listed {
		p.notice(Notice{Reason: v1alpha1.RetainedReason, Object: referenceTo(l.live), Message: fmt.Sprintf("Retained %s: %s", l.Key, l.retained.Reason)})
	}
}

// unretain keeps a leftover in the inventory, and off the list of retained objects.
func (p *pass) unretain(l *leftover) {
	delete(p.inventory.retained, l.Key)
	p.inventory.entries[l.Key] = l.entry
}
