package waves

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/window"
)

// assignRevision gives the revision to every member whose turn it is, and tells the others what they wait for.
func (p *planner) assignRevision() {
	limit := p.settings.maxConcurrent(len(p.in.Members))
	for _, m := range p.in.Members {
		order := p.out.Orders[m.Name]
		switch {
		case order.Move == Start || order.Move == Revert:
			// This plan has already moved the member.
		case m.Pin != nil:
			p.pin(m, order)
		case p.rollsBackAlone(m):
			p.rollBackAlone(m, order)
		case p.hasTarget(m):
		case m.skipReason() != nil:
			*order = Order{Wait: m.skipReason(), Skipped: true}
		case m.FirstInstall:
			*order = Order{}
			p.install(m, order)
		default:
			*order = Order{}
			p.update(m, order, limit)
		}
	}
}

// update starts a member's update if it is its turn, and maxConcurrent has room.
func (p *planner) update(m *Member, order *Order, limit int) {
	order.Wait = p.waitForTurn(m)
	if order.Wait != nil {
		return
	}
	_, hasPlace := p.updating[m.Name]
	if !hasPlace && len(p.updating) >= limit {
		order.Wait = new(condition.Progressing.Because(v1alpha1.WaitingForTurnReason,
			"Waiting for another cluster's update to end: rollout.maxConcurrent is %d here", limit))
		return
	}
	p.start(m, order)
	p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now()}
}

// install plans a first install. It can break nothing that works, so it waits for neither
// maxConcurrent nor a maintenance window.
func (p *planner) install(m *Member, order *Order) {
	if p.progress.Complete || p.in.Target == p.in.LastGood {
		order.assign(Give, p.in.Target)
		return
	}
	turn := p.waitForTurn(m)
	// A cluster that is booting may need the add-on to come up at all.
	cannotWait := m.Booting && p.in.LastGood == ""
	if turn == nil || cannotWait {
		p.start(m, order)
		return
	}
	order.Wait = turn
	p.giveLastGood(m, order)
}

// giveLastGood fills an empty slot while the cluster waits for the new revision.
func (p *planner) giveLastGood(m *Member, order *Order) {
	if m.Revision == "" && p.in.LastGood != "" {
		order.assign(Give, p.in.LastGood)
	}
}

// start puts the revision on trial in a member. Its wave's soak begins again.
func (p *planner) start(m *Member, order *Order) {
	order.assign(Start, p.in.Target)
	if m.Wave == p.current {
		p.progress.SoakingSince = nil
	}
}

// pin gives a pinned member its pinned revision.
func (p *planner) pin(m *Member, order *Order) {
	*order = Order{Skipped: *m.Pin != p.in.Target, EndChange: m.Change != nil}
	if *m.Pin != m.Revision {
		order.assign(Give, *m.Pin)
	}
}

// waitForTurn returns the wave, approval or maintenance window that a member waits for, or nil.
func (p *planner) waitForTurn(m *Member) *condition.State {
	wave := p.settings.Waves[m.Wave].Name
	if m.Wave > p.current {
		return new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason, "It is in wave %s, and waits for wave %s", wave, p.settings.Waves[p.current].Name))
	}
	if !p.isApproved(m.Wave) {
		command := p.settings.AnnotateCommand(v1alpha1.ApproveAnnotation, p.in.Target+"/"+wave)
		p.out.State = new(condition.Stalled.Because(v1alpha1.WaitingForApprovalReason, "Wave %s needs approval for revision %s: %s", wave, p.in.Target, command))
		return new(condition.Progressing.Because(v1alpha1.WaitingForApprovalReason, "Its wave needs approval"))
	}

	// A cluster in the middle of a change may be broken by that change, so it waits for no window.
	needsWindow := !m.FirstInstall && m.Change == nil
	open, opensAt := window.Check(p.settings.MaintenanceWindows, p.in.Now)
	if needsWindow && !open {
		if opensAt.After(p.in.Now) {
			p.wakeAt(opensAt)
		}
		return new(condition.Progressing.Because(v1alpha1.WaitingForWindowReason, "Waiting for the maintenance window that opens on %s", window.Describe(opensAt)))
	}
	return nil
}

// isApproved reports whether a wave's clusters may be updated. Going back to the last good
// revision needs no approval.
func (p *planner) isApproved(index int) bool {
	wave := p.settings.Waves[index]
	if !wave.RequireApproval || p.settings.HasToken(v1alpha1.ApproveAnnotation, p.in.Target, p.in.Target+"/"+wave.Name) {
		return true
	}
	if slices.Contains(p.progress.UnapprovedWaves, wave.Name) {
		return false
	}
	return index < p.current || p.in.Target == p.in.LastGood
}
