package waves

import (
	"cmp"
	"fmt"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// nodeGrace lets a node be unhealthy for a moment, as when its network restarts.
const nodeGrace = time.Minute

func (p *planner) hasTooManySickNodes(m *Member) bool {
	return m.Nodes != nil && m.Nodes.Sickened > p.settings.MaxSickenedNodes
}

func (p *planner) passesGates(m *Member) bool {
	return m.isReady() && m.Nodes != nil && !p.hasTooManySickNodes(m)
}

// isSeenAfter reports whether a member's status is from after a time, and otherwise orders a
// recheck. After a restart, a status may be as old as the manager was down for.
func (p *planner) isSeenAfter(m *Member, at time.Time) bool {
	if m.Change.CheckAt == nil || m.Change.CheckAt.Unix() < at.Unix() {
		p.out.Orders[m.Name].Recheck = true
		return false
	}
	return m.hasBeenLookedAt()
}

// checkGates keeps a member among those that are updating until it passes its gates, or fails one.
func (p *planner) checkGates(m *Member) {
	isExempt := m.Paused != nil || m.Pin != nil || p.isPassedOver(m)
	isOnTrial := p.hasTarget(m) && m.Change != nil
	switch {
	case isExempt || p.isStopped():
		delete(p.updating, m.Name)
	case isOnTrial:
		p.checkTrial(m)
	case !p.keepsPlace(m):
		delete(p.updating, m.Name)
	}
}

// keepsPlace reports whether a member that is not on trial keeps its place in maxConcurrent.
func (p *planner) keepsPlace(m *Member) bool {
	if m.Unreachable != nil || m.UnmetDependency != nil || p.hasTarget(m) {
		return false
	}
	update := p.updating[m.Name]
	if !update.Superseded {
		// Its ClusterAddon has yet to be written, so it is assigned the revision again.
		return p.waitForTurn(m) == nil
	}
	// It is still busy with an earlier revision.
	return !m.isReady() && update.Since != nil && !p.isPast(update.Since.Add(p.settings.timeout()))
}

// checkTrial judges a member that has the revision, and whose nodes are watched.
func (p *planner) checkTrial(m *Member) {
	order := p.out.Orders[m.Name]
	_, hasPlace := p.updating[m.Name]
	isFromEarlierAttempt := m.Change.StartedAt.Before(&p.progress.StartedAt)
	wentDarkUntouched := m.Unreachable != nil && !m.Applied && !m.Touched
	switch {
	case isFromEarlierAttempt:
		p.start(m, order)
		if !m.FirstInstall {
			p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now()}
		}
	case p.passesGates(m):
		delete(p.updating, m.Name)
	case m.FirstInstall && !m.isReady():
		// A slow first boot fails no rollout, and neither does a cluster that joins a rollout.
		if p.in.LastGood == "" && p.failsNodeGate(m) {
			p.fail(m)
		}
	case wentDarkUntouched && m.CanRevert:
		// It would otherwise take the revision whenever it came back.
		delete(p.updating, m.Name)
		*order = Order{Move: Revert, Wait: m.Unreachable, Skipped: true}
	case !hasPlace && !m.hasReport() && m.Applied:
		// It had passed, and delivery has yet to answer a write that changed nothing for it.
	case m.WaitingFor.NeedsConfirmation():
		// It keeps its place, and its timeout does not run.
		p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name}
	default:
		since := cmp.Or(p.updating[m.Name].Since, p.now())
		p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: since}
		if p.failsNodeGate(m) || p.isOverdue(m, since.Add(p.settings.timeout())) {
			p.fail(m)
		}
	}
}

// failsNodeGate reports whether too many of a member's nodes have stayed unhealthy since the change.
func (p *planner) failsNodeGate(m *Member) bool {
	if !p.hasTooManySickNodes(m) || m.Nodes.SickenedAt == nil {
		return false
	}
	return p.isOverdue(m, m.Nodes.SickenedAt.Add(min(nodeGrace, p.settings.timeout())))
}

// isOverdue reports whether a deadline has passed, and the member has been seen since.
func (p *planner) isOverdue(m *Member, deadline time.Time) bool {
	return p.isPast(deadline) && p.isSeenAfter(m, deadline)
}

// fail records a gate failure. If the rollout is complete, only this cluster rolls back.
func (p *planner) fail(m *Member) {
	evidence := fmt.Sprintf("it was not ready within %s: %s", p.settings.timeout(), m.Report.Message)
	if p.hasTooManySickNodes(m) {
		evidence = fmt.Sprintf("%d of its nodes turned unhealthy: %s", m.Nodes.Sickened, m.Nodes.Evidence)
	}

	rollsBackAlone := p.progress.Complete && p.settings.OnFailure == v1alpha1.FailureRollback && m.CanRevert
	if rollsBackAlone || p.settings.OnFailure == v1alpha1.FailureContinue {
		p.progress.PassedOver = append(p.progress.PassedOver, m.Name)
		delete(p.updating, m.Name)
	}
	p.out.Orders[m.Name].Wait = p.gateFailed(evidence)
	if p.progress.Failure == nil {
		p.progress.Failure = &v1alpha1.RolloutFailure{Cluster: m.Name, Evidence: condition.Clip(evidence), At: *p.now()}
	}
}

func (p *planner) gateFailed(evidence string) *condition.State {
	return new(condition.Stalled.Because(v1alpha1.GateFailedReason, "Revision %s failed: %s", p.in.Target, evidence))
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
	case p.hasTarget(m) && p.isStopped():
		// The failed revision stays under watch.
	case p.hasTarget(m) && waveIsOpen:
		// A wave can take days, in which nodes fail for reasons of their own.
		hasSoak := p.settings.Waves[m.Wave].Soak.Or(0) != 0
		order.EndChange = !hasSoak && p.passesGates(m) && p.isPast(m.Change.DueAt.Time)
	case p.hasTarget(m) || p.isStopped():
		order.EndChange = p.hasSettled(m)
	}
}

// hasSettled reports whether the nodes that an earlier change sickened have recovered, or have had their time.
func (p *planner) hasSettled(m *Member) bool {
	hasRecovered := p.passesGates(m) && m.Nodes.Recovering == 0
	return hasRecovered || p.isPast(m.Change.DueAt.Time)
}
