package health

// This file keeps a standby beside each claimed health check.

import (
	"context"
	"maps"
	"slices"
	"sync"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
)

// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=create

// reconcileStandbys creates, changes, pauses and deletes the Cluster's standbys.
func (p *pass) reconcileStandbys(ctx context.Context) error {
	if p.enforcesValidPolicy && len(p.labelErrors) == 0 {
		return p.syncStandbys(ctx)
	}

	// Only a pause keeps the standby off a Machine that has no label yet.
	hasUnlabelledMachine := slices.ContainsFunc(slices.Collect(maps.Values(p.labelErrors)), reconcile.IsFailure)
	mustPause := p.clusterPolicy.PausesStandbys() || hasUnlabelledMachine
	isHandedBack := !p.clusterPolicy.Enforcing() && p.clusterPolicy.Claimant() == "" && !p.clusterPolicy.IsPaused()

	var errs []error
	for _, existing := range p.clusterPolicy.Standbys {
		switch {
		case isHandedBack:
			errs = append(errs, p.deleteStandby(ctx, existing))
		case mustPause:
			errs = append(errs, standby.WritePaused(ctx, p.hub.Client, existing, true))
		}
	}
	return kerrors.NewAggregate(errs)
}

// syncStandbys gives each health check the standby that it should have. It creates and
// deletes nothing while the Cluster is paused, since a move may be under way.
func (p *pass) syncStandbys(ctx context.Context) error {
	isPaused := p.clusterPolicy.IsPaused()
	limits := sync.OnceValue(p.standbyLimits)

	var errs []error
	wantedNames := sets.New[string]()
	for _, check := range p.clusterPolicy.Checks {
		if !p.wantsStandby(check) {
			continue
		}
		wantedNames.Insert(names.Standby(check.Name))
		existing := p.standbyOf(check)
		switch {
		case existing != nil:
			errs = append(errs, p.updateStandby(ctx, check, existing, limits()))
		case !isPaused && !p.awaitsLabels(check):
			errs = append(errs, p.createStandby(ctx, check, limits()))
		}
	}

	for _, existing := range p.clusterPolicy.Standbys {
		if wantedNames.Has(existing.Name) {
			continue
		}
		if isPaused {
			errs = append(errs, standby.WritePaused(ctx, p.hub.Client, existing, true))
		} else {
			errs = append(errs, p.deleteStandby(ctx, existing))
		}
	}
	return kerrors.NewAggregate(errs)
}

// standbyOf returns the standby of a health check, or nil if the cache shows none.
func (p *pass) standbyOf(check *clusterv1.MachineHealthCheck) *clusterv1.MachineHealthCheck {
	name := names.Standby(check.Name)
	for _, existing := range p.clusterPolicy.Standbys {
		if existing.Name == name {
			return existing
		}
	}
	return nil
}

func (p *pass) wantsStandby(check *clusterv1.MachineHealthCheck) bool {
	claim := capi.ClaimStateOf(check)
	isLeftToClusterAPI := claim == capi.Unclaimed && p.clusterPolicy.LacksRightsFor(check)
	if claim == capi.PausedByOthers || isLeftToClusterAPI {
		return false
	}
	policy := &p.clusterPolicy.Policy.Spec
	return standby.IsEnabled(policy) && mhc.Validate(check) == nil && standby.Forbidden(policy, check) == ""
}

// awaitsStandby reports whether a health check must stay with Cluster API's controller for now.
// It has no standby yet, so nothing would repair if the manager claimed it and died.
func (p *pass) awaitsStandby(check *clusterv1.MachineHealthCheck) bool {
	if !p.enforcesValidPolicy || capi.ClaimStateOf(check) != capi.Unclaimed || !p.wantsStandby(check) {
		return false
	}
	return p.standbyOf(check) == nil && !p.gotStandby.Has(check.Name)
}

// awaitsLabels reports whether the standby of a claimed health check must wait until the failed
// Machines can have been labelled. If the Node data will not be fresh soon, the standby is
// created all the same, since nothing else would repair the cluster.
func (p *pass) awaitsLabels(check *clusterv1.MachineHealthCheck) bool {
	stale := p.view.Stale
	if stale == nil || capi.ClaimStateOf(check) == capi.Unclaimed {
		return false
	}
	return stale.IsConnecting() || !stale.Until.IsZero()
}

func (p *pass) createStandby(ctx context.Context, check *clusterv1.MachineHealthCheck, limits standbyLimits) error {
	created := standby.New(check, p.cluster)
	p.configureStandby(created, check, limits)
	err := p.hub.Client.Create(ctx, created)
	if err == nil {
		p.gotStandby.Insert(check.Name)
		return nil
	}

	if reconcile.IsFailure(err) {
		message := condition.Clip("The standby cannot be created: " + err.Error())
		p.events.Eventf(check, nil, corev1.EventTypeWarning, v1alpha1.NoStandbyReason, "Claim", "%s", message)
	}
	return errors.Wrapf(err, "creating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) updateStandby(ctx context.Context, check, existing *clusterv1.MachineHealthCheck, limits standbyLimits) error {
	// Nearly every call changes nothing, so the status is shared with the cache until there is something to write.
	updated := &clusterv1.MachineHealthCheck{ObjectMeta: *existing.ObjectMeta.DeepCopy(), Status: existing.Status}
	metav1.SetMetaDataLabel(&updated.ObjectMeta, v1alpha1.StandbyLabel, "true")
	p.configureStandby(updated, check, limits)

	hasSameMetadata := maps.Equal(existing.Labels, updated.Labels) && maps.Equal(existing.Annotations, updated.Annotations)
	if hasSameMetadata && equality.Semantic.DeepEqual(&existing.Spec, &updated.Spec) {
		return nil
	}
	err := p.hub.Client.Patch(ctx, updated.DeepCopy(), reconcile.OptimisticPatch(existing))
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the standby of MachineHealthCheck %s", check.Name)
}

func (p *pass) deleteStandby(ctx context.Context, existing *clusterv1.MachineHealthCheck) error {
	err := p.hub.Client.Delete(ctx, existing)
	return errors.Wrapf(client.IgnoreNotFound(err), "deleting the standby MachineHealthCheck %s", existing.Name)
}
