package steps

// This file has what keeps a step off a Machine that it could harm.

import (
	"context"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// waitsForUpdates leaves Replace out, since the owner that it asks runs the update.
func waitsForUpdates(action v1alpha1.Action) bool {
	return action.Disrupts() && action != v1alpha1.ActionReplace
}

// obstacleTo says why a step must not disturb the Machine now, or returns nil.
func (c *stepper) obstacleTo(action v1alpha1.Action) *Wait {
	if c.finding.IsUpdating() && waitsForUpdates(action) {
		return new(waitFor(v1alpha1.MachineUpdatingReason, "%s waits until the Machine's in-place update has ended: see its condition Updating", action))
	}
	return c.controlPlaneRisk(action)
}

func (c *stepper) hasFailed() bool { return c.finding.Verdict.Outcome == mhc.Unhealthy }

func (c *stepper) controlPlaneRisk(action v1alpha1.Action) *Wait {
	// A failed Machine gets what Cluster API would give it. Its owner knows best whether etcd can spare it.
	isClusterAPIsRemedy := action == v1alpha1.ActionReplace || c.spec.Plan.Rule == diagnosis.DefaultRule
	if !c.finding.IsControlPlane() || !action.Disrupts() || c.hasFailed() && isClusterAPIsRemedy {
		return nil
	}
	switch peers, unhealthy := c.finding.Peers(); {
	case unhealthy != "":
		return new(waitFor(v1alpha1.ControlPlaneAtRiskReason, "%s waits until the rest of the control plane is healthy, and Machine %s is not", action, unhealthy))
	case peers < 2 && !c.hasFailed() && !c.incident.Approves(action):
		return new(waitFor(v1alpha1.ControlPlaneAtRiskReason, "The control plane has fewer than three Machines, so %s would stop it. To allow that: kubectl -n %s annotate --overwrite remediation %s %s=%[1]s",
			action, c.incident.Namespace, c.incident.Name, v1alpha1.ApproveAnnotation))
	}
	return nil
}

// waitOrSkipAhead waits for an obstacle to go. Cluster API would replace a failed Machine
// regardless, so one whose step has been kept waiting for its whole timeout goes on to its Replace.
func (c *stepper) waitOrSkipAhead(ctx context.Context, obstacle Wait) (Wait, error) {
	// The slot would keep another Machine from the repair that removes the obstacle.
	c.yieldSlot()
	steps := c.spec.Plan.Steps
	replace := slices.IndexFunc(steps, func(step v1alpha1.RepairStep) bool { return step.Action == v1alpha1.ActionReplace })
	if replace <= 0 || !c.hasFailed() || slices.ContainsFunc(steps[:replace], c.awaitsApproval) {
		return obstacle, nil
	}
	since := c.spec.DetectedAt.Time
	if last := len(c.spec.Steps) - 1; last >= 0 {
		since = c.spec.Steps[last].EndedAt.Time
	}
	if left := steps[0].Limit() - c.Now.Sub(since); left > 0 {
		return c.after(obstacle, left), nil
	}
	for range replace {
		c.dropStep()
	}
	return c.decide(ctx)
}

func (c *stepper) awaitsApproval(step v1alpha1.RepairStep) bool {
	return step.RequireApproval && !c.incident.Approves(step.Action)
}
