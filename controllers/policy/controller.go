// Package policy has the parts of repair that see the whole fleet and spend no budget. It
// keeps each RemediationPolicy's status and finalizer, looks after HostRecords, and
// labels what clusterctl move must carry.
package policy

import (
	"context"
	"slices"
	"time"

	"k8s.io/client-go/tools/events"

	"github.com/fleetwright/fleetwright/internal/hub/inputs"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies/status,verbs=update

// Reconciler keeps a RemediationPolicy's finalizer and status.
type Reconciler struct {
	*state.Hub
	Data   *inputs.Reader
	Events events.EventRecorder

	pacer reconcile.Pacer[ctrl.Request]
}

// SetupWithManager adds the controllers policy, hosts, bmcset and templates to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.setupPolicies(mgr); err != nil {
		return err
	}
	if err := r.setupHostRecords(mgr); err != nil {
		return err
	}
	return r.setupReferences(mgr)
}

// policySurvey is how a policy is doing across its clusters.
type policySurvey struct {
	governed, lost, releasing, warned, noStandby condition.Clusters
	checks, claims, standbys, incidents          int32
	// wakeAt is when a grace period ends, or zero.
	wakeAt time.Time
}

// Reconcile writes how a policy is doing across its clusters.
func (r *Reconciler) Reconcile(ctx context.Context, policy *v1alpha1.RemediationPolicy) (ctrl.Result, error) {
	survey := &policySurvey{}
	if err := r.reconcile(ctx, policy, survey); err != nil || survey.wakeAt.IsZero() {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	return ctrl.Result{RequeueAfter: max(0, survey.wakeAt.Sub(r.Clock.Now())) + time.Millisecond}, nil
}

func (r *Reconciler) reconcile(ctx context.Context, policy *v1alpha1.RemediationPolicy, survey *policySurvey) error {
	hub, deleting := r.Client, policy.DeletionTimestamp != nil
	if reconcile.IsMoving(policy) {
		// The claims travel with the health checks.
		return reconcile.SetFinalizer(ctx, hub, policy, false)
	}
	if !deleting {
		if err := reconcile.SetFinalizer(ctx, hub, policy, true); err != nil {
			return err
		}
	}
	self := selection.NewCandidate(policy, false, r.ManagerNamespace)
	if err := r.survey(ctx, self, survey); err != nil {
		return err
	}
	if deleting && len(survey.releasing) == 0 {
		return r.letGo(ctx, policy)
	}
	status := &policy.Status
	before := status.DeepCopy()
	status.ObservedGeneration = policy.Generation
	status.Clusters, status.HealthChecks, status.ClaimedHealthChecks, status.OpenIncidents = survey.governed.Len(), survey.checks, survey.claims, survey.incidents
	status.NotReady, status.Superseded = slices.Concat(survey.governed, survey.releasing).Notes(), survey.lost.Notes()
	status.StandbyHealthChecks, status.NoStandby = survey.standbys, survey.noStandby.Notes()
	status.Warnings = survey.warned.Notes()
	survey.state(self).Set(&status.Conditions, policy.Generation)
	if equality.Semantic.DeepEqual(before, status) {
		return nil
	}
	return errors.Wrap(client.IgnoreNotFound(hub.Status().Update(ctx, policy)), "writing the status")
}

// letGo removes the finalizer, once a live look has found no claim left.
func (r *Reconciler) letGo(ctx context.Context, policy *v1alpha1.RemediationPolicy) error {
	r.ClaimLock.Lock()
	defer r.ClaimLock.Unlock()
	r.pacer.Note(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(policy)}, 0)
	var checks clusterv1.MachineHealthCheckList
	if err := r.Live.List(ctx, &checks, reconcile.ClusterScope(policy.Namespace, r.ManagerNamespace)); err != nil {
		return errors.Wrap(err, "listing MachineHealthChecks")
	}
	for _, check := range checks.Items {
		if capi.ClaimantOf(&check) == state.ReferenceTo(policy).String() && check.DeletionTimestamp == nil &&
			reconcile.ClusterExists(ctx, r.Client, client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.ClusterName}) {
			return nil
		}
	}
	return reconcile.SetFinalizer(ctx, r.Client, policy, false)
}

