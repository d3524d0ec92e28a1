package status

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
)

// connection returns the state of the manager's connection to a cluster. The manager does not
// store that state, so it is inferred from the statuses of the Cluster's slots and of its policy.
func (f *Fleet) connection(c *Cluster) condition.State {
	paused := pause.Paused(c.Cluster)
	if paused != nil {
		return condition.Unknown.Because(paused.Reason, "%s", paused.Message)
	}
	if f.Manager.State == NotRunning {
		return condition.Unknown.Because("NoManager", "No manager is running")
	}

	isAnyReady := false
	for _, note := range c.managerNotes() {
		if condition.IsCutOff(note.Reason) {
			return condition.Stalled.Because(note.Reason, "%s", note.Message)
		}
		if note.Reason == v1alpha1.ReadyReason {
			isAnyReady = true
		}
	}

	connected := condition.Ready.Because("Connected", "")
	switch {
	case isAnyReady:
		return connected
	case len(c.Slots) == 0 && c.Policy == nil:
		return condition.Unknown.Because("Idle", "Fleetwright connects once the cluster has an add-on or a policy")
	case !conditions.IsTrue(c.Cluster, clusterv1.ClusterControlPlaneInitializedCondition):
		return condition.Progressing.Because(v1alpha1.WaitingForControlPlaneReason, "Waiting for Cluster API to initialise the control plane")
	// A policy's status names only a few Clusters, and a frozen slot says nothing of the connection. So Cluster API's probe decides.
	case conditions.IsFalse(c.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return condition.Stalled.Because(v1alpha1.ClusterUnreachableReason,
			"Cluster API cannot reach it: check its API server, and the network from the hub")
	}
	return connected
}

// managerNotes returns what the manager last wrote about a Cluster, on its slots and on its policy.
func (c *Cluster) managerNotes() []v1alpha1.ClusterNote {
	var notes []v1alpha1.ClusterNote
	for _, slot := range c.Slots {
		last, _ := condition.Get(slot.Status.Conditions, slot.Status.ObservedGeneration)
		notes = append(notes, v1alpha1.ClusterNote{Reason: last.Reason, Message: last.Message})
	}
	if c.Policy == nil {
		return notes
	}

	for _, note := range c.Policy.Status.NotReady {
		if note.Cluster == c.Key().String() {
			notes = append(notes, note)
		}
	}
	return notes
}
