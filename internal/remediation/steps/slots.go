package steps

// This file sees that no incident holds a slot of maxConcurrent without progress.

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

const (
	// patience is how long a step keeps its slot while it has achieved nothing: its owner
	// defers or is silent, it cannot act, or it is a drain that has timed out before.
	patience = 2 * time.Minute
	// A step that has given its slot back rests for firstRest, doubling up to longestRest. A refusal tends to last, and rests longer.
	firstRest, longestRest, longestRestAfterRefusal = 15 * time.Second, 2 * time.Minute, 5 * time.Minute
	// betweenSteps is how long a repair keeps its slot while no step runs.
	betweenSteps = 5 * time.Minute
)

// yieldSlot moves the incident from maxConcurrent to maxOutOfService.
func (c *stepper) yieldSlot() {
	if c.spec.Slot == v1alpha1.SlotRepair {
		c.spec.Slot = v1alpha1.SlotOutOfService
	}
}

// limitSlot yields the slot of an incident that has stood still for too long, whatever it waits for.
func (c *stepper) limitSlot(wait Wait) Wait {
	if c.spec.Slot != v1alpha1.SlotRepair {
		return wait
	}
	if left := c.slotDeadline().Sub(c.Now); left > 0 {
		return c.after(wait, left)
	}
	c.yieldSlot()
	return wait
}

func (c *stepper) slotDeadline() time.Time {
	switch running := c.spec.RunningStep(); {
	case c.spec.Replacement != nil:
		return c.spec.Replacement.AwaitedSince.Add(c.replacementTimeout())
	case c.finding != nil && c.finding.IsDeleting():
		return c.finding.DeletingSince().Add(c.replacementTimeout())
	case running != nil:
		return deadlineOf(running, c.spec.Plan.Steps[0])
	case len(c.spec.Steps) == 0:
		return time.Time{}
	}
	return c.spec.Steps[len(c.spec.Steps)-1].EndedAt.Add(betweenSteps)
}

// canGiveBack reports whether the running step holds a slot, and can be withdrawn and taken again later.
func (c *stepper) canGiveBack() bool {
	return c.spec.RunningStep().Action.Disrupts() && !c.isInFlight() && !c.observing()
}

// isFruitless reports whether the running step is a remedy that has done nothing to the node.
func (c *stepper) isFruitless() bool {
	step := c.spec.RunningStep()
	if !step.Action.Destroys() || !c.canGiveBack() {
		return false
	}
	return step.ActedAt == nil || c.finding != nil && c.ownersAnswer() != answerAccepted
}

func (c *stepper) isRefused() bool {
	return c.isRunning(v1alpha1.ActionReplace) && c.ownersAnswer() == answerRefused
}

// patienceEnds returns when the running step gives its slot back ahead of its timeout, or zero.
func (c *stepper) patienceEnds() time.Time {
	step := c.spec.RunningStep()
	switch {
	case c.isRefused():
		return c.Now
	case c.isFruitless(), step.Action == v1alpha1.ActionDrain && c.spec.Setback != nil:
		return step.StartedAt.Add(patience)
	}
	return time.Time{}
}

// refund takes a step that has ended off the hourly budget, and off its host's record.
func (c *stepper) refund(ctx context.Context, step *v1alpha1.StepRecord) error {
	step.Refunded = true
	if step.ActedAt == nil || c.spec.HasDestroyed() {
		return nil
	}
	return c.updateHost(ctx, func(record *v1alpha1.HostRecordSpec) { hostrecord.Remove(record, c.incident) })
}

// giveBack withdraws the running step and frees its slot. The step rests, and then queues behind all others.
func (c *stepper) giveBack(ctx context.Context, wait Wait) (Wait, error) {
	setback := &v1alpha1.Setback{Since: metav1.NewTime(c.spec.FirstTriedAt()), At: *c.now(), Count: 1, Reason: wait.Reason, Message: condition.Clip(wait.Message)}
	if c.spec.Setback != nil {
		setback.Count += c.spec.Setback.Count
	}
	setback.RetryAt = metav1.NewTime(c.Now.Add(c.restAfter(setback.Count)))
	step := c.spec.RunningStep()
	if err := c.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
		return Wait{}, err
	}
	// A drain that is still blocked has been charged for its first try.
	if wait.Reason == v1alpha1.DrainingReason && c.spec.Setback != nil {
		step.Refunded = true
	}
	c.spec.Setback = setback
	c.yieldSlot()
	if !c.hasMarks() && !c.spec.HasDestroyed() {
		c.spec.Slot = ""
	}
	wait, _ = c.rest()
	return wait, nil
}

// restAfter returns how long the running step rests when it gives its slot back for the nth time.
func (c *stepper) restAfter(count int32) time.Duration {
	const mostDoublings = 8
	longest := longestRest
	if c.isRefused() {
		longest = longestRestAfterRefusal
	}
	// A step times out only at the end of a try.
	if left := c.spec.Plan.Steps[0].Limit() - c.Now.Sub(c.spec.FirstTriedAt()); left > 0 {
		longest = min(longest, left)
	}
	return min(firstRest<<min(count-1, mostDoublings), longest)
}

// rest returns what a step that has given its slot back waits for, until its next try is due.
func (c *stepper) rest() (_ Wait, resting bool) {
	setback := c.spec.Setback
	if setback == nil {
		return Wait{}, false
	}
	until := setback.RetryAt.Time
	message := fmt.Sprintf("%s. The slot is free for other repairs until %s is tried again, at %s", setback.Message, c.spec.Plan.Steps[0].Action, until.UTC().Format(time.RFC3339))
	return Wait{Reason: setback.Reason, Message: message, Until: until}, until.After(c.Now)
}
