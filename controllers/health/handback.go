package health

// This file keeps Cluster API's controller from replacing, all at once, the Machines that Fleetwright was holding.

import (
	"context"
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// skipHeldMachines gives each held Machine the skip-remediation annotation. It must succeed
// before the health checks are released.
func (p *pass) skipHeldMachines(ctx context.Context, toRelease []*clusterv1.MachineHealthCheck) error {
	var skipped []string
	for _, incident := range p.clusterPolicy.OpenIncidents {
		finding := p.view.Report.Findings[incident.Spec.Subject()]
		if finding == nil || finding.Machine == nil || !handback.IsHeld(incident, finding.Machine) {
			continue
		}
		staysWithFleetwright := p.clusterPolicy.Enforcing() && len(checksSelecting(toRelease, finding.Machine)) == 0
		if staysWithFleetwright {
			continue
		}
		if err := p.setSkip(ctx, finding, true); err != nil {
			return err
		}
		skipped = append(skipped, finding.Machine.Name)
	}
	if len(skipped) == 0 {
		return nil
	}

	ctrl.LoggerFrom(ctx).Info("Kept Machines from Cluster API's controller", "Machines", skipped)
	message := fmt.Sprintf("Fleetwright was holding these Machines. Remove the annotation %s from each to have it repaired: %s",
		clusterv1.MachineSkipRemediationAnnotation, strings.Join(skipped, ", "))
	p.events.Eventf(p.cluster, nil, corev1.EventTypeWarning, "MachinesSkipped", "Release", "%s", condition.Clip(message))
	return nil
}

// reconcileSkips removes Fleetwright's skip from each Machine that has recovered, or whose health checks are all claimed again.
func (p *pass) reconcileSkips(ctx context.Context) error {
	var errs []error
	for _, finding := range p.findings {
		if hasLiveMachine(finding) && handback.HasOurSkip(finding.Machine) {
			errs = append(errs, p.reconcileSkip(ctx, finding))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) reconcileSkip(ctx context.Context, finding *diagnosis.Finding) error {
	recovered, err := p.hasRecovered(ctx, finding)
	if err != nil {
		return err
	}
	if recovered || p.isClaimedAgain(finding) {
		return p.setSkip(ctx, finding, false)
	}
	// No health check looks at a skipped Machine, so nothing would ever correct the verdict.
	return p.patchMachine(ctx, finding, capi.ClearUnhealthy)
}

// isClaimedAgain reports whether neither a health check nor a standby would repair the Machine without its skip.
func (p *pass) isClaimedAgain(finding *diagnosis.Finding) bool {
	if !p.clusterPolicy.Enforcing() || p.labelErrors[finding.Key()] != nil {
		return false
	}
	for _, check := range checksSelecting(p.clusterPolicy.Checks, finding.Machine) {
		claim := capi.ClaimStateOf(check)
		mayBeRunByClusterAPI := claim == capi.Unclaimed || claim == capi.ClaimPending || p.clusterPolicy.LacksRightsFor(check)
		if mayBeRunByClusterAPI {
			return false
		}
	}
	return true
}

// hasRecovered reports whether a Machine is healthy again, and its host is not in quarantine.
func (p *pass) hasRecovered(ctx context.Context, finding *diagnosis.Finding) (bool, error) {
	isPausedOrFrozen := p.clusterPolicy.IsPaused() || p.clusterPolicy.Frozen
	// An incident that is still open may have the host's power off, while the Node has yet to show that.
	isUnderRepair := p.incidents.isEnforcedOn(finding)
	if isPausedOrFrozen || isUnderRepair || !finding.IsReady() {
		return false, nil
	}
	for _, check := range checksSelecting(p.clusterPolicy.Checks, finding.Machine) {
		verdict := mhc.Judge(check.Spec.Checks, p.cluster, finding.Subject.Subject, p.view.Now)
		if verdict.Outcome != mhc.Healthy {
			return false, nil
		}
	}

	host, err := state.HostRecord(ctx, p.hub.Client, p.cluster.Namespace, finding.HostID)
	if err != nil {
		return false, err
	}
	return host == nil || host.QuarantinedAt == nil, nil
}

// checksSelecting returns the health checks that would judge a Machine if it were not skipped.
func checksSelecting(checks []*clusterv1.MachineHealthCheck, machine *clusterv1.Machine) []*clusterv1.MachineHealthCheck {
	var selecting []*clusterv1.MachineHealthCheck
	for _, check := range checks {
		if mhc.Selects(check, machine) {
			selecting = append(selecting, check)
		}
	}
	return selecting
}

func (p *pass) setSkip(ctx context.Context, finding *diagnosis.Finding, skip bool) error {
	machine := finding.Machine.DeepCopy()
	if err := handback.SetSkip(ctx, p.hub.Client, machine, skip); err != nil {
		return err
	}
	finding.Machine = machine
	return nil
}
