package rollout

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// planRemovals records the decisions. Policy and grace period follow the spec
// until a removal happens, so a person can still change their mind.
func (p *pass) planRemovals(leaving []place) {
	removal, deleted := p.addon.GetAddonSpec().Removal, p.addon.GetDeletionTimestamp() != nil
	policy, grace := cmp.Or(removal.Policy, p.kind.Removal), removal.Grace()
	if removal.GracePeriod == nil && policy == v1alpha1.RemovalOrphan && deleted {
		grace = 0 // Nothing will be deleted, and a deletion cannot be taken back.
	}
	plan := waves.Removal{Settings: p.settings, Now: time.Now(), Revision: p.record.Spec.CurrentRevision, Deletes: policy == v1alpha1.RemovalDelete, Staying: len(p.fleet.won)}
	leavers := map[string]*waves.Leaver{}
	for _, at := range leaving {
		earlier := at.current.Spec.Removal
		leavers[at.name] = &waves.Leaver{
			Name: at.name, Wave: p.settings.WaveOf(at.cluster.Labels), Skipped: at.held != nil || unreachable(at.current) != nil,
			Released: earlier != nil && earlier.HeldFor == "", Confirmed: deleted || earlier != nil && earlier.Confirmed,
		}
		if earlier != nil {
			leavers[at.name].DecidedAt = earlier.DecidedAt.Time
		}
		plan.Leavers = append(plan.Leavers, leavers[at.name])
	}
	var wakeAt time.Time
	p.fleet.unconfirmedRemoval, wakeAt = waves.PlanRemoval(plan)
	p.wake(wakeAt)
	for _, at := range leaving {
		leaver, spec := leavers[at.name], at.current.Spec
		decision := &v1alpha1.RemovalDecision{Policy: policy, DecidedAt: metav1.NewTime(nextSecond(plan.Now)), Confirmed: leaver.Confirmed, HeldFor: leaver.HeldFor}
		if spec.Removal != nil {
			decision.DecidedAt = spec.Removal.DecidedAt
		}
		decision.NotBefore = metav1.NewTime(nextSecond(decision.DecidedAt.Add(grace + leaver.Delay)))
		spec.Removal, spec.DeletionScope, spec.Change = decision, removal.DeletionScope, nil
		spec.Confirmations = p.confirmationsFor(at)
		p.fleet.leaving = append(p.fleet.leaving, condition.ClusterState{Cluster: at.name, State: p.planWrite(at, spec)})
	}
}

// nextSecond rounds up, since stored times are cut to seconds and a grace period
// must not be.
func nextSecond(t time.Time) time.Time { return t.Add(time.Second - 1).Truncate(time.Second) }
