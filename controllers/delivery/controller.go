// Package delivery makes each workload cluster run what its ClusterAddons say.
// On the hub it writes only their status, and deletes a ClusterAddon whose removal is done.
package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/remote"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons/status,verbs=update

// Reconciler reconciles ClusterAddons.
type Reconciler struct {
	Client    *inputs.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Revisions *store.Store
	Releases  *release.Manager
	Pool      *remote.Pool
	Shards    *shard.Shards
	Events    events.EventRecorder
	Counters  metrics.Counters
	// Workers is the most ClusterAddons that are worked on at a time.
	Workers int

	queue   workqueue.TypedDelayingInterface[ctrl.Request]
	backoff workqueue.TypedRateLimiter[ctrl.Request]
	// revisionSecrets tracks the Secrets that a revision needs, and nodeSecrets the
	// Secrets that a cluster's nodes name.
	revisionSecrets inputs.Tracker[ctrl.Request]
	nodeSecrets     inputs.Tracker[ctrl.Request]
	// hostLists has a *hostList for each namespace.
	hostLists  sync.Map
	engines    *engines
	renders    *renderCache
	routine    *routine
	paces      paces
	slowPasses slowPasses
	// firstRecheckAt returns the time from which add-ons that were Ready when the
	// manager started are checked again.
	firstRecheckAt func() time.Time
	// clusterLimit keeps one cluster from taking every worker.
	clusterLimit *fair.Limiter
	// renderLimit keeps one namespace's templates from taking every core.
	renderLimit  *fair.Limiter
	statusWrites statusLimit
}

// pass is one reconcile of one ClusterAddon.
type pass struct {
	reconciler *Reconciler
	request    ctrl.Request
	// releaseWorker lets the pass go on in the background.
	releaseWorker func()

	// clusterAddon gets the new status. stored is as the hub has it.
	clusterAddon, stored *v1alpha1.ClusterAddon
	pace                 pace
	cluster              *clusterv1.Cluster
	namespace            *corev1.Namespace
	contest              *slots.Contest
	link                 remote.Status

	// agent is the renderer's report on a NodeAgent's profiles and features, for the status.
	agent *v1alpha1.AgentReport
	// release is set once a chart's release has been stored in the cluster.
	release *v1alpha1.ReleaseStatus
	// runsPods is set once the objects have been rendered.
	runsPods *bool
	// pending says which of the hub's present inputs would give other objects.
	pending v1alpha1.PendingInputs
	// viewMayDiffer is true if that takes another render to tell for the Cluster.
	viewMayDiffer bool
	// badLiveInput says why the hub's present inputs cannot be rendered, or is nil.
	badLiveInput error
	// nodes and sickness are set if the cluster was looked at during a change.
	nodes    *v1alpha1.NodeReport
	sickness *v1alpha1.SicknessLog
}

// outcome is how a pass went. An outcome without a phase leaves the status as it is.
type outcome = apply.Result

func waiting(state condition.State) outcome { return outcome{State: state} }

// reconcile delivers or removes one slot in one cluster, and reports on it.
func (p *pass) reconcile(ctx context.Context) (ctrl.Result, error) {
	isActive, err := p.load(ctx)
	if err != nil || !isActive {
		p.forget()
		return ctrl.Result{}, err
	}
	// A status that equals an outdated status in the cache would not be written, and would be lost.
	if err := p.reconciler.Client.CheckCurrent(ctx, p.clusterAddon); err != nil {
		return reconcile.Finish(ctrl.Result{}, err)
	}

	p.resumeHeldStatus()

	startedAt := time.Now()
	result, err := p.deliverOrRemove(ctx)
	if result.Loaded {
		p.reconciler.engines.setTried(p.request, assignmentOf(p.clusterAddon))
	}
	p.recordEvents(ctx, result.Notices)
	if err != nil {
		touched := result.Touched
		result = outcomeOfError(ctx, err)
		result.Touched = touched
	}

	after := p.requeueAfter(result)
	statusDelay, err := p.report(ctx, result)
	if result.Applied {
		p.reconciler.slowPasses.noteApplied(time.Since(startedAt))
	}
	if statusDelay > 0 {
		after = min(after, statusDelay)
	}
	return reconcile.Finish(ctrl.Result{RequeueAfter: after}, err)
}

