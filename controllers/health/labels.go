package health

// This file keeps the standbys off the Machines that have an incident, with the incident label.

import (
	"context"
	"slices"
	"sync"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// errAwaitsPause is why a Machine is not labelled yet. Like a label that is refused, it gets the standbys paused.
var errAwaitsPause = errors.New("the standby must be paused first")

// labelMachines comes before every other write of a pass. A standby would otherwise overwrite a
// verdict, or take a Machine that has long been held as soon as the standby is created or unpaused.
func (p *pass) labelMachines(ctx context.Context) error {
	mustPauseFirst := sync.OnceValue(func() bool {
		return slices.ContainsFunc(p.clusterPolicy.Standbys, p.isHeldOnlyByTriggerIf)
	})

	var errs []error
	for _, finding := range p.findings {
		if !hasLiveMachine(finding) {
			continue
		}
		wanted, err := p.wantsIncidentLabel(ctx, finding)
		if err != nil {
			errs = append(errs, err)
			continue
		}
		addsLabel := wanted && !standby.HasIncidentLabel(finding.Machine)
		if addsLabel && mustPauseFirst() {
			p.labelErrors[finding.Key()] = errAwaitsPause
			continue
		}

		finding.Machine, err = standby.WriteIncidentLabel(ctx, p.hub.Client, finding.Machine, wanted)
		if err != nil && wanted {
			p.labelErrors[finding.Key()] = err
		}
		errs = append(errs, err)
	}
	return kerrors.NewAggregate(errs)
}

// hasLiveMachine reports whether a node has a Machine that is not being deleted.
func hasLiveMachine(finding *diagnosis.Finding) bool {
	return finding.Machine != nil && !finding.IsDeleting()
}

// isHeldOnlyByTriggerIf reports whether only its triggerIf keeps a standby from repairing, as after
// a mass failure with no manager. Each label would lower the standby's count of unhealthy
// Machines, until it repaired the Machines that were left.
func (p *pass) isHeldOnlyByTriggerIf(standbyCheck *clusterv1.MachineHealthCheck) bool {
	claim := capi.ClaimStateOf(standbyCheck)
	mayBeRunning := claim == capi.Unclaimed || claim == capi.ClaimPending
	if p.view.Stale != nil || !mayBeRunning {
		return false
	}

	var subjects []mhc.Subject
	for _, finding := range p.findings {
		if finding.Machine != nil {
			subjects = append(subjects, finding.Subject.Subject)
		}
	}
	// An invalid health check has no verdicts.
	result, _ := mhc.Evaluate(standbyCheck, p.cluster, subjects, p.view.Now)
	if result.Restriction == "" {
		return false
	}
	for _, verdict := range result.Verdicts {
		if verdict.Outcome == mhc.Unhealthy {
			return true
		}
	}
	return false
}

func (p *pass) wantsIncidentLabel(ctx context.Context, finding *diagnosis.Finding) (bool, error) {
	isLabelled := standby.HasIncidentLabel(finding.Machine)
	if !p.clusterPolicy.Enforcing() {
		// A label stays until the last standby is gone.
		return isLabelled && len(p.clusterPolicy.Standbys) > 0, nil
	}

	hasCause := len(finding.Causes) > 0 && !p.clusterPolicy.IsLeftToClusterAPI(finding)
	hasIncident := p.incidents.openFor(finding) != nil
	if hasCause || hasIncident || handback.HasOurSkip(finding.Machine) {
		return true, nil
	}
	if !isLabelled || p.view.Stale != nil {
		return isLabelled, nil
	}

	// Before the label is removed, look for an incident that the last pass opened and the cache does not show yet.
	nextIncident := client.ObjectKey{
		Namespace: p.cluster.Namespace,
		Name:      names.Remediation(p.cluster.Name, finding.Key(), p.incidents.nextSequence(finding)),
	}
	if err := p.hub.Live.Get(ctx, nextIncident, &v1alpha1.Remediation{}); err != nil {
		return false, errors.Wrap(client.IgnoreNotFound(err), "reading a Remediation")
	}
	return true, nil
}
