package steps

import (
	"context"
	"errors"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// admissionLasts is how long an admission that was not acted on stays valid while no manager watches the cluster.
const admissionLasts = time.Minute

// errDone is returned by a step that has completed.
var errDone = errors.New("the step is complete")

// runStep works on the running step, and ends it if it is complete or overdue. It tries the step
// before it checks the timeout, so that no step is passed over because the manager was down.
func (s *stepper) runStep(ctx context.Context) (Wait, error) {
	step := s.currentStep()
	if s.mustWithdraw(step) {
		return s.endStepAndContinue(ctx, v1alpha1.StepWithdrawn)
	}

	wait, err := s.act(ctx, step)
	if failure, ok := errors.AsType[Failure](err); ok {
		wait = s.retryAfterFailure(failure)
		err = nil
	}
	if s.isHostOff() && wait.Reason == v1alpha1.StepFailingReason {
		wait.Message = "The host is off. " + wait.Message
	}

	switch {
	case errors.Is(err, errDone):
		return s.endStepAndContinue(ctx, v1alpha1.StepCompleted)
	case err != nil:
		return wait, err
	case step.Action == v1alpha1.ActionQuarantine:
		// A quarantine has no timeout.
		return wait, nil
	}
	return s.enforceTimeout(ctx, wait)
}

// mustWithdraw reports whether the running step may no longer act on its admission.
func (s *stepper) mustWithdraw(step v1alpha1.RepairStep) bool {
	record := s.spec.RunningStep()
	isAdmissionOld := s.WatchedSince.Sub(record.StartedAt.Time) > admissionLasts
	if step.Action.Destroys() && record.ActedAt == nil && isAdmissionOld {
		return true
	}
	if s.isIrreversible() {
		return false
	}

	hasLostSlot := step.Action.Disrupts() && s.spec.Slot != v1alpha1.SlotRepair && !s.isObserving()
	return hasLostSlot || s.obstacleTo(step.Action) != nil
}

// act does the work of the running step. It returns errDone once the step is complete.
func (s *stepper) act(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	if s.isObserving() {
		return s.dryRun(ctx, step)
	}
	if step.Action.Disrupts() && s.spec.RunningStep().ActedAt == nil {
		if err := s.env.StepAside(ctx); err != nil {
			return Wait{}, err
		}
	}

	switch step.Action {
	case v1alpha1.ActionPowerCycle:
		return s.powerCycle(ctx)
	case v1alpha1.ActionExternal:
		return s.external(ctx, *step.TemplateRef)
	case v1alpha1.ActionReplace:
		return s.replace(ctx)
	case v1alpha1.ActionQuarantine:
		return s.quarantine(ctx)
	default:
		return s.clearNode(ctx, step)
	}
}

// commit is the last call before a destructive action. Once it has succeeded,
// every later manager takes the action as done.
func (s *stepper) commit(ctx context.Context) error {
	if err := s.confirm(ctx); err != nil {
		return err
	}

	// Two remediators must never work on one host.
	if err := s.deleteRequests(ctx); err != nil {
		return err
	}

	err := s.updateHost(ctx, func(host *v1alpha1.HostRecordSpec) {
		hostrecord.Add(host, s.incident)
	})
	if err != nil {
		return err
	}

	s.spec.RunningStep().ActedAt = s.timestamp()
	return s.env.Save(ctx)
}

// dryRun stands in for a step in mode Observe, which writes only Fleetwright's own records.
func (s *stepper) dryRun(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	// replacementTakes is a guess. It lets a Replace that never happens give up its slot.
	const replacementTakes = 10 * time.Minute

	record := s.spec.RunningStep()
	wait := waitFor(v1alpha1.ObservingReason, "Fleetwright would take the step %s", step.Action)
	switch {
	case step.Action == v1alpha1.ActionWaitForPods && s.finding.Node != nil:
		return s.waitForPods(ctx, step)
	case step.Action == v1alpha1.ActionQuarantine:
		return wait, nil
	case !step.Action.Destroys():
		return Wait{}, errDone
	}

	if record.ActedAt == nil {
		if err := s.commit(ctx); err != nil {
			return Wait{}, err
		}
	}
	if step.Action != v1alpha1.ActionReplace {
		return wait, nil
	}

	left := record.StartedAt.Add(replacementTakes).Sub(s.Now)
	if left > 0 {
		return s.requeueAfter(wait, left), nil
	}
	s.spec.Slot = ""
	return wait, nil
}

// endStepAndContinue ends the running step, and decides what the incident does next.
func (s *stepper) endStepAndContinue(ctx context.Context, result v1alpha1.StepResult) (Wait, error) {
	if err := s.endStep(ctx, result); err != nil {
		return Wait{}, err
	}
	return s.decide(ctx)
}

// endStep ends the running step, if there is one, and refunds it if it has achieved nothing.
func (s *stepper) endStep(ctx context.Context, result v1alpha1.StepResult) error {
	record := s.spec.RunningStep()
	if record == nil {
		return nil
	}

	// If the request stayed, the owner would delete the Machine later, in the middle of another step.
	hasAskedOwner := record.Action == v1alpha1.ActionReplace && record.ActedAt != nil && !s.isObserving()
	if hasAskedOwner && s.finding != nil {
		if err := s.env.Withdraw(ctx); err != nil {
			return err
		}
	}

	deservesRefund := result != v1alpha1.StepCompleted && s.hasAchievedNothing()
	s.recordStepEnd(result)
	if deservesRefund {
		return s.refund(ctx, record)
	}
	return nil
}

// recordStepEnd writes the end of the running step into the spec. A withdrawn step stays in the plan.
func (s *stepper) recordStepEnd(result v1alpha1.StepResult) {
	record := s.spec.RunningStep()
	record.EndedAt = s.timestamp()
	record.Result = result
	if result != v1alpha1.StepWithdrawn {
		s.dropStep()
	}
}

// dropStep takes the first step off the plan.
func (s *stepper) dropStep() {
	s.spec.Plan.Steps = s.spec.Plan.Steps[1:]
	s.spec.Setback = nil
}
