package waves

import (
	"slices"
	"strconv"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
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
		return p.isRound() && p.isFailedChangeGone()
	}
	if !p.progress.Complete || p.in.LastGood != p.in.Target {
		return false
	}
	// A new round would try the revision again in a cluster that failed while it caught up.
	failed := p.failedMember()
	hasOpenFailure := !p.isRound() && failed != nil && (!p.hasRevision(failed) || !failed.isReady())
	return !hasOpenFailure && slices.ContainsFunc(p.in.Members, wantsTurn)
}

// waitForFailure holds new inputs that can have no round, because the revision has failed
// in some cluster. That cluster may take its own.
func (p *planner) waitForFailure(m *Member) *condition.State {
	failure := p.progress.Failure
	if !p.progress.Complete || !m.Pending || failure == nil || m.Name == failure.Cluster || p.isPassedOver(m) {
		return nil
	}
	return new(condition.Stalled.Because(v1alpha1.HaltedReason,
		"Its change waits, because revision %s has failed in %s. Mend that cluster or, to try again: %s", p.in.Target, failure.Cluster, p.retryCommand()))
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

// recordSuspects notes the Clusters that have had, or would have got, a change that has failed.
func (p *planner) recordSuspects() {
	if !p.isRound() || p.in.Target == CredentialsTarget {
		return
	}
	for _, m := range p.in.Members {
		switch {
		case m.Name == p.progress.Failure.Cluster:
			p.progress.Suspects = append(p.progress.Suspects, v1alpha1.SuspectCluster{Cluster: m.Name, Outline: m.Inputs.Outline()})
		case m.Pending:
			p.progress.Suspects = append(p.progress.Suspects, v1alpha1.SuspectCluster{Cluster: m.Name, Outline: m.LiveInputs.Outline()})
		}
	}
}

// isFailedChangeGone reports whether a person has corrected or taken back what a round failed with.
func (p *planner) isFailedChangeGone() bool {
	// In a move, the clusters arrive one by one, and are paused.
	if !slices.ContainsFunc(p.in.Members, func(m *Member) bool { return m.Paused == nil }) {
		return false
	}
	if p.in.Target == CredentialsTarget {
		return p.areFailedCredentialsGone()
	}

	outlines := map[string]string{}
	for _, suspect := range p.progress.Suspects {
		outlines[suspect.Cluster] = suspect.Outline
	}
	failure := p.progress.Failure
	for _, m := range p.in.Members {
		outline, isSuspect := outlines[m.Name]
		if !isSuspect || (m.LiveInputs != nil && m.LiveInputs.Outline() != outline) {
			continue
		}
		holdsFailedInputs := m.Name == failure.Cluster && m.Inputs.Hash() == failure.Inputs
		if m.Pending || holdsFailedInputs || !m.isInSight() {
			return false
		}
	}
	return true
}

func (p *planner) areFailedCredentialsGone() bool {
	failed := p.failedMember()
	if failed != nil && failed.Pending {
		return true
	}
	isMended := failed == nil || (failed.isInSight() && (failed.Change == nil || p.passesGates(failed)))
	mayGetThem := func(m *Member) bool { return m.Pending || (m.MayBePending && !m.hasReport()) }
	return isMended && !slices.ContainsFunc(p.in.Members, mayGetThem)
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
