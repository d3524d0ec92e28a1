package health

// This file keeps the standbys off the Machines that have an incident.

import (
	"context"
	"maps"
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

// errAwaitsPause is why a Machine is not labelled yet. Like a label that is refused, it has the standbys paused.
var errAwaitsPause = errors.New("the standby must be paused first")

// labelMachines comes before all else that a pass writes. A standby would otherwise overwrite a
// verdict, or take a Machine that has long been held as soon as it is created or unpaused.
func (p *pass) labelMachines(ctx context.Context) error {
	var errs []error
	isHoldingBack := sync.OnceValue(func() bool { return slices.ContainsFunc(p.Standbys, p.holdsFailuresBack) })
	for _, f := range p.findings {
		if f.Machine == nil || f.IsDeleting() {
			continue
		}
		wanted, err := p.wantsIncidentLabel(ctx, f)
		if wanted && !standby.HasIncidentLabel(f.Machine) && isHoldingBack() {
			p.labelErrors[f.Key()] = errAwaitsPause
			continue
		}
		if err == nil {
			f.Machine, err = standby.WriteIncidentLabel(ctx, p.Client, f.Machine, wanted)
		}
		if err != nil && wanted {
			p.labelErrors[f.Key()] = err
		}
		errs = append(errs, err)
	}
	return kerrors.NewAggregate(errs)
}

// holdsFailuresBack reports whether only its triggerIf keeps a standby that may be running from repairing, as
// after a mass failure with no manager. Each label would lower its count, until it took the Machines that were left.
func (p *pass) holdsFailuresBack(existing *clusterv1.MachineHealthCheck) bool {
	claim := capi.ClaimStateOf(existing)
	if p.Blind != nil || claim == capi.Claimed || claim == capi.PausedByOthers {
		return false
	}
	var subjects []mhc.Subject
	for _, f := range p.findings {
		if f.Machine != nil {
			subjects = append(subjects, f.Subject.Subject)
		}
	}
	result, _ := mhc.Evaluate(existing, p.Cluster, subjects, p.Now) // One that is invalid has no verdicts.
	isOverdue := func(verdict mhc.Verdict) bool { return verdict.Outcome == mhc.Unhealthy }
	return result.Restriction != "" && slices.ContainsFunc(slices.Collect(maps.Values(result.Verdicts)), isOverdue)
}

func (p *pass) wantsIncidentLabel(ctx context.Context, f *diagnosis.Finding) (bool, error) {
	isLabelled := standby.HasIncidentLabel(f.Machine)
	if !p.Enforcing() {
		return isLabelled && len(p.Standbys) > 0, nil
	}
	hasCause := len(f.Causes) > 0 && !p.IsLeftToClusterAPI(f)
	if hasCause || p.incidents.open[f.Key()] != nil || handback.HasOurSkip(f.Machine) {
		return true, nil
	}
	if !isLabelled || p.Blind != nil {
		return isLabelled, nil
	}
	// The cache may not show an incident that the last pass opened.
	next := client.ObjectKey{Namespace: p.Cluster.Namespace, Name: names.Remediation(p.Cluster.Name, f.Key(), p.incidents.lastSequence[f.Key()]+1)}
	err := p.Live.Get(ctx, next, &v1alpha1.Remediation{})
	return err == nil, errors.Wrap(client.IgnoreNotFound(err), "reading a Remediation")
}
