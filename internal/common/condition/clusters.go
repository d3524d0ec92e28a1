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

// Len returns how many there are, as a status counts.
func (c Clusters) Len() int32 {
	return int32(len(c)) //nolint:gosec // No hub has two billion Clusters.
}

// Count returns how many are in a phase.
func (c Clusters) Count(phase Phase) int32 {
	var count int32
	for _, cluster := range c {
		if cluster.Phase == phase {
			count++
		}
	}
	return count
}

// Replace changes the state of a cluster, if it is among these.
func (c Clusters) Replace(cluster string, state State) {
	if i := slices.IndexFunc(c, func(other ClusterState) bool { return other.Cluster == cluster }); i >= 0 {
		c[i].State = state
	}
}

// Notes lists the worst few that are not ready.
func (c Clusters) Notes() []v1alpha1.ClusterNote {
	var notes []v1alpha1.ClusterNote
	for _, cluster := range c.worstFirst() {
		if cluster.Phase == Ready || len(notes) == v1alpha1.MaxClusterNotes {
			break
		}
		notes = append(notes, v1alpha1.ClusterNote{Cluster: cluster.Cluster, Reason: cluster.Reason, Message: cluster.Message})
	}
	return notes
}

// NotReady sums up the clusters, unless all are ready.
func (c Clusters) NotReady() (State, bool) {
	ready := c.Count(Ready)
	if int(ready) == len(c) {
		return State{}, false
	}
	worst := c.worst()
	reason := map[Phase]string{
		Stalled: v1alpha1.ClustersFailedReason, Progressing: v1alpha1.ProgressingReason, Unknown: v1alpha1.ClustersUnknownReason,
	}[worst.Phase]
	return worst.Phase.Because(reason, "%d of %d clusters are ready. %s: %s", ready, len(c), worst.Cluster, worst.Message), true
}

// worst returns the cluster that most needs attention. There must be one.
func (c Clusters) worst() ClusterState { return c.worstFirst()[0] }

// Leaving is the state of an object that has yet to leave these clusters.
func (c Clusters) Leaving(reason string) State {
	worst := c.worst()
	return min(worst.Phase, Progressing).Because(reason, "Leaving %d of its clusters. %s: %s", len(c), worst.Cluster, worst.Message)
}

// AllSuperseded is the state of an object that lost all of these clusters to
// rivals. It is Ready, since there is nothing left for it to do.
func (c Clusters) AllSuperseded() State {
	return Ready.Because(v1alpha1.SupersededReason, "In effect in none of its clusters. %s: %s", c.worst().Cluster, c.worst().Message)
}

func (c Clusters) worstFirst() Clusters {
	// One that only waits for others says little.
	queued := func(cluster ClusterState) int {
		return slices.Index([]string{v1alpha1.WaitingForTurnReason, v1alpha1.WaitingForWaveReason}, cluster.Reason)
	}
	return slices.SortedFunc(slices.Values(c), func(a, b ClusterState) int {
		return cmp.Or(cmp.Compare(a.Phase, b.Phase), cmp.Compare(queued(a), queued(b)), cmp.Compare(a.Cluster, b.Cluster))
	})
}

// NothingSelected is the state of an object whose selectors match no Cluster.
// It is Ready, so that a fleet can be declared before it exists.
func NothingSelected() State {
	return Ready.Because(v1alpha1.NoClustersSelectedReason, "No Cluster is selected: check clusterSelector and this object's namespace if one should be")
}
