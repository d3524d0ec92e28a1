package waves

import (
	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/window"
)

// This file has the waits that many members share. A plan words each of them once.

var (
	waitForGathering = new(condition.Progressing.Because(v1alpha1.WaitingForTurnReason, "Waiting a moment for the rest of the change"))
	waitForApproval  = new(condition.Progressing.Because(v1alpha1.WaitingForApprovalReason, "Its wave needs approval"))
	waitAfterFailure = new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason, "The rollout has failed"))
)

// sharedWaits are filled when they are first needed.
type sharedWaits struct {
	room  *condition.State
	waves map[wavePair]*condition.State
	// window stays nil if a maintenance window is open.
	window          *condition.State
	isWindowChecked bool
}

type wavePair struct{ own, awaited int }

func (p *planner) waitForRoom() *condition.State {
	if p.waits.room == nil {
		p.waits.room = new(condition.Progressing.Because(v1alpha1.WaitingForTurnReason,
			"Waiting for another cluster's update to end: rollout.maxConcurrent is %d here", p.settings.maxConcurrent(len(p.in.Members))))
	}
	return p.waits.room
}

func (p *planner) waitForWave(m *Member, awaited int) *condition.State {
	pair := wavePair{own: m.Wave, awaited: awaited}
	if p.waits.waves[pair] == nil {
		p.waits.waves[pair] = new(condition.Progressing.Because(v1alpha1.WaitingForWaveReason,
			"It is in wave %s, and waits for wave %s", p.settings.Waves[m.Wave].Name, p.settings.Waves[awaited].Name))
	}
	return p.waits.waves[pair]
}

// waitForWindow returns nil if a maintenance window is open, or none is needed.
func (p *planner) waitForWindow(m *Member) *condition.State {
	// A cluster in the middle of a change may be broken by that change, so it waits for no window.
	if m.FirstInstall || m.Change != nil {
		return nil
	}
	if p.waits.isWindowChecked {
		return p.waits.window
	}
	p.waits.isWindowChecked = true

	open, opensAt := window.Check(p.settings.MaintenanceWindows, p.in.Now)
	if open {
		return nil
	}
	if opensAt.After(p.in.Now) {
		p.wakeAt(opensAt)
	}
	p.waits.window = new(condition.Progressing.Because(v1alpha1.WaitingForWindowReason,
		"Waiting for the maintenance window that opens on %s", window.Describe(opensAt)))
	return p.waits.window
}
