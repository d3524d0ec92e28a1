// Package budget is the one place that lets an incident start or escalate. It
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
	// recount follows the sizes of clusters, of which limits may be a share.
	recount = 30 * time.Second
	// explainedAtOnce keeps one cluster's mass failure from delaying the others' admission.
	explainedAtOnce = 16
	setAsideFor     = 10 * time.Second
	// bookTrustedFor is how long the book may be ahead of the cache before it is checked
	// against a live list. A write that a restore of etcd has lost never reaches the cache.
	bookTrustedFor = 10 * time.Second
)

// Reconciler has one worker and one key, so no two rounds overlap.
type Reconciler struct {
	*state.Hub
	counters metrics.Counters
	ceiling  budget.Ceiling

	book budget.Book
	// aheadSince is when the book was first found ahead of the cache, or is zero.
	aheadSince time.Time
	breakers   breakers
	// setAside has when incidents that could not be written are tried again, so that they block no other.
	setAside map[types.UID]time.Time
}

// New returns a Reconciler that has yet to read the ledger.
func New(hub *state.Hub, recorder events.EventRecorder, counters metrics.Counters, ceiling budget.Ceiling) *Reconciler {
	return &Reconciler{Hub: hub, counters: counters, ceiling: ceiling, breakers: newBreakers(recorder), setAside: map[types.UID]time.Time{}}
}

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := ctrlmetrics.Registry.Register(r.breakers.gauge); err != nil {
		return errors.Wrap(err, "registering metrics")
	}
	fleet := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{{}} })
	return ctrl.NewControllerManagedBy(mgr).Named("admission").
		Watches(&v1alpha1.Remediation{}, fleet).
		Watches(&v1alpha1.RemediationPolicy{}, fleet, builder.WithPredicates(reconcile.Changed())).
		Watches(&clusterv1.Cluster{}, fleet, builder.WithPredicates(reconcile.Changed())).
		Watches(&v1alpha1.ClusterAddon{}, fleet, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Complete(r)
}

// Reconcile decides on every incident that awaits admission.
func (r *Reconciler) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	census := &census{Hub: r.Hub, domains: map[v1alpha1.PolicyReference]map[string]int{}}
	fleet, err := r.fleet(ctx, census)
	if err != nil {
		return ctrl.Result{}, err
	}
	round := budget.Admit(fleet)
	if census.err != nil {
		return ctrl.Result{}, census.err
	}
	r.breakers.update(ctx, round.Breakers, fleet.Policies)
	for _, decision := range round.Decisions {
		if err := r.store(ctx, decision); err != nil {
			return reconcile.Finish(ctrl.Result{}, err)
		}
	}
	var errs []error
	for _, decision := range round.Decisions {
		if decision.Reason != "" && !state.IsExplained(decision.Incident, decision.Reason, decision.Message) {
			if errs = append(errs, r.Explain(ctx, decision.Incident, decision.Reason, decision.Message)); len(errs) == explainedAtOnce {
				break // Each write brings another round.
			}
		}
	}
	var result ctrl.Result
	if len(round.Decisions)+len(round.Breakers)+len(r.setAside) > 0 {
		if result.RequeueAfter = recount; !round.WakeAt.IsZero() {
			result.RequeueAfter = min(recount, max(0, round.WakeAt.Sub(r.Clock.Now()))+time.Millisecond)
		}
	}
	wakesInTime := result.RequeueAfter > 0 && result.RequeueAfter <= bookTrustedFor
	if r.book.IsAhead() && !wakesInTime {
		result.RequeueAfter = bookTrustedFor
	}
	return reconcile.Finish(result, errs...)
}

func (r *Reconciler) store(ctx context.Context, decision budget.Decision) error {
	if !decision.Changed {
		return nil
	}
	incident := decision.Incident
	if err := r.Client.Update(ctx, incident); err != nil {
		if !apierrors.IsConflict(err) {
			r.book.Doubt()
			r.setAside[incident.UID] = r.Clock.Now().Add(setAsideFor)
		}
		return errors.Wrapf(err, "updating Remediation %s/%s", incident.Namespace, incident.Name)
	}
	if r.book.Note(incident); decision.Reason == "" {
		r.counters.StepsStarted.WithLabelValues(string(incident.Spec.Mode), string(incident.Spec.RunningStep().Action)).Inc()
		ctrl.LoggerFrom(ctx).Info("Admitted a step", "Remediation", client.ObjectKeyFromObject(incident), "action", incident.Spec.RunningStep().Action, "mode", incident.Spec.Mode)
	}
	return nil
}

func (r *Reconciler) fleet(ctx context.Context, census *census) (budget.Fleet, error) {
	now := r.Clock.Now()
	fleet := budget.Fleet{
		Now: now, Ceiling: r.ceiling, Policies: map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy{},
		Nodes:   func(scope budget.Scope) int { return census.count(ctx, scope) },
		Changes: func(key types.NamespacedName) []*v1alpha1.ClusterAddon { return census.changesIn(ctx, key) },
		ResumedAt: func(key types.NamespacedName) time.Time {
			var cluster clusterv1.Cluster
			_ = r.Client.Get(ctx, key, &cluster, client.UnsafeDisableDeepCopy) // One that is gone resumes nothing.
			return budget.ResumedAt(&cluster, now)
		},
	}
	policies, err := r.Policies(ctx, "")
	if err != nil {
		return fleet, err
	}
	for _, policy := range policies {
		fleet.Policies[state.ReferenceTo(policy.Object)] = policy.Object
	}
	if fleet.Incidents, err = r.incidents(ctx); err != nil {
		return fleet, err
	}
	maps.DeleteFunc(r.setAside, func(_ types.UID, until time.Time) bool { return until.Before(now) })
	for i, incident := range fleet.Incidents {
		if _, aside := r.setAside[incident.UID]; aside {
			fleet.Incidents[i] = incident.DeepCopy()
			fleet.Incidents[i].Spec.AwaitsAdmission = false
		}
	}
	return fleet, nil
}

// incidents returns the ledger, with everything that admission has ever added to it.
func (r *Reconciler) incidents(ctx context.Context) ([]*v1alpha1.Remediation, error) {
	var cached, live v1alpha1.RemediationList
	if err := r.Client.List(ctx, &cached, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Remediations")
	}
	incidents, sure := r.book.Over(state.Pointers(cached.Items))
	switch {
	case !r.book.IsAhead():
		r.aheadSince = time.Time{}
	case r.aheadSince.IsZero():
		r.aheadSince = r.Clock.Now()
	}
	aheadTooLong := r.book.IsAhead() && r.Clock.Since(r.aheadSince) >= bookTrustedFor
	if sure && !aheadTooLong {
		return incidents, nil
	}
	if err := r.Live.List(ctx, &live); err != nil {
		return nil, errors.Wrap(err, "listing Remediations")
	}
	r.book.Fill(state.Pointers(live.Items))
	r.aheadSince = time.Time{}
	incidents, _ = r.book.Over(state.Pointers(cached.Items))
	return incidents, nil
}
