package waves

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/window"
)

// A removal from at least fewRemovals clusters needs confirming if they are over a
// quarter of the add-on's, or at least manyRemovals.
const fewRemovals, manyRemovals = 2, 10

// Leaver is a cluster that the add-on is to leave.
type Leaver struct {
	Name string
	Wave int
	// Skipped ones are paused or cannot be reached, and hold up no other.
	Skipped bool
	// Released is true if its removal has been let go ahead already.
	Released bool
	// Confirmed is true if a person has confirmed its removal, or deleted the add-on.
	Confirmed bool
	// DecidedAt is zero until its removal is on record.
	DecidedAt time.Time

	// HeldFor and Delay are set by PlanRemoval: why it must wait, and what its wave adds to its grace period.
	HeldFor string
	Delay   time.Duration
}

// Removal is an add-on leaving some clusters.
type Removal struct {
	*Settings
	Now      time.Time
	Revision string
	// Deletes is false if the objects are left running, which needs no order.
	Deletes bool
	Leavers []*Leaver
	// Staying counts the clusters that keep the add-on.
	Staying int
}

// PlanRemoval fills the leavers in. It returns the confirmation that is awaited, if any, and when to look again.
func PlanRemoval(r Removal) (awaited *condition.State, wakeAt time.Time) {
	slices.SortFunc(r.Leavers, func(a, b *Leaver) int { return cmp.Or(a.Wave-b.Wave, cmp.Compare(a.Name, b.Name)) })
	if awaited = r.guard(); !r.Deletes {
		return awaited, wakeAt
	}
	room, firstWave := r.limit(len(r.Leavers)+r.Staying), len(r.Waves)
	going := slices.DeleteFunc(slices.Clone(r.Leavers), func(l *Leaver) bool { return l.HeldFor != "" })
	for _, l := range going {
		if !l.Skipped && l.Released {
			room--
		}
		if !l.Skipped {
			firstWave = min(firstWave, l.Wave)
		}
	}
	open, next := window.Check(r.MaintenanceWindows, r.Now)
	for _, l := range going {
		for _, earlier := range r.Waves[:l.Wave] {
			if l.Confirmed {
				l.Delay += earlier.Soak.Or(0)
			}
		}
		switch {
		case !open:
			l.HeldFor, wakeAt = "the maintenance window that opens on "+window.Describe(next), next
		case l.Released:
		case l.Wave > firstWave:
			l.HeldFor = "wave " + r.Waves[firstWave].Name
		case room <= 0 && !l.Skipped:
			l.HeldFor = "its turn under rollout.maxConcurrent"
		case !l.Skipped:
			room--
		}
	}
	return awaited, wakeAt
}

// guard holds a removal from many clusters. The word that confirms it covers their names
// and when each was deselected, so one that is left in Git covers no later mistake.
func (r Removal) guard() *condition.State {
	unconfirmed := slices.DeleteFunc(slices.Clone(r.Leavers), func(l *Leaver) bool { return l.Confirmed })
	count, all := len(unconfirmed), len(r.Leavers)+r.Staying
	if count < fewRemovals || 4*count <= all && count < manyRemovals {
		return nil
	}
	names, recorded := make([]string, count), true
	for i, l := range unconfirmed {
		names[i], recorded = l.Name+"@"+l.DecidedAt.UTC().Format(time.RFC3339), recorded && (l.Skipped || !l.DecidedAt.IsZero())
	}
	slices.Sort(names)
	sum := sha256.Sum256([]byte(strings.Join(names, " ")))
	word := r.Revision + "/remove-" + hex.EncodeToString(sum[:4])
	confirmed := recorded && r.Says(v1alpha1.ConfirmAnnotation, word)
	for _, l := range unconfirmed {
		if l.Confirmed = confirmed; !confirmed {
			l.HeldFor = "a confirmation: see the add-on's status"
		}
	}
	if confirmed {
		return nil
	} else if !recorded {
		return new(condition.Progressing.Because(v1alpha1.ProgressingReason, "It is no longer selected in %d of its %d clusters, which is being put on record", count, all))
	}
	return new(condition.Stalled.Because(v1alpha1.WaitingForConfirmationReason, "It is no longer selected in %d of its %d clusters, such as %s. Correct the selector or the labels or, to remove it there: %s",
		count, all, unconfirmed[0].Name, r.HowToSay(v1alpha1.ConfirmAnnotation, word)))
}
