package waves

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// This file decides which members keep their place in maxConcurrent, and when their watch ends.

// checkPlace keeps a member among those that are updating until it passes its gates, or fails one.
func (p *planner) checkPlace(m *Member) {
	isExempt := m.Paused != nil || m.Pin != nil || p.isPassedOver(m)
	switch {
	case isExempt || p.isStopped():
		delete(p.updating, m.Name)
	case p.isOnTrial(m):
		p.checkTrial(m)
	case !p.keepsPlace(m):
		delete(p.updating, m.Name)
	}
}

func (p *planner) isOnTrial(m *Member) bool {
	return p.hasRevision(m) && m.Change != nil && !m.InputsRolledBack
}

func (p *planner) isFromEarlierAttempt(m *Member) bool {
	return m.Change.StartedAt.Before(&p.progress.StartedAt)
}

// keepsPlace reports whether a member that is not on trial keeps its place in maxConcurrent.
func (p *planner) keepsPlace(m *Member) bool {
	update, hasPlace := p.updating[m.Name]
	if !hasPlace || m.Unreachable != nil || m.UnmetDependency != nil || p.hasTarget(m) {
		return false
	}
	if !update.Superseded {
		// Its ClusterAddon has yet to be written, so it is assigned the revision again.
		return p.waitForTurn(m) == nil
	}

	// It keeps the place while an earlier revision is on trial there, but must not keep a fix out.
	switch {
	case m.Change == nil || p.passesGates(m) || p.failedGate(m) != nil:
		return false
	case update.Since != nil && !m.Gates.Works():
		return !p.isPast(update.Since.Add(p.settings.timeout()))
	}
	return !m.WaitingFor.NeedsAPerson() && !p.isPast(m.Change.DueAt.Time)
}

// checkTrial judges a member that has the revision, and whose nodes are watched.
func (p *planner) checkTrial(m *Member) {
	order := p.out.Orders[m.Name]
	_, hasPlace := p.updating[m.Name]
	isFromEarlierAttempt := p.isFromEarlierAttempt(m)
	wentDarkUntouched := m.Unreachable != nil && !m.Applied && !m.Touched
	switch {
	case m.Pending && p.isBroken(m) && (p.hasOwnPlace(m) || isFromEarlierAttempt):
		// Its new inputs may be the fix, and there is nothing left to protect.
		p.startUpdate(m, order, LiveInputs)
	case isFromEarlierAttempt && p.isRound() && !m.Gates.IsCurrent:
		// Whether it has passed the earlier change is about to be known.
	case isFromEarlierAttempt && (m.Pending || p.isRound()) && p.passesGates(m):
		// It is done with the earlier change, and waits for its turn like any other.
		delete(p.updating, m.Name)
		order.EndChange = true
	case m.Pending && p.hasOwnPlace(m) && p.waitForTurn(m) == nil:
		// It takes its new inputs in the place that it has.
	case isFromEarlierAttempt && m.FirstInstall:
		p.start(m, order, LiveInputs)
	case isFromEarlierAttempt:
		p.start(m, order, KeepInputs)
		p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now(), PassedBefore: !hasPlace && !p.isBroken(m)}
	case m.WasBroken && !m.Pending:
		p.passOver(m)
		order.EndChange = true
	case p.hasPassed(m):
		delete(p.updating, m.Name)
	case m.FirstInstall && !m.isReady():
		// A slow first boot fails no rollout, and neither does a cluster that joins a rollout.
		if p.in.LastGood == "" {
			p.failIfAGateFails(m)
		}
	case wentDarkUntouched && m.CanRevert:
		// It would otherwise take the revision whenever it came back.
		delete(p.updating, m.Name)
		*order = Order{Move: Revert, Wait: m.Unreachable, Skipped: true}
	case !hasPlace && !m.Gates.IsCurrent && m.Applied:
		// It had passed, and its gates have yet to answer a write that changed nothing for it.
	case m.WaitingFor.NeedsAPerson():
		// It keeps its place, and its timeout does not run.
		p.holdPlace(m, nil)
	case m.Gates.Works():
		p.awaitGates(m)
	default:
		p.awaitReadiness(m)
	}
}

// hasOwnPlace reports whether a member has a place in which it may be changed further.
func (p *planner) hasOwnPlace(m *Member) bool {
	update, hasPlace := p.updating[m.Name]
	return hasPlace && !update.PassedBefore
}

// holdPlace keeps a member among those that are updating, or puts it back. Its timeout runs from since, unless that is nil.
func (p *planner) holdPlace(m *Member, since *metav1.Time) {
	p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: since, PassedBefore: !p.hasOwnPlace(m)}
}

func (p *planner) isBroken(m *Member) bool { return !m.isReady() || p.failedGate(m) != nil }

// awaitGates is for a member that works. No timeout runs, since an unknown verdict fails nothing.
func (p *planner) awaitGates(m *Member) {
	if m.Change.Trial != v1alpha1.TrialFirstInstall {
		p.holdPlace(m, nil)
	}
	if !p.failIfAGateFails(m) {
		p.explainOpenGate(m)
	}
}

// awaitReadiness is for a member that does not work, or has yet to say.
func (p *planner) awaitReadiness(m *Member) {
	update, hasPlace := p.updating[m.Name]
	workedAtLastLook := hasPlace && update.Since == nil && !m.hasReport()
	if workedAtLastLook {
		return
	}
	since := cmp.Or(update.Since, p.now())
	p.holdPlace(m, since)
	if !p.failIfAGateFails(m) && p.isOverdue(m, since.Add(p.settings.timeout())) {
		p.failForTimeout(m)
	}
}

// endChangeIfOver ends the watch on a member's nodes once no gate needs it.
func (p *planner) endChangeIfOver(m *Member, order *Order) {
	_, isUpdating := p.updating[m.Name]
	isDecided := order.Move != Stay || order.EndChange
	if m.Change == nil || isUpdating || isDecided {
		return
	}
	waveIsOpen := m.Wave >= p.current && !p.isPassedOver(m)
	switch {
	case p.isOnTrial(m) && p.isStopped():
		// The failed revision stays under watch.
	case p.isOnTrial(m) && waveIsOpen:
		// A wave can take days, in which nodes fail for reasons of their own.
		hasSoak := p.settings.Waves[m.Wave].Soak.Or(0) != 0
		order.EndChange = !hasSoak && p.passesGates(m) && p.isPast(m.Change.DueAt.Time)
	case p.hasRevision(m) || p.isStopped():
		order.EndChange = p.hasRecovered(m)
	}
}

// hasRecovered reports whether the nodes that an earlier change sickened have recovered, or have had their time.
func (p *planner) hasRecovered(m *Member) bool {
	isHealthy := p.passesGates(m) && !m.IsRecovering
	return isHealthy || p.isPast(m.Change.DueAt.Time)
}
