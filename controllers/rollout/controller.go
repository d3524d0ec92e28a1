// Package rollout turns each add-on into revisions, and gives every Cluster
// that it wins a ClusterAddon. One controller serves all kinds. It uses only
// hub objects, and writes of an add-on only its finalizer and its status.
package rollout

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=cnipluginsets;dcgmexporters;manifestbundles;nodeagents;nodemetricssets,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=cnipluginsets/status;dcgmexporters/status;manifestbundles/status;nodeagents/status;nodemetricssets/status,verbs=update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=addonrollouts;clusteraddons,verbs=get;list;watch;create;update;delete
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=clusters,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=namespaces,verbs=get;list;watch
// +kubebuilder:rbac:groups="",resources=secrets,verbs=get;list;watch;create;patch;delete
// +kubebuilder:rbac:groups="",resources=configmaps,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=apiextensions.k8s.io,resources=customresourcedefinitions,verbs=get
// +kubebuilder:rbac:groups="";events.k8s.io,resources=events,verbs=create;patch

// Reconciler reconciles add-ons.
type Reconciler struct {
	Client    client.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Revisions *store.Store
	Events    events.EventRecorder

	queue  queue
	pacer  reconcile.Pacer[v1alpha1.AddonReference]
	inputs inputs.Tracker[v1alpha1.AddonReference]
	// parsing shares the reading and parsing of sources between namespaces.
	parsing *fair.Limiter
	// captures maps each add-on to its latest *capture.
	captures sync.Map
	// profileMovedAt maps an agent to the time at which a move last took a profile of it.
	profileMovedAt sync.Map
	// written maps each add-on to the metav1.ObjectMeta of its AddonRollout as last stored.
	written sync.Map
}

// pass is one reconcile of one add-on.
type pass struct {
	*Reconciler
	kind addon.Kind
	// addon is nil if it does not exist.
	addon    v1alpha1.Addon
	ref      v1alpha1.AddonReference
	slot     string
	settings *waves.Settings
	// suspension says how to go on if a person holds the add-on.
	suspension string
	// contests are those of other slots, as far as dependencies need them.
	contests map[string]*slots.Contest

	// record is the AddonRollout as it should be, and stored as it is, or nil.
	record, stored *v1alpha1.AddonRollout
	// badInput is why no new revision could be made, or nil.
	badInput *condition.State
	fleet    fleet
	// profiles are oldest first, and badProfiles has what is wrong with some, by name.
	profiles    []*v1alpha1.AgentProfile
	badProfiles map[string]string
	retryAfter  time.Duration
}

// Reconcile brings an add-on's revision, ClusterAddons and status up to date.
func (r *Reconciler) Reconcile(ctx context.Context, ref v1alpha1.AddonReference) (ctrl.Result, error) {
	kind, known := r.Directory.Kind(ref.Kind)
	if !known {
		return ctrl.Result{}, nil
	}
	p, addon := &pass{Reconciler: r, kind: kind, ref: ref}, kind.New()
	if err := r.Client.Get(ctx, client.ObjectKey{Namespace: ref.Namespace, Name: ref.Name}, addon); err != nil {
		r.inputs.Track(ref)
		r.pacer.Note(ref, 0)
		r.captures.Delete(ref)
		r.Revisions.ForgetAddon(ref)
		r.written.Delete(ref)
		r.profileMovedAt.Delete(ref)
		return reconcile.Finish(ctrl.Result{}, errors.WithStack(client.IgnoreNotFound(err)), p.readProfiles(ctx), p.writeProfileStatuses(ctx))
	}
	p.addon, p.slot, p.suspension = addon, kind.SlotOf(addon), pause.Suspension(addon)
	p.settings, p.contests = waves.NewSettings(addon.GetAddonSpec().Rollout, ref, addon.GetAnnotations()), map[string]*slots.Contest{}
	switch {
	case addon.GetDeletionTimestamp() != nil:
		return p.finish(p.leave(ctx), p.readProfiles(ctx), p.writeProfileStatuses(ctx))
	case reconcile.IsMoving(addon):
		return ctrl.Result{}, nil
	}
	return p.finish(p.rollOut(ctx)...)
}

// finish schedules the next pass by itself: a result is dropped beside an error, and
// one cluster's lasting error must not stop a soak or a timeout.
func (p *pass) finish(errs ...error) (ctrl.Result, error) {
	if p.retryAfter > 0 {
		p.queue.AddAfter(p.ref, p.retryAfter)
	}
	result, err := reconcile.Finish(ctrl.Result{}, errs...)
	if result.RequeueAfter > 0 {
		result.RequeueAfter += p.pacer.Delay(p.ref)
	}
	return result, err
}

// wake asks for another pass at a time, which may be zero.
func (p *pass) wake(at time.Time) {
	if wait := max(0, time.Until(at)) + time.Millisecond; !at.IsZero() && (p.retryAfter == 0 || wait < p.retryAfter) {
		p.retryAfter = wait
	}
}

func (p *pass) rollOut(ctx context.Context) []error {
	for _, phase := range []func(context.Context) error{p.addFinalizer, p.readRecord, p.readProfiles, p.makeRevision, p.planFleet, p.saveRecord} {
		err := phase(ctx)
		if errors.Is(err, errNamespaceBusy) {
			return nil // The status must not answer for a spec whose sources have not been read.
		}
		if err != nil {
			return []error{err, p.reportHubError(ctx, err)}
		}
	}
	return []error{p.writeFleet(ctx), p.tidyRecord(ctx), p.writeStatus(ctx), p.writeProfileStatuses(ctx), p.labelInputsForMove(ctx)}
}

func (p *pass) addFinalizer(ctx context.Context) error {
	return reconcile.SetFinalizer(ctx, p.Client, p.addon, true)
}
