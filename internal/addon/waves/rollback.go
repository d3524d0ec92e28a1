package waves

import (
	"cmp"
	"fmt"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// stop is for a rollout that has failed. No other member gets the revision. Under
// onFailure: Rollback, all that have it go back at once.
func (p *planner) stop() {
	clear(p.updating)
	p.progress.SoakingSince = nil
	p.out.AwaitedApproval = ""
	p.out.HeldBy = nil

	var pinnedToTarget, notBackYet string
	for _, m := range p.in.Members {
		order := p.out.Orders[m.Name]
		if m.Pin != nil {
			p.pin(m, order)
			order.Skipped = true
			if *m.Pin == p.in.Target && !p.isRound() {
				pinnedToTarget = m.Name
			}
			continue
		}

		p.stopMember(m, order)
		isOnItsWayBack := order.Move == Start || order.Move == Revert || m.IsReverting || (m.Revision == p.in.LastGood && p.isNotBackYet(m))
		if isOnItsWayBack && notBackYet == "" {
			notBackYet = m.Name
		}
	}
	p.out.State = new(p.stoppedState(pinnedToTarget, notBackYet))
}

func (p *planner) rollsBack() bool {
	return p.settings.OnFailure == v1alpha1.FailureRollback && !p.returnsToLastGood()
}

func (p *planner) stopMember(m *Member, order *Order) {
	*order = Order{Wait: cmp.Or(m.Paused, m.Unreachable, waitAfterFailure)}

	mustGoBack := p.rollsBack() && !p.isRound() && (p.hasRevision(m) || m.Unproven)
	mustUndoRound := p.rollsBack() && p.isRound() && p.isOnTrial(m) && m.CanRevert
	hasFailed := m.Name == p.progress.Failure.Cluster
	replacedAnotherAddon := m.CanRevert && m.Change.From.Addon != p.settings.addon
	switch {
	case m.Revision == "" && m.FirstInstall && m.UnmetDependency == nil:
		p.giveLastGood(m, order)
	case mustGoBack && p.in.LastGood != "":
		order.assign(Start, p.in.LastGood, EarlierInputs)
	case mustGoBack && replacedAnotherAddon:
		order.Move = Revert
	case mustUndoRound:
		p.goBack(m, order)
	case hasFailed && p.isOnTrial(m) && m.Pending:
		// Its new inputs may be the fix, and there is nothing left to protect.
		order.assign(Start, p.in.Target, LiveInputs)
	case p.hasTarget(m):
		order.Wait = nil
	}
	if hasFailed {
		order.Wait = p.gateFailed(p.progress.Failure.Evidence)
	} else if failed := p.failedGate(m); failed != nil && p.isOnTrial(m) {
		order.Wait = p.gateFailed(describeFailure(failed))
	}
}

// goBack returns a member to what it had before its Change.
func (p *planner) goBack(m *Member, order *Order) {
	if m.Change.From.Addon == p.settings.addon {
		order.assign(Start, m.Change.From.Revision, EarlierInputs)
	} else {
		order.Move = Revert
	}
}

// stoppedState takes the names of a cluster that is pinned to the failed revision, and of a
// cluster that is not back yet. Either may be empty.
func (p *planner) stoppedState(pinnedToTarget, notBackYet string) condition.State {
	reason := v1alpha1.HaltedReason
	outcome := "It goes no further"
	if p.rollsBack() && p.hasWayBack() {
		earlier := "revision " + p.in.LastGood
		clusters := "Its clusters"
		if p.isRound() || p.in.LastGood == "" {
			earlier = "what they had"
			clusters = "The clusters that were still watched"
		}
		reason = v1alpha1.RolledBackReason
		outcome = clusters + " are back at " + earlier
		if notBackYet != "" {
			reason = v1alpha1.RollingBackReason
			outcome = fmt.Sprintf("%s are going back to %s, and %s is not back yet", clusters, earlier, notBackYet)
		}
		if pinnedToTarget != "" {
			outcome += ", except " + pinnedToTarget + ", which is pinned to it"
		}
	}
	failure := p.progress.Failure
	place := ""
	if failure.Cluster != "" {
		place = " in " + failure.Cluster
	}
	return condition.Stalled.Because(reason, "%s failed%s: %.500s. %s. %s or, to try again: %s",
		p.subject(), place, failure.Evidence, outcome, p.remedy(), p.retryCommand())
}

// hasWayBack reports whether there is anything to roll back to.
func (p *planner) hasWayBack() bool {
	failed := p.failedMember()
	if !p.isRound() {
		isReverted := failed != nil && (failed.Revision == "" || p.out.Orders[failed.Name].Move == Revert)
		return p.in.LastGood != "" || isReverted
	}
	return failed == nil || !p.isOnTrial(failed) || failed.CanRevert
}

func (p *planner) remedy() string {
	switch {
	case p.in.Target == CredentialsTarget:
		return "Correct the Secret"
	case p.isRound():
		return "Correct every Cluster that has this change"
	}
	return "Change the add-on's content"
}

// rollsBackAlone reports whether a member caught up after the rollout was complete, failed, and goes back by itself.
func (p *planner) rollsBackAlone(m *Member) bool {
	failedLate := p.progress.Complete && p.isPassedOver(m)
	canGoBack := !p.hasTarget(m) || m.CanRevert
	return failedLate && canGoBack && p.settings.OnFailure == v1alpha1.FailureRollback
}

func (p *planner) rollBackAlone(m *Member, order *Order) {
	outcome := "is rolled back here"
	mustGoBack := p.hasRevision(m) && m.CanRevert
	if mustGoBack || p.isNotBackYet(m) {
		outcome = "is being rolled back here"
	}
	*order = Order{Wait: new(condition.Stalled.Because(v1alpha1.GateFailedReason,
		"%s passed elsewhere, failed here and %s: see status.rollout.failure. To try again: %s", p.subject(), outcome, p.retryCommand()))}

	if mustGoBack {
		p.goBack(m, order)
	} else {
		order.EndChange = m.Change != nil && p.hasRecovered(m)
	}
}

// isNotBackYet reports whether a member that is to have an earlier revision still has parts of
// another revision, or does not work after this attempt's rollback.
func (p *planner) isNotBackYet(m *Member) bool {
	hasLeftovers := m.HasOtherRevision && !m.FirstInstall
	wasRolledBack := m.Change != nil || m.RolledBackAt.After(p.progress.StartedAt.Time)
	return hasLeftovers || (wasRolledBack && !m.isReady())
}
