// Package budget decides which incidents may take their next step. It applies a policy's limits, circuit
// breakers, maintenance windows and approvals, and the manager's ceiling over all policies.
// It is pure and stores nothing: what has been spent is added up from the incidents themselves.
package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/window"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// Fleet is the input of admission.
type Fleet struct {
	Now time.Time
	// Incidents has the open and the ended incidents. Admit does not change them.
	Incidents []*v1alpha1.Remediation
	Policies  map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy
	Ceiling   Ceiling
	// Nodes counts the nodes in a scope.
	Nodes func(Scope) int
	// Changes returns a Cluster's ClusterAddons that have a change under way. It may be nil.
	Changes func(cluster types.NamespacedName) []*v1alpha1.ClusterAddon
	// ResumedAt returns when a person last resumed a Cluster's repairs, or zero.
	ResumedAt func(cluster types.NamespacedName) time.Time
}

// Decision is the answer to one incident that awaits admission.
type Decision struct {
	// Incident is the incident that was given or, if Changed is true, a copy whose spec must be stored.
	Incident *v1alpha1.Remediation
	Changed  bool
	// Reason and Message say why the incident waits. They are empty if it is admitted.
	Reason  string
	Message string
	// HeldBy is set if what the incident waits for holds other incidents too.
	HeldBy v1alpha1.SharedHold
	// BreakerScope is set if that is a breaker.
	BreakerScope v1alpha1.BreakerScope
	// AwaitedApproval is the step that needs approval, or is empty.
	AwaitedApproval v1alpha1.Action
}

// Round is the result of one call of Admit.
type Round struct {
	// Decisions must be stored in order, since each depends on the decisions before it.
	Decisions []Decision
	// Breakers has the breakers that are open.
	Breakers map[Scope]Breaker
	// WakeAt is when the passing of time alone may change the result, or zero.
	WakeAt time.Time
}

// policy is a RemediationPolicy as admission uses it.
type policy struct {
	// RemediationPolicySpec has its defaults filled in.
	v1alpha1.RemediationPolicySpec
	resumedAt time.Time
	invalid   field.ErrorList
}

// admission holds the state of one call of Admit.
type admission struct {
	fleet  Fleet
	result Round
	used   ledger

	// These are filled when they are first needed.
	policies        map[v1alpha1.PolicyReference]*policy
	nodeCounts      map[Scope]int
	replacements    map[poolKey][]*v1alpha1.Remediation
	clusterResumes  map[types.NamespacedName]time.Time
	clusterChanges  map[types.NamespacedName][]*v1alpha1.ClusterAddon
	breakerRefusals map[Scope]*refusal
}

// refusal says why a step is not admitted.
type refusal struct {
	reason  string
	message string
	// yieldsSlot is true if the wait may be long. The incident then frees its slot for other repairs.
	yieldsSlot      bool
	heldBy          v1alpha1.SharedHold
	breakerScope    v1alpha1.BreakerScope
	awaitedApproval v1alpha1.Action
}

// refuse returns a refusal under which the incident keeps its slot.
func refuse(reason, format string, args ...any) *refusal {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...)}
}

// refuseAndYield returns a refusal under which the incident frees its slot.
func refuseAndYield(reason, format string, args ...any) *refusal {
	return &refusal{reason: reason, message: fmt.Sprintf(format, args...), yieldsSlot: true}
}

func newAdmission(fleet Fleet) *admission {
	return &admission{
		fleet:           fleet,
		used:            ledger{},
		policies:        map[v1alpha1.PolicyReference]*policy{},
		nodeCounts:      map[Scope]int{},
		clusterResumes:  map[types.NamespacedName]time.Time{},
		clusterChanges:  map[types.NamespacedName][]*v1alpha1.ClusterAddon{},
		breakerRefusals: map[Scope]*refusal{},
	}
}

// Admit decides on every incident that awaits admission.
func Admit(fleet Fleet) Round {
	a := newAdmission(fleet)
	for _, incident := range fleet.Incidents {
		a.used.charge(incident, fleet.Now)
		countsUntil := CountsUntil(incident)
		if countsUntil.After(fleet.Now) {
			a.wakeAt(countsUntil)
		}
	}
	a.findOpenBreakers()

	var queue []*v1alpha1.Remediation
	for _, incident := range fleet.Incidents {
		if !awaitsAdmission(&incident.Spec) {
			continue
		}
		refused := a.checkGates(incident, incident.Spec.Plan.Steps[0])
		if refused != nil {
			a.recordRefusal(incident, refused)
			continue
		}
		queue = append(queue, incident)
	}

	a.sortQueue(queue)
	for _, incident := range queue {
		a.admitIfRoom(incident)
	}
	return a.result
}

