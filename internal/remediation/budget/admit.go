// Package budget decides which incidents may take their next step. It is pure: the
// incidents are the ledger, and all else that it knows comes from the hub.
package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/window"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Fleet is what admission sees.
type Fleet struct {
	Now time.Time
	// Incidents are open and ended ones. They are not changed.
	Incidents []*v1alpha1.Remediation
	Policies  map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy
	Ceiling   Ceiling
	// Nodes counts those in a scope.
	Nodes func(Scope) int
	// Changes, if set, returns a Cluster's ClusterAddons that have one.
	Changes func(cluster types.NamespacedName) []*v1alpha1.ClusterAddon
	// ResumedAt returns what ResumedAt does for a Cluster.
	ResumedAt func(cluster types.NamespacedName) time.Time
}

// Decision is about one incident that awaits admission.
type Decision struct {
	// Incident is the one that was given or, if its spec is to be stored, a changed copy.
	Incident *v1alpha1.Remediation
	Changed  bool
	// Reason and Message say why it waits, and are empty if it is admitted.
	Reason, Message string
}

// Round is the outcome of one look at the fleet.
type Round struct {
	// Decisions are to be stored in order: each counts on those before it.
	Decisions []Decision
	Breakers  map[Scope]Breaker
	// WakeAt is when time alone may change the outcome, or zero.
	WakeAt time.Time
}

type policy struct {
	v1alpha1.RemediationPolicySpec
	resumedAt time.Time
	invalid   field.ErrorList
}

type round struct {
	Fleet
	Round
	policies map[v1alpha1.PolicyReference]*policy
	used     ledger
	sizes    map[Scope]int
	// replacements is filled when it is first needed.
	replacements map[poolKey][]*v1alpha1.Remediation
}

// refusal is why a step is not admitted. One that is lasting frees the incident's slot for others.
type refusal struct {
	reason, message string
	lasting         bool
}

func refuse(reason, format string, args ...any) *refusal {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...)}
}

// Admit decides on every incident that awaits admission.
func Admit(fleet Fleet) Round {
	r := &round{Fleet: fleet, policies: map[v1alpha1.PolicyReference]*policy{}, used: ledger{}, sizes: map[Scope]int{}}
	var waiting []*v1alpha1.Remediation
	for _, incident := range fleet.Incidents {
		r.used.enter(incident, r.Now, 1)
		if at := CountsUntil(incident); at.After(r.Now) {
			r.wake(at)
		}
		if spec := &incident.Spec; spec.AwaitsAdmission && spec.EndedAt == nil && spec.RunningStep() == nil && len(spec.Plan.Steps) > 0 {
			waiting = append(waiting, incident)
		}
	}
	r.findBreakers()
	waiting = slices.DeleteFunc(waiting, func(incident *v1alpha1.Remediation) bool {
		refused := r.gate(incident, incident.Spec.Plan.Steps[0])
		if refused != nil {
			r.hold(incident, refused)
		}
		return refused != nil
	})
	for _, incident := range r.inTurn(waiting) {
		r.consider(incident)
	}
	return r.Round
}

func (r *round) wake(at time.Time) { r.WakeAt = mhc.Earliest(r.WakeAt, at) }

// policyOf returns nil if there is none.
func (r *round) policyOf(incident *v1alpha1.Remediation) *policy {
	reference := incident.Spec.Policy
	if object := r.Policies[reference]; object != nil && r.policies[reference] == nil {
		r.policies[reference] = &policy{Defaulted(object.Spec), ResumedAt(object, r.Now), Validate(&object.Spec)}
	}
	return r.policies[reference]
}

func (r *round) size(scope Scope) func() int {
	return func() int {
		if _, known := r.sizes[scope]; !known {
			r.sizes[scope] = r.Nodes(scope)
		}
		return r.sizes[scope]
	}
}

