package steps

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// stepper is one look at one incident.
type stepper struct {
	Situation
	world    World
	incident *v1alpha1.Remediation
	spec     *v1alpha1.RemediationSpec
	// finding is nil once the Machine, or a pool's node, is gone.
	finding *diagnosis.Finding
	// due is set if the next step is to be put to admission.
	due, confirmed bool
	// powerFailure is why a host whose PowerCycle has ended could not be turned on, if so.
	powerFailure string
}

// Advance does what an open incident calls for now, and saves it. Whatever destroys
// is saved before it is done, so the call can be cut short at any point.
func Advance(ctx context.Context, incident *v1alpha1.Remediation, s Situation, world World) (Wait, error) {
	c := &stepper{Situation: s, world: world, incident: incident, spec: &incident.Spec, finding: s.Report.Findings[incident.Spec.Subject()]}
	if s.Policy != nil {
		c.spec.Policy = v1alpha1.PolicyReference{Namespace: s.Policy.Namespace, Name: s.Policy.Name}
	}
	if err := c.obeyNext(ctx); err != nil {
		return Wait{}, err
	}
	if s.Abandoned && c.spec.IsMidCycle() {
		c.closeStep(v1alpha1.StepWithdrawn)
	}
	if err := c.restoreHost(ctx); err != nil {
		return Wait{}, err
	}
	wait, err := c.decide(ctx)
	if failure := (Failure{}); errors.As(err, &failure) {
		wait, err = c.failing(failure), nil
	}
	if err != nil {
		return Wait{}, err
	}
	c.spec.AwaitsAdmission = c.due
	wait = c.limitSlot(c.mentionPower(wait))
	return wait, world.Save(ctx)
}

func (c *stepper) decide(ctx context.Context) (Wait, error) {
	switch {
	case c.Abandoned:
		return c.abandon(), nil
	// No hold, doubt or recovery is a reason to leave a host off.
	case c.isLeftOff(), c.isMidCycle() && !c.isGoing():
		return c.take(ctx)
	case c.isDeleted() && c.spec.IsReplacing():
		return Wait{}, nil // Its copy carries on.
	case c.isDeleted() && c.hasNothingToUndo():
		return c.end(v1alpha1.OutcomeReleased, "A person has deleted the incident"), nil
	case c.Paused:
		return c.standStill(ctx, *c.Hold)
	case c.finding == nil || c.spec.Replacement != nil:
		return c.afterDeletion(ctx)
	case c.finding.IsDeleting():
		return c.duringDeletion(ctx)
	case c.Hold != nil:
		return c.standStill(ctx, *c.Hold)
	// The skip that a release gives must not keep the incident from ending.
	case c.finding.Exemption() != "" && c.Policy != nil && !c.isReleased():
		if len(c.spec.Steps) == 0 {
			return c.end(v1alpha1.OutcomeReleased, "The node is to be skipped"), nil
		}
		return c.standStill(ctx, waitFor(v1alpha1.SkippedReason, "Remove the annotation %s from the Machine or its pool to go on, or %s", c.finding.Exemption(), c.howToRelease()))
	case c.Policy == nil || c.isReleased():
		return c.release(ctx)
	case c.Blind != nil:
		return c.standStill(ctx, *c.Blind)
	}
	return c.onEvidence(ctx)
}

// isGoing reports whether the Machine is gone, or is being deleted.
func (c *stepper) isGoing() bool { return c.finding == nil || c.finding.IsDeleting() }

func (c *stepper) onEvidence(ctx context.Context) (Wait, error) {
	if c.spec.NodeName == "" {
		c.spec.NodeName = c.finding.NodeName
	}
	if c.spec.HostID == "" {
		c.spec.HostID = c.finding.HostID
	}
	if err := c.tidy(ctx); err != nil {
		return Wait{}, err
	}
	if c.isQuarantined() {
		return c.take(ctx)
	}
	if !c.isCovered() {
		return c.release(ctx)
	}
	obstacle := c.obstacleToRecovery(c.finding)
	if obstacle == "" {
		return c.recover(ctx)
	}
	c.spec.ClearSince = nil
	if err := c.reconsider(ctx); err != nil {
		return Wait{}, err
	}
	if step := c.spec.RunningStep(); step != nil && (c.isInFlight() || c.isSupported(c.finding)) {
		return c.take(ctx)
	}
	if !c.isSupported(c.finding) && len(c.spec.Plan.Steps) > 0 {
		return c.standStill(ctx, waitFor(v1alpha1.WaitingForVerdictReason, "%s, which is neither a fault nor a recovery. Wait, or %s", obstacle, c.howToRelease()))
	}
	return c.putForward(ctx, obstacle)
}

// tidy puts right what others have undone, and what a crash or a lost link has left.
func (c *stepper) tidy(ctx context.Context) error {
	if c.observing() {
		return nil
	}
	if err := c.withdrawStrayRequest(ctx); err != nil {
		return err
	}
	node := c.finding.Node
	if node != nil && !node.Spec.Unschedulable && c.isSupported(c.finding) && slices.ContainsFunc(c.spec.Steps, func(step v1alpha1.StepRecord) bool {
		return step.Cordons() && step.EndedAt != nil && step.Result != v1alpha1.StepWithdrawn && !step.Refunded
	}) {
		return c.cordon(ctx)
	}
	return nil
}

// withdrawStrayRequest takes back one that no admitted step stands behind: stock's, or
// one that the owner wrote back. A remediator that gives up may make its own.
func (c *stepper) withdrawStrayRequest(ctx context.Context) error {
	machine := c.finding.Machine
	if machine == nil || c.isRunning(v1alpha1.ActionReplace) || !conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) ||
		conditions.Has(machine, clusterv1.MachineExternallyRemediatedCondition) {
		return nil
	}
	return c.world.Withdraw(ctx)
}

