package health

// This file keeps a standby beside each claimed health check.

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/budget"
	"github.com/fleetwright/fleetwright/internal/condition"
	"github.com/fleetwright/fleetwright/internal/healthcheck"
	"github.com/fleetwright/fleetwright/internal/lifecycle"
	"github.com/fleetwright/fleetwright/internal/names"
	"github.com/fleetwright/fleetwright/internal/oversight"
	"github.com/fleetwright/fleetwright/internal/standby"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=create

// outageMargin covers the time that Cluster API takes to notice an outage, and a late pass of ours.
const outageMargin = 5 * time.Minute

// settleStandbys creates, changes, pauses and deletes the Cluster's standbys.
func (p *pass) settleStandbys(ctx context.Context) error {
	// Cluster API stops for spec.paused by itself, and a move may be under way.
	if ptr.Deref(p.Cluster.Spec.Paused, false) {
		return nil
	}
	keepsClaims := p.Held != nil || p.Awaited != ""
	canBuild := p.Enforcing() && !p.isPaused() && len(p.labelErrors) == 0 && p.hasValidPolicy()
	var errs []error
	switch {
	case canBuild:
		errs = p.buildStandbys(ctx)
	case p.Enforcing() || keepsClaims:
		// Only a pause keeps the standby off a Machine whose label is refused, and only a pass that has labelled every Machine may lift one.
		isLabelRefused := slices.ContainsFunc(slices.Collect(maps.Values(p.labelErrors)), lifecycle.IsFailure)
		paused := p.PausesStandbys() || isLabelRefused
		if paused || len(p.labelErrors) == 0 {
			for _, existing := range p.Standbys {
				errs = append(errs, standby.WritePaused(ctx, p.Client, existing, paused))
			}
		}
	default:
		for _, existing := range p.Standbys {
			errs = append(errs, p.deleteStandby(ctx, existing))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) buildStandbys(ctx context.Context) (errs []error) {
	unwanted := slices.Clone(p.Standbys)
	for _, check := range p.Checks {
		if !p.wantsStandby(check) {
			continue
		}
		name := names.Standby(check.Name)
		index := slices.IndexFunc(unwanted, func(existing *clusterv1.MachineHealthCheck) bool { return existing.Name == name })
		if index < 0 {
			errs = append(errs, p.createStandby(ctx, check))
			continue
		}
		errs = append(errs, p.updateStandby(ctx, check, unwanted[index]))
		unwanted = slices.Delete(unwanted, index, index+1)
	}
	for _, existing := range unwanted {
		errs = append(errs, p.deleteStandby(ctx, existing))
	}
	return errs
}

func (p *pass) wantsStandby(check *clusterv1.MachineHealthCheck) bool {
	policy := &p.Policy.Spec
	isOurs := oversight.StateOf(check) != oversight.PausedByOthers && p.Barred[check.Name] == ""
	return isOurs && standby.IsEnabled(policy) && healthcheck.Validate(check) == nil && standby.Forbidden(policy, check) == ""
}

func (p *pass) hasValidPolicy() bool { return len(budget.Validate(&p.Policy.Spec)) == 0 }

// awaitsStandby reports whether a health check must stay with Cluster API's controller, since nothing would repair if the manager died now.
func (p *pass) awaitsStandby(check *clusterv1.MachineHealthCheck) bool {
	if oversight.StateOf(check) != oversight.Unclaimed || !p.wantsStandby(check) || !p.hasValidPolicy() {
		return false
	}
	exists := slices.ContainsFunc(p.Standbys, func(existing *clusterv1.MachineHealthCheck) bool { return existing.Name == names.Standby(check.Name) })
	return !exists && !slices.Contains(p.createdStandbys, check.Name)
}

// createStandby, for a health check that is claimed already, waits until failed Machines can have been labelled.
// A cluster that only Fleetwright cannot see gets its standby all the same, since nothing else would repair it.
func (p *pass) createStandby(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	willSeeSoon := p.Blind.IsPassing() || p.Blind != nil && !p.Blind.Until.IsZero()
	if oversight.StateOf(check) != oversight.Unclaimed && willSeeSoon {
		return nil
	}
	created := standby.New(check, p.Cluster)
	p.shapeStandby(created, check)
	err := p.Client.Create(ctx, created)
	if err == nil {
		p.createdStandbys = append(p.createdStandbys, check.Name)
	}
	if lifecycle.IsFailure(err) {
		p.Events.Eventf(check, nil, corev1.EventTypeWarning, v1alpha1.NoStandbyReason, "Claim", "%s", condition.Clip("The standby cannot be created: "+err.Error()))
	}
	return errors.Wrapf(err, "creating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) updateStandby(ctx context.Context, check, existing *clusterv1.MachineHealthCheck) error {
	updated := &clusterv1.MachineHealthCheck{ObjectMeta: *existing.ObjectMeta.DeepCopy(), Status: existing.Status}
	p.shapeStandby(updated, check)
	if maps.Equal(existing.Annotations, updated.Annotations) && equality.Semantic.DeepEqual(&existing.Spec, &updated.Spec) {
		return nil
	}
	err := p.Client.Patch(ctx, updated.DeepCopy(), lifecycle.Locked(existing))
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) deleteStandby(ctx context.Context, existing *clusterv1.MachineHealthCheck) error {
	return errors.Wrapf(client.IgnoreNotFound(p.Client.Delete(ctx, existing)), "deleting the standby MachineHealthCheck %s", existing.Name)
}

// shapeStandby gives a standby its spec, its delay and its pause.
func (p *pass) shapeStandby(shaped, check *clusterv1.MachineHealthCheck) {
	in := standby.Input{
		Check: check, Policy: &p.Policy.Spec, Verdicts: p.Report.Results[check].Verdicts,
		Delay: p.standbyDelay(shaped), MostAtOnce: budget.MostAtOnce(p.Policy.Spec, p.Ceiling, len(p.findings)),
	}
	for _, f := range p.findings {
		if f.Machine != nil {
			in.Machines = append(in.Machines, f.Machine)
		}
	}
	shaped.Spec = standby.Spec(in)
	metav1.SetMetaDataAnnotation(&shaped.ObjectMeta, v1alpha1.StandbyDelayAnnotation, in.Delay.String())
	standby.SetPaused(shaped, p.PausesStandbys())
}

// standbyDelay outgrows an outage. When a cluster comes back, its Nodes look as if they had failed
// long ago, and Cluster API would replace them at once. A pause would do too, but a manager that died would leave it on.
func (p *pass) standbyDelay(existing *clusterv1.MachineHealthCheck) time.Duration {
	delay := standby.After(&p.Policy.Spec)
	if p.Blind == nil {
		return delay
	}
	current, _ := time.ParseDuration(existing.Annotations[v1alpha1.StandbyDelayAnnotation]) // A new standby has none.
	delay = max(delay, current)
	probe := conditions.Get(p.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition)
	if probe == nil || probe.Status != metav1.ConditionFalse {
		return delay
	}
	coveredFrom := probe.LastTransitionTime.Add(-p.ReconnectGrace() - outageMargin)
	for !coveredFrom.Add(delay).After(p.Now) && delay < longestStandbyDelay {
		delay *= 2
	}
	if delay < longestStandbyDelay {
		p.Wake(coveredFrom.Add(delay))
	}
	return delay
}

// longestStandbyDelay keeps the doubling within what a health check's timeout can hold.
const longestStandbyDelay = 10 * 365 * 24 * time.Hour
