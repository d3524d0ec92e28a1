package apply

// This file backs off from repairs that somebody keeps undoing.

import (
	"fmt"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const (
	// freeRepairs are made at once. A person edits an object a few times, but a controller does not stop.
	freeRepairs = 5
	// freeAnonymousRepairs is for a deletion. Nobody can be named for it, and an object that
	// is gone does more harm.
	freeAnonymousRepairs = 20
	initialBackoff       = 15 * time.Second
	maxBackoff           = 5 * time.Minute
	// backoffResetAfter is how long an object must be left alone for its backoff to be forgotten.
	backoffResetAfter = 3 * time.Minute
)

// conflict is a dispute over one object between a slot and another writer.
type conflict struct {
	slot   string
	object Key
	// writer names the other field managers, or is empty if none is known.
	writer string
}

type repairHistory struct {
	count int
	// notBefore is the earliest time for another repair.
	notBefore time.Time
}

// repairBackoff counts repairs. It is only in memory: losing it costs a few more writes.
type repairBackoff struct {
	mu        sync.Mutex
	histories map[conflict]repairHistory
}

func newRepairBackoff() *repairBackoff {
	return &repairBackoff{histories: map[conflict]repairHistory{}}
}

// remaining returns how long a repair must be put off.
func (b *repairBackoff) remaining(c conflict, now time.Time) time.Duration {
	b.mu.Lock()
	defer b.mu.Unlock()
	return max(0, b.histories[c].notBefore.Sub(now))
}

func (b *repairBackoff) recordRepair(c conflict, now time.Time) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.histories, func(_ conflict, history repairHistory) bool {
		return now.Sub(history.notBefore) > backoffResetAfter
	})

	free := freeRepairs
	if c.writer == "" {
		free = freeAnonymousRepairs
	}
	history := repairHistory{count: b.histories[c].count + 1, notBefore: now}
	if history.count >= free {
		doublings := min(history.count-free, 8)
		history.notBefore = now.Add(min(initialBackoff<<doublings, maxBackoff))
	}
	b.histories[c] = history
}

func (b *repairBackoff) forget(slot string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	maps.DeleteFunc(b.histories, func(c conflict, _ repairHistory) bool { return c.slot == slot })
}

// drift is what somebody else did to an object.
type drift struct {
	conflict conflict
	// description completes "The object was". It names fields, but never their values.
	description string
}

func (p *pass) driftOf(i *item) drift {
	result := drift{conflict: conflict{slot: p.slot.Name, object: i.key}}
	if i.live == nil {
		result.description = "deleted"
		return result
	}

	managers, field := p.observedOwnership(i, i.observed).otherWriters()
	result.conflict.writer = strings.Join(managers, ", ")
	if result.conflict.writer == "" {
		result.description = "stripped of a field"
		return result
	}
	if p.isConfidential(i) {
		field = field[:1] // Keys and names further in came from a Secret too.
	}
	result.description = fmt.Sprintf("changed at %s by field manager %s", field, result.conflict.writer)
	return result
}

// postponeContestedRepairs puts off the repairs that somebody keeps undoing.
func (p *pass) postponeContestedRepairs(items []*item) {
	for _, i := range filter(items, (*item).isRepair) {
		found := p.driftOf(i)
		wait := p.cluster.backoff.remaining(found.conflict, p.now())
		if wait <= 0 {
			continue
		}
		i.fail(causeRepairBackoff, condition.Stalled.Because(v1alpha1.FieldContestedReason,
			"%s keeps being %s, so it is restored less and less often: stop the other writer, or list the field under ignore",
			i.key, found.description))
		p.retryAfter(wait)
	}
}
