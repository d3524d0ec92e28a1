package health

// This file takes health checks over from Cluster API's controller, and gives them back.

import (
	"context"
	"reflect"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/fence"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// reconcileClaims claims or releases each health check. A freeze keeps the claims, since
// a release would start Cluster API's repairs.
func (p *pass) reconcileClaims(ctx context.Context) error {
	isEnforcing := p.clusterPolicy.Enforcing()
	var errs []error
	var toRelease []*clusterv1.MachineHealthCheck
	for _, check := range p.clusterPolicy.Checks {
		if p.awaitsStandby(check) {
			continue
		}
		isClaimable := capi.ClaimStateOf(check) != capi.PausedByOthers && !p.clusterPolicy.LacksRightsFor(check)
		switch {
		case isEnforcing && isClaimable:
			err := p.claim(ctx, check)
			errs = append(errs, claimError(check, err))
		case p.clusterPolicy.AwaitedPolicy != "":
			hold := p.clusterPolicy.AwaitedPolicyHold()
			p.events.Eventf(check, nil, corev1.EventTypeWarning, hold.Reason, "Hold", "Only the standby repairs these Machines. %s", hold.Message)
		case p.clusterPolicy.Held == nil && len(check.Annotations) > 0:
			toRelease = append(toRelease, check)
		}
	}

	releasesAClaim := slices.ContainsFunc(toRelease, func(check *clusterv1.MachineHealthCheck) bool {
		return capi.ClaimantOf(check) != ""
	})
	if releasesAClaim {
		if err := p.skipHeldMachines(ctx, toRelease); err != nil {
			return kerrors.NewAggregate(append(errs, err))
		}
	}
	for _, check := range toRelease {
		err := p.release(ctx, check.DeepCopy())
		errs = append(errs, claimError(check, err))
	}
	return kerrors.NewAggregate(errs)
}

func claimError(check *clusterv1.MachineHealthCheck, err error) error {
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the claim on MachineHealthCheck %s", check.Name)
}

// claim pauses a health check for Cluster API's controller, in the policy's name.
func (p *pass) claim(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	// Nearly every call changes nothing, so only the metadata is copied to find that out.
	metadata := p.claimedMetadata(check)
	if reflect.DeepEqual(&check.ObjectMeta, metadata) {
		return nil
	}
	claimed := check.DeepCopy()
	claimed.ObjectMeta = *metadata

	p.hub.ClaimLock.RLock()
	defer p.hub.ClaimLock.RUnlock()
	ctx, cancel := fence.WithTimeout(ctx, state.ClaimTimeout)
	defer cancel()
	var policy v1alpha1.RemediationPolicy
	if err := p.hub.Live.Get(ctx, client.ObjectKeyFromObject(p.clusterPolicy.Policy), &policy); err != nil {
		return err
	}
	// Without the policy's finalizer, nothing would hand the claim back.
	if policy.DeletionTimestamp != nil || !controllerutil.ContainsFinalizer(&policy, v1alpha1.Finalizer) {
		return nil
	}
	if err := p.hub.Client.Patch(ctx, claimed, reconcile.OptimisticPatch(check)); err != nil {
		return err
	}

	claimant := capi.ClaimantOf(claimed)
	if claimant != capi.ClaimantOf(check) {
		p.events.Eventf(claimed, nil, corev1.EventTypeNormal, "Claimed", "Claim",
			"Fleetwright takes over from Cluster API's controller, for RemediationPolicy %s", claimant)
	}
	return nil
}

// claimedMetadata returns a copy of a health check's metadata with the claim in it.
func (p *pass) claimedMetadata(check *clusterv1.MachineHealthCheck) *metav1.ObjectMeta {
	metadata := check.ObjectMeta.DeepCopy()
	metav1.SetMetaDataAnnotation(metadata, clusterv1.PausedAnnotation, v1alpha1.ClaimPauseValue)
	metav1.SetMetaDataAnnotation(metadata, v1alpha1.ClaimedByAnnotation, state.ReferenceTo(p.clusterPolicy.Policy).String())
	metav1.SetMetaDataAnnotation(metadata, v1alpha1.ClaimedInAnnotation, string(p.clusterPolicy.Namespace.UID))

	// Cluster API's controller gives a paused health check neither this label nor this owner.
	// Without them, the health check would be neither deleted nor moved with its Cluster.
	metav1.SetMetaDataLabel(metadata, clusterv1.ClusterNameLabel, p.cluster.Name)
	metadata.OwnerReferences = util.EnsureOwnerRef(metadata.OwnerReferences, reconcile.OwnedBy(p.cluster))
	return metadata
}

func (p *pass) release(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	released, err := handback.Release(ctx, p.hub.Client, check)
	if released {
		p.events.Eventf(check, nil, corev1.EventTypeNormal, "Released", "Release", "Fleetwright has given up its claim")
	}
	return err
}
