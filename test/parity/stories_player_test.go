package parity

// This file plays a story in one pool, and says how it ended.

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	storyPollInterval = time.Second
	// storyRestsAfter is how long no Machine must change before a named wait ends a story.
	// It is longer than any pause between two events.
	storyRestsAfter = 15 * time.Second
	// storyStuckAfter is how long no Machine must change before a pool is stuck. It outlasts the
	// startup timeout and a repeated request together, but not a replacement backoff of 5 minutes.
	storyStuckAfter = 3 * time.Minute
	// storyMostMachines ends a story that never stops making Machines. A count, unlike a time, does not depend on the load.
	storyMostMachines = 60
)

type storyResult string

const (
	storyConverged storyResult = "converged"
	storyWaiting   storyResult = "waiting"
	storyStuck     storyResult = "stuck"
)

type storyEnding struct {
	result storyResult
	took   time.Duration
	// waits are the named waits, if the result is storyWaiting.
	waits []string
	// account has all that happened and the last state, for the message of a failure.
	account string
}

func (e storyEnding) String() string {
	return strings.TrimSpace(fmt.Sprintf("%s after %s %s", e.result, e.took.Round(time.Second), strings.Join(e.waits, ", ")))
}

// storyPlayer plays the events, boots the hosts and, under OnDelete, deletes the outdated Machines.
type storyPlayer struct {
	pool  *storyPool
	story poolStory

	// events are still to come.
	events []storyEvent
	// hostsToStall is how many of the next hosts never boot.
	hostsToStall int
	// original, booted, broken and late hold names of Machines. See storyState for the last two.
	original, booted, broken, late sets.Set[string]
	// phases has the last phase that was seen of each Machine.
	phases map[string]string

	startedAt, lastEventAt, lastChangeAt time.Time
	history                              []string
}

func newStoryPlayer(pool *storyPool, story poolStory) *storyPlayer {
	now := time.Now()
	return &storyPlayer{
		pool:         pool,
		story:        story,
		events:       story.events,
		booted:       sets.New[string](),
		broken:       sets.New[string](),
		late:         sets.New[string](),
		startedAt:    now,
		lastEventAt:  now,
		lastChangeAt: now,
	}
}

func (p *storyPlayer) play(ctx context.Context) (storyEnding, error) {
	for {
		state, err := p.pool.read(ctx)
		if err != nil {
			return storyEnding{}, err
		}
		state.broken = p.broken
		state.late = p.late
		p.observe(state)
		ending, hasEnded := p.ending(state)
		if hasEnded {
			return ending, nil
		}
		if err := p.act(ctx, state); err != nil {
			return storyEnding{}, err
		}
		time.Sleep(storyPollInterval)
	}
}

// record notes a change in the pool.
func (p *storyPlayer) record(format string, args ...any) {
	p.lastChangeAt = time.Now()
	p.history = append(p.history, p.lastChangeAt.UTC().Format(time.TimeOnly)+" "+fmt.Sprintf(format, args...))
}

func (p *storyPlayer) observe(state storyState) {
	phases := map[string]string{}
	for _, machine := range state.machines {
		phases[machine.Name] = state.phaseOf(machine)
		if phases[machine.Name] != p.phases[machine.Name] {
			p.record("%s is %s", machine.Name, phases[machine.Name])
		}
		// A starved test machine can make a good host miss the timeout. The margin is for the time between two polls.
		isOverdue := state.now.Sub(machine.CreationTimestamp.Time) > storyStartupTimeout-5*storyPollInterval
		if isOverdue && !machine.Status.NodeRef.IsDefined() {
			p.late.Insert(machine.Name)
		}
	}
	for name := range p.phases {
		if phases[name] == "" {
			p.record("%s is gone", name)
		}
	}
	if p.original == nil {
		p.original = sets.KeySet(phases)
	}
	p.phases = phases
}

func (p *storyPlayer) ending(state storyState) (storyEnding, bool) {
	ending := storyEnding{took: state.now.Sub(p.startedAt)}
	quietFor := state.now.Sub(p.lastChangeAt)
	waits, objection := state.namedWaits()
	switch {
	case len(p.events) == 0 && state.hasConverged():
		ending.result = storyConverged
	case objection == nil && quietFor > storyRestsAfter:
		ending.result = storyWaiting
		ending.waits = waits
	case quietFor > storyStuckAfter || p.booted.Len() > storyMostMachines:
		ending.result = storyStuck
	default:
		return ending, false
	}
	ending.account = fmt.Sprintf("%s, with %d events to come\n%s\n%s", ending, len(p.events), strings.Join(p.history, "\n"), state)
	if ending.result == storyStuck {
		ending.account += fmt.Sprint("That is no named wait: ", objection)
	}
	return ending, true
}

