// Package repair carries out the steps that admission has let an incident take, and
// ends the incident. It cordons, drains and power-cycles, and asks owners and
// remediators. It never deletes a Machine.
package repair

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/ptr"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=create;update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=bmcsets,verbs=list;watch

// retryStale is only a fallback: a cache that catches up brings another pass.
const retryStale = time.Second

// Reconciler works on the open incidents of one Cluster at a time.
type Reconciler struct {
	*state.Hub
	Events   events.EventRecorder
	Counters metrics.Counters
	// Workers is how many Clusters are worked on at a time.
	Workers int
	// Timers is set when the controller starts.
	Timers state.Timers
	// BMCs turn hosts off and on.
	BMCs BMCs
	// NodeName is the hub's node on which this manager runs, or is empty. Resign stops the manager.
	NodeName string
	Resign   func()
}

// SetupWithManager starts the controller with mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return r.Controller(mgr, "repair", r.Workers, &r.Timers).Complete(r)
}

// pass is one reconcile of one Cluster.
type pass struct {
	*Reconciler
	*state.View
	replacements map[string]bool
	// hasUnrecorded is true if a node has a cause and no incident.
	hasUnrecorded bool
	// cutOff is the error of a request that got no answer. Each further one would hold this worker as long.
	cutOff error
}

// Reconcile takes each open incident as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	charge, err := r.Load(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	return reconcile.Finish(ctrl.Result{}, r.endOrphans(ctx, request.NamespacedName, charge), r.work(ctx, request, charge))
}

// work is for the incidents of a Cluster that exists. The charge may be nil.
func (r *Reconciler) work(ctx context.Context, request ctrl.Request, charge *state.ClusterPolicy) error {
	user := "repair/" + request.String()
	if charge == nil || len(charge.Open) == 0 {
		r.Workloads.Release(user)
		return nil
	}
	// Incidents bear on each other, so none is looked at until the cache shows the last pass's work.
	for _, incident := range charge.Open {
		if err := r.Client.CheckCurrent(ctx, incident); err != nil {
			return err
		}
	}
	var err error
	p := &pass{Reconciler: r}
	if p.View, err = r.Evaluate(ctx, charge, r.Workloads.Connect(charge.Cluster, user)); err != nil || p.Blind.IsPassing() {
		return err
	}
	defer p.Schedule(r.Timers)
	if p.replacements, err = r.replacementsIn(ctx, request.NamespacedName); err != nil {
		return err
	}
	p.hasUnrecorded = p.findUnrecorded()
	return p.advanceAll(ctx)
}

func (p *pass) findUnrecorded() bool {
	recorded := sets.New[string]()
	for _, incident := range p.Open {
		recorded.Insert(incident.Spec.Subject())
	}
	for key, f := range p.Report.Findings {
		if len(f.Causes) > 0 && !recorded.Has(key) && !f.IsDeleting() && p.Contest(f) == "" {
			return true
		}
	}
	return false
}

