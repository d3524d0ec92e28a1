package action

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

const remediationKind = "Remediation"

// openIncident reads an incident, which must not have ended.
func (h Hub) openIncident(ctx context.Context, key client.ObjectKey) (*v1alpha1.Remediation, error) {
	incident := &v1alpha1.Remediation{}
	if err := h.Client.Get(ctx, key, incident); err != nil {
		return nil, errors.WithStack(err)
	}
	if incident.Spec.EndedAt != nil {
		return nil, errors.Errorf("%s has ended as %s", incident.Name, incident.Spec.Outcome)
	}
	return incident, nil
}

// describeNode names the node of an incident, with its Cluster.
func describeNode(incident *v1alpha1.Remediation) string {
	spec := &incident.Spec
	return fmt.Sprintf("node %s of Cluster %s/%s", cmp.Or(spec.NodeName, spec.MachineName), incident.Namespace, spec.ClusterName)
}

// ApproveStep approves a step of an incident.
type ApproveStep struct {
	Incident client.ObjectKey
	// Step is the action of a later step, or "" for the step that the incident waits for.
	Step string
}

// Plan implements Action.
func (a ApproveStep) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	incident, err := hub.openIncident(ctx, a.Incident)
	if err != nil {
		return nil, err
	}
	progress := state.IncidentCondition(incident)
	if a.Step == "" && !AwaitsApproval(incident) {
		return nil, errors.Errorf("%s is %s, and waits for no approval: to approve a later step, name it with --step", incident.Name, progress.Reason)
	}

	index := slices.IndexFunc(incident.Spec.Plan.Steps, func(step v1alpha1.RepairStep) bool {
		return a.Step == "" || strings.EqualFold(a.Step, string(step.Action))
	})
	if index < 0 {
		return nil, errors.Errorf("%s has no step %s ahead", incident.Name, a.Step)
	}
	approved := incident.Spec.Plan.Steps[index].Action
	approvals := incident.Annotations[v1alpha1.ApproveAnnotation]
	if !incident.Approves(approved) {
		approvals = strings.TrimPrefix(approvals+","+string(approved), ",")
	}

	plan := Plan{
		Title:    "Approve " + string(approved),
		Summary:  fmt.Sprintf("%s may start on %s, once the budget has room for it.", approved, describeNode(incident)),
		Disrupts: approved.Disrupts(),
	}
	if progress.Reason == v1alpha1.ControlPlaneAtRiskReason {
		// The approval then also allows a stop of the control plane, so the person must have read of it.
		plan.Details = []string{progress.Message}
		plan.basis = []string{progress.Reason}
	}
	approval := request{key: v1alpha1.ApproveAnnotation, value: &approvals, result: "approved: " + string(approved)}
	return hub.planRequest(ctx, plan, remediationKind, incident, approval), nil
}

// AwaitsApproval reports whether an incident asks a person to approve its next step.
func AwaitsApproval(incident *v1alpha1.Remediation) bool {
	// A status that an earlier release stored has only the reason.
	return incident.Status.AwaitedApproval != "" || state.IncidentCondition(incident).Reason == v1alpha1.WaitingForApprovalReason
}

// NextStep gives up an incident's current step.
type NextStep struct {
	Incident client.ObjectKey
	// Step is the action that must be the current step, or "" for any. Another step may be all
	// that keeps a Machine from being replaced.
	Step string
}

// Plan implements Action.
func (n NextStep) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	incident, err := hub.openIncident(ctx, n.Incident)
	if err != nil {
		return nil, err
	}
	if err := steps.CheckNext(&incident.Spec); err != nil {
		return nil, errors.Errorf("%s has no next step, since %s: to end it, run fleetwright repair end", incident.Name, err)
	}

	current := incident.Spec.Plan.Steps[0].Action
	if n.Step != "" && !strings.EqualFold(n.Step, string(current)) {
		return nil, errors.Errorf("the current step of %s is %s and not %s, so nothing was skipped", incident.Name, current, n.Step)
	}
	next := incident.Spec.Plan.Steps[1].Action
	plan := Plan{
		Title:    "Skip to " + string(next),
		Summary:  fmt.Sprintf("The repair of %s gives up %s, and goes on to %s.", describeNode(incident), current, next),
		Disrupts: next.Disrupts(),
	}
	if current == v1alpha1.ActionDrain && next == v1alpha1.ActionPowerCycle {
		plan.Details = []string{"The power cycle kills the pods that are still on the node."}
	}
	skip := request{key: v1alpha1.NextAnnotation, value: new(string(current)), result: fmt.Sprintf("gives up %s for %s", current, next)}
	return hub.planRequest(ctx, plan, remediationKind, incident, skip), nil
}

// EndIncident ends an incident.
type EndIncident struct {
	Incident client.ObjectKey
}

// Plan implements Action.
func (e EndIncident) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	incident, err := hub.openIncident(ctx, e.Incident)
	if err != nil {
		return nil, err
	}
	plan := Plan{
		Title:   "End the incident",
		Summary: fmt.Sprintf("The repair of %s ends, and its cordon is lifted.", describeNode(incident)),
		Details: []string{faultRemainsNote},
	}
	return hub.planRequest(ctx, plan, remediationKind, incident, releaseRequest("released")), nil
}

const faultRemainsNote = "A fault that is still there keeps the cordon, and opens a new incident."

func releaseRequest(result string) request {
	return request{key: v1alpha1.ReleaseAnnotation, value: new("true"), result: result}
}
