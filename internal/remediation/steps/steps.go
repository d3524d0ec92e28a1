package steps

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

const (
	pollPods     = 15 * time.Second
	pollDrain    = 3 * time.Second
	retryFailure = 10 * time.Second
	// recordedWithin is how long a new incident waits for those of the nodes that failed with it.
	recordedWithin = 30 * time.Second
	// admissionLasts is how long an admission that was not acted on outlasts the manager.
	admissionLasts = time.Minute
)

// errDone ends a step that has completed.
var errDone = errors.New("the step is complete")

// take works on the running step, and ends it if it is complete or overdue. It
// always tries first, so that no step is passed over for the time that a manager was down.
func (c *stepper) take(ctx context.Context) (Wait, error) {
	record, step := c.spec.RunningStep(), c.spec.Plan.Steps[0]
	if step.Action.Destroys() && record.ActedAt == nil && c.SeenSince.Sub(record.StartedAt.Time) > admissionLasts {
		return c.moveOn(ctx, v1alpha1.StepWithdrawn)
	}
	hasLostSlot := step.Action.Disrupts() && c.spec.Slot != v1alpha1.SlotRepair && !c.observing()
	if !c.isInFlight() && (hasLostSlot || c.obstacleTo(step.Action) != nil) {
		return c.moveOn(ctx, v1alpha1.StepWithdrawn)
	}
	wait, err := c.work(ctx, step)
	if failure := (Failure{}); errors.As(err, &failure) {
		wait, err = c.failing(failure), nil
	}
	if c.isLeftOff() && wait.Reason == v1alpha1.StepFailingReason {
		wait.Message = "The host is off. " + wait.Message
	}
	switch {
	case errors.Is(err, errDone):
		return c.moveOn(ctx, v1alpha1.StepCompleted)
	case err != nil, step.Action == v1alpha1.ActionQuarantine:
		return wait, err
	}
	return c.keepTime(ctx, wait)
}

// keepTime lets an unfinished step go on, times it out, or has it give its slot back.
func (c *stepper) keepTime(ctx context.Context, wait Wait) (Wait, error) {
	record, step := c.spec.RunningStep(), c.spec.Plan.Steps[0]
	deadline := deadlineOf(record, step)
	if c.canGiveBack() {
		deadline = mhc.Earliest(deadline, c.patienceEnds())
	}
	if c.Now.Before(deadline) {
		return c.after(wait, deadline.Sub(c.Now)), nil
	}
	isOverdue := !c.canGiveBack() || c.Now.Sub(c.spec.FirstTriedAt()) >= step.Limit()
	if isOverdue && c.mayTimeOut() {
		record.Message = condition.Clip(wait.Message)
		return c.moveOn(ctx, v1alpha1.StepTimedOut)
	}
	if isOverdue {
		wait.Message += fmt.Sprintf(". %s has passed its timeout of %s, and goes on", step.Action, step.Limit())
	}
	if c.canGiveBack() {
		return c.giveBack(ctx, wait)
	}
	return wait, nil
}

// mayTimeOut reports whether the running step ends at its timeout.
func (c *stepper) mayTimeOut() bool {
	step := c.spec.Plan.Steps[0]
	switch {
	case c.isMidCycle() && (c.isReleased() || c.finding == nil):
		return true
	case step.Holds():
		return false
	case c.isLeftOff():
		return c.canGiveUpOnPower()
	}
	// Cluster API would try for ever, so the last remedy is not given up untried.
	isLastRemedyUntried := step.Action.Destroys() && c.canGiveBack() && len(c.spec.Plan.Steps) == 1
	return !isLastRemedyUntried
}

// deadlineOf leaves a host half the timeout to boot, however long it was kept off.
func deadlineOf(record *v1alpha1.StepRecord, step v1alpha1.RepairStep) time.Time {
	deadline := record.StartedAt.Add(step.Limit())
	if on := cmp.Or(record.PoweredOnAt, record.PoweringOnAt); on != nil && on.Add(step.Limit()/2).After(deadline) {
		return on.Add(step.Limit() / 2)
	}
	return deadline
}

func (c *stepper) moveOn(ctx context.Context, result v1alpha1.StepResult) (Wait, error) {
	if err := c.endStep(ctx, result); err != nil {
		return Wait{}, err
	}
	return c.decide(ctx)
}

// endStep ends the running step, if any. One that is withdrawn stays in the plan.
func (c *stepper) endStep(ctx context.Context, result v1alpha1.StepResult) error {
	step := c.spec.RunningStep()
	if step == nil {
		return nil
	}
	// Or the owner would delete the Machine later, in the middle of another step.
	if step.Action == v1alpha1.ActionReplace && step.ActedAt != nil && !c.observing() && c.finding != nil {
		if err := c.world.Withdraw(ctx); err != nil {
			return err
		}
	}
	isRefunded := result != v1alpha1.StepCompleted && c.isFruitless()
	c.closeStep(result)
	if isRefunded {
		return c.refund(ctx, step)
	}
	return nil
}

// closeStep records the end of the running step.
func (c *stepper) closeStep(result v1alpha1.StepResult) {
	step := c.spec.RunningStep()
	step.EndedAt, step.Result = c.now(), result
	if result != v1alpha1.StepWithdrawn {
		c.dropStep()
	}
}

// dropStep takes the first step off the plan.
func (c *stepper) dropStep() {
	c.spec.Plan.Steps = c.spec.Plan.Steps[1:]
	c.spec.Setback = nil
}

