package steps

// This file follows a Machine through its deletion, until another has taken its place.

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

const (
	defaultReplacementTimeout = time.Hour
	// pollPool is for a pool that is scaled down, which no watch tells of.
	pollPool = 15 * time.Second
)

func (c *stepper) replacementTimeout() time.Duration {
	if c.Policy == nil {
		return defaultReplacementTimeout
	}
	return c.Policy.Spec.Replacements.Timeout.Or(defaultReplacementTimeout)
}

// askedAt returns when the owner or a remediator was first asked, or nil.
func (c *stepper) askedAt() *metav1.Time {
	for _, step := range c.spec.Steps {
		if step.ActedAt != nil && !step.Refunded && (step.Action == v1alpha1.ActionReplace || step.Action == v1alpha1.ActionExternal) {
			return step.ActedAt
		}
	}
	return nil
}

// isOwnerOnRecord reports whether the last step is a Replace that the owner has been given, and not had taken back.
func (c *stepper) isOwnerOnRecord() bool {
	if len(c.spec.Steps) == 0 {
		return false
	}
	last := c.spec.Steps[len(c.spec.Steps)-1]
	return last.Action == v1alpha1.ActionReplace && last.ActedAt != nil && (last.EndedAt == nil || last.Result == v1alpha1.StepCompleted)
}

// isLetGo reports whether a person has ended the wait for a replacement. A deletion does not: a copy of the incident keeps the slot.
func (c *stepper) isLetGo() bool {
	return c.hasReleaseAnnotation() || c.isDeleted() && !c.spec.IsReplacing()
}

func (c *stepper) duringDeletion(ctx context.Context) (Wait, error) {
	// The standby has got there first, or the owner acted just as a request was taken back.
	if c.finding.IsBeingReplaced() && !c.observing() && !c.isOwnerOnRecord() {
		if c.spec.RunningStep() != nil {
			c.closeStep(v1alpha1.StepWithdrawn)
		}
		c.spec.ChargeReplacement(*c.finding.DeletingSince())
		if err := c.world.Save(ctx); err != nil {
			return Wait{}, err
		}
	}
	if c.isOwnerOnRecord() && !c.observing() {
		c.spec.MachineDeletingSince = c.finding.DeletingSince()
	}
	if c.isLetGo() || c.Policy == nil && c.Hold == nil {
		if c.isOwnerOnRecord() && c.spec.RunningStep() != nil {
			c.closeStep(v1alpha1.StepCompleted)
		}
		return c.end(v1alpha1.OutcomeReleased, "The Machine is being deleted, and Fleetwright follows it no further"), nil
	}
	return waitFor(v1alpha1.MachineDeletingReason, "The Machine is being deleted: its condition Deleting says how far that has come"), nil
}

// afterDeletion holds the slot until the Machine's replacement is Ready.
func (c *stepper) afterDeletion(ctx context.Context) (Wait, error) {
	if c.spec.MachineName == "" && c.hasMarks() && c.Hold == nil && c.Blind == nil {
		if err := c.world.Lift(ctx); err != nil {
			return Wait{}, err
		}
	}
	wasAsked := c.spec.Replacement != nil || c.spec.Slot == v1alpha1.SlotRepair || c.spec.IsAsking() || c.isOwnerOnRecord()
	if c.observing() || !wasAsked || c.askedAt() == nil {
		return c.end(v1alpha1.OutcomeMachineDeleted, "The node was removed, but not at Fleetwright's request"), nil
	}
	if c.spec.Replacement == nil {
		c.spec.Replacement = &v1alpha1.Replacement{AwaitedSince: *c.now()}
		if err := c.endStep(ctx, v1alpha1.StepCompleted); err != nil {
			return Wait{}, err
		}
	}
	if c.Policy == nil || c.isLetGo() || c.spec.MachineName == "" || c.spec.Pool == "" {
		return c.end(v1alpha1.OutcomeReplaced, "The node was removed at Fleetwright's request"), nil
	}
	successor, err := c.successor(ctx)
	if err != nil {
		return Wait{}, err
	}
	if successor == nil {
		isWhole, err := c.poolHasItsSize(ctx)
		if err != nil {
			return Wait{}, err
		}
		if isWhole {
			return c.end(v1alpha1.OutcomeReplaced, "The Machine was deleted at Fleetwright's request, and %s has its size without another", c.spec.Pool), nil
		}
	}
	return c.awaitReplacement(successor), nil
}

func (c *stepper) poolHasItsSize(ctx context.Context) (bool, error) {
	desired, err := c.world.DesiredPoolSize(ctx)
	return desired != nil && c.Report.PoolSize(c.spec.Pool) >= *desired, err
}

// successor returns the Machine that takes the deleted one's place, or nil.
func (c *stepper) successor(ctx context.Context) (*diagnosis.Finding, error) {
	awaited := c.spec.Replacement
	// A Machine that a rollout or a scale-down deletes has not failed.
	if last := c.Report.Findings[awaited.MachineName]; last == nil || last.IsDeleting() && !last.IsBeingReplaced() {
		awaited.MachineName = ""
	}
	if awaited.MachineName == "" {
		made := c.Report.Successors(c.spec.Pool, c.askedAt().Time)
		if i := slices.IndexFunc(made, func(f *diagnosis.Finding) bool { return !c.Replacements[f.Key()] && !f.IsDeleting() }); i >= 0 {
			awaited.MachineName, c.Replacements[made[i].Key()] = made[i].Key(), true
		}
	}
	found := c.Report.Findings[awaited.MachineName]
	if found == nil || c.Blind != nil || found.IsDeleting() || !found.Has(v1alpha1.HealthCheckCause) {
		return found, nil
	}
	// Cluster API can see a new Node before our cache does, to which it then seems to have been deleted.
	return c.world.Rejudge(ctx, found.Subject)
}

func (c *stepper) awaitReplacement(successor *diagnosis.Finding) Wait {
	awaited, timeout := c.spec.Replacement, c.replacementTimeout()
	left := awaited.AwaitedSince.Add(timeout).Sub(c.Now)
	switch {
	case c.Blind != nil:
		return *c.Blind
	case awaited.MachineName == "" && left > 0:
		return c.after(waitFor(v1alpha1.WaitingForReplacementReason, "The Machine is gone: waiting for %s to make another", c.spec.Pool), min(left, pollPool))
	case awaited.MachineName == "":
		return c.end(v1alpha1.OutcomeReplaced, "The Machine was deleted at Fleetwright's request, and %s made no other within %s", c.spec.Pool, timeout)
	case successor.IsDeleting() || successor.Has(v1alpha1.HealthCheckCause):
		return c.end(v1alpha1.OutcomeReplacementFailed, "The new Machine %s failed before it was Ready", awaited.MachineName)
	case successor.IsReady():
		return c.end(v1alpha1.OutcomeReplaced, "Machine %s has taken its place, and is Ready", awaited.MachineName)
	case left <= 0:
		return c.end(v1alpha1.OutcomeReplacementFailed, "The new Machine %s was not Ready within %s", awaited.MachineName, timeout)
	}
	return c.after(waitFor(v1alpha1.WaitingForReplacementReason, "Waiting for the new Machine %s to be Ready", awaited.MachineName), left)
}