func awaitsAdmission(spec *v1alpha1.RemediationSpec) bool {
	isBetweenSteps := spec.EndedAt == nil && spec.RunningStep() == nil
	return spec.AwaitsAdmission && isBetweenSteps && len(spec.Plan.Steps) > 0
}

// wakeAt asks for another round at the given time, unless one is due sooner.
func (a *admission) wakeAt(at time.Time) { a.result.WakeAt = mhc.Earliest(a.result.WakeAt, at) }

// policyOf returns an incident's policy, or nil if the policy is gone.
func (a *admission) policyOf(incident *v1alpha1.Remediation) *policy {
	reference := incident.Spec.Policy
	object := a.fleet.Policies[reference]
	if object != nil && a.policies[reference] == nil {
		a.policies[reference] = &policy{
			RemediationPolicySpec: Defaulted(object.Spec),
			resumedAt:             ResumedAt(object, a.fleet.Now),
			invalid:               Validate(&object.Spec),
		}
	}
	return a.policies[reference]
}

// askOnce returns the known answer to a question, or else asks it and keeps the answer.
func askOnce[Q comparable, A any](answers map[Q]A, question Q, ask func(Q) A) A {
	answer, isKnown := answers[question]
	if !isKnown {
		answer = ask(question)
		answers[question] = answer
	}
	return answer
}

// nodesIn counts the nodes in a scope.
func (a *admission) nodesIn(scope Scope) int { return askOnce(a.nodeCounts, scope, a.fleet.Nodes) }

// resolve turns a limit into a number of nodes. It counts the scope's nodes only for a percentage, since counting is slow.
func (a *admission) resolve(limit intstr.IntOrString, scope Scope) int {
	if limit.Type == intstr.Int {
		return int(limit.IntVal)
	}
	return scale(limit, a.nodesIn(scope))
}

// sortQueue lets clusters take turns, the least served first, and otherwise goes by age.
// A repair that is under way comes first, and a step that has given its slot back comes last.
func (a *admission) sortQueue(queue []*v1alpha1.Remediation) {
	slices.SortFunc(queue, func(x, y *v1alpha1.Remediation) int {
		return cmp.Or(
			x.Spec.DetectedAt.Compare(y.Spec.DetectedAt.Time),
			cmp.Compare(x.Namespace, y.Namespace),
			cmp.Compare(x.Name, y.Name),
		)
	})

	turn := map[*v1alpha1.Remediation]int{}
	queuedIn := map[Scope]int{}
	for _, incident := range queue {
		isUnderWay := incident.Spec.Slot == v1alpha1.SlotRepair
		if isUnderWay || incident.Spec.Setback != nil {
			continue
		}
		cluster := clusterScope(incident, LevelCluster)
		queuedIn[cluster]++
		served := max(a.used[cluster].hourly, a.used[cluster].concurrent)
		turn[incident] = served + queuedIn[cluster]
	}

	slices.SortStableFunc(queue, func(x, y *v1alpha1.Remediation) int {
		return cmp.Or(
			lastSetback(x).Compare(lastSetback(y)),
			cmp.Compare(turn[x], turn[y]),
		)
	})
}

// lastSetback returns when an incident last gave its slot back, or zero.
func lastSetback(incident *v1alpha1.Remediation) time.Time {
	if incident.Spec.Setback == nil {
		return time.Time{}
	}
	return incident.Spec.Setback.At.Time
}

// checkGates checks everything that does not depend on which other steps are admitted. It returns nil if all gates are open.
func (a *admission) checkGates(incident *v1alpha1.Remediation, step v1alpha1.RepairStep) *refusal {
	p := a.policyOf(incident)
	switch {
	case p == nil || p.Mode != incident.Spec.Mode:
		return refuse(v1alpha1.PolicyMissingReason, "RemediationPolicy %s is gone, or has changed its mode", incident.Spec.Policy)
	case len(p.invalid) > 0:
		return refuse(v1alpha1.InvalidSpecReason, "Correct RemediationPolicy %s: %s", incident.Spec.Policy, p.invalid.ToAggregate())
	case diagnosis.AwaitsApproval(incident, step):
		refused := refuseAndYield(v1alpha1.WaitingForApprovalReason,
			"%s needs approval: %s", step.Action, command.ApproveStep(incident, step.Action))
		refused.awaitedApproval = step.Action
		return refused
	case !step.Action.Disrupts():
		return nil
	}

	refused := cmp.Or(
		a.checkRollout(incident, p),
		a.checkBreakers(incident),
		a.checkPoolBackoff(incident, p),
	)
	if refused != nil {
		return refused
	}

	isOpen, opensAt := window.Check(p.MaintenanceWindows, a.fleet.Now)
	if isOpen || incident.Spec.Plan.IgnoreMaintenanceWindows {
		return nil
	}
	a.wakeAt(opensAt)
	return refuseAndYield(v1alpha1.WaitingForWindowReason,
		"%s waits for the maintenance window that opens on %s", step.Action, window.Describe(opensAt))
}

