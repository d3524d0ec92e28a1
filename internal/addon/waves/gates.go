package waves

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// nodePatience lets a node be unhealthy for a moment, as when its network restarts.
const nodePatience = time.Minute

func (p *planner) hasSickened(m *Member) bool {
	return m.Nodes != nil && m.Nodes.Sickened > p.MaxSickenedNodes
}

func (p *planner) passesGates(m *Member) bool {
	return m.isReady() && m.Nodes != nil && !p.hasSickened(m)
}

// isSeenAfter reports whether a member's status is from after a time, and otherwise asks
// for one. After a restart, the status may be as old as the manager was down for.
func (p *planner) isSeenAfter(m *Member, at time.Time) bool {
	if m.Change.CheckAt == nil || m.Change.CheckAt.Unix() < at.Unix() {
		p.out.Orders[m.Name].Check = true
		return false
	}
	return m.isJudged()
}

// judge keeps a member among those that are updating until it passes its gates, or fails one.
func (p *planner) judge(m *Member) {
	update, listed := p.updating[m.Name]
	order, onTrial := p.out.Orders[m.Name], m.Revision == p.in.Target && m.Change != nil
	switch {
	case m.Held != nil || m.Pin != nil || p.isStopped() || slices.Contains(p.progress.PassedOver, m.Name):
		delete(p.updating, m.Name)
	case !onTrial:
		// One that is listed and has yet to be written stays so, and is handed the revision again.
		isOver := m.Unreachable != nil || m.Blocked != nil || m.Revision == p.in.Target || update.Superseded && (m.isReady() || update.Since == nil || p.isPast(update.Since.Add(p.timeout())))
		if isOver || !update.Superseded && p.turnOf(m) != nil {
			delete(p.updating, m.Name)
		}
	// What it says is about an earlier attempt.
	case m.Change.StartedAt.Before(&p.progress.StartedAt):
		if p.start(m, order); !m.First {
			p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now()}
		}
	case p.passesGates(m):
		delete(p.updating, m.Name)
	case m.First && !m.isReady():
		// A slow first boot fails no rollout, and neither does a cluster that joins one.
		if p.in.LastGood == "" {
			p.judgeNodes(m)
		}
	// It went dark before it was touched, and would otherwise take the revision whenever it came back.
	case m.Unreachable != nil && !m.Applied && !m.Touched && m.CanRevert:
		delete(p.updating, m.Name)
		*order = Order{Move: Revert, Wait: m.Unreachable, Skipped: true}
	// It had passed, and delivery has yet to answer a write that changed nothing for it.
	case !listed && m.Report.Phase == 0 && m.Applied:
	case m.awaitsConfirmation():
		p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name}
	default:
		update = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: cmp.Or(update.Since, p.now())}
		p.updating[m.Name] = update
		if p.judgeNodes(m) {
			return
		}
		if deadline := update.Since.Add(p.timeout()); p.isPast(deadline) && p.isSeenAfter(m, deadline) {
			p.fail(m, p.whyNotReady(m))
		}
	}
}

func (p *planner) judgeNodes(m *Member) (failed bool) {
	if !p.hasSickened(m) || m.Nodes.SickenedAt == nil {
		return false
	}
	deadline := m.Nodes.SickenedAt.Add(min(nodePatience, p.timeout()))
	if failed = p.isPast(deadline) && p.isSeenAfter(m, deadline); failed {
		p.fail(m, p.whyNotReady(m))
	}
	return failed
}

func (p *planner) whyNotReady(m *Member) string {
	if p.hasSickened(m) {
		return fmt.Sprintf("%d of its nodes turned unhealthy: %s", m.Nodes.Sickened, m.Nodes.Evidence)
	}
	return fmt.Sprintf("it was not ready within %s: %s", p.timeout(), m.Report.Message)
}

// fail takes a revision that has passed every wave from no cluster but the one that caught up and failed.
func (p *planner) fail(m *Member, evidence string) {
	if p.OnFailure == v1alpha1.FailureContinue || p.progress.Complete && p.OnFailure == v1alpha1.FailureRollback && m.CanRevert {
		p.progress.PassedOver = append(p.progress.PassedOver, m.Name)
		delete(p.updating, m.Name)
	}
	p.out.Orders[m.Name].Wait = new(condition.Stalled.Because(v1alpha1.GateFailedReason, "Revision %s failed: %s", p.in.Target, evidence))
	if p.progress.Failure == nil {
		p.progress.Failure = &v1alpha1.RolloutFailure{Cluster: m.Name, Evidence: condition.Clip(evidence), At: *p.now()}
	}
}

