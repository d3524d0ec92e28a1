// Package delivery makes each workload cluster run what its ClusterAddons say.
// On the hub it writes only their status, and deletes one whose removal is done.
package delivery

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/tools/events"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/revision/store"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=fleetwright.dev,resources=clusteraddons/status,verbs=update

// resync catches what no watch reports, such as a new API server version.
const resync = 10 * time.Minute

// Reconciler reconciles ClusterAddons.
type Reconciler struct {
	Client    *inputs.Client
	Live      client.Reader
	Clock     clock.PassiveClock
	Directory *slots.Directory
	Data      *inputs.Reader
	Revisions *store.Store
	Pool      *remote.Pool
	Events    events.EventRecorder
	Counters  metrics.Counters
	// Workers is how many ClusterAddons are worked on at a time.
	Workers int

	queue   workqueue.TypedDelayingInterface[ctrl.Request]
	backoff workqueue.TypedRateLimiter[ctrl.Request]
	// inputs are the credentials of a revision, and nodeInputs those of its nodes.
	inputs, nodeInputs inputs.Tracker[ctrl.Request]
	// hostLists has a *hostList for each namespace.
	hostLists sync.Map
	links     links
	headStart headStart
	throttle  throttle
	runs      runs
	// renders keeps one namespace's templates from taking every processor.
	renders *fair.Limiter
}

// pass is one reconcile of one ClusterAddon.
type pass struct {
	*Reconciler
	run          *run
	request      ctrl.Request
	clusterAddon *v1alpha1.ClusterAddon
	cluster      *clusterv1.Cluster
	namespace    *corev1.Namespace
	contest      *slots.Contest
	link         remote.Status
	// agent is what the render said of a NodeAgent.
	agent *v1alpha1.AgentReport
	// nodes and sickness are set if the cluster was looked at during a change.
	nodes    *v1alpha1.NodeReport
	sickness *v1alpha1.SicknessLog
}

// outcome is how a pass went. Without a phase, it leaves the status as it is.
type outcome = apply.Result

func waiting(state condition.State) outcome { return outcome{State: state} }

// reconcile delivers or removes one slot in one cluster, and reports on it.
func (p *pass) reconcile(ctx context.Context) (ctrl.Result, error) {
	if live, err := p.read(ctx); err != nil || !live {
		p.forget()
		return ctrl.Result{}, err
	}
	// A status that equals an outdated one would not be written, and would be lost.
	if err := p.Client.CheckCurrent(ctx, p.clusterAddon); err != nil {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	result, err := p.act(ctx)
	p.announce(ctx, result.Notices)
	if err != nil {
		touched := result.Touched
		result = p.explain(ctx, err)
		result.Touched = touched
	}
	return reconcile.Finish(p.next(result), p.writeStatus(ctx, result))
}

// read reports whether the ClusterAddon and its Cluster are both there to stay.
func (p *pass) read(ctx context.Context) (bool, error) {
	err := p.Client.Get(ctx, p.request.NamespacedName, p.clusterAddon)
	if err == nil {
		err = p.Client.Get(ctx, client.ObjectKey{Namespace: p.request.Namespace, Name: p.clusterAddon.Spec.ClusterName}, p.cluster)
	}
	if err != nil {
		return false, errors.WithStack(client.IgnoreNotFound(err))
	}
	// A second ClusterAddon for the slot, under another name, would fight the first.
	return p.request.Name == names.ClusterAddon(p.cluster.Name, p.clusterAddon.Spec.Slot) &&
		p.clusterAddon.DeletionTimestamp == nil && p.cluster.DeletionTimestamp == nil && !reconcile.IsLeftOver(p.clusterAddon, p.cluster), nil
}

func (p *pass) act(ctx context.Context) (_ outcome, err error) {
	if err := p.proceed(ctx); err != nil {
		return outcome{}, err
	}
	if p.namespace, err = reconcile.GetNamespace(ctx, p.Client, p.cluster.Namespace); err != nil {
		return outcome{}, err
	}
	if p.contest, err = p.Directory.Contest(ctx, p.clusterAddon.Spec.Slot); err != nil {
		return outcome{}, err
	}
	p.link = p.Pool.Connect(p.cluster, p.poolUser())
	if p.clusterAddon.Spec.Removal != nil {
		return p.remove(ctx)
	}
	return p.deliver(ctx)
}

// proceed is asked before every write, so that a freeze stops a pass under way.
func (p *pass) proceed(ctx context.Context) error {
	return reconcile.CheckNotPaused(ctx, p.Client, pause.Delivery, p.cluster, p.Directory.ManagerNamespace)
}

// slot describes the slot to the apply engine.
func (p *pass) slot(ctx context.Context, cluster *apply.Cluster, proceed func(context.Context) error) (apply.Slot, error) {
	spec := p.clusterAddon.Spec
	owner, err := p.owner(ctx)
	return apply.Slot{
		Name: spec.Slot, DeletionScope: spec.DeletionScope, Confirmations: spec.Confirmations,
		Origin: apply.Origin{Addon: spec.Addon, Revision: spec.Revision}, Owner: owner,
		Installed: !spec.FirstInstall || p.clusterAddon.Status.AppliedRevision != "",
		Upcoming:  func(ctx context.Context) (map[apply.Key]string, error) { return p.upcomingObjects(ctx, cluster) },
		Proceed:   proceed,
	}, err
}

func (p *pass) poolUser() string { return "delivery/" + p.request.String() }

func (p *pass) forget() {
	p.links.forget(p.request)
	p.Pool.Release(p.poolUser())
	p.inputs.Track(p.request)
	p.nodeInputs.Track(p.request)
	p.backoff.Forget(p.request)
}

// explain turns the error that ended a pass into its outcome.
func (p *pass) explain(ctx context.Context, err error) outcome {
	var held *pause.Hold
	switch {
	case errors.As(err, &held):
		return waiting(condition.Unknown.Because(held.Reason, "%s", held.Message))
	case ctx.Err() != nil, errors.Is(err, errOvertaken), !reconcile.IsFailure(err):
		return outcome{Retry: true}
	case remote.IsLinkError(err), apierrors.IsUnauthorized(err):
		// The connection's probe decides whether the cluster is unreachable. One request may just be slow.
		return outcome{Retry: true, State: condition.Unknown.Because(v1alpha1.RequestFailedReason, "A request failed and will be tried again: %s", remote.Explain(err))}
	}
	ctrl.LoggerFrom(ctx).Error(err, "Delivery failed")
	return outcome{Retry: true, State: condition.Progressing.Because(v1alpha1.ApplyFailedReason, "Will try again: %s", err)}
}

func (p *pass) next(result outcome) ctrl.Result {
	after := wait.Jitter(resync, 0.5)
	if result.Retry {
		after = p.backoff.When(p.request)
	} else {
		p.backoff.Forget(p.request)
	}
	if result.RetryAfter > 0 {
		after = min(after, result.RetryAfter)
	}
	return ctrl.Result{RequeueAfter: after}
}
