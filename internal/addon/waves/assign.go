package waves

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// assignRevision gives the revision to every member whose turn it is, and tells the others what they wait for.
func (p *planner) assignRevision() {
	room := p.settings.maxConcurrent(len(p.in.Members)) - p.occupied.Union(sets.KeySet(p.updating)).Len()
	// busyWave is the first wave in which a member is updating. It keeps clusters that catch up in order too.
	busyWave := len(p.settings.Waves)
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
			*order = Order{Wait: m.skipReason(), Skipped: true, Recheck: order.Recheck}
		case m.FirstInstall:
			*order = Order{}
			p.install(m, order)
		default:
			*order = Order{Recheck: order.Recheck}
			room -= p.update(m, order, room, busyWave)
		}

		if update, isUpdating := p.updating[m.Name]; isUpdating && !update.Superseded {
			busyWave = min(busyWave, m.Wave)
		}
	}
}

// update starts a member's update if it is its turn, and maxConcurrent has room. It returns how
// many places it has taken.
func (p *planner) update(m *Member, order *Order, room, busyWave int) int {
	order.Wait = p.waitForTurn(m)
	switch {
	case order.Wait != nil:
	case p.hasOwnPlace(m) || p.occupied.Has(m.Name):
		p.startUpdate(m, order, LiveInputs)
	case room <= 0:
		order.Wait = p.waitForRoom()
	case busyWave < m.Wave:
		order.Wait = p.waitForWave(m, busyWave)
	default:
		p.startUpdate(m, order, LiveInputs)
		return 1
	}
	return 0
}

// startUpdate starts a member, and gives it a place in maxConcurrent.
func (p *planner) startUpdate(m *Member, order *Order, inputs InputChoice) {
	p.start(m, order, inputs)
	p.updating[m.Name] = v1alpha1.ClusterUpdate{Cluster: m.Name, Since: p.now()}
}

// install plans a first install. It can break nothing that works, so it waits for neither
// maxConcurrent nor a maintenance window.
func (p *planner) install(m *Member, order *Order) {
	if p.progress.Complete || p.in.Target == p.in.LastGood {
		order.assign(Give, p.in.Target, LiveInputs)
		return
	}
	turn := p.waitForTurn(m)
	// A cluster that is booting may need the add-on to come up at all.
	cannotWait := m.Booting && p.in.LastGood == ""
	if turn == nil || cannotWait {
		p.start(m, order, LiveInputs)
		return
	}
	order.Wait = turn
	p.giveLastGood(m, order)
}

// giveLastGood fills an empty slot while the cluster waits for the new revision.
func (p *planner) giveLastGood(m *Member, order *Order) {
	if m.Revision == "" && p.in.LastGood != "" {
		order.assign(Give, p.in.LastGood, LiveInputs)
	}
}

// start puts the revision on trial in a member. Its wave's soak begins again.
func (p *planner) start(m *Member, order *Order, inputs InputChoice) {
	order.assign(Start, p.in.Target, inputs)
	p.passedOver.Delete(m.Name)
	if m.Wave == p.current {
		p.progress.SoakingSince = nil
	}
}

// pin gives a pinned member its pinned revision.
func (p *planner) pin(m *Member, order *Order) {
	*order = Order{Skipped: *m.Pin != p.in.Target || m.Pending, EndChange: m.Change != nil}
	if *m.Pin != m.Revision {
		order.assign(Give, *m.Pin, KeepInputs)
	}
}

// waitForTurn returns the wave, approval, maintenance window or webhook that a member waits for, or nil.
func (p *planner) waitForTurn(m *Member) *condition.State {
	if m.Wave > p.current {
		return p.waitForWave(m, p.current)
	}
	if wait := p.waitForFailure(m); wait != nil {
		return wait
	}
	if p.isGathering() {
		return waitForGathering
	}
	if token := p.missingApproval(m); token != "" {
		p.askForApproval(m, token)
		return waitForApproval
	}
	if wait := p.waitForWindow(m); wait != nil {
		return wait
	}
	return p.waitForWebhooks(m.Wave)
}

// askForApproval makes a member's missing approval the state of the rollout.
func (p *planner) askForApproval(m *Member, token string) {
	namesMember := p.isRound() && m.Pending
	isAsked := p.out.AwaitedApproval == token && p.out.State != nil && p.out.State.Reason == v1alpha1.WaitingForApprovalReason
	if isAsked && !namesMember {
		return
	}
	change, wave, _ := strings.Cut(token, "/")
	p.out.AwaitedApproval = token
	p.out.State = new(condition.Stalled.Because(v1alpha1.WaitingForApprovalReason,
		"Wave %s needs approval for %s: %s", wave, p.approvalSubject(m), command.ApproveWave(p.settings.addon, change, wave)))
}

// missingApproval returns the token that a member waits for, or "". In a round, the approval of
// the revision does not cover new inputs.
func (p *planner) missingApproval(m *Member) string {
	wave := p.settings.Waves[m.Wave]
	change := p.in.Target
	isApproved := p.isRevisionApproved(m.Wave)
	if p.isRound() && m.Pending {
		change = p.progress.ChangeName()
		isApproved = p.hasApproval(change, wave)
	}
	if isApproved {
		return ""
	}
	return change + "/" + wave.Name
}

func (p *planner) approvalSubject(m *Member) string {
	if p.isRound() && m.Pending {
		return "a change of Clusters such as " + m.Name
	}
	return "revision " + p.in.Target
}

func (p *planner) hasApproval(change string, wave v1alpha1.Wave) bool {
	return !wave.RequireApproval || p.settings.HasToken(v1alpha1.ApproveAnnotation, change, change+"/"+wave.Name)
}

// isRevisionApproved reports whether a wave's clusters may get the revision. Going back to the
// last good revision needs no approval.
func (p *planner) isRevisionApproved(index int) bool {
	wave := p.settings.Waves[index]
	if p.hasApproval(p.in.Target, wave) {
		return true
	}
	if slices.Contains(p.progress.UnapprovedWaves, wave.Name) {
		return false
	}
	return index < p.current || p.in.Target == p.in.LastGood
}