func (c *stepper) work(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	if c.observing() {
		return c.imagine(ctx, step)
	}
	if step.Action.Disrupts() && c.spec.RunningStep().ActedAt == nil {
		if err := c.world.StepAside(ctx); err != nil {
			return Wait{}, err
		}
	}
	switch step.Action {
	case v1alpha1.ActionPowerCycle:
		return c.powerCycle(ctx)
	case v1alpha1.ActionExternal:
		return c.external(ctx, *step.TemplateRef)
	case v1alpha1.ActionReplace:
		return c.replace(ctx)
	case v1alpha1.ActionQuarantine:
		return c.quarantine(ctx)
	default:
		return c.clearNode(ctx, step)
	}
}

func (c *stepper) cordon(ctx context.Context) error {
	if c.finding.Node == nil {
		return nil
	}
	if err := c.confirm(ctx); err != nil {
		return err
	}
	return c.world.Cordon(ctx)
}

// clearNode is Cordon, WaitForPods and Drain. Each cordons, or new pods would come.
func (c *stepper) clearNode(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	if c.finding.Node == nil {
		return Wait{}, errDone
	}
	if !c.finding.Node.Spec.Unschedulable || step.Action == v1alpha1.ActionCordon {
		if err := c.cordon(ctx); err != nil {
			return Wait{}, err
		}
	}
	if step.Action == v1alpha1.ActionCordon {
		return Wait{}, errDone
	}
	wait, err := c.waitForPods(ctx, step)
	if err != nil || step.Action == v1alpha1.ActionWaitForPods {
		return wait, err
	}
	if err := c.confirm(ctx); err != nil {
		return Wait{}, err
	}
	blocked, err := c.world.Evict(ctx)
	if blocked != "" {
		wait.Message = blocked
	}
	return c.after(waitFor(v1alpha1.DrainingReason, "%s", wait.Message), pollDrain), err
}

func (c *stepper) waitForPods(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	pods, err := c.world.Pods(ctx, step.PodSelector)
	if err != nil {
		return Wait{}, err
	} else if len(pods) == 0 {
		return Wait{}, errDone
	}
	const named = 3
	list := strings.Join(pods[:min(len(pods), named)], ", ")
	if len(pods) > named {
		list += fmt.Sprintf(" and %d more", len(pods)-named)
	}
	// Most waits are either over at once or last for hours.
	delay := min(max(c.Now.Sub(c.spec.RunningStep().StartedAt.Time)/4, time.Second), pollPods)
	return c.after(waitFor(v1alpha1.WaitingForPodsReason, "Waiting for pods to end: %s", list), delay), nil
}

// commit is the last thing before a step destroys. Once it has succeeded, the
// step has acted as far as any later manager knows.
func (c *stepper) commit(ctx context.Context) error {
	if err := c.confirm(ctx); err != nil {
		return err
	}
	// Two remediators must never work on one host.
	if err := c.deleteRequests(ctx); err != nil {
		return err
	}
	if err := c.updateHost(ctx, func(record *v1alpha1.HostRecordSpec) { hostrecord.Add(record, c.incident) }); err != nil {
		return err
	}
	c.spec.RunningStep().ActedAt = c.now()
	return c.world.Save(ctx)
}

func (c *stepper) updateHost(ctx context.Context, change func(*v1alpha1.HostRecordSpec)) error {
	if c.spec.HostID == "" {
		return nil
	}
	return c.world.UpdateHost(ctx, change)
}

func (c *stepper) quarantine(ctx context.Context) (Wait, error) {
	if c.finding.Node != nil && !c.finding.Node.Spec.Unschedulable || !c.isQuarantined() {
		if err := c.cordon(ctx); err != nil {
			return Wait{}, err
		}
	}
	if !c.isQuarantined() {
		if err := c.confirm(ctx); err != nil {
			return Wait{}, err
		}
		err := c.updateHost(ctx, func(record *v1alpha1.HostRecordSpec) {
			hostrecord.Add(record, c.incident)
			record.QuarantinedAt = cmp.Or(record.QuarantinedAt, c.now())
		})
		if err != nil {
			return Wait{}, err
		}
		c.spec.RunningStep().ActedAt = c.now()
	}
	if err := c.recordBareMetalHost(ctx); err != nil {
		return Wait{}, err
	}
	return waitFor(v1alpha1.QuarantinedReason, "The host stays cordoned, and nothing repairs it. When it is sound again, %s", c.howToRelease()), nil
}

// recordBareMetalHost has a quarantined Metal3 host marked, so that no other Machine is given it.
func (c *stepper) recordBareMetalHost(ctx context.Context) error {
	if c.Host != nil && c.Host.BareMetalHost != "" {
		return nil
	}
	host, err := c.world.BareMetalHost(ctx)
	if err != nil || host == nil {
		return err
	}
	return c.updateHost(ctx, func(record *v1alpha1.HostRecordSpec) { record.BareMetalHost = host.Name })
}

// imagine stands in for a step under Observe, where nothing but records is written.
func (c *stepper) imagine(ctx context.Context, step v1alpha1.RepairStep) (Wait, error) {
	// replacementTakes is a guess, so that a Replace that never happens gives its slot up.
	const replacementTakes = 10 * time.Minute
	record, wait := c.spec.RunningStep(), waitFor(v1alpha1.ObservingReason, "Fleetwright would take the step %s", step.Action)
	switch {
	case step.Action == v1alpha1.ActionWaitForPods && c.finding.Node != nil:
		return c.waitForPods(ctx, step)
	case step.Action == v1alpha1.ActionQuarantine:
		return wait, nil
	case !step.Action.Destroys():
		return Wait{}, errDone
	case record.ActedAt == nil:
		if err := c.commit(ctx); err != nil {
			return Wait{}, err
		}
	}
	if step.Action != v1alpha1.ActionReplace {
		return wait, nil
	}
	if left := record.StartedAt.Add(replacementTakes).Sub(c.Now); left > 0 {
		return c.after(wait, left), nil
	}
	c.spec.Slot = ""
	return wait, nil
}
