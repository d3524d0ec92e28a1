package health

// This file keeps a standby beside each claimed health check.

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=create

// settleStandbys creates, changes, pauses and deletes the Cluster's standbys.
func (p *pass) settleStandbys(ctx context.Context) error {
	if p.Enforcing() && len(p.labelErrors) == 0 && p.hasValidPolicy() {
		return p.buildStandbys(ctx)
	}
	// Only a pause keeps the standby off a Machine that has no label yet.
	mustPause := p.PausesStandbys() || slices.ContainsFunc(slices.Collect(maps.Values(p.labelErrors)), reconcile.IsFailure)
	isHandedBack := !p.Enforcing() && p.Claimant() == "" && !p.isPaused()
	var errs []error
	for _, existing := range p.Standbys {
		switch {
		case isHandedBack:
			errs = append(errs, p.deleteStandby(ctx, existing))
		case mustPause:
			errs = append(errs, standby.WritePaused(ctx, p.Client, existing, true))
		}
	}
	return kerrors.NewAggregate(errs)
}

// buildStandbys creates and deletes none while the Cluster is paused, since a move may be under way.
func (p *pass) buildStandbys(ctx context.Context) error {
	var errs []error
	unwanted := slices.Clone(p.Standbys)
	for _, check := range p.Checks {
		if !p.wantsStandby(check) {
			continue
		}
		name := names.Standby(check.Name)
		index := slices.IndexFunc(unwanted, func(existing *clusterv1.MachineHealthCheck) bool { return existing.Name == name })
		switch {
		case index >= 0:
			errs = append(errs, p.updateStandby(ctx, check, unwanted[index]))
			unwanted = slices.Delete(unwanted, index, index+1)
		case !p.isPaused():
			errs = append(errs, p.createStandby(ctx, check))
		}
	}
	for _, existing := range unwanted {
		if p.isPaused() {
			errs = append(errs, standby.WritePaused(ctx, p.Client, existing, true))
		} else {
			errs = append(errs, p.deleteStandby(ctx, existing))
		}
	}
	return kerrors.NewAggregate(errs)
}

func (p *pass) wantsStandby(check *clusterv1.MachineHealthCheck) bool {
	policy := &p.Policy.Spec
	claim := capi.ClaimStateOf(check)
	isLeftToClusterAPI := claim == capi.Unclaimed && p.Barred[check.Name] != ""
	isOurs := claim != capi.PausedByOthers && !isLeftToClusterAPI
	return isOurs && standby.IsEnabled(policy) && mhc.Validate(check) == nil && standby.Forbidden(policy, check) == ""
}

func (p *pass) hasValidPolicy() bool { return len(budget.Validate(&p.Policy.Spec)) == 0 }

// awaitsStandby reports whether a health check must stay with Cluster API's controller, since nothing would repair if the manager died now.
func (p *pass) awaitsStandby(check *clusterv1.MachineHealthCheck) bool {
	if capi.ClaimStateOf(check) != capi.Unclaimed || !p.wantsStandby(check) || !p.hasValidPolicy() {
		return false
	}
	exists := slices.ContainsFunc(p.Standbys, func(existing *clusterv1.MachineHealthCheck) bool { return existing.Name == names.Standby(check.Name) })
	return !exists && !slices.Contains(p.createdStandbys, check.Name)
}

// createStandby, for a health check that is claimed already, waits until failed Machines can have been labelled.
// A cluster that only Fleetwright cannot see gets its standby all the same, since nothing else would repair it.
func (p *pass) createStandby(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	willSeeSoon := p.Blind.IsPassing() || p.Blind != nil && !p.Blind.Until.IsZero()
	if capi.ClaimStateOf(check) != capi.Unclaimed && willSeeSoon {
		return nil
	}
	created := standby.New(check, p.Cluster)
	p.shapeStandby(created, check)
	err := p.Client.Create(ctx, created)
	if err == nil {
		p.createdStandbys = append(p.createdStandbys, check.Name)
	}
	if reconcile.IsFailure(err) {
		p.Events.Eventf(check, nil, corev1.EventTypeWarning, v1alpha1.NoStandbyReason, "Claim", "%s", condition.Clip("The standby cannot be created: "+err.Error()))
	}
	return errors.Wrapf(err, "creating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) updateStandby(ctx context.Context, check, existing *clusterv1.MachineHealthCheck) error {
	updated := &clusterv1.MachineHealthCheck{ObjectMeta: *existing.ObjectMeta.DeepCopy(), Status: existing.Status}
	metav1.SetMetaDataLabel(&updated.ObjectMeta, v1alpha1.StandbyLabel, "true")
	p.shapeStandby(updated, check)
	if maps.Equal(existing.Labels, updated.Labels) && maps.Equal(existing.Annotations, updated.Annotations) && equality.Semantic.DeepEqual(&existing.Spec, &updated.Spec) {
		return nil
	}
	err := p.Client.Patch(ctx, updated.DeepCopy(), reconcile.OptimisticPatch(existing))
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) deleteStandby(ctx context.Context, existing *clusterv1.MachineHealthCheck) error {
	return errors.Wrapf(client.IgnoreNotFound(p.Client.Delete(ctx, existing)), "deleting the standby MachineHealthCheck %s", existing.Name)
}