// standStill stops what can be stopped. The step is admitted afresh later, and so
// meets that time's windows and breaker, with its whole timeout.
func (c *stepper) standStill(ctx context.Context, wait Wait) (Wait, error) {
	c.spec.ClearSince = nil
	step := c.spec.RunningStep()
	// A paused owner does nothing, so its request is left for as long as the incident keeps its slot.
	leavesRequest := c.Paused && step != nil && step.ActedAt != nil && (c.isGoing() || c.Now.Before(c.slotDeadline()))
	if step != nil && step.Action.Disrupts() && !c.isInFlight() && !leavesRequest {
		if err := c.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
			return Wait{}, err
		}
	}
	c.spec.Setback = nil
	// The wait may be long, and must not keep other nodes from their repair.
	if c.spec.RunningStep() == nil && c.finding != nil && !c.finding.IsDeleting() {
		c.yieldSlot()
	}
	return wait, nil
}

// putForward asks for the next step to be admitted, or says why not.
func (c *stepper) putForward(ctx context.Context, obstacle string) (Wait, error) {
	plan := &c.spec.Plan
	if len(plan.Steps) == 0 {
		return c.outOfSteps(obstacle), nil
	}
	if plan.IsForHealthCheck() && c.finding.Restriction != "" && !c.spec.HasDestroyed() {
		return waitFor(v1alpha1.TooManyUnhealthyReason, "MachineHealthCheck %s holds the repair back: %s", c.finding.Check.Name, c.finding.Restriction), nil
	}
	if obstacle := c.obstacleTo(plan.Steps[0].Action); obstacle != nil {
		return c.waitOrSkipAhead(ctx, *obstacle)
	}
	// Failures that are seen together must all be before the breaker when the first is admitted.
	if until := c.spec.DetectedAt.Add(recordedWithin); c.OthersUnrecorded && c.Now.Before(until) {
		return Wait{Until: until}, nil
	}
	if wait, resting := c.rest(); resting {
		return wait, nil
	}
	if err := c.checkPowerAhead(ctx); err != nil {
		c.yieldSlot()
		return Wait{}, err
	}
	wait, err := c.lookForPodsAhead(ctx)
	c.due = err == nil
	return wait, err
}

// lookForPodsAhead tells admission whether a node that finds no room to wait has anything to wait for.
func (c *stepper) lookForPodsAhead(ctx context.Context) (Wait, error) {
	plan := &c.spec.Plan
	if plan.NothingToWaitFor = false; !c.spec.AwaitsAdmission || c.spec.Slot != "" || c.finding.Node == nil {
		return Wait{}, nil
	}
	var wait Wait
	for _, step := range plan.Steps {
		if step.Action.Disrupts() {
			break
		} else if step.Action != v1alpha1.ActionWaitForPods {
			continue
		}
		pods, err := c.world.Pods(ctx, step.PodSelector)
		if wait, plan.NothingToWaitFor = c.after(wait, pollPods), err == nil && len(pods) == 0; !plan.NothingToWaitFor {
			return wait, err
		}
	}
	return wait, nil
}

func (c *stepper) outOfSteps(obstacle string) Wait {
	c.yieldSlot()
	var last v1alpha1.StepRecord
	if len(c.spec.Steps) > 0 {
		last = c.spec.Steps[len(c.spec.Steps)-1]
	}
	if last.Result == v1alpha1.StepTimedOut {
		obstacle += fmt.Sprintf(". %s timed out at: %.400s", last.Action, last.Message)
	}
	switch {
	case c.spec.Plan.CannotReplace:
		return waitFor(v1alpha1.NoOwnerReason, "The node has no owner that replaces Machines: repair it or delete it by hand")
	case c.spec.HasDestroyed() || last.Action.Destroys():
		return waitFor(v1alpha1.OutOfStepsReason, "No step has helped. %s. Repair the node by hand or, to start again, %s", obstacle, c.howToRelease())
	}
	return waitFor(v1alpha1.WaitingForRecoveryReason, "The rule has no further step, so the node stays cordoned until it recovers. %s", obstacle)
}

// confirm looks at the live objects before an action.
func (c *stepper) confirm(ctx context.Context) error {
	if c.confirmed {
		return nil
	}
	live, err := c.world.Recheck(ctx)
	if err != nil {
		return err
	}
	step := c.spec.RunningStep()
	disturbsUpdate := step != nil && live.IsUpdating() && waitsForUpdates(step.Action)
	if live.IsDeleting() || live.Exemption() != "" || disturbsUpdate || !c.isSupported(live) && !c.isQuarantined() {
		return ErrStale
	}
	c.confirmed = true
	return nil
}

func (c *stepper) observing() bool { return c.spec.Mode == v1alpha1.ModeObserve }

func (c *stepper) isRunning(action v1alpha1.Action) bool {
	step := c.spec.RunningStep()
	return step != nil && step.Action == action
}

// isInFlight reports whether the running step has done something that cannot be taken back.
func (c *stepper) isInFlight() bool {
	step := c.spec.RunningStep()
	return step != nil && step.ActedAt != nil && step.Action != v1alpha1.ActionReplace
}

func (c *stepper) isQuarantined() bool {
	return c.isRunning(v1alpha1.ActionQuarantine) && c.isInFlight()
}

func (c *stepper) now() *metav1.Time { return new(metav1.NewTime(c.Now)) }

func (c *stepper) after(wait Wait, delay time.Duration) Wait {
	wait.Until = mhc.Earliest(wait.Until, c.Now.Add(delay))
	return wait
}

func (c *stepper) failing(failure Failure) Wait {
	return c.after(waitFor(failure.Reason, "%s", failure.Message), retryFailure)
}
