package condition

import (
	"cmp"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// ClusterState is the state of one cluster, named as namespace/name.
type ClusterState struct {
	Cluster string
	State
}

// Clusters are the states that one add-on or policy sums up.
type Clusters []ClusterState

// Len returns the number of clusters, in the type that a status uses.
func (c Clusters) Len() int32 {
	return int32(len(c)) //nolint:gosec // No hub has two billion Clusters.
}

// Count returns how many clusters are in a phase.
func (c Clusters) Count(phase Phase) int32 {
	var count int32
	for _, cluster := range c {
		if cluster.Phase == phase {
			count++
		}
	}
	return count
}

// Replace changes the states of those clusters that are in the list.
func (c Clusters) Replace(states map[string]State) {
	for i := range c {
		if state, isReplaced := states[c[i].Cluster]; isReplaced {
			c[i].State = state
		}
	}
}

// Notes lists up to MaxClusterNotes clusters that are not ready, worst first.
func (c Clusters) Notes() []v1alpha1.ClusterNote {
	var worst Clusters
	for _, cluster := range c {
		isFull := len(worst) == v1alpha1.MaxClusterNotes
		if cluster.Phase == Ready || (isFull && worstFirst(cluster, worst[len(worst)-1]) >= 0) {
			continue
		}
		place, _ := slices.BinarySearchFunc(worst, cluster, worstFirst)
		worst = slices.Insert(worst, place, cluster)
		worst = worst[:min(len(worst), v1alpha1.MaxClusterNotes)]
	}

	var notes []v1alpha1.ClusterNote
	for _, cluster := range worst {
		notes = append(notes, v1alpha1.ClusterNote{
			Cluster: cluster.Cluster,
			Reason:  cluster.Reason,
			Message: cluster.Message,
		})
	}
	return notes
}

// NotReady returns one state that sums up the clusters. It returns false if all of them are ready.
func (c Clusters) NotReady() (State, bool) {
	ready := c.Count(Ready)
	if int(ready) == len(c) {
		return State{}, false
	}
	worst := c.worst()
	reason := map[Phase]string{
		Stalled:     v1alpha1.ClustersFailedReason,
		Progressing: v1alpha1.ProgressingReason,
		Unknown:     v1alpha1.ClustersUnknownReason,
	}[worst.Phase]
	state := worst.Phase.Because(reason, "%d of %d clusters are ready. %s: %s", ready, len(c), worst.Cluster, worst.Message)
	return state.ConfirmedBy(worst.Confirmation), true
}

// worst returns the cluster that most needs attention. The list must not be empty.
func (c Clusters) worst() ClusterState { return slices.MinFunc(c, worstFirst) }

// Leaving returns the state of an add-on or policy that has yet to leave these clusters.
func (c Clusters) Leaving(reason string) State {
	worst := c.worst()
	phase := min(worst.Phase, Progressing)
	return phase.Because(reason, "Leaving %d of its clusters. %s: %s", len(c), worst.Cluster, worst.Message)
}

// AllSuperseded returns the state of an add-on or policy when others take precedence in all of
// these clusters. It is Ready, since there is nothing left for it to do.
func (c Clusters) AllSuperseded() State {
	worst := c.worst()
	return Ready.Because(v1alpha1.SupersededReason, "In effect in none of its clusters. %s: %s", worst.Cluster, worst.Message)
}

func worstFirst(a, b ClusterState) int {
	return cmp.Or(
		cmp.Compare(a.Phase, b.Phase),
		cmp.Compare(waitingRank(a.Reason), waitingRank(b.Reason)),
		cmp.Compare(a.Cluster, b.Cluster),
	)
}

// waitingRank sorts a cluster last if it only waits for other clusters, since its message explains little.
// It sorts a cluster first if its reason becomes the reason of the whole add-on.
func waitingRank(reason string) int {
	switch reason {
	case v1alpha1.WaitingForConfirmationReason, v1alpha1.DependencyCycleReason, v1alpha1.ClusterAheadReason:
		return -1
	case v1alpha1.WaitingForTurnReason:
		return 1
	case v1alpha1.WaitingForWaveReason:
		return 2
	}
	return 0
}

// NothingSelected returns the state of an add-on or policy whose selectors match no Cluster.
// It is Ready, so that a fleet can be declared before it exists.
func NothingSelected() State {
	return Ready.Because(v1alpha1.NoClustersSelectedReason,
		"No Cluster is selected: check clusterSelector and this object's namespace if one should be")
}
