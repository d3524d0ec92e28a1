package steps

// This file compares the causes that an incident has recorded with what is wrong now.

import (
	"context"
	"reflect"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// isSideEffect reports whether a cause may come from the repair itself: a rebooted node fails its health check.
func (s *stepper) isSideEffect(key string) bool {
	return key == v1alpha1.HealthCheckCause && s.spec.HasDestroyed()
}

// justifiesPlan reports whether a finding is grounds for the plan's steps.
func (s *stepper) justifiesPlan(finding *diagnosis.Finding) bool {
	return slices.ContainsFunc(finding.Keys(), func(key string) bool {
		return slices.Contains(s.spec.Plan.Causes, key) || s.isSideEffect(key)
	})
}

// isRecorded reports whether the incident already lists a cause.
func (s *stepper) isRecorded(key string) bool {
	return slices.ContainsFunc(s.spec.Causes, func(cause v1alpha1.Cause) bool {
		return cause.Key() == key
	})
}

// isCovered is false once no rule and no health check is left that could see the node recover.
func (s *stepper) isCovered() bool {
	if len(s.finding.Causes) > 0 {
		return true
	}
	return slices.ContainsFunc(s.spec.Causes, func(cause v1alpha1.Cause) bool {
		return s.finding.Covers(cause.Key())
	})
}

// obstacleToRecovery says why the node has not recovered.
// It is empty if nothing is wrong now, and every recorded cause is seen to be over.
func (s *stepper) obstacleToRecovery(finding *diagnosis.Finding) string {
	for _, cause := range slices.Concat(finding.Causes, s.spec.Causes) {
		obstacle := finding.WhyNotClear(cause.Key())
		if obstacle != "" {
			return obstacle
		}
	}

	hadSignal := slices.ContainsFunc(s.spec.Causes, func(cause v1alpha1.Cause) bool {
		return cause.Condition != ""
	})
	if hadSignal && !finding.IsReady() {
		return "The Node is not Ready"
	}
	return ""
}

// replan chooses the rule again if there is a new cause, if the rule has been edited,
// or if the causes that it was chosen for have gone while other causes stay.
func (s *stepper) replan(ctx context.Context) error {
	if s.isIrreversible() {
		return nil
	}

	actionable := s.actionableCauses()
	added := slices.DeleteFunc(slices.Clone(actionable), s.isRecorded)
	s.recordCauses(added)
	if len(added) > 0 {
		plan := s.planFor(added)
		if s.outranksCurrentPlan(plan) {
			return s.switchPlan(ctx, plan)
		}
	}

	remaining := slices.DeleteFunc(s.finding.Keys(), func(key string) bool {
		return !slices.Contains(s.spec.Plan.Causes, key)
	})
	if len(remaining) > 0 {
		plan := s.planFor(remaining)
		if plan.Digest != s.spec.Plan.Digest {
			return s.switchPlan(ctx, plan)
		}
		return nil
	}

	if len(actionable) == 0 {
		return nil
	}
	// A signal that a dead node cannot report any more must not keep that node from its repair.
	isDead := slices.Contains(actionable, v1alpha1.HealthCheckCause)
	if isDead || s.arePlanCausesClear() {
		return s.switchPlan(ctx, s.planFor(actionable))
	}
	return nil
}

// actionableCauses returns the keys of the present causes that may choose a plan.
// It leaves out side effects of the repair, and a health check whose triggerIf forbids a repair.
func (s *stepper) actionableCauses() []string {
	return slices.DeleteFunc(s.finding.Keys(), func(key string) bool {
		isRestricted := key == v1alpha1.HealthCheckCause && s.finding.Restriction != ""
		return isRestricted || s.isSideEffect(key)
	})
}

// recordCauses adds to the incident the causes with these keys, and any new side effect.
func (s *stepper) recordCauses(keys []string) {
	for _, cause := range s.finding.Causes {
		isNewSideEffect := s.isSideEffect(cause.Key()) && !s.isRecorded(cause.Key())
		if isNewSideEffect || slices.Contains(keys, cause.Key()) {
			s.spec.Causes = append(s.spec.Causes, cause)
		}
	}
}

// arePlanCausesClear reports whether every cause that chose the plan is seen to be over.
func (s *stepper) arePlanCausesClear() bool {
	for _, key := range s.spec.Plan.Causes {
		if s.finding.WhyNotClear(key) != "" {
			return false
		}
	}
	return true
}

// outranksCurrentPlan reports whether the plan for a new cause should replace the current plan.
func (s *stepper) outranksCurrentPlan(plan v1alpha1.RepairPlan) bool {
	if slices.Contains(plan.Causes, v1alpha1.QuarantineCause) {
		return true
	}
	if s.isRunning(v1alpha1.ActionReplace) || s.finding.Has(v1alpha1.QuarantineCause) {
		return false
	}

	hasRemedy := slices.ContainsFunc(plan.Steps, diagnosis.IsRemedy)
	currentHasRemedy := slices.ContainsFunc(s.spec.Plan.Steps, diagnosis.IsRemedy)
	if currentHasRemedy {
		// A node that has died has no jobs left to wait for.
		return hasRemedy && slices.Contains(plan.Causes, v1alpha1.HealthCheckCause)
	}

	disrupts := slices.ContainsFunc(plan.Steps, func(step v1alpha1.RepairStep) bool {
		return step.Action.Disrupts()
	})
	return hasRemedy || disrupts || plan.CannotReplace
}

// planFor returns the plan for some causes, without the destructive steps that this incident has already taken.
func (s *stepper) planFor(keys []string) v1alpha1.RepairPlan {
	limits := s.Policy.Spec.Hosts
	repairs := hostrecord.Repairs(s.Host, s.incident, limits, s.Now)

	plan := s.finding.Plan(keys, limits, repairs)
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step v1alpha1.RepairStep) bool {
		return step.Action.Destroys() && s.hasTaken(step)
	})
	return plan
}

// hasTaken reports whether a step has already acted in this incident, and run its course.
func (s *stepper) hasTaken(step v1alpha1.RepairStep) bool {
	return slices.ContainsFunc(s.spec.Steps, func(record v1alpha1.StepRecord) bool {
		isSameStep := record.Action == step.Action && reflect.DeepEqual(record.Template, step.TemplateRef)
		return isSameStep && record.ActedAt != nil && hasRunItsCourse(record)
	})
}

// switchPlan withdraws the running step, and follows another plan.
func (s *stepper) switchPlan(ctx context.Context, plan v1alpha1.RepairPlan) error {
	if err := s.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
		return err
	}
	s.spec.Plan = plan
	s.spec.Setback = nil
	return nil
}
