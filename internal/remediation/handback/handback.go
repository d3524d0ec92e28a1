// Package handback returns health checks to Cluster API's own controller. The manager
// does that when a policy lets go, and the command line when no manager need run.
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
	if step != nil && (step.Action == v1alpha1.ActionQuarantine || step.Action == v1alpha1.ActionPowerCycle) {
		return true
	}
	hasFailed := spec.HasFailedHealthCheck() && spec.ClearSince == nil || conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
	return hasFailed && !spec.IsAsking()
}

// HasOurSkip reports whether a hand-back has kept a Machine from Cluster API's controller.
func HasOurSkip(machine *clusterv1.Machine) bool {
	return machine.Annotations[clusterv1.MachineSkipRemediationAnnotation] == v1alpha1.ClaimPauseValue
}

// SetSkip gives a Machine our own skip-remediation annotation, or takes it off.
func SetSkip(ctx context.Context, hub client.Client, machine *clusterv1.Machine, skip bool) error {
	patch := reconcile.OptimisticPatch(machine)
	if delete(machine.Annotations, clusterv1.MachineSkipRemediationAnnotation); skip {
		metav1.SetMetaDataAnnotation(&machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation, v1alpha1.ClaimPauseValue)
	}
	return errors.Wrapf(hub.Patch(ctx, machine, patch), "annotating Machine %s", machine.Name)
}

// Release removes our annotations from a health check, and never somebody else's pause.
func Release(ctx context.Context, hub client.Client, check *clusterv1.MachineHealthCheck) (released bool, _ error) {
	count, patch := len(check.Annotations), reconcile.OptimisticPatch(check)
	delete(check.Annotations, v1alpha1.ClaimedInAnnotation)
	delete(check.Annotations, v1alpha1.ClaimedByAnnotation)
	if capi.ClaimStateOf(check) != capi.PausedByOthers {
		delete(check.Annotations, clusterv1.PausedAnnotation)
	}
	if len(check.Annotations) == count {
		return false, nil
	}
	err := hub.Patch(ctx, check, patch)
	return err == nil, errors.WithStack(err)
}
