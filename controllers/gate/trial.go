package gate

// This file decides which gates of a ClusterAddon are checked, and checks them side by side.

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/pause"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/remote"
)

// connectingPoll is the wait for a connection that is being made.
const connectingPoll = 500 * time.Millisecond

// trialPass is one check of one ClusterAddon's gates.
type trialPass struct {
	reconciler   *Reconciler
	clusterAddon *v1alpha1.ClusterAddon
	cluster      *clusterv1.Cluster
	rollout      *v1alpha1.Rollout
	link         remote.Status
	// now is when the pass began, so whatever it sees is no older.
	now time.Time
	// trial becomes the new status.trial. Only the gate settle changes it during the checks.
	trial *v1alpha1.TrialStatus
}

// trialChanged passes the updates that a gate can depend on.
func trialChanged() predicate.Predicate {
	return predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, _ := e.ObjectOld.(*v1alpha1.ClusterAddon)
		after, _ := e.ObjectNew.(*v1alpha1.ClusterAddon)
		if !needsPass(after) {
			return false
		}
		return before.UID != after.UID ||
			before.Generation != after.Generation ||
			before.Status.ObservedGeneration != after.Status.ObservedGeneration ||
			before.Status.WaitingFor != after.Status.WaitingFor ||
			before.Status.RunsPods != after.Status.RunsPods ||
			isReady(before) != isReady(after) ||
			!equality.Semantic.DeepEqual(before.Status.Nodes, after.Status.Nodes)
	}}
}

func needsPass(clusterAddon *v1alpha1.ClusterAddon) bool {
	return isOnTrial(clusterAddon) || hasLooseEnds(clusterAddon.Status.Trial)
}

func isOnTrial(clusterAddon *v1alpha1.ClusterAddon) bool {
	spec := &clusterAddon.Spec
	return spec.Change != nil && spec.Change.Trial != "" && spec.Removal == nil
}

func isReady(clusterAddon *v1alpha1.ClusterAddon) bool {
	state, _ := condition.Get(clusterAddon.Status.Conditions, clusterAddon.Generation)
	return state.Phase == condition.Ready
}

