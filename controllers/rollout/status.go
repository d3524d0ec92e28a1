package rollout

import (
	"context"
	"fmt"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

func (p *pass) writeStatus(ctx context.Context) error {
	f := p.fleet
	return p.updateStatus(ctx, p.state(), func(status *v1alpha1.AddonStatus) {
		status.Revision = p.record.Spec.CurrentRevision
		status.Rollout = v1alpha1.RolloutStatus{Wave: f.rollout.Wave, Updated: f.updated, LastGoodRevision: p.record.Spec.LastGoodRevision, Skipped: f.skipped.Notes()}
		if progress := p.record.Spec.Progress; progress != nil {
			status.Rollout.Failure = progress.Failure
		}
		status.Clusters = v1alpha1.ClusterCounts{
			Selected:    f.won.Len() + f.lost.Len(),
			Ready:       f.won.Count(condition.Ready),
			Progressing: f.won.Count(condition.Progressing),
			Failed:      f.won.Count(condition.Stalled),
			Unknown:     f.won.Count(condition.Unknown),
			Superseded:  f.lost.Len(),
			Removing:    f.leaving.Len(),
		}
		status.NotReady, status.Superseded = slices.Concat(f.won, f.leaving).Notes(), f.lost.Notes()
		status.Retained = f.retaining.Notes()
		if agent, ok := p.addon.(*v1alpha1.NodeAgent); ok {
			sumUpAgent(&agent.Status, f.installs)
		}
	})
}

// reportHubError shows why a pass could not get as far as the clusters.
func (p *pass) reportHubError(ctx context.Context, err error) error {
	if !reconcile.IsFailure(err) {
		return nil
	}
	return p.updateStatus(ctx, condition.Progressing.Because(v1alpha1.HubErrorReason, "Will try again: %s", err), func(*v1alpha1.AddonStatus) {})
}

func (p *pass) updateStatus(ctx context.Context, state condition.State, fill func(*v1alpha1.AddonStatus)) error {
	status := p.addon.GetAddonStatus()
	before, whole := status.DeepCopy(), p.addon.DeepCopyObject()
	status.ObservedGeneration, status.Slot = p.addon.GetGeneration(), p.slot
	state.Set(&status.Conditions, p.addon.GetGeneration())
	fill(status)
	if equality.Semantic.DeepEqual(whole, p.addon) {
		return nil
	}
	if err := p.Client.Status().Update(ctx, p.addon); err != nil {
		return errors.Wrap(client.IgnoreNotFound(err), "writing the status")
	}
	if previous, _ := condition.Get(before.Conditions, before.ObservedGeneration); state.Phase == condition.Stalled && previous.Reason != state.Reason {
		p.Events.Eventf(p.addon, nil, corev1.EventTypeWarning, state.Reason, "RollOut", "%s", state.Message)
	}
	return nil
}

// unfinished says what keeps the revision from being in effect: first what needs a person, or nil.
func (p *pass) unfinished() *condition.State {
	f := p.fleet
	clusters, notReady := f.won.NotReady()
	// These are about the add-on, though one cluster shows them first.
	if i := slices.IndexFunc(f.won, func(c condition.ClusterState) bool {
		return c.Reason == v1alpha1.WaitingForConfirmationReason || c.Reason == v1alpha1.DependencyCycleReason || c.Reason == v1alpha1.ClusterAheadReason
	}); i >= 0 {
		clusters.Reason = f.won[i].Reason
	}
	switch whole := f.rollout.State; {
	case whole != nil && (whole.Phase == condition.Stalled || clusters.Phase != condition.Stalled) && (f.unconfirmedRemoval == nil || whole.Phase == condition.Stalled):
		return whole
	case f.unconfirmedRemoval != nil:
		return f.unconfirmedRemoval
	case notReady:
		return &clusters
	}
	return nil
}

// byHand reminds of what people have set and may forget.
func (p *pass) byHand() (notes string) {
	if len(p.fleet.skipped) > 0 {
		notes = ". The others are pinned: see status.rollout.skipped"
	}
	if retaining := p.fleet.retaining; len(retaining) > 0 {
		notes += fmt.Sprintf(". Objects are retained in %d of its clusters: see status.retained", len(retaining))
	}
	if p.wantedRevision() != "" {
		notes += ". The spec is set aside until you remove the annotation " + v1alpha1.UseRevisionAnnotation
	}
	return notes
}

func (p *pass) state() condition.State {
	f, revision := p.fleet, p.record.Spec.CurrentRevision
	if p.addon.GetDeletionTimestamp() != nil {
		return f.leaving.Leaving(v1alpha1.DeletingReason)
	}
	if p.badInput != nil {
		if revision == "" {
			return *p.badInput
		}
		return p.badInput.Phase.Because(p.badInput.Reason, "Holding revision %s. %s", revision, p.badInput.Message)
	}
	if p.suspension != "" {
		return condition.Unknown.Because(v1alpha1.SuspendedReason,
			"Held as it is, with %d of %d clusters ready: %s to go on", f.won.Count(condition.Ready), len(f.won), p.suspension)
	}
	if state := p.unfinished(); state != nil {
		return *state
	}
	switch {
	case len(f.leaving) > 0:
		return f.leaving.Leaving(v1alpha1.RemovingReason)
	case len(f.won) > 0:
		return condition.Ready.Because(v1alpha1.ReadyReason, "Revision %s is ready in %d of %d clusters%s", revision, len(f.won)-len(f.skipped), len(f.won), p.byHand())
	case len(f.lost) > 0:
		return f.lost.AllSuperseded()
	case f.declined > 0:
		return condition.Ready.Because(v1alpha1.NotAcceleratedReason,
			"It runs in none of its %d clusters: none has an agent with acceleratedCompute in slot %s. followAgent names a slot, and not the agent: kubectl get nodeagents -o wide shows them", f.declined, slots.FollowedBy(p.addon))
	}
	return condition.NothingSelected()
}
