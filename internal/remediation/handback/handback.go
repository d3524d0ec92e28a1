// Package handback returns health checks to Cluster API's controller. The manager does that
// when a policy stops governing a Cluster. The command line does it without a manager.
package handback

import (
	"context"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// IsHeld reports whether an open incident is keeping a Machine from a repair that Cluster API's
// controller would make. It goes by the incident, since a move drops the Machine's conditions.
func IsHeld(incident *v1alpha1.Remediation, machine *clusterv1.Machine) bool {
	spec := &incident.Spec
	if spec.Mode != v1alpha1.ModeEnforce || machine.DeletionTimestamp != nil || mhc.IsExempt(machine) {
		return false
	}

	step := spec.RunningStep()
	isQuarantinedOrPowerCycling := step != nil && (step.Action == v1alpha1.ActionQuarantine || step.Action == v1alpha1.ActionPowerCycle)
	if isQuarantinedOrPowerCycling {
		return true
	}

	incidentShowsFailure := spec.HasFailedHealthCheck() && spec.ClearSince == nil
	machineShowsFailure := conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
	return (incidentShowsFailure || machineShowsFailure) && !spec.IsAsking()
}

// HasOurSkip reports whether a hand-back has given a Machine the skip-remediation annotation.
func HasOurSkip(machine *clusterv1.Machine) bool {
	return machine.Annotations[clusterv1.MachineSkipRemediationAnnotation] == v1alpha1.ClaimPauseValue
}

// SetSkip gives a Machine Fleetwright's skip-remediation annotation, or removes the annotation.
func SetSkip(ctx context.Context, hub client.Client, machine *clusterv1.Machine, skip bool) error {
	patch := reconcile.OptimisticPatch(machine)
	if skip {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation, v1alpha1.ClaimPauseValue)
	} else {
		delete(machine.Annotations, clusterv1.MachineSkipRemediationAnnotation)
	}
	err := hub.Patch(ctx, machine, patch)
	return errors.Wrapf(err, "annotating Machine %s", machine.Name)
}

// Release removes Fleetwright's annotations from a health check, and reports whether there were any.
// It never removes somebody else's pause.
func Release(ctx context.Context, hub client.Client, check *clusterv1.MachineHealthCheck) (bool, error) {
	patch := reconcile.OptimisticPatch(check)
	annotationsBefore := len(check.Annotations)
	delete(check.Annotations, v1alpha1.ClaimedInAnnotation)
	delete(check.Annotations, v1alpha1.ClaimedByAnnotation)
	if capi.ClaimStateOf(check) != capi.PausedByOthers {
		delete(check.Annotations, clusterv1.PausedAnnotation)
	}
	if len(check.Annotations) == annotationsBefore {
		return false, nil
	}

	if err := hub.Patch(ctx, check, patch); err != nil {
		return false, errors.WithStack(err)
	}
	return true, nil
}
