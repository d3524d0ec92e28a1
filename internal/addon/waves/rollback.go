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

	var pinnedToTarget, notBackYet string
	for _, m := range p.in.Members {
		order := p.out.Orders[m.Name]
		if m.Pin != nil {
			p.pin(m, order)
			order.Skipped = true
			if *m.Pin == p.in.Target {
				pinnedToTarget = m.Name
			}
			continue
		}

		p.stopMember(m, order)
		isOnItsWayBack := order.Move == Start || (m.Revision == p.in.LastGood && p.isNotBackYet(m))
		if isOnItsWayBack && notBackYet == "" {
			notBackYet = m.Name
		}
	}
	p.out.State = new(p.stoppedState(pinnedToTarget, notBackYet))
}

func (p *planner) rollsBack() bool {
	return p.settings.OnFailure == v1alpha1.FailureRollback && p.in.LastGood != p.in.Target
}

func (p *planner) stopMember(m *Member, order *Order) {
	failed := new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason, "The rollout has failed"))
	*order = Order{Wait: cmp.Or(m.Paused, m.Unreachable, failed)}

	mustGoBack := p.rollsBack() && (p.hasTarget(m) || m.Unproven)
	replacedAnotherAddon := m.CanRevert && m.Change.From.Addon != p.settings.addon
	switch {
	case m.Revision == "" && m.FirstInstall && m.UnmetDependency == nil:
		p.giveLastGood(m, order)
	case mustGoBack && p.in.LastGood != "":
		order.assign(Start, p.in.LastGood)
	case mustGoBack && replacedAnotherAddon:
		order.Move = Revert
	case p.hasTarget(m):
		order.Wait = nil
	}
	if m.Name == p.progress.Failure.Cluster {
		order.Wait = p.gateFailed(p.progress.Failure.Evidence)
	}
}

// stoppedState takes the names of a cluster that is pinned to the failed revision, and of a
// cluster that is not back yet. Either may be empty.
func (p *planner) stoppedState(pinnedToTarget, notBackYet string) condition.State {
	reason := v1alpha1.HaltedReason
	outcome := "It goes no further"
	if p.rollsBack() && p.in.LastGood != "" {
		reason = v1alpha1.RolledBackReason
		outcome = "Its clusters are back at revision " + p.in.LastGood
		if notBackYet != "" {
			reason = v1alpha1.RollingBackReason
			outcome = fmt.Sprintf("Its clusters are going back to revision %s, and %s is not back yet", p.in.LastGood, notBackYet)
		}
		if pinnedToTarget != "" {
			outcome += ", except " + pinnedToTarget + ", which is pinned to it"
		}
	}
	failure := p.progress.Failure
	return condition.Stalled.Because(reason, "Revision %s failed in %s: %.500s. %s. Change the add-on or, to try again: %s",
		p.in.Target, failure.Cluster, failure.Evidence, outcome, p.retryCommand())
}

// rollsBackAlone reports whether a member caught up after the rollout was complete, failed, and goes back by itself.
func (p *planner) rollsBackAlone(m *Member) bool {
	failedLate := p.progress.Complete && p.isPassedOver(m)
	canGoBack := !p.hasTarget(m) || m.CanRevert
	return failedLate && canGoBack && p.settings.OnFailure == v1alpha1.FailureRollback
}

func (p *planner) rollBackAlone(m *Member, order *Order) {
	outcome := "is rolled back here"
	if p.hasTarget(m) || p.isNotBackYet(m) {
		outcome = "is being rolled back here"
	}
	*order = Order{Wait: new(condition.Stalled.Because(v1alpha1.GateFailedReason,
		"Revision %s passed elsewhere, failed here and %s: see status.rollout.failure. To try again: %s", p.in.Target, outcome, p.retryCommand()))}

	switch {
	case !p.hasTarget(m):
		order.EndChange = m.Change != nil && p.hasSettled(m)
	case m.Change.From.Addon == p.settings.addon:
		order.assign(Start, m.Change.From.Revision)
	default:
		order.Move = Revert
	}
}

// isNotBackYet reports whether a member that is to have an earlier revision still has parts of
// another revision, or does not work after this attempt's rollback.
func (p *planner) isNotBackYet(m *Member) bool {
	hasLeftovers := m.HasOtherRevision && !m.FirstInstall
	wasRolledBack := m.Change != nil || m.RolledBackAt.After(p.progress.StartedAt.Time)
	return hasLeftovers || (wasRolledBack && !m.isReady())
}