// load reads the ClusterAddon and its Cluster, and reports whether both are there to stay.
func (p *pass) load(ctx context.Context) (bool, error) {
	hub := p.reconciler.Client
	if err := hub.Get(ctx, p.request.NamespacedName, p.clusterAddon); err != nil {
		return false, errors.WithStack(client.IgnoreNotFound(err))
	}
	clusterKey := client.ObjectKey{Namespace: p.request.Namespace, Name: p.clusterAddon.Spec.ClusterName}
	if err := hub.Get(ctx, clusterKey, p.cluster); err != nil {
		return false, errors.WithStack(client.IgnoreNotFound(err))
	}

	// A second ClusterAddon for the slot, under another name, would fight the first.
	hasExpectedName := p.request.Name == names.ClusterAddon(p.cluster.Name, p.clusterAddon.Spec.Slot)
	isBeingDeleted := p.clusterAddon.DeletionTimestamp != nil || p.cluster.DeletionTimestamp != nil
	return hasExpectedName && !isBeingDeleted && !reconcile.IsLeftOver(p.clusterAddon, p.cluster), nil
}

func (p *pass) deliverOrRemove(ctx context.Context) (outcome, error) {
	if err := p.checkNotPaused(ctx); err != nil {
		return outcome{}, err
	}

	var err error
	p.namespace, err = reconcile.GetNamespace(ctx, p.reconciler.Client, p.cluster.Namespace)
	if err != nil {
		return outcome{}, err
	}
	p.contest, err = p.reconciler.Directory.Contest(ctx, p.clusterAddon.Spec.Slot)
	if err != nil {
		return outcome{}, err
	}
	p.link = p.reconciler.Pool.Connect(p.cluster, p.poolUser())

	if p.clusterAddon.Spec.Removal != nil {
		return p.remove(ctx)
	}
	return p.deliver(ctx)
}

// checkNotPaused is called before every write, so that a freeze stops a pass that is under way.
func (p *pass) checkNotPaused(ctx context.Context) error {
	r := p.reconciler
	return reconcile.CheckNotPaused(ctx, r.Client, pause.Delivery, p.cluster, r.Directory.ManagerNamespace)
}

// describeSlot describes the slot to the apply engine, which calls proceed before every write.
func (p *pass) describeSlot(ctx context.Context, engine *apply.Cluster, proceed func(context.Context) error) (apply.Slot, error) {
	owner, err := p.describeOwner(ctx)
	if err != nil {
		return apply.Slot{}, err
	}
	spec := p.clusterAddon.Spec
	return apply.Slot{
		Name:          spec.Slot,
		DeletionScope: spec.DeletionScope,
		Confirmations: spec.Confirmations,
		Origin:        apply.Origin{Addon: spec.Addon, Revision: spec.Revision},
		Owner:         owner,
		Installed:     !spec.FirstInstall || p.clusterAddon.Status.AppliedRevision != "",
		Proceed:       proceed,
		Upcoming: func(ctx context.Context) (map[apply.Key]string, error) {
			return p.upcomingObjects(ctx, engine)
		},
	}, nil
}

// addon returns the ClusterAddon's add-on, which must exist.
func (p *pass) addon() v1alpha1.Addon { return p.contest.Find(p.clusterAddon.Spec.Addon).Object }

func (p *pass) poolUser() string { return "delivery/" + p.request.String() }

// forget drops all that is kept in memory for the ClusterAddon.
func (p *pass) forget() {
	r := p.reconciler
	r.engines.forget(p.request)
	r.Pool.Release(p.poolUser())
	r.revisionSecrets.Track(p.request)
	r.nodeSecrets.Track(p.request)
	r.backoff.Forget(p.request)
	r.routine.forget(p.request)
	r.paces.set(p.request, pace{})
}

// outcomeOfError turns the error that ended a pass into its outcome.
func outcomeOfError(ctx context.Context, err error) outcome {
	var paused *pause.Hold
	if errors.As(err, &paused) {
		return waiting(condition.Unknown.Because(paused.Reason, "%s", paused.Message))
	}

	if result, isChartError := outcomeOfChartError(err); isChartError {
		return result
	}

	isOutdated := ctx.Err() != nil || errors.Is(err, errClusterAddonChanged) || !reconcile.IsFailure(err)
	if isOutdated {
		return outcome{Retry: true}
	}

	// The connection's probe decides whether the cluster is unreachable. One request may just be slow.
	if remote.IsLinkError(err) || apierrors.IsUnauthorized(err) {
		state := condition.Unknown.Because(v1alpha1.RequestFailedReason, "A request failed and will be tried again: %s", remote.Explain(err))
		return outcome{State: state, Retry: true}
	}

	ctrl.LoggerFrom(ctx).Error(err, "Delivery failed")
	state := condition.Progressing.Because(v1alpha1.ApplyFailedReason, "Will try again: %s", err)
	return outcome{State: state, Retry: true}
}

// requeueAfter returns the time until the next pass, unless an event comes first.
func (p *pass) requeueAfter(result outcome) time.Duration {
	after := p.reconciler.routine.untilResync(p.request)
	if result.Retry {
		after = p.reconciler.backoff.When(p.request)
	} else {
		p.reconciler.backoff.Forget(p.request)
	}
	if result.RetryAfter > 0 {
		after = min(after, result.RetryAfter)
	}
	return after
}
