// Package budget is the one controller that lets an incident start or escalate. It
// sees the whole fleet through hub objects, and writes only Remediations.
package budget

import (
	"context"
	"maps"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=list;watch;update

const (
	// recountInterval is how often the clusters' sizes are counted again, since a limit may be a percentage.
	recountInterval = 30 * time.Second
	// statusWritesPerRound keeps one cluster's mass failure from delaying admission in other clusters.
	statusWritesPerRound = 16
	// writeBackoff is how long an incident is left out after a write of it has failed.
	writeBackoff = 10 * time.Second
	// ownWritesTrustedFor is how long ownWrites may be ahead of the cache before it is checked
	// against a live list. A write that a restore of etcd has lost never reaches the cache.
	ownWritesTrustedFor = 10 * time.Second
)

// Reconciler admits steps. It has one worker and one key, so no two rounds overlap.
type Reconciler struct {
	hub      *state.Hub
	counters metrics.Counters
	ceiling  budget.Ceiling
	breakers *breakerReporter

	// ownWrites remembers the admissions that the cache may not show yet.
	ownWrites budget.OwnWrites
	// aheadOfCacheSince is when ownWrites was first found ahead of the cache, or is zero.
	aheadOfCacheSince time.Time
	// backoffUntil has the incidents that could not be written. They are left out for a while, so that they block no other incident.
	backoffUntil map[types.UID]time.Time
}

// New returns a Reconciler. Its first round lists the incidents from the API server.
func New(hub *state.Hub, recorder events.EventRecorder, counters metrics.Counters, ceiling budget.Ceiling) *Reconciler {
	return &Reconciler{
		hub:          hub,
		counters:     counters,
		ceiling:      ceiling,
		breakers:     newBreakerReporter(recorder),
		backoffUntil: map[types.UID]time.Time{},
	}
}

// SetupWithManager adds the controller admission to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := ctrlmetrics.Registry.Register(r.breakers.gauge); err != nil {
		return errors.Wrap(err, "registering metrics")
	}
	wholeFleet := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request {
		return []ctrl.Request{{}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("admission").
		Watches(&v1alpha1.Remediation{}, wholeFleet).
		Watches(&v1alpha1.RemediationPolicy{}, wholeFleet, builder.WithPredicates(reconcile.Changed())).
		Watches(&clusterv1.Cluster{}, wholeFleet, builder.WithPredicates(reconcile.Changed())).
		Watches(&v1alpha1.ClusterAddon{}, handler.EnqueueRequestsFromMapFunc(r.roundIfItHoldsRepairs), builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

// roundIfItHoldsRepairs asks for a round if a ClusterAddon's change can hold an incident. An update is
// mapped before and after. An incident that opens later brings a round of its own.
func (r *Reconciler) roundIfItHoldsRepairs(ctx context.Context, object client.Object) []ctrl.Request {
	clusterAddon, _ := object.(*v1alpha1.ClusterAddon)
	if clusterAddon.Spec.Change == nil {
		return nil
	}
	open, err := r.hub.OpenIncidents(ctx, clusterAddon.ClusterKey())
	if err == nil && len(open) == 0 {
		return nil
	}
	return []ctrl.Request{{}}
}

// Reconcile runs one round: it decides on every incident that awaits admission.
func (r *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	startedAt := r.hub.Clock.Now()
	clusters := state.NewBudgetReader(r.hub)
	fleet, err := r.loadFleet(ctx, clusters)
	if err != nil {
		return ctrl.Result{}, err
	}
	round := budget.Admit(fleet)
	if err := clusters.Err(); err != nil {
		return ctrl.Result{}, err
	}
	decidedIn := r.hub.Clock.Since(startedAt)
	r.breakers.update(ctx, round.Breakers, fleet.Policies)

	// Each decision counts on the decisions before it, so the first failure ends the round.
	for _, decision := range round.Decisions {
		if err := r.storeDecision(ctx, decision); err != nil {
			return reconcile.Finish(ctrl.Result{}, err)
		}
	}
	errs := r.writeRefusals(ctx, round.Decisions, decidedIn)
	return reconcile.Finish(ctrl.Result{RequeueAfter: r.nextRoundIn(round)}, errs...)
}

func (r *Reconciler) storeDecision(ctx context.Context, decision budget.Decision) error {
	if !decision.Changed {
		return nil
	}
	incident := decision.Incident
	if err := r.hub.Client.Update(ctx, incident); err != nil {
		// After any error but a conflict, the write may have been stored all the same.
		if !apierrors.IsConflict(err) {
			r.ownWrites.Invalidate()
			r.backoffUntil[incident.UID] = r.hub.Clock.Now().Add(writeBackoff)
		}
		return errors.Wrapf(err, "updating Remediation %s/%s", incident.Namespace, incident.Name)
	}
	r.ownWrites.Record(incident)

	if isAdmitted(decision) {
		action := incident.Spec.RunningStep().Action
		r.counters.StepsStarted.WithLabelValues(string(incident.Spec.Mode), string(action)).Inc()
		ctrl.LoggerFrom(ctx).Info("Admitted a step", "Remediation", client.ObjectKeyFromObject(incident), "action", action, "mode", incident.Spec.Mode)
	}
	return nil
}

func isAdmitted(decision budget.Decision) bool {
	return decision.Reason == ""
}

// writeRefusals writes why incidents wait, and returns the result of each write. It goes on beyond
// statusWritesPerRound for as long as the decisions took. With a fixed number of writes, both the
// number of rounds and the cost of each would grow with the incidents.
func (r *Reconciler) writeRefusals(ctx context.Context, decisions []budget.Decision, decidedIn time.Duration) []error {
	startedAt := r.hub.Clock.Now()
	var results []error
	for _, decision := range decisions {
		status := state.IncidentStatus{
			Reason:          decision.Reason,
			Message:         decision.Message,
			HeldBy:          decision.HeldBy,
			BreakerScope:    decision.BreakerScope,
			AwaitedApproval: decision.AwaitedApproval,
		}
		if isAdmitted(decision) || status.IsStoredIn(decision.Incident) {
			continue
		}
		results = append(results, r.hub.WriteIncidentStatus(ctx, decision.Incident, status))
		if len(results) >= statusWritesPerRound && r.hub.Clock.Since(startedAt) >= decidedIn {
			break // The writes trigger another round, which goes on with the rest.
		}
	}
	return results
}

// nextRoundIn returns how soon another round is needed although no object changes, or zero.
func (r *Reconciler) nextRoundIn(round budget.Round) time.Duration {
	var delay time.Duration
	isBusy := len(round.Decisions) > 0 || len(round.Breakers) > 0 || len(r.backoffUntil) > 0
	if isBusy {
		delay = recountInterval
		if !round.WakeAt.IsZero() {
			delay = min(delay, r.hub.DelayUntil(round.WakeAt))
		}
	}

	rechecksInTime := delay > 0 && delay <= ownWritesTrustedFor
	if r.ownWrites.IsAhead() && !rechecksInTime {
		return ownWritesTrustedFor
	}
	return delay
}

func (r *Reconciler) loadFleet(ctx context.Context, clusters *state.BudgetReader) (budget.Fleet, error) {
	incidents, err := r.listIncidents(ctx)
	if err != nil {
		return budget.Fleet{}, err
	}
	r.applyBackoff(incidents, r.hub.Clock.Now())

	fleet, err := clusters.Fleet(ctx, incidents)
	fleet.Ceiling = r.ceiling
	return fleet, err
}

// applyBackoff replaces each incident that is in backoff with a copy that asks for nothing. The copy still counts against the budget.
func (r *Reconciler) applyBackoff(incidents []*v1alpha1.Remediation, now time.Time) {
	maps.DeleteFunc(r.backoffUntil, func(_ types.UID, until time.Time) bool { return until.Before(now) })
	for i, incident := range incidents {
		if _, ok := r.backoffUntil[incident.UID]; ok {
			incidents[i] = incident.DeepCopy()
			incidents[i].Spec.AwaitsAdmission = false
		}
	}
}

// listIncidents returns all incidents, with every admission that has been stored, whether or not the cache shows it yet.
func (r *Reconciler) listIncidents(ctx context.Context) ([]*v1alpha1.Remediation, error) {
	var cached v1alpha1.RemediationList
	if err := r.hub.Client.List(ctx, &cached, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Remediations")
	}
	incidents, isSure := r.ownWrites.Overlay(state.Pointers(cached.Items))

	switch {
	case !r.ownWrites.IsAhead():
		r.aheadOfCacheSince = time.Time{}
	case r.aheadOfCacheSince.IsZero():
		r.aheadOfCacheSince = r.hub.Clock.Now()
	}
	isAheadTooLong := r.ownWrites.IsAhead() && r.hub.Clock.Since(r.aheadOfCacheSince) >= ownWritesTrustedFor
	if isSure && !isAheadTooLong {
		return incidents, nil
	}

	var live v1alpha1.RemediationList
	if err := r.hub.Live.List(ctx, &live); err != nil {
		return nil, errors.Wrap(err, "listing Remediations")
	}
	r.ownWrites.Fill(state.Pointers(live.Items))
	r.aheadOfCacheSince = time.Time{}
	incidents, _ = r.ownWrites.Overlay(state.Pointers(cached.Items))
	return incidents, nil
}
