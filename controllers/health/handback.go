package health

// This file keeps Cluster API's controller from replacing, all at once, the Machines that Fleetwright was holding.

import (
	"context"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

const skipAnnotation = clusterv1.MachineSkipRemediationAnnotation

// skipHeldMachines must succeed before these health checks are released.
func (p *pass) skipHeldMachines(ctx context.Context, leaving []*clusterv1.MachineHealthCheck) error {
	var skipped []string
	for _, incident := range p.Open {
		f := p.Report.Findings[incident.Spec.Subject()]
		if f == nil || f.Machine == nil || !handback.IsHeld(incident, f.Machine) {
			continue
		}
		isSelected := slices.ContainsFunc(leaving, func(check *clusterv1.MachineHealthCheck) bool { return mhc.Selects(check, f.Machine) })
		if p.Enforcing() && !isSelected {
			continue
		}
		if err := p.setSkip(ctx, f, true); err != nil {
			return err
		}
		skipped = append(skipped, f.Machine.Name)
	}
	if len(skipped) > 0 {
		ctrl.LoggerFrom(ctx).Info("Kept Machines from Cluster API's controller", "Machines", skipped)
		p.Events.Eventf(p.Cluster, nil, corev1.EventTypeWarning, "MachinesSkipped", "Release", "%s",
			condition.Clip("Fleetwright was holding these Machines. Remove the annotation "+skipAnnotation+" from each to have it repaired: "+strings.Join(skipped, ", ")))
	}
	return nil
}

// hasSkippedMachines reports whether a Cluster must be watched for their recovery, though it has no policy.
func (r *Reconciler) hasSkippedMachines(ctx context.Context, cluster client.ObjectKey) (bool, error) {
	var machines clusterv1.MachineList
	err := r.ListOf(ctx, cluster, &machines)
	return slices.ContainsFunc(state.Pointers(machines.Items), handback.HasOurSkip), err
}

// settleSkips lifts our skip from a Machine that has recovered, or whose health checks are all claimed again.
func (p *pass) settleSkips(ctx context.Context) error {
	var errs []error
	for _, f := range p.findings {
		if f.Machine == nil || f.IsDeleting() || !handback.HasOurSkip(f.Machine) {
			continue
		}
		recovered, err := p.hasRecovered(ctx, f)
		switch {
		case err != nil:
		case recovered || p.isTakenBack(f):
			err = p.setSkip(ctx, f, false)
		default:
			// No health check looks at a skipped Machine, so nothing would ever correct the verdict.
			err = p.mark(ctx, f, capi.ClearUnhealthy)
		}
		errs = append(errs, err)
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) isTakenBack(f *diagnosis.Finding) bool {
	isRunByClusterAPI := func(check *clusterv1.MachineHealthCheck) bool {
		return capi.ClaimStateOf(check) < capi.Claimed || p.Barred[check.Name] != ""
	}
	return p.Enforcing() && p.labelErrors[f.Key()] == nil && !slices.ContainsFunc(p.checksOf(f), isRunByClusterAPI)
}

// checksOf returns the health checks that would judge a Machine if it were not skipped.
func (p *pass) checksOf(f *diagnosis.Finding) []*clusterv1.MachineHealthCheck {
	return slices.DeleteFunc(slices.Clone(p.Checks), func(check *clusterv1.MachineHealthCheck) bool { return !mhc.Selects(check, f.Machine) })
}

// hasRecovered reports whether a Machine is healthy again, and its host not quarantined.
func (p *pass) hasRecovered(ctx context.Context, f *diagnosis.Finding) (bool, error) {
	if !p.isSeenHealthy(f) {
		return false, nil
	}
	host, err := state.HostRecord(ctx, p.Client, p.Cluster.Namespace, f.HostID)
	return host == nil || host.QuarantinedAt == nil, err
}

func (p *pass) isSeenHealthy(f *diagnosis.Finding) bool {
	// An incident that is still open may have the host's power off, while its Node has yet to show that.
	incident := p.incidents.open[f.Key()]
	isUnderRepair := incident != nil && incident.Spec.Mode == v1alpha1.ModeEnforce
	if p.Held != nil || !f.IsReady() || isUnderRepair {
		return false
	}
	objects := func(check *clusterv1.MachineHealthCheck) bool {
		return mhc.Judge(check.Spec.Checks, p.Cluster, f.Subject.Subject, p.Now).Outcome != mhc.Healthy
	}
	return !slices.ContainsFunc(p.checksOf(f), objects)
}

func (p *pass) setSkip(ctx context.Context, f *diagnosis.Finding, skip bool) error {
	machine := f.Machine.DeepCopy()
	if err := handback.SetSkip(ctx, p.Client, machine, skip); err != nil {
		return err
	}
	f.Machine = machine
	return nil
}
