package health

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
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// settleClaims claims or releases each health check. A freeze keeps claims: to
// release would start Cluster API's repairs.
func (p *pass) settleClaims(ctx context.Context) error {
	var errs []error
	var leaving []*clusterv1.MachineHealthCheck
	for _, check := range p.Checks {
		isClaimable := capi.ClaimStateOf(check) != capi.PausedByOthers && p.Barred[check.Name] == ""
		switch {
		case p.Enforcing() && p.awaitsStandby(check):
		case p.Enforcing() && isClaimable:
			errs = append(errs, claimError(check, p.claim(ctx, check)))
		case p.Awaited != "":
			absence := p.Absence()
			p.Events.Eventf(check, nil, corev1.EventTypeWarning, absence.Reason, "Hold", "Only the standby repairs these Machines. %s", absence.Message)
		case p.Held == nil && len(check.Annotations) > 0:
			leaving = append(leaving, check)
		}
	}
	if slices.ContainsFunc(leaving, func(check *clusterv1.MachineHealthCheck) bool { return capi.ClaimantOf(check) != "" }) {
		if err := p.skipHeldMachines(ctx, leaving); err != nil {
			return kerrors.NewAggregate(append(errs, err))
		}
	}
	for _, check := range leaving {
		errs = append(errs, claimError(check, p.release(ctx, check.DeepCopy())))
	}
	return kerrors.NewAggregate(errs)
}

func claimError(check *clusterv1.MachineHealthCheck, err error) error {
	return errors.Wrapf(client.IgnoreNotFound(err), "updating the claim on MachineHealthCheck %s", check.Name)
}

func (p *pass) claim(ctx context.Context, before *clusterv1.MachineHealthCheck) error {
	// Nearly every call changes nothing, so only the metadata is copied to find that out.
	claimed := before.ObjectMeta.DeepCopy()
	metav1.SetMetaDataAnnotation(claimed, clusterv1.PausedAnnotation, v1alpha1.ClaimPauseValue)
	metav1.SetMetaDataAnnotation(claimed, v1alpha1.ClaimedByAnnotation, state.ReferenceTo(p.Policy).String())
	metav1.SetMetaDataAnnotation(claimed, v1alpha1.ClaimedInAnnotation, string(p.Namespace.UID))
	// Cluster API's controller gives these to no paused health check, which would then be
	// neither collected nor moved with its Cluster.
	metav1.SetMetaDataLabel(claimed, clusterv1.ClusterNameLabel, p.Cluster.Name)
	claimed.OwnerReferences = util.EnsureOwnerRef(claimed.OwnerReferences, reconcile.OwnedBy(p.Cluster))
	if reflect.DeepEqual(&before.ObjectMeta, claimed) {
		return nil
	}
	check := before.DeepCopy()
	check.ObjectMeta = *claimed

	p.ClaimLock.RLock()
	defer p.ClaimLock.RUnlock()
	var policy v1alpha1.RemediationPolicy
	if err := p.Client.Get(ctx, client.ObjectKeyFromObject(p.Policy), &policy); err != nil {
		return err
	}
	// Without the finalizer, nothing would hand the claim back.
	if policy.DeletionTimestamp != nil || !controllerutil.ContainsFinalizer(&policy, v1alpha1.Finalizer) {
		return nil
	}
	if err := p.Client.Patch(ctx, check, reconcile.OptimisticPatch(before)); err != nil {
		return err
	}
	if capi.ClaimantOf(before) != capi.ClaimantOf(check) {
		p.Events.Eventf(check, nil, corev1.EventTypeNormal, "Claimed", "Claim", "Fleetwright takes over from Cluster API's controller, for RemediationPolicy %s", capi.ClaimantOf(check))
	}
	return nil
}

func (p *pass) release(ctx context.Context, check *clusterv1.MachineHealthCheck) error {
	released, err := handback.Release(ctx, p.Client, check)
	if released {
		p.Events.Eventf(check, nil, corev1.EventTypeNormal, "Released", "Release", "Fleetwright has given up its claim")
	}
	return err
}
