package steps

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	defaultHealthyFor = 2 * time.Minute
	// deletionWaits is how long the deletion of an incident waits for a cluster that cannot be reached.
	deletionWaits = 5 * time.Minute
)

func (c *stepper) end(outcome v1alpha1.Outcome, format string, args ...any) Wait {
	if step := c.spec.RunningStep(); step != nil {
		step.EndedAt, step.Result = c.now(), v1alpha1.StepWithdrawn
		if outcome == v1alpha1.OutcomeRecovered && step.ActedAt != nil {
			step.Result = v1alpha1.StepCompleted
		}
	}
	c.spec.Outcome, c.spec.EndedAt, c.spec.Slot = outcome, c.now(), ""
	c.spec.Setback = nil
	return waitFor(string(outcome), format, args...)
}

// recover stops the steps at once, and ends the incident when health has held.
func (c *stepper) recover(ctx context.Context) (Wait, error) {
	var err error
	switch {
	// A remediator that is not told goes on to its next attempt.
	case c.isRunning(v1alpha1.ActionExternal) && c.isInFlight():
		if err = c.endStep(ctx, v1alpha1.StepCompleted); err == nil {
			err = c.deleteRequests(ctx)
		}
	case !c.isInFlight() && !c.isRunning(v1alpha1.ActionWaitForPods):
		err = c.endStep(ctx, v1alpha1.StepWithdrawn)
	}
	if err != nil {
		return Wait{}, err
	}
	// What happened while nobody looked does not count.
	if c.spec.ClearSince == nil || c.spec.ClearSince.Unix() < c.SeenSince.Unix() {
		c.spec.ClearSince = c.now()
	}
	needed := c.Policy.Spec.HealthyFor.Or(defaultHealthyFor)
	if left := c.spec.ClearSince.Add(needed).Sub(c.Now); left > 0 {
		return c.after(waitFor(v1alpha1.RecoveringReason, "Every cause is clear, and must stay so for %s", needed), left), nil
	}
	live, err := c.world.Recheck(ctx)
	if err != nil {
		return Wait{}, err
	} else if live.Exemption() != "" || c.obstacleToRecovery(live) != "" {
		return Wait{}, ErrStale
	}
	if err := c.undo(ctx); err != nil {
		return Wait{}, err
	}
	return c.end(v1alpha1.OutcomeRecovered, "Every cause has been clear for %s", needed), nil
}

func (c *stepper) hasMarks() bool {
	return !c.observing() && c.spec.NodeName != "" && slices.ContainsFunc(c.spec.Steps, v1alpha1.StepRecord.Cordons)
}

// hasNothingToUndo reports whether the incident can end with no write but its own.
func (c *stepper) hasNothingToUndo() bool {
	return !c.hasMarks() && c.askedAt() == nil && !c.isRunning(v1alpha1.ActionReplace)
}

// mayHaveCordon also covers a cordon that an earlier incident has left.
func (c *stepper) mayHaveCordon() bool {
	return c.hasMarks() || !c.observing() && c.finding.Node != nil && c.finding.Node.Spec.Unschedulable
}

func (c *stepper) undo(ctx context.Context) error {
	if err := c.deleteRequests(ctx); err != nil {
		return err
	}
	if !c.mayHaveCordon() {
		return nil
	}
	return c.world.Lift(ctx)
}

func (c *stepper) isDeleted() bool { return c.incident.DeletionTimestamp != nil }

// isReleased reports whether a person has ended the incident, by its annotation or by deleting it.
func (c *stepper) isReleased() bool { return c.isDeleted() || c.hasReleaseAnnotation() }

func (c *stepper) hasReleaseAnnotation() bool {
	released, _ := strconv.ParseBool(strings.TrimSpace(c.incident.Annotations[v1alpha1.ReleaseAnnotation]))
	return released
}

func (c *stepper) howToRelease() string {
	return fmt.Sprintf("end the incident: kubectl -n %s annotate remediation %s %s=true", c.incident.Namespace, c.incident.Name, v1alpha1.ReleaseAnnotation)
}

