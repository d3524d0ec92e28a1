package health

// This file writes the status of a claimed health check as Cluster API's controller
// would, in both generations of its conditions.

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

// writeCheckStatus leaves the Paused condition to Cluster API's controller.
func (p *pass) writeCheckStatus(ctx context.Context, check *clusterv1.MachineHealthCheck, result mhc.Result) error {
	updated := check.DeepCopy()
	status := &updated.Status
	status.ObservedGeneration = check.Generation
	status.Targets = slices.Sorted(maps.Keys(result.Verdicts))
	status.ExpectedMachines = &result.Expected
	status.CurrentHealthy = &result.Healthy
	status.RemediationsAllowed = &result.RemediationsAllowed
	setRemediationAllowed(updated, result.Restriction)
	for _, failure := range externalFailures {
		p.setExternalFailure(updated, failure)
	}
	if reflect.DeepEqual(&check.Status, &updated.Status) {
		return nil
	}

	err := p.hub.Client.Status().Patch(ctx, updated, reconcile.OptimisticPatch(check))
	return errors.Wrapf(client.IgnoreNotFound(err), "writing the status of MachineHealthCheck %s", check.Name)
}

func setRemediationAllowed(check *clusterv1.MachineHealthCheck, restriction string) {
	if restriction == "" {
		legacy.MarkTrue(check, clusterv1.RemediationAllowedV1Beta1Condition)
		conditions.Set(check, metav1.Condition{
			Type:   clusterv1.MachineHealthCheckRemediationAllowedCondition,
			Status: metav1.ConditionTrue,
			Reason: clusterv1.MachineHealthCheckRemediationAllowedReason,
		})
		return
	}

	legacy.MarkFalse(check, clusterv1.RemediationAllowedV1Beta1Condition, clusterv1.TooManyUnhealthyV1Beta1Reason,
		clusterv1.ConditionSeverityWarning, "%s", restriction)
	conditions.Set(check, metav1.Condition{
		Type:    clusterv1.MachineHealthCheckRemediationAllowedCondition,
		Status:  metav1.ConditionFalse,
		Reason:  clusterv1.MachineHealthCheckTooManyUnhealthyReason,
		Message: restriction,
	})
}

// externalFailure is a way in which an external remediation request fails. Cluster API reports it
// on the Machine, and on the health check in a condition that exists only in v1beta1.
type externalFailure struct {
	machineReason  string
	checkCondition clusterv1.ConditionType
	checkReason    string
}

var externalFailures = []externalFailure{
	{
		machineReason:  clusterv1.MachineExternallyRemediatedRemediationTemplateNotFoundReason,
		checkCondition: clusterv1.ExternalRemediationTemplateAvailableV1Beta1Condition,
		checkReason:    clusterv1.ExternalRemediationTemplateNotFoundV1Beta1Reason,
	},
	{
		machineReason:  clusterv1.MachineExternallyRemediatedRemediationRequestCreationFailedReason,
		checkCondition: clusterv1.ExternalRemediationRequestAvailableV1Beta1Condition,
		checkReason:    clusterv1.ExternalRemediationRequestCreationFailedV1Beta1Reason,
	},
}

// setExternalFailure copies a failure from the first Machine that shows it to the health check, or clears it.
func (p *pass) setExternalFailure(check *clusterv1.MachineHealthCheck, failure externalFailure) {
	for _, name := range check.Status.Targets {
		machine := p.view.Report.Findings[name].Machine
		remediated := conditions.Get(machine, clusterv1.MachineExternallyRemediatedCondition)
		if remediated != nil && remediated.Reason == failure.machineReason {
			legacy.MarkFalse(check, failure.checkCondition, failure.checkReason, clusterv1.ConditionSeverityError, "%s", remediated.Message)
			return
		}
	}
	legacy.Delete(check, failure.checkCondition)
}
