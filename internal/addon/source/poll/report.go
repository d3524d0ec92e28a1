package poll

import (
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Report is what is known of an add-on's remote sources.
type Report struct {
	// Fingerprint changes whenever what a revision would hold of a source does.
	Fingerprint string
	// Missing says why no revision can be made, or is nil.
	Missing *condition.State
	// Unconfirmed is set while only the revision says what a source has. A new revision should wait for the answer.
	Unconfirmed *condition.State
	// Stale is set if a source is held at its last good content. Problems has the cause for each such source.
	Stale    *condition.State
	Problems map[v1alpha1.SourceReference]*fetch.Failure
	// DueAt is when Poll should be called again, or zero.
	DueAt time.Time

	// size is the size of all downloaded content.
	size int
}

func newReport() Report { return Report{Problems: map[v1alpha1.SourceReference]*fetch.Failure{}} }

// Fetching is the state of an add-on that waits for a download.
func Fetching(what any) *condition.State {
	return new(condition.Progressing.Because(v1alpha1.FetchingSourceReason, "Waiting for the download of %s", what))
}

// add adds one source. w is nil for a pinned source that the revision has, and stored is nil if the revision lacks it.
func (r *Report) add(reference v1alpha1.SourceReference, w *watch, stored *revision.Source) {
	if w == nil {
		r.addFingerprint(stored.Origin)
		return
	}
	if w.isWaiting() && (r.DueAt.IsZero() || w.dueAt.Before(r.DueAt)) {
		r.DueAt = w.dueAt
	}

	origin := w.latest
	holdsStored := stored != nil && (origin == nil || stored.Origin.IsSameContent(*origin))
	if holdsStored {
		origin = stored.Origin
	}
	r.addFingerprint(origin)

	problem := w.problem(origin != nil)
	switch {
	case origin == nil && problem != nil:
		r.setMissing(new(condition.Stalled.Because(problem.Reason, "%s: %s", reference, problem.Message)))
	case origin == nil:
		r.setMissing(Fetching(reference))
	case problem != nil:
		r.Problems[reference] = problem
		r.Stale = new(condition.Stalled.Because(problem.Reason, "Holding the last good content of %s: %s", reference, problem.Message))
	}
	if !w.hasAnswered() {
		r.Unconfirmed = Fetching(reference)
	}

	// Content beyond the limit would leave the cache, and be downloaded again for ever.
	r.size += w.size
	if r.size > manifest.MaxExpandedBytes {
		r.setMissing(new(condition.Stalled.Because(v1alpha1.InvalidSourceReason, "%s: %s", reference, manifest.ErrTooLarge)))
	}
}

func (r *Report) addFingerprint(origin *revision.Origin) {
	if origin != nil {
		r.Fingerprint += origin.Version + "@" + origin.Digest + "/"
	}
}

// setMissing keeps the first state that needs a person.
func (r *Report) setMissing(state *condition.State) {
	if r.Missing == nil || r.Missing.Phase != condition.Stalled {
		r.Missing = state
	}
}
