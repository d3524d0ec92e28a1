package rollout

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// eventAction is the action of rollout's events.
const eventAction = "RollOut"

func (p *pass) writeStatus(ctx context.Context) error {
	sources, err := p.describeRemoteSources(ctx)
	if err != nil {
		return err
	}
	before := p.addon.DeepCopyObject()
	f := &p.fleet
	state := p.state()
	status := p.addon.GetAddonStatus()
	status.Revision = p.record.Spec.CurrentRevision
	status.Sources = sources
	status.Rollout = v1alpha1.RolloutStatus{
		Wave:                cmp.Or(f.waves.Wave, f.credentials.Wave),
		Updated:             f.updated,
		LastGoodRevision:    p.record.Spec.LastGoodRevision,
		Failure:             p.record.Spec.Failure(),
		AwaitedApproval:     f.waves.AwaitedApproval,
		AwaitedConfirmation: f.awaitedConfirmation(state),
		HeldBy:              cmp.Or(f.credentials.HeldBy, f.waves.HeldBy),
		Gates:               p.gateResults(),
		Skipped:             f.skipped.Notes(),
	}
	status.Clusters = v1alpha1.ClusterCounts{
		Selected:    f.won.Len() + f.lost.Len(),
		Ready:       f.won.Count(condition.Ready),
		Available:   f.available,
		Progressing: f.won.Count(condition.Progressing),
		Failed:      f.won.Count(condition.Stalled),
		Unknown:     f.won.Count(condition.Unknown),
		Superseded:  f.lost.Len(),
		Removing:    f.leaving.Len(),
	}
	status.NotReady = slices.Concat(f.won, f.leaving).Notes()
	status.Superseded = f.lost.Notes()
	status.Retained = f.retaining.Notes()
	status.Expiring = f.expiring.Notes()
	p.attachments.FillStatus(p.addon, f.installs)
	return p.storeStatus(ctx, before, state)
}

// reportHubError shows why a pass could not get as far as the clusters.
func (p *pass) reportHubError(ctx context.Context, err error) error {
	if !reconcile.IsFailure(err) {
		return nil
	}
	return p.storeStatus(ctx, p.addon.DeepCopyObject(), condition.Progressing.Because(v1alpha1.HubErrorReason, "Will try again: %s", err))
}

func (p *pass) storeStatus(ctx context.Context, before runtime.Object, state condition.State) error {
	status := p.addon.GetAddonStatus()
	status.ObservedGeneration = p.addon.GetGeneration()
	status.Slot = p.slot
	writer := reconcile.StatusWriter{Client: p.Client, Events: p.Events, Action: eventAction}
	return writer.Write(ctx, reconcile.StatusUpdate{Before: before, Object: p.addon, Conditions: &status.Conditions, State: state})
}

func (p *pass) writeAttachmentStatus(ctx context.Context) error {
	return p.attachments.WriteStatus(ctx, extension.Report{
		Exists:     true,
		Suspension: p.suspension,
		BadInput:   p.badInput,
		Refused:    p.refusedAttachments,
		Installs:   p.fleet.installs,
	})
}

// reportAddonGone tells the attachments that their add-on is missing or is being deleted.
func (p *pass) reportAddonGone(ctx context.Context) error {
	if err := p.loadAttachments(ctx); err != nil {
		return err
	}
	return p.attachments.WriteStatus(ctx, extension.Report{Exists: false})
}

// state returns what the add-on's conditions are to say.
func (p *pass) state() condition.State {
	f := &p.fleet
	revision := p.record.Spec.CurrentRevision
	switch {
	case p.isDeleted():
		return f.leaving.Leaving(v1alpha1.DeletingReason)
	case p.badInput != nil && revision == "":
		return *p.badInput
	case p.badInput != nil:
		return p.badInput.Phase.Because(p.badInput.Reason, "Holding revision %s. %s", revision, p.badInput.Message)
	case p.suspension != "":
		return condition.Unknown.Because(v1alpha1.SuspendedReason,
			"Held as it is, with %d of %d clusters ready: %s to go on", f.won.Count(condition.Ready), len(f.won), p.suspension)
	}

	obstacle := f.obstacle()
	hasFailure := obstacle != nil && obstacle.Phase == condition.Stalled
	switch {
	case p.remote.Stale != nil && !hasFailure:
		return *p.remote.Stale
	case obstacle != nil:
		return *obstacle
	case len(f.leaving) > 0:
		return f.leaving.Leaving(v1alpha1.RemovingReason)
	case len(f.won) > 0:
		return condition.Ready.Because(v1alpha1.ReadyReason, "Revision %s is ready in %d of %d clusters%s",
			revision, len(f.won)-len(f.skipped), len(f.won), p.reminders())
	case len(f.lost) > 0:
		return f.lost.AllSuperseded()
	case f.declined > 0:
		return condition.Ready.Because(v1alpha1.NotAcceleratedReason,
			"It runs in none of its %d clusters: none has an agent with acceleratedCompute in slot %s. "+
				"followAgent names a slot, and not the agent: kubectl get nodeagents -o wide shows them", f.declined, slots.FollowedBy(p.addon))
	}
	return condition.NothingSelected()
}

