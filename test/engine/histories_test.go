package engine

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const stepsPerHistory = 7

// rareSeeds give histories in which a write arrives late, after its object has changed slots or
// its inventory has been made again. They depend on the order in which random numbers are drawn.
var rareSeeds = []int{487, 771, 1575, 1735, 2200, 2826, 3126, 3990, 4310}

func TestRandomHistories(t *testing.T) {
	seeds := sets.New(rareSeeds...)
	for offset := range *histories {
		seeds.Insert(*firstSeed + offset)
	}
	for _, seed := range sets.List(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(uint64(seed), 0)) //nolint:gosec // It must repeat.
			h := &history{fixture: newFixture(t), random: random}
			h.run()
		})
	}
}

// history takes random steps in a fixture.
type history struct {
	*fixture
	random *rand.Rand
}

func (h *history) run() {
	for _, s := range h.slots {
		h.edit(s)
	}
	for range stepsPerHistory {
		h.step(h.randomSlot())
	}

	// A revert can leave both slots wanting one object.
	for name := range h.slots[0].current() {
		h.slots[1].change(h.slots[1].current().with(name, absent))
	}
	h.converge()
}

func (h *history) step(s *slot) {
	switch h.random.IntN(10) {
	case 0, 1, 2:
		h.edit(s)
	case 3, 4:
		h.revert(s)
	case 5:
		h.move(s, h.otherSlot(s))
	case 6, 7:
		h.drift()
		h.syncAndCheck(s, h.randomFault())
	case 8:
		h.deliverLateWrites()
	case 9:
		h.remove(s, h.randomFault())
	}
}

func (h *history) oneIn(n int) bool { return h.random.IntN(n) == 0 }

func (h *history) randomSlot() *slot { return h.slots[h.random.IntN(len(h.slots))] }

func (h *history) randomName() string { return objectNames[h.random.IntN(len(objectNames))] }

// randomFault mostly picks a write, since little can go wrong at a read.
func (h *history) randomFault() fault {
	kind := faultKind(1 + h.random.IntN(len(faultNames)))
	switch h.random.IntN(5) {
	case 0, 1:
		return noFault
	case 2:
		return fault{kind: kind, nth: 1 + h.random.IntN(20)}
	}
	return fault{kind: kind, nth: 1 + h.random.IntN(5), writesOnly: true}
}

// edit adds, changes and drops objects. Some edits that fail are undone at once.
func (h *history) edit(s *slot) {
	before := s.current()
	next := before
	for range 4 {
		name := h.randomName()
		if h.otherSlot(s).current()[name] == absent {
			next = next.with(name, h.random.IntN(4))
		}
	}

	s.change(next)
	isReady := h.syncAndCheck(s, h.randomFault())
	if !isReady && h.oneIn(2) {
		s.change(before)
		h.syncAndCheck(s, noFault)
	}
}

func (h *history) revert(s *slot) {
	s.change(s.history[h.random.IntN(len(s.history))])
	h.syncAndCheck(s, h.randomFault())
}

// move gives some objects to the other slot. Either slot may go first.
func (h *history) move(from, to *slot) {
	for _, name := range objectNames {
		if from.current()[name] != absent && h.oneIn(2) {
			from.change(from.current().with(name, absent))
			to.change(to.current().with(name, 1+h.random.IntN(3)))
		}
	}
	first := h.randomSlot()
	h.syncAndCheck(first, h.randomFault())
	h.syncAndCheck(h.otherSlot(first), h.randomFault())
}

// drift has a person or a controller change or delete objects.
func (h *history) drift() {
	managers := []string{"kubectl-edit", "controller"}
	for range 2 {
		name := h.randomName()
		deletes := h.oneIn(3)
		manager := managers[h.random.IntN(len(managers))]
		live := h.live(name)
		if live == nil {
			continue
		}

		_, isProtected := h.protected[name]
		if deletes && !isProtected {
			h.record("%s is deleted", name)
			h.must(server.Delete(h.t.Context(), live))
			continue
		}
		h.record("%s changes %s", manager, name)
		patch := client.RawPatch(types.MergePatchType, []byte(testObjects[name].drift))
		h.must(server.Patch(h.t.Context(), live, patch, client.FieldOwner(manager)))
		// The Secret now has a key that Fleetwright did not write.
		if name == "secret" {
			h.protected[name] = live.GetUID()
		}
	}
	h.disturb()
}

// The change adds, updates, prunes and retains objects. It is interrupted at each request in turn, and then reverted.
func TestEveryRequestOfAChangeCanFail(t *testing.T) {
	before := revision{"first": 1, "second": 3, "claim": 1, "cron": 1}
	after := revision{"first": 2, "cron": 2, "lease": 1}
	for kind, name := range faultNames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The first fault that does not fire lies beyond the change's last request.
			nth := 1
			for fired := true; fired; nth++ {
				t.Run(fmt.Sprint("request ", nth), func(t *testing.T) {
					fired = false
					f := newFixture(t)
					s := f.slots[0]
					s.change(before)
					f.syncAndCheck(s, noFault)

					s.change(after)
					f.sync(s, fault{kind: kind, nth: nth})
					fired = f.injector.fired

					s.change(before)
					f.syncAndCheck(s, noFault)
					f.converge()
				})
			}
			if nth < 10 {
				t.Errorf("the change took only %d requests", nth)
			}
		})
	}
}