func (r *Reconciler) survey(ctx context.Context, self *state.Candidate, into *policySurvey) error {
	charges, err := r.ChargesInReach(ctx, self.Object.Namespace)
	r.pacer.Note(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(self.Object)}, len(charges))
	for _, c := range charges {
		if err := r.CheckRights(ctx, c); err != nil {
			return err
		}
		r.add(into, self, c)
	}
	return err
}

func (r *Reconciler) add(s *policySurvey, self *state.Candidate, c *state.ClusterPolicy) {
	ref, key := state.ReferenceTo(self.Object), client.ObjectKeyFromObject(c.Cluster)
	note := func(clusters *condition.Clusters, state condition.State) {
		*clusters = append(*clusters, condition.ClusterState{Cluster: key.String(), State: state})
	}
	holdsClaims := slices.ContainsFunc(c.Checks, func(check *clusterv1.MachineHealthCheck) bool { return capi.ClaimantOf(check) == ref.String() })
	unfinished := slices.IndexFunc(c.Open, func(incident *v1alpha1.Remediation) bool {
		return incident.Spec.Policy == ref && incident.Spec.Mode == v1alpha1.ModeEnforce
	})
	for _, incident := range c.Open {
		if incident.Spec.Policy == ref {
			s.incidents++
		}
	}
	switch {
	case c.Policy != nil && state.ReferenceTo(c.Policy) == ref:
		for _, check := range c.Checks {
			s.checks++
			if capi.ClaimStateOf(check) == capi.Claimed && capi.ClaimantOf(check) == ref.String() {
				s.claims++
			}
		}
		s.standbys += int32(len(c.Standbys)) //nolint:gosec // It counts one Cluster's objects.
		s.wakeAt = mhc.Earliest(s.wakeAt, c.RightsRecheckAt)
		if gap := standbyGap(c); gap.Reason != "" {
			note(&s.noStandby, gap)
		}
		blind := c.StaleReason(r.Workloads.Status(key), r.Clock.Now())
		if note(&s.governed, stateOfGoverned(c, blind)); blind != nil {
			s.wakeAt = mhc.Earliest(s.wakeAt, blind.Until)
		}
		if warning := warningAbout(c, r.Clock.Now()); warning.Reason != "" {
			note(&s.warned, warning)
		}
	case c.OutOfReach && c.Awaited == ref.String():
		note(&s.governed, absenceOf(c))
	case holdsClaims && c.Held != nil:
		note(&s.releasing, condition.Unknown.Because(c.Held.Reason, "Its health checks stay claimed. %s", c.Held.Message))
	case holdsClaims:
		note(&s.releasing, condition.Progressing.Because(v1alpha1.ReleasePendingReason, "Handing its health checks back"))
	case unfinished >= 0:
		note(&s.releasing, condition.Progressing.Because(v1alpha1.ReleasePendingReason, "Waiting for Remediation %s to end: its condition says why", c.Open[unfinished].Name))
	case self.Object.DeletionTimestamp != nil || !self.Selects(c.Cluster, c.Namespace):
	case c.IsHandedBack():
		note(&s.governed, condition.Unknown.Because(v1alpha1.HandedBackReason,
			"It has been handed back to Cluster API's controller: remove the Cluster's annotation %s to take it over again", v1alpha1.HandedBackAnnotation))
	case c.Policy != nil:
		note(&s.lost, condition.Unknown.Because(v1alpha1.SupersededReason, "RemediationPolicy %s governs it", state.ReferenceTo(c.Policy)))
	case c.Awaited != "":
		note(&s.governed, absenceOf(c))
	}
}

func absenceOf(c *state.ClusterPolicy) condition.State {
	absence := c.Absence()
	return condition.Stalled.Because(absence.Reason, "%s", absence.Message)
}