// obstacle says what keeps the revision from being in effect everywhere, or returns nil. What
// needs a person comes first.
func (f *fleet) obstacle() *condition.State {
	clusters, notReady := f.won.NotReady()
	// These reasons are about the add-on, though one cluster shows them first.
	addonReasons := []string{v1alpha1.WaitingForConfirmationReason, v1alpha1.DependencyCycleReason, v1alpha1.ClusterAheadReason}
	for _, cluster := range f.won {
		if slices.Contains(addonReasons, cluster.Reason) {
			clusters.Reason = cluster.Reason
			break
		}
	}

	rollout := f.rolloutState()
	switch {
	case rollout != nil && rollout.Phase == condition.Stalled:
		return rollout
	case f.unconfirmedRemoval != nil:
		return f.unconfirmedRemoval
	case rollout != nil && clusters.Phase != condition.Stalled:
		return rollout
	case notReady:
		return &clusters
	}
	return nil
}

// awaitedConfirmation returns the confirmation that the add-on's state asks for, or else a
// confirmation that this state hides. It returns nil if there is none.
func (f *fleet) awaitedConfirmation(shown condition.State) *v1alpha1.Confirmation {
	for _, state := range []*condition.State{&shown, f.unconfirmedRemoval, f.credentials.State, f.waves.State} {
		if state != nil && state.Confirmation != "" {
			return &v1alpha1.Confirmation{Token: state.Confirmation, Message: state.Message}
		}
	}

	var waiting condition.Clusters
	for _, cluster := range f.won {
		if cluster.Confirmation != "" {
			waiting = append(waiting, cluster)
		}
	}
	if len(waiting) == 0 {
		return nil
	}
	first := slices.MinFunc(waiting, func(a, b condition.ClusterState) int { return cmp.Compare(a.Cluster, b.Cluster) })
	return &v1alpha1.Confirmation{Token: first.Confirmation, Message: first.Cluster + ": " + first.Message}
}

// rolloutState returns the state of the revision's rollout or of the credentials', or nil if neither waits.
func (f *fleet) rolloutState() *condition.State {
	content := f.waves.State
	credentials := f.credentials.State
	if content == nil || content.Phase != condition.Stalled {
		return cmp.Or(credentials, content)
	}
	if credentials != nil && credentials.Phase == condition.Stalled {
		return new(content.Phase.Because(content.Reason, "A change of credentials has stopped too: see status.notReady. %s", content.Message))
	}
	return content
}

// reminders names what people have set by hand, and may forget.
func (p *pass) reminders() string {
	var notes string
	if len(p.fleet.skipped) > 0 {
		notes += ". The others are pinned: see status.rollout.skipped"
	}
	if len(p.fleet.retaining) > 0 {
		notes += fmt.Sprintf(". Objects are retained in %d of its clusters: see status.retained", len(p.fleet.retaining))
	}
	if len(p.fleet.expiring) > 0 {
		notes += fmt.Sprintf(". A certificate is near its end in %d of its clusters: see status.expiring", len(p.fleet.expiring))
	}
	if p.requestedRevision() != "" {
		notes += ". The spec is set aside until you run " + command.Rollout("undo", p.ref, "--clear")
	}
	return notes
}

// noteExpiring lists a cluster in the add-on's status if a certificate of its chart is near its end.
func (p *pass) noteExpiring(t target) {
	if !t.isGiven(p.ref) {
		return
	}
	release := t.current.Status.Release
	if release != nil && release.CertificateWarning != "" {
		state := condition.Unknown.Because(v1alpha1.CertificateExpiringReason, "%s", release.CertificateWarning)
		p.fleet.expiring = append(p.fleet.expiring, t.with(state))
	}
}
