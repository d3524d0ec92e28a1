package waves

import (
	"slices"
	"strconv"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// A revision is not all that changes a cluster's objects: so do its Cluster's labels, and the
// credentials. While a revision is on its way, such a change goes along with it. Afterwards it
// gets a round of its own, which goes through the waves as a revision does.

// CredentialsTarget stands in for the revision in the rollout of credentials.
const CredentialsTarget = "credentials"

// gatherTime lets the rest of a change arrive. People relabel one Cluster after the other, in any order.
const gatherTime = 3 * time.Second

func (p *planner) isRound() bool { return p.progress.Round != "" }

// subject names what is rolled out, at the start of a sentence.
func (p *planner) subject() string {
	switch {
	case p.in.Target == CredentialsTarget:
		return "The change of credentials"
	case p.isRound():
		return "The change of Clusters " + p.progress.ChangeName()
	}
	return "Revision " + p.in.Target
}

// wantsTurn reports whether a member has new inputs, and could take them.
func wantsTurn(m *Member) bool { return m.Pending && m.Pin == nil && m.skipReason() == nil }

// needsNewRound reports whether the stored progress gives way to a new round.
func (p *planner) needsNewRound() bool {
	if p.isStopped() {
		return p.isRound() && p.haveFailedInputsChanged()
	}
	if !p.progress.Complete || p.in.LastGood != p.in.Target {
		return false
	}
	// A new round would try the revision again in a cluster that failed while it caught up.
	failed := p.failedMember()
	hasOpenFailure := !p.isRound() && failed != nil && (!p.hasRevision(failed) || !failed.isReady())
	return !hasOpenFailure && slices.ContainsFunc(p.in.Members, wantsTurn)
}

// failedMember returns the member of the recorded failure, or nil.
func (p *planner) failedMember() *Member {
	for _, m := range p.in.Members {
		if p.progress.Failure != nil && m.Name == p.progress.Failure.Cluster {
			return m
		}
	}
	return nil
}

// haveFailedInputsChanged reports whether a person has changed or taken back what a round failed with.
func (p *planner) haveFailedInputsChanged() bool {
	if p.progress.Failure.Cluster == "" {
		isOutstanding := func(m *Member) bool { return m.Pending || !m.hasReport() }
		return !slices.ContainsFunc(p.in.Members, isOutstanding)
	}
	failed := p.failedMember()
	switch {
	case failed == nil:
		return true
	case p.hasRevision(failed) && failed.Inputs == p.progress.Failure.Inputs:
		return failed.Pending
	}
	return failed.LiveInputs != p.progress.Failure.Inputs
}

// newRound names the round by its time, so that no approval which is left in Git counts for it.
func (p *planner) newRound(stored *v1alpha1.RolloutProgress) *v1alpha1.RolloutProgress {
	return &v1alpha1.RolloutProgress{
		Revision:        p.in.Target,
		Round:           strconv.FormatInt(p.in.Now.Unix(), 36),
		StartedAt:       *p.now(),
		UnapprovedWaves: stored.UnapprovedWaves,
	}
}

// reopenWaves takes the rollout back to a wave that has passed, if its clusters have new inputs.
func (p *planner) reopenWaves() {
	if p.progress.Complete || p.isStopped() {
		return
	}
	for _, m := range p.in.Members {
		index := slices.Index(p.progress.PassedWaves, p.settings.Waves[m.Wave].Name)
		if index >= 0 && wantsTurn(m) && !p.isPassedOver(m) {
			p.progress.PassedWaves = slices.Delete(p.progress.PassedWaves, index, index+1)
			p.progress.SoakingSince = nil
		}
	}
}

func (p *planner) gatheredAt() time.Time { return p.progress.StartedAt.Add(gatherTime) }

func (p *planner) isGathering() bool { return p.isRound() && !p.isPast(p.gatheredAt()) }

// mayHaveUnreportedInputs reports whether a member's own report of the round's change may be
// still to come. If so, it asks for that report.
func (p *planner) mayHaveUnreportedInputs(m *Member) bool {
	if !m.MayBePending || m.FirstInstall || m.skipReason() != nil {
		return false
	}
	if m.InputsCheckedAt.Before(p.gatheredAt()) {
		p.out.Orders[m.Name].CheckInputs = true
		return true
	}
	return !m.hasBeenLookedAt()
}
