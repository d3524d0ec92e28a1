package rollout

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
)

// newWatch starts the watch on a cluster's nodes.
func (p *pass) newWatch(t target, member *waves.Member) *v1alpha1.Change {
	now := p.nowInSeconds()
	change := &v1alpha1.Change{
		StartedAt:      now,
		UnsettledSince: now,
		DueAt:          roundUpToSecond(now.Add(p.settings.Allowance(member.Wave))),
	}
	if current := t.active(); current != nil && current.Spec.Change != nil && !hasFoundObjects(current) {
		change.UnsettledSince = current.Spec.Change.UnsettledSince
	}
	return change
}

// newChange returns the change that takes a cluster to a spec. It remembers what to go back to.
func (p *pass) newChange(t target, member *waves.Member, spec *v1alpha1.ClusterAddonSpec, order *waves.Order) *v1alpha1.Change {
	change := p.newWatch(t, member)
	change.Trial = p.trialFor(member, spec, order)

	current := t.active()
	keepsRevision := member.Revision == spec.Revision
	switch {
	case current == nil || hasFoundObjects(current):
	case keepsRevision && order.Inputs == waves.EarlierInputs:
		// There is no going back from a rollback.
	case keepsRevision && member.Change != nil && !member.InputsRolledBack:
		change.From = member.Change.From
	default:
		change.From = &v1alpha1.SlotContent{Addon: current.Spec.Addon, Revision: current.Spec.Revision, Inputs: current.Spec.Inputs}
	}
	return change
}

// trialFor says which gates a change must pass. Going back to what has passed them needs none.
func (p *pass) trialFor(member *waves.Member, spec *v1alpha1.ClusterAddonSpec, order *waves.Order) v1alpha1.TrialKind {
	lastGood := p.record.Spec.LastGoodRevision
	returnsToLastGood := spec.Rollback && spec.Revision == lastGood && member.Revision != lastGood && !member.MayBePending
	switch {
	case order.Inputs == waves.EarlierInputs || returnsToLastGood:
		return ""
	case !member.FirstInstall:
		return v1alpha1.TrialUpdate
	case lastGood == "":
		return v1alpha1.TrialFirstInstall
	}
	// A cluster that joins may have no Prometheus yet, and must not hold a rollout.
	return ""
}

// nowInSeconds returns the time as the API server will store it.
func (p *pass) nowInSeconds() metav1.Time {
	return metav1.NewTime(p.Clock.Now()).Rfc3339Copy()
}

// roundUpToSecond keeps a deadline from being cut short: stored times have whole seconds.
func roundUpToSecond(at time.Time) metav1.Time {
	return metav1.NewTime(at.Add(time.Second - 1).Truncate(time.Second))
}