func (p *pass) advanceAll(ctx context.Context) error {
	var errs []error
	// A pool's failed replacement must be on record before its next one is put forward.
	unsettled := map[string]bool{}
	for _, incident := range p.Open {
		if !unsettled[incident.Spec.Pool] {
			err := p.advance(ctx, incident.DeepCopy())
			unsettled[incident.Spec.Pool] = err != nil && p.Report.Findings[incident.Spec.Subject()] == nil
			errs = append(errs, errors.Wrapf(err, "Remediation %s", incident.Name))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (r *Reconciler) replacementsIn(ctx context.Context, cluster client.ObjectKey) (map[string]bool, error) {
	var all v1alpha1.RemediationList
	err, taken := r.ListOf(ctx, cluster, &all), map[string]bool{}
	for i := range all.Items {
		if replacement := all.Items[i].Spec.Replacement; replacement != nil {
			taken[replacement.MachineName] = true
		}
	}
	return taken, err
}

func (p *pass) advance(ctx context.Context, incident *v1alpha1.Remediation) error {
	w := newWorld(p, incident)
	situation, err := p.situationOf(ctx, incident)
	if err != nil || p.awaitsHandBack(incident, situation) {
		return err
	}
	if situation.Policy != nil {
		incident.Spec.NamespaceUID = p.Namespace.UID
	}
	wait, err := steps.Advance(ctx, incident, situation, w)
	switch {
	case errors.Is(err, steps.ErrStale):
		p.Wake(p.Clock.Now().Add(retryStale))
		return nil
	case reconcile.IsFailure(err):
		_ = p.Explain(ctx, w.saved, v1alpha1.HubErrorReason, err.Error()) // The first error is the one to report.
		return err
	case err != nil:
		return err
	}
	if p.Wake(wait.Until); wait.Reason == "" {
		return nil
	}
	p.announce(ctx, w, wait)
	return p.Explain(ctx, w.saved, wait.Reason, wait.Message)
}

// awaitsHandBack reports whether health has yet to keep the held Machines from Cluster API's controller, for which it needs their incidents.
func (p *pass) awaitsHandBack(incident *v1alpha1.Remediation, s steps.Situation) bool {
	isLeaving := !p.Enforcing() && s.Hold == nil && !s.Abandoned && incident.Spec.Mode == v1alpha1.ModeEnforce
	return isLeaving && p.Claimant() != "" && !incident.Spec.IsMidCycle()
}

func (p *pass) situationOf(ctx context.Context, incident *v1alpha1.Remediation) (s steps.Situation, err error) {
	s = steps.Situation{Now: p.Clock.Now(), Report: p.Report, Paused: ptr.Deref(p.Cluster.Spec.Paused, false), Replacements: p.replacements, OthersUnrecorded: p.hasUnrecorded}
	s.Abandoned = p.Cluster.DeletionTimestamp != nil
	f := p.Report.Findings[incident.Spec.Subject()]
	isLeftToClusterAPI := f != nil && p.IsLeftToClusterAPI(f)
	if p.Policy != nil && p.Policy.Spec.Mode == incident.Spec.Mode && !isLeftToClusterAPI {
		s.Policy = p.Policy
	}
	// To end an observation changes nothing, so no freeze need stop that.
	if held := p.Stopped(); held != nil && (s.Paused || s.Policy != nil || p.Awaited != "" || p.Held != nil && incident.Spec.Mode == v1alpha1.ModeEnforce) {
		s.Hold = &steps.Wait{Reason: held.Reason, Message: held.Message}
	}
	switch {
	case p.Blind != nil:
		s.Unreachable = p.Blind.Until.IsZero()
		s.Blind = &steps.Wait{Reason: p.Blind.Reason, Message: p.Blind.Message}
	case p.Workload == nil && incident.Spec.NodeName != "":
		s.Blind = &steps.Wait{Reason: v1alpha1.WaitingForControlPlaneReason, Message: "Waiting for Cluster API to say that the control plane is initialised"}
	case f != nil && p.Contest(f) != "" && !isLeftToClusterAPI:
		s.Blind = &steps.Wait{Reason: v1alpha1.ClaimPendingReason, Message: "Waiting for Cluster API's controller to let go of MachineHealthCheck " + p.Contest(f) + ": check that it is running"}
	case p.Workload != nil:
		s.SeenSince = p.Workload.SeenSince()
	}
	s.Host, err = state.HostRecord(ctx, p.Client, incident.Namespace, incident.Spec.HostID)
	return s, err
}

// announce records an event when an incident comes to something that a person should know of.
func (p *pass) announce(ctx context.Context, w *world, wait steps.Wait) {
	spec := &w.saved.Spec
	if state.StateOfIncident(w.saved).Reason == wait.Reason {
		return
	}
	if spec.EndedAt != nil {
		p.Counters.IncidentsEnded.WithLabelValues(string(spec.Mode), string(spec.Outcome)).Inc()
		ctrl.LoggerFrom(ctx).Info("Ended an incident", "Remediation", w.saved.Name, "outcome", spec.Outcome)
	}
	switch {
	case spec.Mode == v1alpha1.ModeObserve:
	case wait.Reason == v1alpha1.TooManyUnhealthyReason:
		p.Events.Eventf(w.finding.Check, w.finding.Machine, corev1.EventTypeWarning, "RemediationRestricted", "Evaluate", "%s", w.finding.Restriction)
	case slices.Contains([]string{v1alpha1.QuarantinedReason, v1alpha1.OutOfStepsReason, v1alpha1.NoOwnerReason, string(v1alpha1.OutcomeReplacementFailed)}, wait.Reason):
		p.Events.Eventf(w.saved, nil, corev1.EventTypeWarning, wait.Reason, "Repair", "%s", condition.Clip(wait.Message))
	}
}
