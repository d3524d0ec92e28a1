package health

// This file writes on health checks what Cluster API's controller would, in both
// generations of its conditions.

import (
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	legacy "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// writeCheckStatus leaves the Paused condition to stock.
func (p *pass) writeCheckStatus(ctx context.Context, check *clusterv1.MachineHealthCheck, result mhc.Result) error {
	updated := check.DeepCopy()
	status := &updated.Status
	status.ObservedGeneration = check.Generation
	status.Targets = slices.Sorted(maps.Keys(result.Verdicts))
	status.ExpectedMachines, status.CurrentHealthy, status.RemediationsAllowed = &result.Expected, &result.Healthy, &result.RemediationsAllowed
	setRemediationAllowed(updated, result.Restriction)
	p.setExternalAvailable(updated)
	if reflect.DeepEqual(&check.Status, &updated.Status) {
		return nil
	}
	if err := p.Client.Status().Patch(ctx, updated, reconcile.OptimisticPatch(check)); err != nil {
		return errors.Wrapf(client.IgnoreNotFound(err), "writing the status of MachineHealthCheck %s", check.Name)
	}
	return nil
}

func setRemediationAllowed(check *clusterv1.MachineHealthCheck, restriction string) {
	allowed := metav1.Condition{
		Type: clusterv1.MachineHealthCheckRemediationAllowedCondition, Status: metav1.ConditionTrue, Reason: clusterv1.MachineHealthCheckRemediationAllowedReason,
	}
	if restriction == "" {
		legacy.MarkTrue(check, clusterv1.RemediationAllowedV1Beta1Condition)
	} else {
		allowed.Status, allowed.Reason, allowed.Message = metav1.ConditionFalse, clusterv1.MachineHealthCheckTooManyUnhealthyReason, restriction
		legacy.MarkFalse(check, clusterv1.RemediationAllowedV1Beta1Condition, clusterv1.TooManyUnhealthyV1Beta1Reason, clusterv1.ConditionSeverityWarning, "%s", restriction)
	}
	conditions.Set(check, allowed)
}

// setExternalAvailable writes the two conditions that exist only in v1beta1, from what the Machines say.
func (p *pass) setExternalAvailable(check *clusterv1.MachineHealthCheck) {
	set := func(kind clusterv1.ConditionType, reason, machineReason string) {
		for _, name := range check.Status.Targets {
			if mark := conditions.Get(p.Report.Findings[name].Machine, clusterv1.MachineExternallyRemediatedCondition); mark != nil && mark.Reason == machineReason {
				legacy.MarkFalse(check, kind, reason, clusterv1.ConditionSeverityError, "%s", mark.Message)
				return
			}
		}
		legacy.Delete(check, kind)
	}
	set(clusterv1.ExternalRemediationTemplateAvailableV1Beta1Condition, clusterv1.ExternalRemediationTemplateNotFoundV1Beta1Reason,
		clusterv1.MachineExternallyRemediatedRemediationTemplateNotFoundReason)
	set(clusterv1.ExternalRemediationRequestAvailableV1Beta1Condition, clusterv1.ExternalRemediationRequestCreationFailedV1Beta1Reason,
		clusterv1.MachineExternallyRemediatedRemediationRequestCreationFailedReason)
}