func (p *storyPlayer) act(ctx context.Context, state storyState) error {
	if err := p.bootHosts(ctx, state); err != nil {
		return err
	}
	if err := p.deleteOutdatedMachines(ctx, state); err != nil {
		return err
	}
	if len(p.events) == 0 || state.now.Sub(p.lastEventAt) < p.events[0].after {
		return nil
	}
	// One event a poll, so that each event sees the effect of the last on the MachineDeployment.
	hasHappened, err := p.playEvent(ctx, state, p.events[0])
	if hasHappened {
		p.record("EVENT: %s", p.events[0])
		p.events = p.events[1:]
		p.lastEventAt = state.now
	}
	return err
}

func (p *storyPlayer) bootHosts(ctx context.Context, state storyState) error {
	for _, machine := range state.machines {
		isDecided := p.original.Has(machine.Name) || p.booted.Has(machine.Name) || p.broken.Has(machine.Name)
		switch {
		case isDecided:
		case p.hostsToStall > 0 && state.isUpToDate(machine):
			p.hostsToStall--
			p.broken.Insert(machine.Name)
		case state.now.Sub(machine.CreationTimestamp.Time) >= p.story.bootTime:
			p.booted.Insert(machine.Name)
			if err := p.pool.boot(ctx, machine); err != nil {
				return err
			}
		}
	}
	return nil
}

// deleteOutdatedMachines does a person's part of an OnDelete rollout. The person goes
// on only while the pool has its size and every new Machine works.
func (p *storyPlayer) deleteOutdatedMachines(ctx context.Context, state storyState) error {
	if !p.story.isOnDelete() || !state.hasItsSize() {
		return nil
	}
	var working, failed []*clusterv1.Machine
	for _, machine := range state.machines {
		switch {
		case state.isUpToDate(machine) && !state.isWorking(machine):
			return nil
		case state.isUpToDate(machine):
		case state.isWorking(machine):
			working = append(working, machine)
		default:
			failed = append(failed, machine)
		}
	}
	outdated := slices.Concat(working, failed)
	if p.story.deleteFailedFirst {
		outdated = slices.Concat(failed, working)
	}
	for _, machine := range outdated[:min(len(outdated), p.story.deleteAtOnce)] {
		p.record("a person deletes %s", machine.Name)
		if err := shared.Hub.Delete(ctx, machine); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

// playEvent returns false if the event has to wait for a Machine.
func (p *storyPlayer) playEvent(ctx context.Context, state storyState, event storyEvent) (bool, error) {
	switch event.action {
	case storyRollOut:
		return true, p.pool.rollOut(ctx)
	case storyScale:
		return true, p.pool.scale(ctx, event.replicas)
	case storyAwaitNewMachine:
		return slices.ContainsFunc(state.machines, func(machine *clusterv1.Machine) bool { return p.isNew(state, machine) }), nil
	case storyHostNeverBoots:
		p.hostsToStall++
		return true, nil
	default:
		return p.breakNode(ctx, state, event.action)
	}
}

func (p *storyPlayer) breakNode(ctx context.Context, state storyState, action storyAction) (bool, error) {
	victim := p.victim(state, action == storyNewNodeDies || action == storyNewNodeDeleted)
	if victim == nil {
		return false, nil
	}
	p.broken.Insert(victim.Name)
	if action == storyOldNodeDeleted || action == storyNewNodeDeleted {
		return true, p.pool.deleteNode(ctx, victim)
	}
	return true, p.pool.failNode(ctx, victim)
}

// victim returns the oldest or the newest working Machine. It returns nil if no
// Machine works, or if a new Machine is wanted and is still on its way.
func (p *storyPlayer) victim(state storyState, wantsNew bool) *clusterv1.Machine {
	var working []*clusterv1.Machine
	for _, machine := range state.machines {
		if state.isWorking(machine) {
			working = append(working, machine)
		}
	}
	if len(working) == 0 {
		return nil
	}
	if !wantsNew {
		return working[0]
	}
	newest := working[len(working)-1]
	if p.isNew(state, newest) || state.isWhole() {
		return newest
	}
	return nil
}

// isNew reports whether a Machine was made during the story, from the current template.
func (p *storyPlayer) isNew(state storyState, machine *clusterv1.Machine) bool {
	return !p.original.Has(machine.Name) && state.isUpToDate(machine)
}
