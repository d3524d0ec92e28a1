package repair

import (
	"context"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// situationOf gathers what package steps needs to know around an incident.
func (p *pass) situationOf(ctx context.Context, incident *v1alpha1.Remediation) (steps.Situation, error) {
	host, err := state.HostRecord(ctx, p.hub.Client, incident.Namespace, incident.Spec.HostID)
	if err != nil {
		return steps.Situation{}, err
	}

	policy := p.policyOf(incident)
	situation := steps.Situation{
		Now:              p.hub.Clock.Now(),
		Policy:           policy,
		Hold:             p.holdOn(incident, policy),
		Paused:           p.clusterPolicy.IsPausedBySpec(),
		ClusterDeleted:   p.clusterPolicy.Cluster.DeletionTimestamp != nil,
		StaleReason:      p.whyNoEvidence(incident),
		Unreachable:      p.view.Stale != nil && p.view.Stale.Until.IsZero(),
		Report:           p.view.Report,
		Host:             host,
		OthersUnrecorded: p.awaitsIncidents,
		Replacements:     p.replacements,
	}
	if situation.StaleReason == nil && p.view.Workload != nil {
		situation.WatchedSince = p.view.Workload.SeenSince()
	}
	return situation, nil
}

// policyOf returns the policy that is in charge of an incident's node, in the incident's mode, or nil.
func (p *pass) policyOf(incident *v1alpha1.Remediation) *v1alpha1.RemediationPolicy {
	policy := p.clusterPolicy.Policy
	if policy == nil || policy.Spec.Mode != incident.Spec.Mode {
		return nil
	}
	finding := p.findingOf(incident)
	if finding != nil && p.clusterPolicy.IsLeftToClusterAPI(finding) {
		return nil
	}
	return policy
}

// holdOn returns why nothing may be done for an incident, or nil. policy is the result of policyOf.
func (p *pass) holdOn(incident *v1alpha1.Remediation, policy *v1alpha1.RemediationPolicy) *steps.Wait {
	stopped := p.clusterPolicy.Stopped()
	if stopped == nil {
		return nil
	}

	// An incident without a policy is about to end. A freeze or a pause delays that in Enforce mode.
	// To end an observation changes nothing, so only spec.paused delays it.
	hasPolicy := policy != nil || p.clusterPolicy.AwaitedPolicy != ""
	mustNotEnd := p.clusterPolicy.Held != nil && incident.Spec.Mode == v1alpha1.ModeEnforce
	if hasPolicy || mustNotEnd || p.clusterPolicy.IsPausedBySpec() {
		return &steps.Wait{Reason: stopped.Reason, Message: stopped.Message}
	}
	return nil
}

// whyNoEvidence returns why there is no fresh evidence about an incident's node, or nil.
func (p *pass) whyNoEvidence(incident *v1alpha1.Remediation) *steps.Wait {
	if p.view.Stale != nil {
		return &steps.Wait{Reason: p.view.Stale.Reason, Message: p.view.Stale.Message}
	}
	if p.view.Workload == nil && incident.Spec.NodeName != "" {
		return &steps.Wait{
			Reason:  v1alpha1.WaitingForControlPlaneReason,
			Message: "Waiting for Cluster API to say that the control plane is initialised",
		}
	}

	finding := p.findingOf(incident)
	if finding == nil || p.clusterPolicy.IsLeftToClusterAPI(finding) {
		return nil
	}
	contested := p.clusterPolicy.ContestedCheck(finding)
	if contested == "" {
		return nil
	}
	return &steps.Wait{
		Reason:  v1alpha1.ClaimPendingReason,
		Message: "Waiting for Cluster API's controller to let go of MachineHealthCheck " + contested + ": check that it is running",
	}
}