// findTrial returns the cache's own copy of a ClusterAddon, or nil if it needs no pass.
func (r *Reconciler) findTrial(ctx context.Context, request ctrl.Request) (*v1alpha1.ClusterAddon, error) {
	cached := &v1alpha1.ClusterAddon{}
	err := r.Client.Get(ctx, request.NamespacedName, cached, client.UnsafeDisableDeepCopy)
	if err != nil || !needsPass(cached) {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	return cached, nil
}

func (r *Reconciler) runTrial(ctx context.Context, request ctrl.Request) (time.Time, error) {
	cached, err := r.findTrial(ctx, request)
	if cached == nil {
		return time.Time{}, err
	}
	p := &trialPass{reconciler: r, clusterAddon: cached.DeepCopy(), cluster: &clusterv1.Cluster{}, now: r.Clock.Now()}
	return p.run(ctx)
}

func (p *trialPass) run(ctx context.Context) (time.Time, error) {
	nextPoll := p.now.Add(pollPeriod)
	mayAct, err := p.load(ctx)
	if err != nil || !mayAct {
		return nextPoll, err
	}

	gates := p.chooseGates()
	if p.trial == nil {
		return nextPoll, nil
	}
	// The results stand until there is news, or every restart would rewrite them twice.
	if len(gates) > 0 && p.isConnecting() {
		return p.now.Add(connectingPoll), nil
	}

	findings, errs := p.checkAll(ctx, gates)
	if ctx.Err() != nil {
		return time.Time{}, ctx.Err()
	}
	for i, found := range findings {
		if errs[i] != nil {
			continue
		}
		p.setResult(gates[i], found)
		if found.CheckAt.After(p.now) && found.CheckAt.Before(nextPoll) {
			nextPoll = found.CheckAt
		}
	}
	checkErr := kerrors.NewAggregate(errs)
	if checkErr == nil {
		p.setObservedGeneration()
	}
	if err := p.writeTrial(ctx); err != nil {
		return time.Time{}, err
	}

	var paused *pause.Hold
	isFailure := func(err error) bool { return err != nil && !errors.As(err, &paused) }
	if slices.ContainsFunc(errs, isFailure) {
		return time.Time{}, checkErr
	}
	return nextPoll, nil
}

// load reads the Cluster and the add-on, and reports whether the gates may be checked now.
func (p *trialPass) load(ctx context.Context) (bool, error) {
	r := p.reconciler
	clusterAddon := p.clusterAddon
	if err := r.Client.CheckCurrent(ctx, clusterAddon); err != nil {
		return false, err
	}
	clusterKey := clusterAddon.ClusterKey()
	if err := r.Client.Get(ctx, clusterKey, p.cluster); err != nil {
		return false, errors.WithStack(client.IgnoreNotFound(err))
	}
	hasExpectedName := clusterAddon.Name == names.ClusterAddon(p.cluster.Name, clusterAddon.Spec.Slot)
	isBeingDeleted := clusterAddon.DeletionTimestamp != nil || p.cluster.DeletionTimestamp != nil
	if !hasExpectedName || isBeingDeleted || reconcile.IsLeftOver(clusterAddon, p.cluster) {
		return false, nil
	}

	var paused *pause.Hold
	err := p.checkNotPaused(ctx)
	if errors.As(err, &paused) {
		return false, nil
	}
	if err != nil {
		return false, err
	}

	// Delivery keeps the connection open.
	p.link = r.Pool.Status(clusterKey)
	if p.mayBeOwnedElsewhere() {
		return false, nil
	}
	return p.loadRollout(ctx)
}

// loadRollout reports whether the add-on exists, and may reach the Cluster.
func (p *trialPass) loadRollout(ctx context.Context) (bool, error) {
	contest, err := p.reconciler.Directory.Contest(ctx, p.clusterAddon.Spec.Slot)
	if err != nil {
		return false, err
	}
	namespace, err := reconcile.GetNamespace(ctx, p.reconciler.Client, p.cluster.Namespace)
	if err != nil {
		return false, err
	}
	addon := contest.Find(p.clusterAddon.Spec.Addon)
	if addon == nil || !addon.Reaches(namespace) {
		return false, nil
	}
	p.rollout = &addon.Object.GetAddonSpec().Rollout
	return true, nil
}

func (p *trialPass) checkNotPaused(ctx context.Context) error {
	r := p.reconciler
	return reconcile.CheckNotPaused(ctx, r.Client, pause.Delivery, p.cluster, r.Directory.ManagerNamespace)
}

// mayBeOwnedElsewhere is also true if the kubeconfig leads to a server that delivery has yet to accept.
func (p *trialPass) mayBeOwnedElsewhere() bool {
	status := &p.clusterAddon.Status
	isOtherServer := p.link.Connection != nil && p.link.Connection.Identity() != status.ServerID
	return isOtherServer || status.ContestedAt != nil || status.WaitingFor == v1alpha1.WaitingForOwnership
}

// isConnecting reports whether the manager has yet to try the cluster, or to list its Nodes.
func (p *trialPass) isConnecting() bool {
	if p.link.Connection == nil {
		return p.link.Reason == "" || p.link.Reason == v1alpha1.ConnectingReason
	}
	nodes := p.link.Connection.Nodes
	return !nodes.Fresh() && nodes.Problem() == ""
}

// chooseGates sets p.trial, and returns the gates to check. p.trial is nil if there is nothing to write.
func (p *trialPass) chooseGates() []v1alpha1.Gate {
	stored := p.clusterAddon.Status.Trial
	p.trial = stored.DeepCopy()
	if !isOnTrial(p.clusterAddon) {
		return p.windDown()
	}

	gates := gate.OfTrial(p.rollout, p.clusterAddon)
	id := gate.TrialID(&p.clusterAddon.Spec)
	hasBegun := stored != nil && stored.ID == id
	if !hasBegun && (len(gates) == 0 || !isReady(p.clusterAddon)) {
		return p.windDown()
	}
	if !hasBegun {
		readyAt := metav1.NewTime(p.now).Rfc3339Copy()
		p.trial = &v1alpha1.TrialStatus{ID: id, Revision: p.clusterAddon.Spec.Revision, ReadyAt: &readyAt}
	}

	p.trial.Gates = slices.DeleteFunc(p.trial.Gates, func(result v1alpha1.GateResult) bool {
		return !slices.ContainsFunc(gates, func(g v1alpha1.Gate) bool { return g.Name == result.Name })
	})
	return gates
}

// checkAll returns a finding or an error for each gate.
func (p *trialPass) checkAll(ctx context.Context, gates []v1alpha1.Gate) ([]finding.Finding, []error) {
	findings := make([]finding.Finding, len(gates))
	errs := make([]error, len(gates))
	var checks sync.WaitGroup
	for i, g := range gates {
		checks.Go(func() {
			defer recoverInto(&errs[i])
			findings[i], errs[i] = findingOf(p.check(ctx, g))
		})
	}
	checks.Wait()
	return findings, errs
}

func (p *trialPass) check(ctx context.Context, g v1alpha1.Gate) (finding.Finding, error) {
	previous := finding.Find(p.trial.Gates, g.Name)
	switch {
	case hasFailed(previous):
		return finding.Fail("%s", previous.Evidence), nil
	case g.Prometheus != nil:
		return p.checkPrometheus(ctx, g, previous)
	case g.Job != nil:
		return p.checkJob(ctx, g)
	case len(g.NodeConditions) > 0:
		return p.checkNodeConditions(g), nil
	}
	return p.checkSettle(ctx)
}

func (p *trialPass) setResult(g v1alpha1.Gate, found finding.Finding) {
	previous := finding.Find(p.trial.Gates, g.Name)
	result := found.Result(g, previous, p.now)
	if previous == nil {
		p.trial.Gates = append(p.trial.Gates, result)
	} else {
		*previous = result
	}
}

// setObservedGeneration waits for delivery's report on the generation, which some gates read.
func (p *trialPass) setObservedGeneration() {
	clusterAddon := p.clusterAddon
	isCurrent := isOnTrial(clusterAddon) && p.trial.ID == gate.TrialID(&clusterAddon.Spec)
	if isCurrent && clusterAddon.Status.ObservedGeneration == clusterAddon.Generation {
		p.trial.ObservedGeneration = clusterAddon.Generation
	}
}
