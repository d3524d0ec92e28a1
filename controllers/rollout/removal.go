package rollout

import (
	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
)

// planRemovals writes the decision to remove into each ClusterAddon. The policy and the grace
// period follow the add-on's spec until the removal happens, so a person can still change them.
func (p *pass) planRemovals(leaving []target) {
	removal := p.addon.GetAddonSpec().Removal
	policy := p.kind.RemovalPolicyOf(p.addon)
	grace := removal.Grace()
	if removal.GracePeriod == nil && policy == v1alpha1.RemovalOrphan && p.isDeleted() {
		grace = 0 // Nothing will be deleted, and the add-on's deletion cannot be taken back.
	}

	leavers := make([]*waves.Leaver, len(leaving))
	for i, t := range leaving {
		leavers[i] = p.newLeaver(t)
	}
	now := p.Clock.Now()
	unconfirmed, wakeAt := waves.PlanRemoval(waves.Removal{
		Settings: p.settings,
		Now:      now,
		Revision: p.record.Spec.CurrentRevision,
		Deletes:  policy == v1alpha1.RemovalDelete,
		Leavers:  leavers,
		Staying:  len(p.fleet.won),
	})
	p.fleet.unconfirmedRemoval = unconfirmed
	p.wake(wakeAt)

	for i, t := range leaving {
		spec := t.current.Spec
		decidedAt := roundUpToSecond(now)
		if spec.Removal != nil {
			decidedAt = spec.Removal.DecidedAt
		}
		spec.Removal = &v1alpha1.RemovalDecision{
			Policy:    policy,
			DecidedAt: decidedAt,
			NotBefore: roundUpToSecond(decidedAt.Add(grace + leavers[i].Delay)),
			Confirmed: leavers[i].Confirmed,
			HeldFor:   leavers[i].HeldFor,
		}
		spec.Change = nil
		spec.DeletionScope = removal.DeletionScope
		spec.Confirmations = p.confirmationsFor(t)

		state, _ := p.planWrite(t, spec)
		p.fleet.leaving = append(p.fleet.leaving, t.with(state))
	}
}

func (p *pass) newLeaver(t target) *waves.Leaver {
	leaver := &waves.Leaver{
		Name:      t.name,
		Wave:      p.settings.WaveOf(t.cluster.Labels),
		Skipped:   t.hold != nil || unreachable(t.current) != nil,
		Confirmed: p.isDeleted(),
	}
	if earlier := t.current.Spec.Removal; earlier != nil {
		leaver.Released = earlier.HeldFor == ""
		leaver.Confirmed = leaver.Confirmed || earlier.Confirmed
		leaver.DecidedAt = earlier.DecidedAt.Time
	}
	return leaver
}
