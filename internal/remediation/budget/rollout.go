package budget

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const defaultRolloutHold = 30 * time.Minute

// rolloutOver holds the repair of a node that sickened during a change, which a rollback
// may yet cure. A change that is long overdue holds nothing any more.
func (r *round) rolloutOver(incident *v1alpha1.Remediation, p *policy) *refusal {
	if r.Changes == nil {
		return nil
	}
	var until time.Time
	var slot string
	for _, clusterAddon := range r.Changes(clusterOf(incident)) {
		change, detected := clusterAddon.Spec.Change, incident.Spec.DetectedAt
		end := slices.MinFunc([]time.Time{detected.Time, change.DueAt.Time}, time.Time.Compare).Add(p.RolloutHold.Or(defaultRolloutHold))
		if !detected.Before(&change.UnsettledSince) && (end.After(until) || end.Equal(until) && clusterAddon.Spec.Slot < slot) {
			until, slot = end, clusterAddon.Spec.Slot
		}
	}
	if !until.After(r.Now) {
		return nil
	}
	r.wake(until)
	return refuse(v1alpha1.WaitingForRolloutReason, "The node sickened during a change of slot %s, which may be the cause. The repair waits for that to end, until %s at most", slot, until.UTC().Format(time.RFC3339))
}