func stateOfGoverned(c *state.ClusterPolicy, blind *state.StaleReason) condition.State {
	if c.Held != nil {
		return condition.Unknown.Because(c.Held.Reason, "%s", c.Held.Message)
	}
	var pausedElsewhere *clusterv1.MachineHealthCheck
	for _, check := range c.Checks {
		if err := mhc.Validate(check); err != nil {
			return condition.Stalled.Because(v1alpha1.InvalidHealthCheckReason, "MachineHealthCheck %s is not evaluated: %s", check.Name, err)
		}
		switch claim := capi.ClaimStateOf(check); {
		case claim == capi.PausedByOthers:
			pausedElsewhere = check
		case c.Barred[check.Name] != "":
			return condition.Stalled.Because(v1alpha1.RequestForbiddenReason, "MachineHealthCheck %s is left to Cluster API's controller, since the manager may not %s: "+
				"grant that in a ClusterRole with the label fleetwright.dev/aggregate-to-manager=true", check.Name, c.Barred[check.Name])
		case c.Enforcing() && (claim != capi.Claimed || capi.ClaimantOf(check) != state.ReferenceTo(c.Policy).String()):
			return condition.Progressing.Because(v1alpha1.ClaimPendingReason,
				"Waiting for Cluster API's controller to let go of MachineHealthCheck %s, which takes it up to 15s", check.Name)
		case !c.Enforcing() && claim != capi.Unclaimed:
			return condition.Progressing.Because(v1alpha1.ReleasePendingReason, "Handing MachineHealthCheck %s back", check.Name)
		}
	}
	// Connecting is no problem, or every restart would rewrite the status twice.
	if blind != nil && !blind.IsPassing() {
		return blind.State
	}
	if pausedElsewhere != nil {
		return condition.Unknown.Because(v1alpha1.HealthCheckPausedReason,
			"MachineHealthCheck %s was paused by somebody else: remove its annotation %s to have it evaluated", pausedElsewhere.Name, clusterv1.PausedAnnotation)
	}
	return condition.State{Phase: condition.Ready}
}

func (s *policySurvey) state(self *state.Candidate) condition.State {
	spec := &self.Object.Spec
	if invalid := slices.Concat(self.Invalid, budget.Validate(spec)); len(invalid) > 0 && self.Object.DeletionTimestamp == nil {
		return condition.Stalled.Because(v1alpha1.InvalidSpecReason, "%s", invalid.ToAggregate())
	}
	if state, notReady := s.governed.NotReady(); notReady {
		return state
	}
	switch {
	case len(s.releasing) > 0:
		return s.releasing.Leaving(v1alpha1.ReleasePendingReason)
	case len(s.governed) == 0 && len(s.lost) > 0:
		return s.lost.AllSuperseded()
	case len(s.governed) == 0:
		return condition.NothingSelected()
	case spec.Suspend:
		return condition.Ready.Because(v1alpha1.SuspendedReason, "No step is taken, and health checks stay as they are: set spec.suspend to false to go on")
	case s.checks == 0 && !slices.ContainsFunc(spec.Rules, func(rule v1alpha1.RepairRule) bool { return len(rule.When.Conditions) > 0 }):
		return condition.Ready.Because(v1alpha1.NoHealthChecksReason, "The selected clusters have no MachineHealthCheck, so nothing is checked: add one")
	case spec.Mode == v1alpha1.ModeEnforce:
		return condition.Ready.Because(v1alpha1.EnforcingReason, "Fleetwright runs the health checks of %d of %[1]d clusters%s", len(s.governed), s.firstWarning())
	}
	return condition.Ready.Because(v1alpha1.ObservingReason, "Fleetwright only records what it would do; Cluster API's controller repairs%s", s.firstWarning())
}

func (s *policySurvey) firstWarning() string {
	if len(s.warned) == 0 {
		return ""
	}
	first := s.warned.Notes()[0]
	return ". In " + first.Cluster + ": " + first.Message
}
