package budget

import (
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const defaultRolloutHold = 30 * time.Minute

// checkRollout holds the repair of a node that became unhealthy during an add-on's change, since a rollback
// may yet cure the node. A change that is long overdue holds nothing any more.
func (a *admission) checkRollout(incident *v1alpha1.Remediation, p *policy) *refusal {
	if a.fleet.Changes == nil {
		return nil
	}
	detectedAt := incident.Spec.DetectedAt.Time

	// The change that holds the repair longest is named, and of equal changes the first by slot.
	var until time.Time
	var slot string
	for _, clusterAddon := range askOnce(a.clusterChanges, incident.ClusterKey(), a.fleet.Changes) {
		change := clusterAddon.Spec.Change
		if detectedAt.Before(change.UnsettledSince.Time) {
			continue
		}

		holdsFrom := detectedAt
		if change.DueAt.Time.Before(detectedAt) {
			holdsFrom = change.DueAt.Time
		}
		holdsUntil := holdsFrom.Add(p.RolloutHold.Or(defaultRolloutHold))
		winsTie := holdsUntil.Equal(until) && clusterAddon.Spec.Slot < slot
		if holdsUntil.After(until) || winsTie {
			until = holdsUntil
			slot = clusterAddon.Spec.Slot
		}
	}

	if !until.After(a.fleet.Now) {
		return nil
	}
	a.wakeAt(until)
	return refuse(v1alpha1.WaitingForRolloutReason,
		"The node became unhealthy during a change of slot %s, which may be the cause. The repair waits for that to end, until %s at most",
		slot, until.UTC().Format(time.RFC3339))
}
