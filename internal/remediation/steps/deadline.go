package steps

// This file tells a person when a step times out, what follows, and how to get past it sooner.

import (
	"fmt"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// stepDeadline returns when the timeout of the current step ends. The step must be running or backing off.
func (s *stepper) stepDeadline() time.Time {
	record := s.spec.RunningStep()
	if record != nil && !s.canRetryLater() {
		return deadlineOf(record, s.currentStep())
	}
	return s.spec.FirstTriedAt().Add(s.currentStep().Limit())
}

// withDeadline marks a wait as the wait of the current step, and gives it the deadline unless that has passed.
func (s *stepper) withDeadline(wait Wait) Wait {
	wait.isOfStep = true
	deadline := s.stepDeadline()
	if deadline.After(s.Now) {
		wait.Deadline = deadline
	}
	return wait
}

// mentionDeadline adds the deadline and the way out to the wait of a step, and to any failure.
func (s *stepper) mentionDeadline(wait Wait) Wait {
	isFailing := wait.Reason == v1alpha1.StepFailingReason || wait.Reason == v1alpha1.ExternalRequestFailedReason
	isOpen := s.spec.EndedAt == nil && !s.isReleased()
	if wait.Reason == "" || !isOpen || s.isObserving() {
		return wait
	}

	switch {
	case !wait.Deadline.IsZero():
		wait.Message = condition.Join(wait.Message, s.describeDeadline(wait.Deadline)+". "+s.howToSkip())
	case wait.isOfStep:
		wait.Message = condition.Join(wait.Message, s.howToSkip())
	case isFailing:
		// No step has started, and a later step may need the same thing.
		wait.Message = condition.Join(wait.Message, "This is tried until it works. To give up, "+s.howToRelease())
	}
	return wait
}

func (s *stepper) describeDeadline(deadline time.Time) string {
	steps := s.spec.Plan.Steps
	at := deadline.UTC().Format(time.RFC3339)
	switch {
	case !s.endsAtTimeout():
		return fmt.Sprintf("%s goes on even after its timeout, at %s", steps[0].Action, at)
	case len(steps) == 1:
		return fmt.Sprintf("%s times out at %s, and no step follows", steps[0].Action, at)
	}
	return fmt.Sprintf("%s times out at %s, and then %s follows", steps[0].Action, at, steps[1].Action)
}

func (s *stepper) howToSkip() string {
	if CheckNext(s.spec) != nil {
		return "To give up, " + s.howToRelease()
	}
	steps := s.spec.Plan.Steps
	return fmt.Sprintf("To skip to %s now: %s", steps[1].Action, command.SkipStep(s.incident, steps[0].Action))
}