// inTurn lets clusters take turns, the least served first, and is otherwise by age.
// Steps that have given their slot back come last.
func (r *round) inTurn(waiting []*v1alpha1.Remediation) []*v1alpha1.Remediation {
	slices.SortFunc(waiting, func(a, b *v1alpha1.Remediation) int {
		return cmp.Or(a.Spec.DetectedAt.Compare(b.Spec.DetectedAt.Time), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	turn, queued := map[*v1alpha1.Remediation]int{}, map[Scope]int{}
	for _, incident := range waiting {
		// A repair that is under way goes first.
		if scope := clusterScope(incident, LevelCluster); incident.Spec.Slot != v1alpha1.SlotRepair && incident.Spec.Setback == nil {
			queued[scope]++
			turn[incident] = max(r.used[scope].hourly, r.used[scope].concurrent) + queued[scope]
		}
	}
	slices.SortStableFunc(waiting, func(a, b *v1alpha1.Remediation) int {
		return cmp.Or(setBackAt(a).Compare(setBackAt(b)), cmp.Compare(turn[a], turn[b]))
	})
	return waiting
}

// setBackAt returns when an incident last gave its slot back, or zero.
func setBackAt(incident *v1alpha1.Remediation) time.Time {
	if incident.Spec.Setback == nil {
		return time.Time{}
	}
	return incident.Spec.Setback.At.Time
}

// gate checks all that does not depend on who else is admitted.
func (r *round) gate(incident *v1alpha1.Remediation, step v1alpha1.RepairStep) *refusal {
	p := r.policyOf(incident)
	switch {
	case p == nil || p.Mode != incident.Spec.Mode:
		return refuse(v1alpha1.PolicyMissingReason, "RemediationPolicy %s is gone, or has changed its mode", incident.Spec.Policy)
	case len(p.invalid) > 0:
		return refuse(v1alpha1.InvalidSpecReason, "Correct RemediationPolicy %s: %s", incident.Spec.Policy, p.invalid.ToAggregate())
	case step.RequireApproval && !incident.Approves(step.Action):
		return &refusal{v1alpha1.WaitingForApprovalReason, fmt.Sprintf("%s needs approval: kubectl -n %s annotate --overwrite remediation %s %s=%[1]s",
			step.Action, incident.Namespace, incident.Name, v1alpha1.ApproveAnnotation), true}
	case !step.Action.Disrupts():
		return nil
	}
	if refused := cmp.Or(r.rolloutOver(incident, p), r.breakerOver(incident), r.poolBackoff(incident, p)); refused != nil {
		return refused
	}
	if open, next := window.Check(p.MaintenanceWindows, r.Now); !open && !incident.Spec.Plan.IgnoreMaintenanceWindows {
		r.wake(next)
		return &refusal{v1alpha1.WaitingForWindowReason, fmt.Sprintf("%s waits for the maintenance window that opens on %s", step.Action, window.Describe(next)), true}
	}
	return nil
}

func (r *round) hold(incident *v1alpha1.Remediation, refused *refusal) {
	decision := Decision{Incident: incident, Reason: refused.reason, Message: refused.message}
	if refused.lasting && incident.Spec.Slot == v1alpha1.SlotRepair {
		decision.Incident, decision.Changed = incident.DeepCopy(), true
		decision.Incident.Spec.Slot = v1alpha1.SlotOutOfService
		r.move(incident, decision.Incident)
	}
	r.Decisions = append(r.Decisions, decision)
}

func (r *round) move(before, after *v1alpha1.Remediation) {
	r.used.enter(before, r.Now, -1)
	r.used.enter(after, r.Now, 1)
}

func (r *round) consider(incident *v1alpha1.Remediation) {
	steps := incident.Spec.Plan.Steps
	admitted := r.started(incident, steps)
	refused := r.room(incident, admitted)
	// Nodes that are out of service must never block a repair, whose own steps cordon.
	if rest := afterPreparing(incident); refused != nil && rest != nil {
		direct := r.started(incident, rest)
		if nextRemedy(direct) != "" && r.gate(direct, rest[0]) == nil && r.room(incident, direct) == nil {
			admitted, refused = direct, nil
		}
	}
	if refused != nil {
		r.hold(incident, refused)
		return
	}
	r.move(incident, admitted)
	r.Decisions = append(r.Decisions, Decision{Incident: admitted, Changed: true})
}

// afterPreparing returns a plan from its first disruptive step, if those before can be done without.
func afterPreparing(incident *v1alpha1.Remediation) []v1alpha1.RepairStep {
	plan := &incident.Spec.Plan
	for i, step := range plan.Steps {
		switch {
		case step.Action.Disrupts() && i > 0:
			return plan.Steps[i:]
		case step.RequireApproval && !incident.Approves(step.Action), step.Action != v1alpha1.ActionCordon && (step.Action != v1alpha1.ActionWaitForPods || !plan.NothingToWaitFor):
			return nil
		}
	}
	return nil
}

// started returns an incident as it is once the first of these steps has been admitted.
func (r *round) started(incident *v1alpha1.Remediation, steps []v1alpha1.RepairStep) *v1alpha1.Remediation {
	incident = incident.DeepCopy()
	spec, step := &incident.Spec, steps[0]
	record := v1alpha1.StepRecord{Action: step.Action, StartedAt: metav1.NewTime(r.Now), Template: step.TemplateRef}
	if overwritesLastRecord(spec, step.Action) {
		spec.Steps = spec.Steps[:len(spec.Steps)-1]
	}
	spec.Steps, spec.Plan.Steps, spec.AwaitsAdmission = append(spec.Steps, record), steps, false
	switch {
	case step.Action.Disrupts():
		spec.Slot = v1alpha1.SlotRepair
	case step.Action != v1alpha1.ActionCordon || spec.Slot == "":
		spec.Slot = v1alpha1.SlotOutOfService
	}
	return incident
}

// overwritesLastRecord keeps a node that flaps, or a step that is tried again and again, from
// making the record grow without end. A charged try stays if the next may be refunded.
func overwritesLastRecord(spec *v1alpha1.RemediationSpec, action v1alpha1.Action) bool {
	if len(spec.Steps) == 0 {
		return false
	}
	last := spec.Steps[len(spec.Steps)-1]
	mustStayCharged := spec.Setback != nil && !last.Refunded
	return last.Action == action && last.Result == v1alpha1.StepWithdrawn && !mustStayCharged
}

// joinsRequest reports whether a failed Machine of a control plane is put to an owner that has
// been asked for another. The owner chooses among them and takes one at a time, so they share a slot.
func (r *round) joinsRequest(incident *v1alpha1.Remediation, action v1alpha1.Action) bool {
	peers := r.used[clusterScope(incident, levelControlPlane)]
	isFailedMember := incident.Spec.ControlPlane && incident.Spec.HasFailedHealthCheck()
	return isFailedMember && action == v1alpha1.ActionReplace && peers.concurrent > 0 && peers.replacing == peers.concurrent
}

// room checks whatever an admission would add to each budget. Its messages hold no
// count, which would have them all rewritten at every change.
func (r *round) room(before, after *v1alpha1.Remediation) *refusal {
	had, has, limits := usageOf(before, r.Now), usageOf(after, r.Now), r.policyOf(before).Budget
	action, isOutAlready := after.Spec.Plan.Steps[0].Action, before.Spec.Slot != "" || slices.Contains(before.Spec.Plan.Causes, v1alpha1.QuarantineCause)
	takesSlot := has.concurrent > had.concurrent && !r.joinsRequest(before, action)
	for _, budget := range []struct {
		name, until string
		grows       bool
		limits      v1alpha1.ScopeLimits
		used        func(usage) int
	}{
		{"maxConcurrent", "another repair has ended", takesSlot, limits.MaxConcurrent, func(u usage) int { return u.concurrent }},
		{"maxPerHour", "an earlier repair is an hour old", has.hourly > had.hourly, limits.MaxPerHour, func(u usage) int { return u.hourly }},
		{"maxOutOfService", "another node is back in service", has.outOfService > 0 && !isOutAlready, limits.MaxOutOfService, func(u usage) int { return u.outOfService }},
	} {
		for _, scope := range scopesOf(before) {
			if limit := scope.limitIn(budget.limits); budget.grows && limit != nil && budget.used(r.used[scope]) >= scale(*limit, r.size(scope)) {
				return refuse(v1alpha1.WaitingForBudgetReason, "%s waits until %s in %s, where budget.%s.%s is %s", action, budget.until, scope, budget.name, scope.Level, limit)
			}
		}
	}
	switch hub, own, share := r.used[Scope{Level: levelHub, Mode: before.Spec.Mode}], r.used[namespaceScope(before)], r.Ceiling.share(); {
	case takesSlot && hub.concurrent >= r.Ceiling.Concurrent:
		return refuse(v1alpha1.WaitingForBudgetReason, "%s waits until another repair has ended: the manager's --max-concurrent-repairs is %d", action, r.Ceiling.Concurrent)
	case has.hourly > had.hourly && hub.hourly >= r.Ceiling.PerHour:
		return refuse(v1alpha1.WaitingForBudgetReason, "%s waits until an earlier repair is an hour old: the manager's --max-repairs-per-hour is %d", action, r.Ceiling.PerHour)
	case takesSlot && own.concurrent >= share.Concurrent, has.hourly > had.hourly && own.hourly >= share.PerHour:
		return refuse(v1alpha1.WaitingForBudgetReason, "%s waits for other repairs in its namespace, which may have %d at a time and %d in an hour of the manager's ceiling", action, share.Concurrent, share.PerHour)
	case takesSlot && before.Spec.ControlPlane && r.used[clusterScope(before, levelControlPlane)].concurrent > 0:
		return refuse(v1alpha1.ControlPlaneAtRiskReason, "%s waits until the repair of another Machine of the control plane has ended", action)
	}
	return nil
}
