package steps

// This file makes sure that no host stays off or tainted after its PowerCycle, however the step ended.

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// slowestPowerOff is how long a BMC may still say On after it was told to cut the power.
const slowestPowerOff = time.Minute

// interruptedCycle returns a PowerCycle that has ended while its host may be off, or nil.
func (s *stepper) interruptedCycle() *v1alpha1.StepRecord {
	cycle := s.spec.UnfinishedCycle()
	if cycle == nil || cycle.EndedAt == nil {
		return nil
	}
	// The host of a deleted Machine belongs to its infrastructure provider.
	if s.finding == nil && !s.ClusterDeleted {
		return nil
	}
	return cycle
}

// restoreHost removes the taint, and turns the host on. A Failure is noted, and stops no later step.
func (s *stepper) restoreHost(ctx context.Context) error {
	err := s.removeFence(ctx)

	// The taint goes before the host boots, unless the Cluster is being deleted anyway.
	mayTurnOn := err == nil || s.ClusterDeleted
	cycle := s.interruptedCycle()
	if cycle != nil && mayTurnOn && !s.leavesPowerToRemediator(ctx) {
		err = s.turnOn(ctx, cycle)
	}

	if failure, ok := errors.AsType[Failure](err); ok {
		s.powerFailure = failure.Message
		return nil
	}
	return err
}

// leavesPowerToRemediator reports whether a remediator may be at work on the host.
// It may be for as long as its request exists.
func (s *stepper) leavesPowerToRemediator(ctx context.Context) bool {
	isIncidentEnding := s.ClusterDeleted || s.Policy == nil || s.isReleased()
	hasMadeRequest := s.isRunning(v1alpha1.ActionExternal) && s.isIrreversible()
	if isIncidentEnding || !hasMadeRequest {
		return false
	}

	// A request that cannot be read may exist. The External step reports the error.
	exists, err := s.env.HasRequest(ctx, *s.spec.RunningStep().Template)
	return exists || err != nil
}

// removeFence removes an out-of-service taint that no running PowerCycle needs.
func (s *stepper) removeFence(ctx context.Context) error {
	if s.finding == nil || s.finding.Node == nil {
		return nil
	}
	isFenced := slices.ContainsFunc(s.finding.Node.Spec.Taints, IsOutOfServiceTaint)
	if !isFenced || s.spec.IsMidCycle() || s.isObserving() {
		return nil
	}
	return s.env.Fence(ctx, false)
}

// turnOn turns on the host of an interrupted PowerCycle, and records when the BMC confirms that.
func (s *stepper) turnOn(ctx context.Context, cycle *v1alpha1.StepRecord) error {
	isOff, err := s.env.IsOff(ctx, cycle.ProviderID)
	if err != nil {
		return err
	}
	if !isOff {
		mayStillGoOff := cycle.PoweredOffAt == nil && s.Now.Sub(cycle.ActedAt.Time) < slowestPowerOff
		if !mayStillGoOff {
			cycle.PoweredOnAt = s.timestamp()
		}
		return nil
	}

	if cycle.PoweredOffAt == nil {
		cycle.PoweredOffAt = s.timestamp()
	}
	// The cache may not show the taint yet. If it cannot be removed now, removeFence removes it later.
	_ = s.env.Fence(ctx, false)
	return s.env.SetPower(ctx, cycle.ProviderID, true)
}

// mustWaitForPower reports whether the incident must stay open to turn its host on. The release annotation
// ends it regardless. Deleting the incident may be a mistake, so that ends it only if the Cluster is being deleted too.
func (s *stepper) mustWaitForPower() bool {
	isDeletedWithCluster := s.isIncidentDeleted() && s.ClusterDeleted
	if s.hasReleaseAnnotation() || isDeletedWithCluster {
		return false
	}
	return s.interruptedCycle() != nil
}

func (s *stepper) waitForPower() Wait {
	return waitFor(v1alpha1.PowerCyclingReason,
		"The incident ends once the BMC confirms that the host is on. To stop waiting, %s", s.howToRelease())
}

// mentionPower adds to a wait that the host may be off, and schedules another try.
func (s *stepper) mentionPower(wait Wait) Wait {
	mayBeOff := s.interruptedCycle() != nil && s.spec.Outcome != v1alpha1.OutcomeRecovered
	if mayBeOff && wait.Reason != "" {
		wait.Message += ". The host may still be off"
		if s.powerFailure != "" {
			wait.Message += ": " + s.powerFailure
		}
	}

	switch {
	case s.powerFailure != "":
		return s.requeueAfter(wait, retryFailure)
	case mayBeOff:
		return s.requeueAfter(wait, pollPower)
	}
	return wait
}