// release lets a node go that has not recovered, at a person's word or for want of a policy.
func (c *stepper) release(ctx context.Context) (Wait, error) {
	why := "No policy, rule or health check looks after the node in this mode any more"
	if c.isReleased() {
		why = "A person has released the node"
	}
	quarantined := c.isQuarantined() || c.Host != nil && c.Host.QuarantinedAt != nil
	isLeftToClusterAPI := c.Policy == nil && c.spec.Plan.IsForHealthCheck() && c.spec.IsAsking() && !c.hasMarks()
	switch {
	case c.mustWaitForPower():
		return c.standStill(ctx, c.waitForPower())
	// A deletion may be a slip, and only the annotation ends a quarantine.
	case quarantined && !c.hasReleaseAnnotation():
		return c.end(v1alpha1.OutcomeReleased, "%s. The host stays in quarantine", why), nil
	case isLeftToClusterAPI:
		return c.end(v1alpha1.OutcomeReleased, "%s", why), nil
	case c.Blind != nil && c.hasMarks():
		if wait, waits := c.waitForCluster(); waits {
			return c.standStill(ctx, wait)
		}
	}
	if err := c.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
		return Wait{}, err
	}
	if quarantined && !c.observing() {
		err := c.updateHost(ctx, func(record *v1alpha1.HostRecordSpec) { record.QuarantinedAt, record.ReleasedAt = nil, c.now() })
		if err != nil {
			return Wait{}, err
		}
	}
	keptFor, err := c.reasonToKeepCordon(ctx)
	if err != nil {
		return Wait{}, err
	}
	if keptFor == "" {
		err = c.undo(ctx)
	} else {
		err = c.deleteRequests(ctx)
		why += fmt.Sprintf(". Node %s stays cordoned, since %s: uncordon it when it is sound", c.spec.NodeName, keptFor)
	}
	if err != nil {
		return Wait{}, err
	}
	return c.end(v1alpha1.OutcomeReleased, "%s", why), nil
}

// waitForCluster is for a node that is to be released and cannot be seen. A deletion waits only so long for a cluster
// that may never come back, unless the Node may have the out-of-service taint, which would keep every pod off it for good.
func (c *stepper) waitForCluster() (_ Wait, waits bool) {
	wait := Wait{Reason: c.Blind.Reason, Message: "Waiting to lift the cordon. " + c.Blind.Message, Until: c.Blind.Until}
	if !c.isDeleted() || !c.Unreachable {
		return wait, true
	}
	if slices.ContainsFunc(c.spec.Steps, func(step v1alpha1.StepRecord) bool { return step.PoweredOffAt != nil }) {
		wait.Message += ". The Node may also be tainted as out of service. If the cluster is gone for good, delete its Cluster, or remove this Remediation's finalizer"
		return wait, true
	}
	wait.Until = c.incident.DeletionTimestamp.Add(deletionWaits)
	return wait, wait.Until.After(c.Now)
}

// reasonToKeepCordon is empty if pods may come back to a node that is released.
func (c *stepper) reasonToKeepCordon(ctx context.Context) (string, error) {
	if !c.mayHaveCordon() {
		return "", nil
	}
	if c.Blind != nil {
		return "its cluster cannot be seen", nil
	}
	live, err := c.world.Rejudge(ctx, c.finding.Subject)
	if err != nil {
		return "", err
	}
	if c.Policy == nil {
		return live.LastingFault(c.spec.Causes), nil
	}
	// Under a policy, only a signal that opens a new incident keeps the cordon, which that incident lifts.
	for _, cause := range live.Causes {
		if cause.Condition != "" {
			return fmt.Sprintf("its condition %s is True", cause.Condition), nil
		}
	}
	return "", nil
}

// abandon ends the incident of a Cluster that is going, once its host is on.
func (c *stepper) abandon() Wait {
	c.spec.Slot = ""
	if c.mustWaitForPower() {
		return c.waitForPower()
	}
	return c.end(v1alpha1.OutcomeReleased, "The Cluster is being deleted")
}
