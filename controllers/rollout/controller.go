// Package rollout turns each add-on into revisions, and gives every Cluster that the add-on wins
// a ClusterAddon. One controller serves all kinds. It uses only hub objects. Of an add-on,
// it writes only the finalizer and the status.
package rollout

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/addon/source/poll"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=cnipluginsets;dcgmexporters;helmaddons;manifestbundles;nodeagents;nodemetricssets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=cnipluginsets/status;dcgmexporters/status;helmaddons/status;manifestbundles/status;nodeagents/status;nodemetricssets/status,verbs=update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=addonrollouts;clusteraddons,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// Reconciler reconciles add-ons.
type Reconciler struct {
	Client    *inputs.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Revisions *store.Store
	Events    events.EventRecorder
	// Fetcher downloads Git, OCI and HTTP sources.
	Fetcher fetch.Runner
	// Extensions are by the name of their kind. Most kinds have none.
	Extensions map[string]extension.Extension

	queue queue
	// debouncer delays the events that every cluster of an add-on sends.
	debouncer reconcile.Debouncer[v1alpha1.AddonReference]
	audiences audiences
	creations creations
	// inputs knows which add-ons read which Secrets and ConfigMaps.
	inputs inputs.Tracker[v1alpha1.AddonReference]
	// parsing shares the reading and parsing of sources between namespaces.
	parsing *fair.Limiter
	poller  *poll.Poller
	// captures maps each add-on to its latest *capture.
	captures sync.Map
}

// pass is one reconcile of one add-on.
type pass struct {
	*Reconciler
	ref  v1alpha1.AddonReference
	kind addon.Kind
	// addon is nil if it does not exist.
	addon    v1alpha1.Addon
	slot     string
	settings *waves.Settings
	// suspension says how to go on, if a person has suspended the add-on.
	suspension  string
	attachments extension.Attachments
	// otherContests has the contests of the slots that the add-on depends on, by slot.
	otherContests map[string]*slots.Contest
	// These keep what would otherwise be worked out again for each cluster.
	progressIndexes map[*v1alpha1.RolloutProgress]progressIndex
	accelerated     map[revisionKey]*acceleratedSetting

	// record is the AddonRollout as it should be. storedRecord is as the hub has it, or nil.
	record, storedRecord *v1alpha1.AddonRollout
	// badInput says why no new revision could be made, or is nil.
	badInput *condition.State
	// remote is what is known of the add-on's Git, OCI and HTTP sources.
	remote poll.Report
	// refusedAttachments says what is wrong with attachments that are left out, by name.
	refusedAttachments map[string]string
	fleet              fleet
	// wakeAt is when the next pass is due, or zero.
	wakeAt time.Time
}

// Reconcile brings an add-on's revision, ClusterAddons and status up to date.
func (r *Reconciler) Reconcile(ctx context.Context, ref v1alpha1.AddonReference) (ctrl.Result, error) {
	kind, known := r.Directory.Kind(ref.Kind)
	if !known {
		return ctrl.Result{}, nil
	}
	p := &pass{
		Reconciler:    r,
		ref:           ref,
		kind:          kind,
		attachments:   extension.NoAttachments{},
		otherContests: map[string]*slots.Contest{},
		accelerated:   map[revisionKey]*acceleratedSetting{},
	}

	object := kind.New()
	err := r.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, object)
	if apierrors.IsNotFound(err) {
		r.forget(ref)
		return p.finish(p.reportAddonGone(ctx))
	}
	if err != nil {
		return ctrl.Result{}, errors.WithStack(err)
	}

	p.addon = object
	p.slot = kind.SlotOf(object)
	p.suspension = pause.Suspension(object)
	p.settings = waves.NewSettings(object.GetAddonSpec().Rollout, ref, object.GetAnnotations())
	switch {
	case p.isDeleted():
		return p.finish(p.reconcileDelete(ctx), p.reportAddonGone(ctx))
	case reconcile.IsMoving(object):
		return ctrl.Result{}, nil
	}
	return p.finish(p.reconcileNormal(ctx))
}

// reconcileNormal plans, stores the plan in the AddonRollout, and only then writes ClusterAddons.
func (p *pass) reconcileNormal(ctx context.Context) error {
	err := p.plan(ctx)
	if errors.Is(err, errNamespaceBusy) {
		return nil // The status must not answer for a spec whose sources have not been read.
	}
	if err != nil {
		return kerrors.NewAggregate([]error{err, p.reportHubError(ctx, err)})
	}

	// A failure of one of these holds up none of the others.
	return kerrors.NewAggregate([]error{
		p.writeClusterAddons(ctx),
		p.deleteUnusedRevisions(ctx),
		p.writeStatus(ctx),
		p.writeAttachmentStatus(ctx),
		p.labelInputsForMove(ctx),
	})
}

func (p *pass) plan(ctx context.Context) error {
	if err := reconcile.SetFinalizer(ctx, p.Client, p.addon, true); err != nil {
		return err
	}
	if err := p.readRecord(ctx); err != nil {
		return err
	}
	if err := p.loadAttachments(ctx); err != nil {
		return err
	}
	if err := p.makeRevision(ctx); err != nil {
		return err
	}
	if err := p.planFleet(ctx); err != nil {
		return err
	}
	return p.saveRecord(ctx)
}

func (p *pass) isDeleted() bool { return p.addon.GetDeletionTimestamp() != nil }

func (p *pass) loadAttachments(ctx context.Context) error {
	kindExtension, extended := p.Extensions[p.ref.Kind]
	if !extended {
		return nil
	}
	attachments, err := kindExtension.Load(ctx, p.ref)
	if err != nil {
		return err
	}
	p.attachments = attachments
	return nil
}

// forget frees what is kept in memory for an add-on that is gone.
func (r *Reconciler) forget(ref v1alpha1.AddonReference) {
	r.inputs.Track(ref)
	r.debouncer.Forget(ref)
	r.captures.Delete(ref)
	r.poller.Forget(ref)
	r.Revisions.ForgetAddon(ref)
	if kindExtension, extended := r.Extensions[ref.Kind]; extended {
		kindExtension.Forget(ref)
	}
}

// wake asks for another pass at a time. The zero time asks for none.
func (p *pass) wake(at time.Time) {
	if at.IsZero() {
		return
	}
	if p.wakeAt.IsZero() || at.Before(p.wakeAt) {
		p.wakeAt = at
	}
}

// finish queues the next pass itself. controller-runtime drops a result that comes with an
// error, and one cluster's lasting error must not stop a soak or a timeout.
func (p *pass) finish(errs ...error) (ctrl.Result, error) {
	if !p.wakeAt.IsZero() {
		p.queue.AddAfter(p.ref, max(0, p.wakeAt.Sub(p.Clock.Now()))+time.Millisecond)
	}
	result, err := reconcile.Finish(ctrl.Result{}, errs...)
	if result.RequeueAfter > 0 {
		result.RequeueAfter += p.debouncer.Delay(p.ref)
	}
	return result, err
}