// recordRefusal adds the decision that an incident must wait.
func (a *admission) recordRefusal(incident *v1alpha1.Remediation, refused *refusal) {
	decision := Decision{
		Incident:        incident,
		Reason:          refused.reason,
		Message:         refused.message,
		HeldBy:          refused.heldBy,
		BreakerScope:    refused.breakerScope,
		AwaitedApproval: refused.awaitedApproval,
	}
	if refused.yieldsSlot && incident.Spec.Slot == v1alpha1.SlotRepair {
		decision.Incident = incident.DeepCopy()
		decision.Incident.Spec.Slot = v1alpha1.SlotOutOfService
		decision.Changed = true
		a.used.replace(incident, decision.Incident, a.fleet.Now)
	}
	a.result.Decisions = append(a.result.Decisions, decision)
}

// admitIfRoom starts an incident's next step if the budgets have room for it.
func (a *admission) admitIfRoom(incident *v1alpha1.Remediation) {
	admitted := withStepStarted(incident, incident.Spec.Plan.Steps, a.fleet.Now)
	refused := a.checkRoom(incident, admitted)
	if refused != nil {
		admitted = a.admitWithoutPreparation(incident)
	}
	if admitted == nil {
		a.recordRefusal(incident, refused)
		return
	}

	a.used.replace(incident, admitted, a.fleet.Now)
	a.result.Decisions = append(a.result.Decisions, Decision{Incident: admitted.DeepCopy(), Changed: true})
}

// admitWithoutPreparation returns the incident with its first disruptive step started, or nil if that is not allowed.
// Nodes that are out of service must never block a repair, and the repair's own steps cordon the node anyway.
func (a *admission) admitWithoutPreparation(incident *v1alpha1.Remediation) *v1alpha1.Remediation {
	steps := stepsAfterPreparation(incident)
	if steps == nil {
		return nil
	}

	admitted := withStepStarted(incident, steps, a.fleet.Now)
	if nextRemedy(admitted) == "" {
		return nil
	}
	if a.checkGates(admitted, steps[0]) != nil || a.checkRoom(incident, admitted) != nil {
		return nil
	}
	return admitted
}

// stepsAfterPreparation returns a plan from its first disruptive step on.
// It returns nil if no steps come before that step, or if any of them is needed.
func stepsAfterPreparation(incident *v1alpha1.Remediation) []v1alpha1.RepairStep {
	plan := &incident.Spec.Plan
	for i, step := range plan.Steps {
		if step.Action.Disrupts() && i > 0 {
			return plan.Steps[i:]
		}

		isEmptyWait := step.Action == v1alpha1.ActionWaitForPods && plan.NothingToWaitFor
		canSkip := step.Action == v1alpha1.ActionCordon || isEmptyWait
		if !canSkip || diagnosis.AwaitsApproval(incident, step) {
			return nil
		}
	}
	return nil
}

// withStepStarted returns a copy of an incident whose plan has these steps, and in which the first of them is admitted.
// The copy is shallow, since most of them are refused.
func withStepStarted(incident *v1alpha1.Remediation, steps []v1alpha1.RepairStep, now time.Time) *v1alpha1.Remediation {
	started := new(*incident)
	spec := &started.Spec
	step := steps[0]

	if overwritesLastRecord(spec, step.Action) {
		spec.Steps = spec.Steps[:len(spec.Steps)-1]
	}
	spec.Steps = append(slices.Clip(spec.Steps), v1alpha1.StepRecord{
		Action:    step.Action,
		StartedAt: metav1.NewTime(now),
		Template:  step.TemplateRef,
	})
	spec.Plan.Steps = steps
	spec.AwaitsAdmission = false

	// A Cordon is over at once, so the incident keeps whichever slot it has.
	keepsSlot := step.Action == v1alpha1.ActionCordon && spec.Slot != ""
	if step.Action.Disrupts() {
		spec.Slot = v1alpha1.SlotRepair
	} else if !keepsSlot {
		spec.Slot = v1alpha1.SlotOutOfService
	}
	return started
}

// overwritesLastRecord reports whether a new try of an action replaces the record of its last try. Otherwise
// a node that flaps, or a step that is tried again and again, would make the list grow without end.
func overwritesLastRecord(spec *v1alpha1.RemediationSpec, action v1alpha1.Action) bool {
	if len(spec.Steps) == 0 {
		return false
	}
	last := spec.Steps[len(spec.Steps)-1]
	isRetry := last.Action == action && last.Result == v1alpha1.StepWithdrawn
	// A try that was charged must stay on record if the next try may be refunded.
	mustStayCharged := spec.Setback != nil && !last.Refunded
	return isRetry && !mustStayCharged
}
