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

// story picks a history's steps.
type story struct {
	*world
	random *rand.Rand
}

// rareSeeds give histories in which a write arrives late, after its object has changed slots or its inventory has been made again.
var rareSeeds = []int{487, 771, 1575, 1735, 2200, 2826, 3126, 3990, 4310}

func TestRandomHistories(t *testing.T) {
	seeds := sets.New(rareSeeds...)
	for seed := *firstSeed; seed < *firstSeed+*histories; seed++ {
		seeds.Insert(seed)
	}
	for _, seed := range sets.List(seeds) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			s := &story{world: newWorld(t), random: rand.New(rand.NewPCG(uint64(seed), 0))} //nolint:gosec // It must repeat.
			s.tell()
		})
	}
}

func (s *story) tell() {
	for _, owner := range s.slots {
		s.edit(owner, s.otherThan(owner))
	}
	for range stepsPerHistory {
		actor := s.slots[s.random.IntN(2)]
		other := s.otherThan(actor)
		switch s.random.IntN(10) {
		case 0, 1, 2:
			s.edit(actor, other)
		case 3, 4:
			s.revert(actor)
		case 5:
			s.move(actor, other)
		case 6, 7:
			s.drift()
			s.syncAndCheck(actor, s.fault())
		case 8:
			s.deliverLateWrites()
		case 9:
			s.remove(actor, s.fault())
		}
	}
	// A revert can leave both slots wanting one object.
	for name := range s.slots[0].current() {
		s.slots[1].change(s.slots[1].current().with(name, 0))
	}
	s.converge()
}

func (s *story) otherThan(one *slot) *slot {
	if one == s.slots[0] {
		return s.slots[1]
	}
	return s.slots[0]
}

func (s *story) name() string { return specimenNames[s.random.IntN(len(specimenNames))] }

// fault mostly picks a write, since little can go wrong at a read.
func (s *story) fault() fault {
	kind := faultKind(1 + s.random.IntN(len(faultNames)))
	switch s.random.IntN(5) {
	case 0, 1:
		return fault{}
	case 2:
		return fault{kind: kind, nth: 1 + s.random.IntN(20)}
	}
	return fault{kind: kind, nth: 1 + s.random.IntN(5), writesOnly: true}
}

// edit adds, changes and drops objects. Some edits are undone at once.
func (s *story) edit(actor, other *slot) {
	before := actor.current()
	next := before
	for range 4 {
		if name := s.name(); other.current()[name] == 0 {
			next = next.with(name, s.random.IntN(4))
		}
	}
	actor.change(next)
	if !s.syncAndCheck(actor, s.fault()) && s.random.IntN(2) == 0 {
		actor.change(before)
		s.syncAndCheck(actor, fault{})
	}
}

func (s *story) revert(actor *slot) {
	actor.change(actor.history[s.random.IntN(len(actor.history))])
	s.syncAndCheck(actor, s.fault())
}

// move gives an object to the other slot. Either slot may go first.
func (s *story) move(from, to *slot) {
	for _, name := range specimenNames {
		if from.current()[name] != 0 && s.random.IntN(2) == 0 {
			from.change(from.current().with(name, 0))
			to.change(to.current().with(name, 1+s.random.IntN(3)))
		}
	}
	first := s.slots[s.random.IntN(2)]
	s.syncAndCheck(first, s.fault())
	s.syncAndCheck(s.otherThan(first), s.fault())
}

// drift has a person or a controller change or delete objects.
func (s *story) drift() {
	for range 2 {
		name := s.name()
		deletes, manager := s.random.IntN(3) == 0, []string{"kubectl-edit", "controller"}[s.random.IntN(2)]
		live := s.live(name)
		_, isProtected := s.protected[name]
		switch {
		case live == nil:
		case deletes && !isProtected:
			s.note("%s is deleted", name)
			s.must(server.Delete(s.t.Context(), live))
		default:
			s.note("%s changes %s", manager, name)
			s.must(server.Patch(s.t.Context(), live, client.RawPatch(types.MergePatchType, []byte(specimens[name].drift)), client.FieldOwner(manager)))
			if name == "secret" {
				s.protected[name] = live.GetUID()
			}
		}
	}
	s.disturb()
}

// The change adds, updates, prunes and retains objects. It is interrupted at each request in turn, and then reverted.
func TestEveryRequestOfAChangeCanFail(t *testing.T) {
	before := revision{"first": 1, "second": 3, "claim": 1, "cron": 1}
	after := revision{"first": 2, "cron": 2, "lease": 1}
	for kind, name := range faultNames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			nth := 1
			for struck := true; struck; nth++ {
				t.Run(fmt.Sprint("request ", nth), func(t *testing.T) {
					struck = false
					w := newWorld(t)
					s := w.slots[0]
					s.change(before)
					w.syncAndCheck(s, fault{})
					s.change(after)
					w.sync(s, fault{kind: kind, nth: nth})
					struck = w.injector.struck
					s.change(before)
					w.syncAndCheck(s, fault{})
					w.converge()
				})
			}
			if nth < 10 {
				t.Errorf("the change took only %d requests", nth)
			}
		})
	}
}
