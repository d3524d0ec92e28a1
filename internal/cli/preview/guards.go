package preview

// This file finds the changes that a guard stops until a person confirms them.

import (
	"context"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
)

// guardedObjects counts the objects among which the guard measures a deletion. It returns 0 if the guard does not apply.
func (s *slotDiff) guardedObjects() int {
	if s.isRemoval() {
		return 0
	}
	total := 0
	for _, object := range s.before.objects {
		if !apply.KeyOf(object).IsSpared(s.removal.DeletionScope) {
			total++
		}
	}
	return total
}

// guardPruning marks a change that deletes most of a slot's objects. The handovers must be known.
func (r *slotResult) guardPruning() {
	deleted := 0
	for _, change := range r.change.Objects {
		if change.Action == Delete && change.Diff != "" {
			deleted++
		}
	}
	if r.wave != nil && r.guarded > 0 && apply.DeletesMost(deleted, r.guarded) {
		r.wave.NeedsConfirmation = true
	}
}

// guardRemovals marks the removals of each add-on that stops selecting many clusters.
func (d *differ) guardRemovals(ctx context.Context, edits []clusterEdit, results []slotResult) {
	leaving := map[v1alpha1.AddonReference][]slotResult{}
	for _, result := range results {
		if given := result.deselected; given != nil && result.wave != nil {
			leaving[given.Spec.Addon] = append(leaving[given.Spec.Addon], result)
		}
	}

	for ref, leavers := range leaving {
		removal := waves.Removal{Settings: waves.NewSettings(v1alpha1.Rollout{}, ref, nil), Staying: d.countWon(ctx, ref, edits)}
		for _, result := range leavers {
			decision := result.deselected.Spec.Removal
			removal.Leavers = append(removal.Leavers, &waves.Leaver{Name: result.cluster, Confirmed: decision != nil && decision.Confirmed})
		}
		waves.PlanRemoval(removal)
		for i, leaver := range removal.Leavers {
			leavers[i].wave.NeedsConfirmation = leaver.HeldFor != ""
		}
	}
}

// countWon counts the clusters that would have an add-on.
func (d *differ) countWon(ctx context.Context, ref v1alpha1.AddonReference, edits []clusterEdit) int {
	won := 0
	for _, edit := range edits {
		winner, _ := d.after.winner(ctx, d.after.slotOf(ref), edit.after) // The comparison of that Cluster reports the error.
		if winner == ref && !edit.after.isMadeUp() {
			won++
		}
	}
	return won
}