// rollBackAlone is for such a straggler. It reports whether the member is one.
func (p *planner) rollBackAlone(m *Member, order *Order) bool {
	if !p.progress.Complete || p.OnFailure != v1alpha1.FailureRollback || !slices.Contains(p.progress.PassedOver, m.Name) || m.Revision == p.in.Target && !m.CanRevert {
		return false
	}
	fate := "is rolled back here"
	if m.Revision == p.in.Target || p.isNotBackYet(m) {
		fate = "is being rolled back here"
	}
	*order = Order{Wait: new(condition.Stalled.Because(v1alpha1.GateFailedReason, "Revision %s passed elsewhere, failed here and %s: see status.rollout.failure. To try again: %s",
		p.in.Target, fate, p.HowToSay(v1alpha1.RetryAnnotation, p.retryWord())))}
	switch {
	case m.Revision != p.in.Target:
		order.Settle = m.Change != nil && (p.passesGates(m) && m.Nodes.Recovering == 0 || p.isPast(m.Change.DueAt.Time))
	case m.Change.From.Addon == p.addon:
		order.Move, order.Revision = Start, m.Change.From.Revision
	default:
		order.Move = Revert
	}
	return true
}

// isNotBackYet reports whether a member that is to have an earlier revision still
// has parts of another or, after this attempt's rollback, does not work.
func (p *planner) isNotBackYet(m *Member) bool {
	wasRolledBack := m.Change != nil || m.RolledBackAt.After(p.progress.StartedAt.Time)
	return m.HoldsAnother && !m.First || wasRolledBack && !m.isReady()
}

// stop hands the failed revision to nobody else and, if so asked, takes it back from all at once.
func (p *planner) stop() {
	clear(p.updating)
	p.progress.SoakingSince = nil
	failure, rollsBack := p.progress.Failure, p.OnFailure == v1alpha1.FailureRollback && p.in.LastGood != p.in.Target
	reason, fate := v1alpha1.HaltedReason, "It goes no further"
	if rollsBack && p.in.LastGood != "" {
		reason, fate = v1alpha1.RolledBackReason, "Its clusters are back at revision "+p.in.LastGood
	}
	var pinned string
	for _, m := range p.in.Members {
		order := p.out.Orders[m.Name]
		if p.pin(m, order) {
			if order.Skipped = true; *m.Pin == p.in.Target {
				pinned = ", except " + m.Name + ", which is pinned to it"
			}
			continue
		}
		*order = Order{Wait: cmp.Or(m.Held, m.Unreachable, new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason, "The rollout has failed")))}
		switch touched := m.Revision == p.in.Target || m.Unproven; {
		case m.Revision == "" && m.First && m.Blocked == nil:
			p.giveLastGood(m, order)
		case touched && rollsBack && p.in.LastGood != "":
			order.Move, order.Revision = Start, p.in.LastGood
		case touched && rollsBack && m.CanRevert && m.Change.From.Addon != p.addon:
			order.Move = Revert
		case m.Revision == p.in.Target:
			order.Wait = nil
		}
		isOnItsWayBack := m.Revision == p.in.LastGood && p.isNotBackYet(m)
		if reason == v1alpha1.RolledBackReason && (order.Move == Start || isOnItsWayBack) {
			reason, fate = v1alpha1.RollingBackReason, fmt.Sprintf("Its clusters are going back to revision %s, and %s is not back yet", p.in.LastGood, m.Name)
		}
		if m.Name == failure.Cluster {
			order.Wait = new(condition.Stalled.Because(v1alpha1.GateFailedReason, "Revision %s failed: %s", p.in.Target, failure.Evidence))
		}
	}
	if reason != v1alpha1.HaltedReason {
		fate += pinned
	}
	p.out.State = new(condition.Stalled.Because(reason, "Revision %s failed in %s: %.500s. %s. Change the add-on or, to try again: %s",
		p.in.Target, failure.Cluster, failure.Evidence, fate, p.HowToSay(v1alpha1.RetryAnnotation, p.retryWord())))
}

// settle ends the watch on a member that no gate needs any more, once the nodes that an
// earlier change sickened have recovered or have had their time.
func (p *planner) settle(m *Member, order *Order) {
	if _, busy := p.updating[m.Name]; m.Change == nil || busy || order.Move != Stay || order.Settle {
		return
	}
	switch {
	case m.Revision == p.in.Target && p.isStopped():
		return
	case m.Revision == p.in.Target && m.Wave >= p.current && !slices.Contains(p.progress.PassedOver, m.Name):
		// A wave can take days, in which nodes fail for reasons of their own.
		order.Settle = p.Waves[m.Wave].Soak.Or(0) == 0 && p.passesGates(m) && p.isPast(m.Change.DueAt.Time)
	case m.Revision == p.in.Target || p.isStopped():
		order.Settle = p.passesGates(m) && m.Nodes.Recovering == 0 || p.isPast(m.Change.DueAt.Time)
	}
}
