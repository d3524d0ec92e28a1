package steps

// This file weighs an incident's causes against what is wrong now.

import (
	"context"
	"reflect"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// isSymptom reports whether a cause may be our own doing: a rebooted node fails its health check.
func (c *stepper) isSymptom(key string) bool {
	return key == v1alpha1.HealthCheckCause && c.spec.HasDestroyed()
}

// isSupported reports whether a finding is grounds for the plan's steps.
func (c *stepper) isSupported(f *diagnosis.Finding) bool {
	return slices.ContainsFunc(f.Keys(), func(key string) bool { return slices.Contains(c.spec.Plan.Causes, key) || c.isSymptom(key) })
}

func (c *stepper) isLatched(key string) bool {
	return slices.ContainsFunc(c.spec.Causes, func(cause v1alpha1.Cause) bool { return cause.Key() == key })
}

// isCovered is false once no rule and no health check is left that could see the node recover.
func (c *stepper) isCovered() bool {
	return len(c.finding.Causes) > 0 || slices.ContainsFunc(c.spec.Causes, func(cause v1alpha1.Cause) bool { return c.finding.Covers(cause.Key()) })
}

// obstacleToRecovery is empty if nothing is wrong, and all that was is seen to be over.
func (c *stepper) obstacleToRecovery(f *diagnosis.Finding) string {
	for _, cause := range slices.Concat(f.Causes, c.spec.Causes) {
		if obstacle := f.NotClear(cause.Key()); obstacle != "" {
			return obstacle
		}
	}
	if !f.IsReady() && slices.ContainsFunc(c.spec.Causes, func(cause v1alpha1.Cause) bool { return cause.Condition != "" }) {
		return "The Node is not Ready"
	}
	return ""
}

// reconsider chooses the rule again if there is a new cause, if those that it was
// chosen for have gone and others stay, or if it has been edited.
func (c *stepper) reconsider(ctx context.Context) error {
	if c.isInFlight() {
		return nil
	}
	f, current := c.finding, c.spec.Plan
	independent := slices.DeleteFunc(f.Keys(), func(key string) bool {
		return c.isSymptom(key) || key == v1alpha1.HealthCheckCause && f.Restriction != ""
	})
	fresh := slices.DeleteFunc(slices.Clone(independent), c.isLatched)
	standing := slices.DeleteFunc(f.Keys(), func(key string) bool { return !slices.Contains(current.Causes, key) })
	for _, cause := range f.Causes {
		if slices.Contains(fresh, cause.Key()) || c.isSymptom(cause.Key()) && !c.isLatched(cause.Key()) {
			c.spec.Causes = append(c.spec.Causes, cause)
		}
	}
	if len(fresh) > 0 {
		if plan := c.planFor(fresh); c.givesWayTo(plan) {
			return c.adopt(ctx, plan)
		}
	}
	switch {
	case len(standing) > 0:
		if plan := c.planFor(standing); plan.Digest != current.Digest {
			return c.adopt(ctx, plan)
		}
	// A signal that a dead node cannot report any more must not keep that node from its repair.
	case len(independent) > 0 && (slices.Contains(independent, v1alpha1.HealthCheckCause) ||
		!slices.ContainsFunc(current.Causes, func(key string) bool { return f.NotClear(key) != "" })):
		return c.adopt(ctx, c.planFor(independent))
	}
	return nil
}

// givesWayTo reports whether a new cause's plan is to replace the current one. A
// node that has died has no jobs left to wait for.
func (c *stepper) givesWayTo(plan v1alpha1.RepairPlan) bool {
	switch {
	case slices.Contains(plan.Causes, v1alpha1.QuarantineCause):
		return true
	case c.isRunning(v1alpha1.ActionReplace), c.finding.Has(v1alpha1.QuarantineCause):
		return false
	case slices.ContainsFunc(c.spec.Plan.Steps, diagnosis.IsRemedy):
		return slices.Contains(plan.Causes, v1alpha1.HealthCheckCause) && slices.ContainsFunc(plan.Steps, diagnosis.IsRemedy)
	}
	return plan.CannotReplace || slices.ContainsFunc(plan.Steps, func(step v1alpha1.RepairStep) bool { return step.Action.Disrupts() || diagnosis.IsRemedy(step) })
}

// planFor leaves out what has been done to this node already.
func (c *stepper) planFor(keys []string) v1alpha1.RepairPlan {
	limits := c.Policy.Spec.Hosts
	plan := c.finding.Plan(keys, limits, hostrecord.Repairs(c.Host, c.incident, limits, c.Now))
	plan.Steps = slices.DeleteFunc(plan.Steps, func(step v1alpha1.RepairStep) bool {
		return slices.ContainsFunc(c.spec.Steps, func(done v1alpha1.StepRecord) bool {
			return step.Action.Destroys() && done.Action == step.Action && done.ActedAt != nil && done.EndedAt != nil && done.Result != v1alpha1.StepWithdrawn && !done.Refunded && reflect.DeepEqual(done.Template, step.TemplateRef)
		})
	})
	return plan
}

func (c *stepper) adopt(ctx context.Context, plan v1alpha1.RepairPlan) error {
	if err := c.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
		return err
	}
	c.spec.Plan = plan
	c.spec.Setback = nil
	return nil
}
