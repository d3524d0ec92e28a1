package gate

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// Baseline is how a cluster's nodes were before a change. With it, no time from the workload
// cluster is ever compared with the hub's clock. Inventories store it, so its JSON must not change.
type Baseline struct {
	// StartedAt and UnsettledSince are those of the change.
	StartedAt      time.Time `json:"startedAt"`
	UnsettledSince time.Time `json:"unsettledSince"`
	// LastJoinedAt is the creation time of the newest Nodes, and LastJoined has their UIDs.
	LastJoinedAt time.Time      `json:"lastJoinedAt,omitzero"`
	LastJoined   []types.UID    `json:"lastJoined,omitempty"`
	Problems     []KnownProblem `json:"problems,omitempty"`
}

// KnownProblem is a condition that a node had before the change.
type KnownProblem struct {
	Node string                   `json:"node"`
	Type corev1.NodeConditionType `json:"type"`
	// Transition is the condition's lastTransitionTime. It tells this problem from a later one.
	Transition int64 `json:"transition"`
	// IsFromEarlierChange is true if it began during a change that this change follows without a break.
	IsFromEarlierChange bool `json:"fromEarlierChange,omitempty"`
	// IsSuspect is true if any earlier change may have caused it. That lasts as long as the problem.
	IsSuspect bool `json:"suspect,omitempty"`
}

// problemID is one spell of one condition on one node.
type problemID struct {
	node       string
	condition  corev1.NodeConditionType
	transition int64
}

func idOf(node *corev1.Node, condition *corev1.NodeCondition) problemID {
	return problemID{node.Name, condition.Type, condition.LastTransitionTime.Unix()}
}

// TakeBaseline returns the stored baseline if it is of this change, and otherwise takes a new
// baseline. The caller must store that before the change touches the cluster.
func TakeBaseline(nodes []*corev1.Node, change *v1alpha1.Change, stored *Baseline) *Baseline {
	followsStored := stored != nil && stored.UnsettledSince.Equal(change.UnsettledSince.Time)
	// The times have whole seconds, so an unrelated change may have the same start.
	if followsStored && stored.StartedAt.Equal(change.StartedAt.Time) {
		return stored
	}
	var knownEarlier map[problemID]KnownProblem
	if stored != nil {
		knownEarlier = stored.problemsByID()
	}

	baseline := &Baseline{StartedAt: change.StartedAt.UTC(), UnsettledSince: change.UnsettledSince.UTC()}
	byName := func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) }
	for _, node := range slices.SortedFunc(slices.Values(nodes), byName) {
		baseline.noteJoined(node)
		for i := range node.Status.Conditions {
			// Which conditions count may change, so all that could count are kept.
			condition := &node.Status.Conditions[i]
			if !isRaised(condition) {
				continue
			}
			earlier, wasKnown := knownEarlier[idOf(node, condition)]
			beganSince := followsStored && !wasKnown && stored.has(node)
			baseline.Problems = append(baseline.Problems, KnownProblem{
				Node:                node.Name,
				Type:                condition.Type,
				Transition:          condition.LastTransitionTime.Unix(),
				IsFromEarlierChange: beganSince || (followsStored && earlier.IsFromEarlierChange),
				IsSuspect:           beganSince || earlier.IsSuspect,
			})
		}
	}
	return baseline
}

// SuspectAll is for objects whose history is lost. They may have caused any of the problems.
func (b *Baseline) SuspectAll() {
	for i := range b.Problems {
		b.Problems[i].IsSuspect = true
	}
}

func (b *Baseline) noteJoined(node *corev1.Node) {
	joinedAt := node.CreationTimestamp.UTC()
	if joinedAt.After(b.LastJoinedAt) {
		b.LastJoinedAt = joinedAt
		b.LastJoined = nil
	}
	if joinedAt.Equal(b.LastJoinedAt) {
		b.LastJoined = append(b.LastJoined, node.UID)
	}
}

// has reports whether a node was there before the change. Creation times have whole seconds.
func (b *Baseline) has(node *corev1.Node) bool {
	joinedAt := node.CreationTimestamp.Time
	if joinedAt.Equal(b.LastJoinedAt) {
		return slices.Contains(b.LastJoined, node.UID)
	}
	return joinedAt.Before(b.LastJoinedAt)
}

func (b *Baseline) problemsByID() map[problemID]KnownProblem {
	byID := make(map[problemID]KnownProblem, len(b.Problems))
	for _, problem := range b.Problems {
		byID[problemID{problem.Node, problem.Type, problem.Transition}] = problem
	}
	return byID
}

// isRaised reports whether a condition has the status that would mean a problem.
func isRaised(condition *corev1.NodeCondition) bool {
	if condition.Type == corev1.NodeReady {
		return condition.Status != corev1.ConditionTrue
	}
	return condition.Status == corev1.ConditionTrue
}

func readyCondition(node *corev1.Node) *corev1.NodeCondition {
	for i := range node.Status.Conditions {
		if node.Status.Conditions[i].Type == corev1.NodeReady {
			return &node.Status.Conditions[i]
		}
	}
	return nil
}

// AlreadyDown names the nodes whose failure no add-on is to answer for. They are the nodes that
// were down before the change or, with no baseline, all nodes that are down.
//
// A node that waits for its network plugin is not among them, since the add-on may be that
// plugin. Neither is any node of a cluster in which no node is up.
func AlreadyDown(nodes []*corev1.Node, baseline *Baseline) sets.Set[string] {
	wasDownBefore := sets.New[string]()
	if baseline != nil {
		for _, problem := range baseline.Problems {
			if problem.Type == corev1.NodeReady && !problem.IsFromEarlierChange {
				wasDownBefore.Insert(problem.Node)
			}
		}
	}

	down := sets.New[string]()
	anyUp := false
	for _, node := range nodes {
		ready := readyCondition(node)
		isExcused := baseline == nil || wasDownBefore.Has(node.Name)
		switch {
		case ready == nil:
		case !isRaised(ready):
			anyUp = true
		case isExcused && ready.Message != names.NoNetworkPlugin:
			down.Insert(node.Name)
		}
	}
	if !anyUp {
		return nil
	}
	return down
}
