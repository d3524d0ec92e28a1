package apply

// This file keeps a watch from asking for a pass over what the last pass has seen already.
// Most of that is the echo of the pass's own writes. It also gathers the steps of a workload that rolls.

import (
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// progressDelay is how long the steps of workloads that are not ready are gathered for one pass. It is real time.
const progressDelay = 5 * time.Second

// sight is what a pass has seen of its slot's objects. A nil sight has seen nothing.
type sight struct {
	objects map[types.UID]*observation
	// counts says how many of the objects each topic has.
	counts map[topic]int
	// excusesNodes is true if some nodes are down. Any count of pods may then make a workload ready.
	excusesNodes bool
}

// sight returns what the pass has seen. It is nil if the result depends on more than the
// desired objects, such as a leftover or a retained object.
func (p *pass) sight() *sight {
	if !p.result.Complete || len(p.inventory.retained) > 0 {
		return nil
	}
	seen := &sight{
		objects:      make(map[types.UID]*observation, len(p.items)),
		counts:       map[topic]int{},
		excusesNodes: len(p.request.DownNodes) > 0,
	}
	for _, i := range p.items {
		if i.observed != nil {
			seen.objects[i.observed.uid] = i.observed
			seen.counts[i.topic()]++
		}
	}
	return seen
}

// has reports whether the object was seen just as it is.
func (s *sight) has(observed *observation) bool {
	if s == nil || !reflect.DeepEqual(s.objects[observed.uid], observed) {
		return false
	}
	// One copy is enough, and the watch keeps this copy anyway.
	s.objects[observed.uid] = observed
	return true
}

// isOnlyProgress reports whether a workload was seen as it is apart from its counts, and is still not ready.
func (s *sight) isOnlyProgress(observed *observation) bool {
	if s == nil || s.excusesNodes || !isRolling(observed) || !isRolling(s.objects[observed.uid]) {
		return false
	}
	withNewStatus := *s.objects[observed.uid]
	withNewStatus.status = observed.status
	return reflect.DeepEqual(&withNewStatus, observed)
}

func isRolling(observed *observation) bool {
	return observed != nil && observed.status.Workload != nil && observed.status.State == readiness.InProgress
}

// hasAll reports whether a topic's list has just those objects of the slot that were seen.
func (s *sight) hasAll(slot string, t topic, listed []*observation) bool {
	if s == nil {
		return false
	}
	count := 0
	for _, observed := range listed {
		isOfSlot := observed.slot == slot || s.objects[observed.uid] != nil
		if !isOfSlot {
			continue
		}
		if !s.has(observed) {
			return false
		}
		count++
	}
	return count == s.counts[t]
}

// slotEchoes is what is kept for one slot.
type slotEchoes struct {
	seen *sight
	// heard and listed collect what the watches say during a pass. They are nil between passes.
	heard  map[types.UID]*observation
	listed sets.Set[topic]
	// progressPass asks for the pass that reports progress, or is nil.
	progressPass *time.Timer
}

// echoes tells news from echoes, for each slot of a cluster.
type echoes struct {
	// list returns a topic's objects, or false if its watch cannot be trusted.
	list func(topic) ([]*observation, bool)
	// changed asks for a pass.
	changed func(slot string)

	mu    sync.Mutex
	slots map[string]*slotEchoes
}

// beginPass holds back what the watches say of a slot, since an echo can arrive before the answer to its write.
func (e *echoes) beginPass(slot string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cancelProgressPass(slot)
	e.slots[slot] = &slotEchoes{heard: map[types.UID]*observation{}, listed: sets.New[topic]()}
}

// endPass reports whether anything that was held back is news.
func (e *echoes) endPass(slot string, seen *sight) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	during := e.slots[slot]
	if during == nil {
		return false
	}
	e.slots[slot] = &slotEchoes{seen: seen}

	for _, observed := range during.heard {
		if e.needsPassNow(slot, observed) {
			return true
		}
	}
	for t := range during.listed {
		if e.hasNews(slot, t) {
			return true
		}
	}
	return false
}

// isNews reports whether an object's new observation calls for a pass now.
func (e *echoes) isNews(slot string, observed *observation) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := e.slots[slot]
	switch {
	case known == nil:
		return true
	case known.heard != nil:
		known.heard[observed.uid] = observed
		return false
	}
	return e.needsPassNow(slot, observed)
}

// needsPassNow plans a later pass if the observation shows only progress.
func (e *echoes) needsPassNow(slot string, observed *observation) bool {
	known := e.slots[slot]
	if known.seen.has(observed) {
		return false
	}
	if !known.seen.isOnlyProgress(observed) {
		return true
	}
	if known.progressPass == nil {
		known.progressPass = time.AfterFunc(progressDelay, func() { e.changed(slot) })
	}
	return false
}

func (e *echoes) cancelProgressPass(slot string) {
	if known := e.slots[slot]; known != nil && known.progressPass != nil {
		known.progressPass.Stop()
	}
}

// isListNews reports whether a topic's list, or the new state of its watch, calls for a pass now.
func (e *echoes) isListNews(slot string, t topic) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	known := e.slots[slot]
	switch {
	case known == nil:
		return true
	case known.listed != nil:
		known.listed.Insert(t)
		return false
	}
	return e.hasNews(slot, t)
}

func (e *echoes) hasNews(slot string, t topic) bool {
	listed, isTrusted := e.list(t)
	return !isTrusted || !e.slots[slot].seen.hasAll(slot, t, listed)
}

func (e *echoes) forget(slot string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cancelProgressPass(slot)
	delete(e.slots, slot)
}
