package steps

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// othersRecordedWithin is how long a new incident waits for the incidents of nodes that failed with it.
const othersRecordedWithin = 30 * time.Second

// requestAdmission queues the next step for admission, or says why it cannot be queued.
// notRecovered says why the node has not recovered.
func (s *stepper) requestAdmission(ctx context.Context, notRecovered string) (Wait, error) {
	plan := &s.spec.Plan
	if len(plan.Steps) == 0 {
		return s.outOfSteps(notRecovered), nil
	}

	isRestricted := plan.IsForHealthCheck() && s.finding.Restriction != ""
	if isRestricted && !s.spec.HasDestroyed() {
		return waitFor(v1alpha1.TooManyUnhealthyReason, "MachineHealthCheck %s holds the repair back: %s",
			s.finding.Check.Name, s.finding.Restriction), nil
	}

	obstacle := s.obstacleTo(s.currentStep().Action)
	if obstacle != nil {
		return s.waitOrSkipToReplace(ctx, *obstacle)
	}

	// The breaker must know of all the failures that were seen together before the first is admitted.
	recordedBy := s.spec.DetectedAt.Add(othersRecordedWithin)
	if s.OthersUnrecorded && s.Now.Before(recordedBy) {
		return Wait{Until: recordedBy}, nil
	}

	if s.isBackingOff() {
		return s.backoffWait(), nil
	}
	if err := s.checkPowerBeforeDrain(ctx); err != nil {
		s.yieldSlot()
		return Wait{}, err
	}

	wait, err := s.checkPodsAhead(ctx)
	s.wantsAdmission = err == nil
	return wait, err
}

// checkPodsAhead sets plan.nothingToWaitFor while the incident is queued without a slot.
// If maxOutOfService has no room, admission can then pass over a WaitForPods that would find no pod.
func (s *stepper) checkPodsAhead(ctx context.Context) (Wait, error) {
	plan := &s.spec.Plan
	plan.NothingToWaitFor = false

	isQueuedWithoutSlot := s.spec.AwaitsAdmission && s.spec.Slot == ""
	if !isQueuedWithoutSlot || s.finding.Node == nil {
		return Wait{}, nil
	}

	var wait Wait
	for _, step := range plan.Steps {
		if step.Action.Disrupts() {
			break
		}
		if step.Action != v1alpha1.ActionWaitForPods {
			continue
		}

		pods, err := s.env.Pods(ctx, step.PodSelector)
		wait = s.requeueAfter(wait, pollPods)
		plan.NothingToWaitFor = err == nil && len(pods) == 0
		if !plan.NothingToWaitFor {
			return wait, err
		}
	}
	return wait, nil
}

// outOfSteps returns the wait of an incident whose plan is used up, and yields its slot.
func (s *stepper) outOfSteps(notRecovered string) Wait {
	s.yieldSlot()

	last := cmp.Or(s.lastRecord(), &v1alpha1.StepRecord{})
	if last.Result == v1alpha1.StepTimedOut {
		notRecovered += fmt.Sprintf(". %s timed out at: %.400s", last.Action, last.Message)
	}

	switch {
	case s.spec.Plan.CannotReplace:
		return waitFor(v1alpha1.NoOwnerReason, "The node has no owner that replaces Machines: repair it or delete it by hand")
	case s.spec.HasDestroyed() || last.Action.Destroys():
		return waitFor(v1alpha1.OutOfStepsReason,
			"No step has helped. %s. Repair the node by hand or, to start again, %s", notRecovered, s.howToRelease())
	}
	return waitFor(v1alpha1.WaitingForRecoveryReason,
		"The rule has no further step, so the node stays cordoned until it recovers. %s", notRecovered)
}
