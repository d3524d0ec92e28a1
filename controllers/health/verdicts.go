package health

// This file writes verdicts on Machines, and decides when an incident opens.

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/remote"
)

// nodeCacheRetry is how soon a node is looked at again if its live Node disagrees with the cached Node.
const nodeCacheRetry = 5 * time.Second

// recordFindings writes the verdicts, opens incidents, and writes the status of the claimed
// health checks. There is nothing to record while the Node data is stale.
func (p *pass) recordFindings(ctx context.Context) error {
	if p.clusterPolicy.Policy == nil || p.view.Stale != nil {
		return nil
	}

	var errs []error
	for _, finding := range p.findings {
		err := p.recordFinding(ctx, finding)
		errs = append(errs, errors.Wrap(err, finding.Key()))
		if remote.IsLinkError(err) {
			break // Each further Machine would hold this worker for another timeout.
		}
	}
	for check, result := range p.view.Report.Results {
		if p.clusterPolicy.Enforcing() && capi.ClaimStateOf(check) == capi.Claimed {
			errs = append(errs, p.writeCheckStatus(ctx, check, result))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) recordFinding(ctx context.Context, finding *diagnosis.Finding) error {
	// A label that met a conflict is written in a moment. A label that is refused must not stop the repair.
	awaitsLabel := apierrors.IsConflict(p.labelErrors[finding.Key()])
	if awaitsLabel || p.clusterPolicy.ContestedCheck(finding) != "" {
		return nil
	}

	needsIncident := p.needsIncident(finding)
	if needsIncident || p.becomesUnhealthy(finding) {
		liveKeys, err := p.view.LiveCauseKeys(ctx, finding.Subject)
		if err != nil {
			return err
		}
		hasSameCauses := slices.Equal(liveKeys, finding.Keys())
		if !hasSameCauses {
			p.view.WakeAt(p.view.Now.Add(nodeCacheRetry))
			return nil
		}
	}

	// The verdict goes first, or its write would conflict with the request for a repair.
	if err := p.writeVerdict(ctx, finding); err != nil {
		return err
	}
	if !needsIncident {
		return nil
	}
	return p.openIncident(ctx, finding)
}

func (p *pass) needsIncident(finding *diagnosis.Finding) bool {
	if len(finding.Causes) == 0 || p.incidents.openFor(finding) != nil {
		return false
	}
	if !finding.IsDeleting() {
		return true
	}
	// An ordinary scale-down is no incident, though its Node goes too. In Observe mode, a repair
	// that Cluster API's controller began before Fleetwright could look is an incident.
	isObservedFailure := !p.clusterPolicy.Enforcing() && finding.Has(v1alpha1.HealthCheckCause)
	return isObservedFailure && conditions.Has(finding.Machine, clusterv1.MachineOwnerRemediatedCondition)
}

// becomesUnhealthy reports whether this pass is the first to mark a Machine as unhealthy.
func (p *pass) becomesUnhealthy(finding *diagnosis.Finding) bool {
	if !p.clusterPolicy.Enforcing() || !finding.Has(v1alpha1.HealthCheckCause) {
		return false
	}
	return !conditions.IsFalse(finding.Machine, clusterv1.MachineHealthCheckSucceededCondition)
}

func (p *pass) writeVerdict(ctx context.Context, finding *diagnosis.Finding) error {
	hasVerdict := finding.Check != nil && finding.Verdict.Outcome != mhc.Undecided
	if !p.clusterPolicy.Enforcing() || !hasVerdict {
		return nil
	}
	if finding.Verdict.Outcome == mhc.Unhealthy {
		return p.patchMachine(ctx, finding, capi.MarkUnhealthy(finding.Verdict))
	}

	// A passing health check must not cancel a repair that was requested because of a signal.
	incident := p.incidents.openFor(finding)
	isRequestedForSignal := incident != nil && incident.Spec.IsAsking() && !incident.Spec.Plan.IsForHealthCheck()
	if isRequestedForSignal {
		return nil
	}
	if err := p.deleteExternalRequests(ctx, finding); err != nil {
		return err
	}
	return p.patchMachine(ctx, finding, capi.MarkHealthy)
}

// deleteExternalRequests deletes the requests of a healthy Machine's health checks, including a
// request that Cluster API's controller made before the claim.
func (p *pass) deleteExternalRequests(ctx context.Context, finding *diagnosis.Finding) error {
	if !conditions.Has(finding.Machine, clusterv1.MachineExternallyRemediatedCondition) {
		return nil
	}
	for _, check := range finding.Checks {
		template := check.Spec.Remediation.TemplateRef
		if !template.IsDefined() {
			continue
		}
		request := capi.ExternalRequest{
			Key:      client.ObjectKeyFromObject(finding.Machine),
			Template: v1alpha1.TemplateReference{APIVersion: template.APIVersion, Kind: template.Kind},
		}
		if err := request.Delete(ctx, p.hub.Client, p.hub.Live); err != nil {
			return err
		}
	}
	return nil
}

// withdrawRequests takes back the requests that owners have not yet acted on, whoever made them:
// all requests while repairs are stopped, and otherwise the requests for skipped Machines. It needs
// no workload cluster, so a person can stop a repair in a cluster that cannot be reached.
func (p *pass) withdrawRequests(ctx context.Context) error {
	if p.clusterPolicy.IsPausedBySpec() {
		return nil // The owners have stopped too.
	}
	hasClaims := p.clusterPolicy.Enforcing() && p.clusterPolicy.Claimant() != ""
	isStopped := p.clusterPolicy.Stopped() != nil

	var errs []error
	for _, finding := range p.findings {
		if !hasLiveMachine(finding) {
			continue
		}
		isClaimed := hasClaims && !p.clusterPolicy.IsLeftToClusterAPI(finding)
		isInCharge := isClaimed || p.incidents.isEnforcedOn(finding)
		isSkipped := metav1.HasAnnotation(finding.Machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation)
		if isInCharge && (isStopped || isSkipped) {
			errs = append(errs, p.patchMachine(ctx, finding, capi.ClearOwnerRemediation))
		}
	}
	return kerrors.NewAggregate(errs)
}

// patchMachine changes a Machine's conditions, and keeps the finding's Machine up to date for the later phases.
func (p *pass) patchMachine(ctx context.Context, finding *diagnosis.Finding, change capi.MachineChange) error {
	machine, err := capi.PatchMachine(ctx, p.hub.Client, finding.Machine, change)
	finding.Machine = machine
	return err
}
