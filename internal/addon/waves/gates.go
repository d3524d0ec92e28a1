package waves

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// This file acts on the gates' results, which package gate has made.

// isEnforced reports whether a result has any effect. A person may have a gate ignored for one change.
func (p *planner) isEnforced(result v1alpha1.GateResult) bool {
	return !result.ObserveOnly && !p.settings.HasToken(v1alpha1.ConfirmAnnotation, p.ignoreToken(result.Name))
}

func (p *planner) ignoreToken(gate string) string { return p.progress.ChangeName() + "/ignore-" + gate }

// firstWith returns the first enforced result that has a verdict, or nil. Of the unknown results,
// it prefers a gate that cannot answer to a gate that is at work.
func (p *planner) firstWith(verdict v1alpha1.Verdict, results []v1alpha1.GateResult) *v1alpha1.GateResult {
	var first *v1alpha1.GateResult
	for i, result := range results {
		if result.Verdict != verdict || !p.isEnforced(result) {
			continue
		}
		if result.DueAt == nil {
			return &results[i]
		}
		first = cmp.Or(first, &results[i])
	}
	return first
}

// failedGate returns the gate that a member has failed, or nil.
func (p *planner) failedGate(m *Member) *v1alpha1.GateResult {
	if m.Gates.Nodes.Verdict == v1alpha1.VerdictFail {
		return &m.Gates.Nodes
	}
	if m.Gates.Ready.Verdict == v1alpha1.VerdictFail {
		return &m.Gates.Ready
	}
	return p.firstWith(v1alpha1.VerdictFail, m.Gates.Trial)
}

func (p *planner) passesGates(m *Member) bool {
	isOpen := func(result v1alpha1.GateResult) bool {
		return result.Verdict != v1alpha1.VerdictPass && p.isEnforced(result)
	}
	return m.Gates.IsCurrent && m.Gates.Works() && !slices.ContainsFunc(m.Gates.Trial, isOpen)
}

// hasPassed reports whether a member passes its gates, by a look that is not from before it settled.
func (p *planner) hasPassed(m *Member) bool {
	if !p.passesGates(m) {
		return false
	}
	mustSettle := !m.Gates.SettledAt.IsZero() && p.isEnforced(v1alpha1.GateResult{Name: v1alpha1.SettleGate})
	return !mustSettle || p.isOverdue(m, m.Gates.SettledAt)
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

// isOverdue reports whether a deadline has passed, and the member has been seen since.
func (p *planner) isOverdue(m *Member, deadline time.Time) bool {
	return p.isPast(deadline) && p.isSeenAfter(m, deadline)
}

// failIfAGateFails reports whether a member has failed a gate, and still does at a fresh look.
func (p *planner) failIfAGateFails(m *Member) bool {
	if m.Gates.HasSickNodes && m.Gates.Nodes.DueAt != nil {
		p.wakeAt(m.Gates.Nodes.DueAt.Time)
	}
	failed := p.failedGate(m)
	if failed == nil || !p.isOverdue(m, failed.At.Time) {
		return false
	}
	p.fail(m, failed.Name, describeFailure(failed))
	return true
}

func describeFailure(result *v1alpha1.GateResult) string {
	if result.Name == v1alpha1.NodesGate {
		return result.Evidence
	}
	return fmt.Sprintf("gate %s: %s", result.Name, result.Evidence)
}

// failForTimeout fails a member that has not come to work in time.
func (p *planner) failForTimeout(m *Member) {
	if m.Gates.HasSickNodes {
		p.fail(m, v1alpha1.NodesGate, m.Gates.Nodes.Evidence)
		return
	}
	p.fail(m, v1alpha1.ReadyGate, fmt.Sprintf("it was not ready within %s: %s", p.settings.timeout(), m.Gates.Ready.Evidence))
}

// fail records a gate failure. If the rollout is complete, only this cluster rolls back.
func (p *planner) fail(m *Member, gate, evidence string) {
	rollsBackAlone := p.progress.Complete && p.settings.OnFailure == v1alpha1.FailureRollback && m.CanRevert
	if rollsBackAlone || p.settings.OnFailure == v1alpha1.FailureContinue {
		p.passOver(m)
	}
	p.out.Orders[m.Name].Wait = p.gateFailed(evidence)
	if p.progress.Failure == nil {
		p.recordFailure(v1alpha1.RolloutFailure{Cluster: m.Name, Inputs: m.Inputs.Hash(), Gate: gate, Evidence: evidence})
	}
}

func (p *planner) recordFailure(failure v1alpha1.RolloutFailure) {
	failure.Change = p.progress.ChangeName()
	failure.Evidence = condition.Clip(failure.Evidence)
	failure.At = *p.now()
	p.progress.Failure = &failure
	p.recordSuspects()
}

func (p *planner) gateFailed(evidence string) *condition.State {
	return new(condition.Stalled.Because(v1alpha1.GateFailedReason, "%s failed: %s", p.subject(), evidence))
}

// explainOpenGate says what a member that works still waits for.
func (p *planner) explainOpenGate(m *Member) {
	if m.Gates.SettledAt.After(p.in.Now) {
		p.wakeAt(m.Gates.SettledAt)
	}
	open := p.firstWith(v1alpha1.VerdictUnknown, m.Gates.Trial)
	if open == nil {
		open = &v1alpha1.GateResult{Name: v1alpha1.ReadyGate, Evidence: "it is being checked again", DueAt: p.now()}
	}
	p.out.Orders[m.Name].Wait = p.waitForGate(v1alpha1.PlacedGateResult{Cluster: m.Name, GateResult: *open})
}

// waitForGate returns the state of a cluster that waits for an unknown verdict. The rollout's
// state names the first such gate, or the first that cannot answer.
func (p *planner) waitForGate(open v1alpha1.PlacedGateResult) *condition.State {
	place := "in " + open.Cluster
	if open.Cluster == "" {
		place = "before wave " + open.Wave
	}

	var state condition.State
	switch {
	case open.DueAt == nil:
		state = condition.Progressing.Because(v1alpha1.GateUnknownReason,
			"%s is held %s, because gate %s has no answer: %.500s. To go on without that gate: %s",
			p.subject(), place, open.Name, open.Evidence, p.settings.ConfirmCommand())
		state.Confirmation = p.ignoreToken(open.Name)
	case open.Name == v1alpha1.SettleGate:
		state = condition.Progressing.Because(v1alpha1.SettlingReason, "%s is settling %s: %s", p.subject(), place, open.Evidence)
	default:
		state = condition.Progressing.Because(v1alpha1.WaitingForGateReason, "%s waits for gate %s %s: %s", p.subject(), open.Name, place, open.Evidence)
	}

	isFirstHold := open.DueAt == nil && p.out.HeldBy == nil
	if isFirstHold {
		p.out.HeldBy = &open
	}
	if isFirstHold || p.out.State == nil {
		p.out.State = &state
	}
	return &state
}
