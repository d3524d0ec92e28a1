package parity

// This file says what happens in a story.

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/intstr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// poolStory is a MachineDeployment and what happens to it.
type poolStory struct {
	replicas      int32
	strategy      clusterv1.MachineDeploymentRolloutStrategy
	maxInFlight   *intstr.IntOrString
	deletionOrder clusterv1.MachineSetDeletionOrder
	// bootTime is how long a new host takes to get its Node.
	bootTime time.Duration
	// Under OnDelete a person deletes the outdated Machines, deleteAtOnce at a time, and
	// waits for the new Machines in between. Failed Machines go last unless deleteFailedFirst is set.
	deleteAtOnce      int
	deleteFailedFirst bool
	events            []storyEvent
}

type storyAction string

const (
	storyRollOut storyAction = "the template changes"
	storyScale   storyAction = "the pool is scaled"
	// storyAwaitNewMachine holds the later events until there is a new Machine.
	storyAwaitNewMachine storyAction = "a new Machine appears"
	storyHostNeverBoots  storyAction = "the next host never boots"
	storyOldNodeDies     storyAction = "an old node dies"
	storyNewNodeDies     storyAction = "a new node dies"
	storyOldNodeDeleted  storyAction = "an old Node is deleted"
	storyNewNodeDeleted  storyAction = "a new Node is deleted"
)

type storyEvent struct {
	// after is the time since the previous event.
	after  time.Duration
	action storyAction
	// replicas is the new size, for storyScale.
	replicas int32
}

func (e storyEvent) String() string {
	if e.action == storyScale {
		return fmt.Sprintf("%s to %d", e.action, e.replicas)
	}
	return string(e.action)
}

func (s poolStory) isOnDelete() bool {
	return s.strategy.Type == clusterv1.OnDeleteMachineDeploymentStrategyType
}

func (s poolStory) String() string {
	rolling := s.strategy.RollingUpdate
	strategy := fmt.Sprintf("maxSurge %s, maxUnavailable %s", rolling.MaxSurge, rolling.MaxUnavailable)
	if s.isOnDelete() {
		strategy = fmt.Sprintf("OnDelete (%d at a time, failed first: %t)", s.deleteAtOnce, s.deleteFailedFirst)
	}
	var events []string
	for _, event := range s.events {
		events = append(events, fmt.Sprintf("+%s %s", event.after, event))
	}
	return fmt.Sprintf("%d replicas, %s, maxInFlight %s, deletion order %s, hosts boot in %s: %s",
		s.replicas, strategy, s.maxInFlight, s.deletionOrder, s.bootTime, strings.Join(events, "; "))
}

func storyRollingUpdate(maxSurge, maxUnavailable string) clusterv1.MachineDeploymentRolloutStrategy {
	return clusterv1.MachineDeploymentRolloutStrategy{
		Type: clusterv1.RollingUpdateMachineDeploymentStrategyType,
		RollingUpdate: clusterv1.MachineDeploymentRolloutStrategyRollingUpdate{
			MaxSurge:       new(intstr.Parse(maxSurge)),
			MaxUnavailable: new(intstr.Parse(maxUnavailable)),
		},
	}
}

func storyOnDelete() clusterv1.MachineDeploymentRolloutStrategy {
	return clusterv1.MachineDeploymentRolloutStrategy{Type: clusterv1.OnDeleteMachineDeploymentStrategyType}
}

// fixedStories returns the stories in which two outdated Machines, which their MachineSet refuses
// to repair, could take both of the cluster's slots from the new Machine that the rollout waits for.
// The pool is too large for three failures to open the breaker.
func fixedStories() map[string]poolStory {
	rolling := poolStory{
		replicas:      8,
		strategy:      storyRollingUpdate("1", "0"),
		deletionOrder: clusterv1.RandomMachineSetDeletionOrder,
		events: []storyEvent{
			{action: storyHostNeverBoots},
			{action: storyRollOut},
			{action: storyAwaitNewMachine},
			{action: storyOldNodeDies},
			{action: storyOldNodeDies},
		},
	}
	onDelete := rolling
	onDelete.strategy = storyOnDelete()
	onDelete.deleteAtOnce = 2
	return map[string]poolStory{"refused-during-RollingUpdate": rolling, "refused-during-OnDelete": onDelete}
}

func storyChoice[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// storyFromSeed returns one to three changes to the pool and one to four failures, in any order.
func storyFromSeed(seed uint64) poolStory {
	random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // A seed must always give the same story.
	story := poolStory{
		replicas: 3 + random.Int32N(6),
		strategy: storyChoice(random,
			storyRollingUpdate("1", "0"), storyRollingUpdate("0", "1"), storyRollingUpdate("2", "1"),
			storyRollingUpdate("25%", "25%"), storyRollingUpdate("100%", "0"), storyOnDelete(), storyOnDelete()),
		maxInFlight: storyChoice(random, nil, new(intstr.FromInt32(1)), new(intstr.FromString("25%"))),
		deletionOrder: storyChoice(random,
			clusterv1.RandomMachineSetDeletionOrder, clusterv1.NewestMachineSetDeletionOrder, clusterv1.OldestMachineSetDeletionOrder),
		bootTime:          storyChoice(random, 0, 2*time.Second, 5*time.Second),
		deleteAtOnce:      1 + random.IntN(3),
		deleteFailedFirst: storyChoice(random, false, true),
	}

	actions := storyChoice(random,
		[]storyAction{storyRollOut},
		[]storyAction{storyScale},
		[]storyAction{storyRollOut, storyScale},
		[]storyAction{storyRollOut, storyRollOut},
		[]storyAction{storyScale, storyScale},
		[]storyAction{storyRollOut, storyScale, storyScale})
	for range 1 + random.IntN(4) {
		actions = append(actions, storyChoice(random,
			storyOldNodeDies, storyOldNodeDies, storyOldNodeDeleted, storyNewNodeDies, storyNewNodeDeleted, storyHostNeverBoots, storyHostNeverBoots))
	}

	random.Shuffle(len(actions), func(i, j int) {
		actions[i], actions[j] = actions[j], actions[i]
	})
	// A host can only fail to boot if a later event makes a Machine.
	last := len(actions) - 1
	if actions[last] == storyHostNeverBoots {
		actions[0], actions[last] = actions[last], actions[0]
	}

	replicas := story.replicas
	for _, action := range actions {
		event := storyEvent{action: action, after: storyChoice(random, 0, 0, 2*time.Second, 4*time.Second, 8*time.Second)}
		if event.action == storyScale {
			replicas = max(1, replicas+storyChoice[int32](random, -3, -2, -1, 1, 2, 3))
			event.replicas = replicas
		}
		story.events = append(story.events, event)
	}
	return story
}
