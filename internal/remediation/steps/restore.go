package steps

// This file leaves no host off or tainted once its PowerCycle has ended, however that ended.

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// slowestPowerOff is how long a BMC may still say On after it was told to cut the power.
const slowestPowerOff = time.Minute

// cycleLeftBehind returns a PowerCycle that has ended while its host may be off, or nil.
// The host of a Machine that is gone is its provider's.
func (c *stepper) cycleLeftBehind() *v1alpha1.StepRecord {
	cycle := c.spec.UnfinishedCycle()
	if cycle == nil || cycle.EndedAt == nil || c.finding == nil && !c.Abandoned {
		return nil
	}
	return cycle
}

// restoreHost takes the taint off, and turns the host on. A failure is noted, and stops no later step.
func (c *stepper) restoreHost(ctx context.Context) error {
	err := c.removeFence(ctx)
	if cycle := c.cycleLeftBehind(); cycle != nil && (err == nil || c.Abandoned) && !c.leavesPowerToRemediator(ctx) {
		err = c.turnOn(ctx, cycle)
	}
	if failure := (Failure{}); errors.As(err, &failure) {
		c.powerFailure = failure.Message
		return nil
	}
	return err
}

// leavesPowerToRemediator reports whether a remediator may be at work on the host, which it is for as long as its request exists.
func (c *stepper) leavesPowerToRemediator(ctx context.Context) bool {
	isLeaving := c.Abandoned || c.Policy == nil || c.isReleased()
	if isLeaving || !c.isRunning(v1alpha1.ActionExternal) || !c.isInFlight() {
		return false
	}
	exists, err := c.world.HasRequest(ctx, *c.spec.RunningStep().Template)
	// The step reports a request that cannot be read.
	return exists || err != nil
}

func (c *stepper) removeFence(ctx context.Context) error {
	isFenced := c.finding != nil && c.finding.Node != nil && slices.ContainsFunc(c.finding.Node.Spec.Taints, IsFence)
	if !isFenced || c.isMidCycle() || c.observing() {
		return nil
	}
	return c.world.Fence(ctx, false)
}

func (c *stepper) turnOn(ctx context.Context, cycle *v1alpha1.StepRecord) error {
	off, err := c.world.IsOff(ctx, cycle.ProviderID)
	if err != nil {
		return err
	}
	if !off {
		if cycle.PoweredOffAt != nil || c.Now.Sub(cycle.ActedAt.Time) >= slowestPowerOff {
			cycle.PoweredOnAt = c.now()
		}
		return nil
	}
	if cycle.PoweredOffAt == nil {
		cycle.PoweredOffAt = c.now()
	}
	// The cache may not show the taint. One that cannot be taken off now is later.
	_ = c.world.Fence(ctx, false)
	return c.world.SetPower(ctx, cycle.ProviderID, true)
}

// mustWaitForPower reports whether the incident is needed to turn its host on. The release annotation
// ends it all the same. A deletion may be a slip, and does so only if the Cluster is going too.
func (c *stepper) mustWaitForPower() bool {
	givesUp := c.hasReleaseAnnotation() || c.isDeleted() && c.Abandoned
	return c.cycleLeftBehind() != nil && !givesUp
}

func (c *stepper) waitForPower() Wait {
	return waitFor(v1alpha1.PowerCyclingReason, "The incident ends once the BMC confirms that the host is on. To stop waiting, %s", c.howToRelease())
}

// mentionPower adds to a wait that the host may be off, and asks for another try.
func (c *stepper) mentionPower(wait Wait) Wait {
	mayBeOff := c.cycleLeftBehind() != nil && c.spec.Outcome != v1alpha1.OutcomeRecovered
	if mayBeOff && wait.Reason != "" {
		wait.Message += strings.TrimSuffix(". The host may still be off: "+c.powerFailure, ": ")
	}
	switch {
	case c.powerFailure != "":
		return c.after(wait, retryFailure)
	case mayBeOff:
		return c.after(wait, pollPower)
	}
	return wait
}
