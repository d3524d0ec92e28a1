package capi

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	legacy "sigs.k8s.io/cluster-api/util/conditions/deprecated/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// signalReason marks a verdict that was given for a signal, and not by a health check.
const signalReason = "FleetwrightSignal"

// MachineChange changes a Machine's conditions.
type MachineChange func(*clusterv1.Machine)

// PatchMachine applies changes to a Machine's conditions, and returns the Machine as it then is. It
// writes under optimistic lock, so that a stale cache can neither repeat a request nor miss a skip annotation.
func PatchMachine(ctx context.Context, hub client.Client, machine *clusterv1.Machine, changes ...MachineChange) (*clusterv1.Machine, error) {
	// Nearly every call changes nothing, so only the conditions are copied to find that out.
	changed := new(*machine)
	changed.Status.Conditions = slices.Clone(machine.Status.Conditions)
	changed.Status.Deprecated = machine.Status.Deprecated.DeepCopy()
	for _, change := range changes {
		change(changed)
	}
	if hasSameConditions(machine, changed) {
		return machine, nil
	}

	changed = changed.DeepCopy()
	if err := hub.Status().Patch(ctx, changed, reconcile.OptimisticPatch(machine)); err != nil {
		return machine, errors.Wrapf(client.IgnoreNotFound(err), "writing the conditions of Machine %s", machine.Name)
	}
	return changed, nil
}

// hasSameConditions compares both generations of conditions. It tries the quick comparison first.
func hasSameConditions(a, b *clusterv1.Machine) bool {
	hasSameCurrent := slices.Equal(a.Status.Conditions, b.Status.Conditions) || equality.Semantic.DeepEqual(a.Status.Conditions, b.Status.Conditions)
	return hasSameCurrent && equality.Semantic.DeepEqual(a.Status.Deprecated, b.Status.Deprecated)
}

// MarkHealthy writes that the health checks pass. It also withdraws every request, or the owner could still delete the Machine.
func MarkHealthy(machine *clusterv1.Machine) {
	conditions.Set(machine, metav1.Condition{
		Type:   clusterv1.MachineHealthCheckSucceededCondition,
		Status: metav1.ConditionTrue,
		Reason: clusterv1.MachineHealthCheckSucceededReason,
	})
	legacy.MarkTrue(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition)
	ClearOwnerRemediation(machine)
	ClearExternalRemediation(machine)
}

// MarkUnhealthy writes that a health check has failed.
func MarkUnhealthy(verdict mhc.Verdict) MachineChange {
	return func(machine *clusterv1.Machine) {
		message := condition.Clip(verdict.Message)
		conditions.Set(machine, metav1.Condition{
			Type:    clusterv1.MachineHealthCheckSucceededCondition,
			Status:  metav1.ConditionFalse,
			Reason:  verdict.Reason,
			Message: message,
		})
		legacy.MarkFalse(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition, verdict.LegacyReason,
			clusterv1.ConditionSeverityWarning, "%s", message)
	}
}

// MarkSignalled writes a verdict for a signal, since no owner or remediator acts without a verdict.
func MarkSignalled(message string) MachineChange {
	return MarkUnhealthy(mhc.Verdict{Reason: signalReason, LegacyReason: signalReason, Message: message})
}

// ClearSignalled undoes MarkSignalled.
func ClearSignalled(machine *clusterv1.Machine) {
	if conditions.GetReason(machine, clusterv1.MachineHealthCheckSucceededCondition) == signalReason {
		ClearUnhealthy(machine)
	}
}

// ClearUnhealthy undoes MarkUnhealthy, for a Machine that no health check looks at any more.
func ClearUnhealthy(machine *clusterv1.Machine) {
	if conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) {
		conditions.Delete(machine, clusterv1.MachineHealthCheckSucceededCondition)
		legacy.Delete(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition)
	}
}

// RequestOwnerRemediation asks the owner for a replacement.
func RequestOwnerRemediation(machine *clusterv1.Machine) {
	conditions.Set(machine, metav1.Condition{
		Type:    clusterv1.MachineOwnerRemediatedCondition,
		Status:  metav1.ConditionFalse,
		Reason:  clusterv1.MachineOwnerRemediatedWaitingForRemediationReason,
		Message: "Fleetwright has asked for a replacement",
	})
	legacy.MarkFalse(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition, clusterv1.WaitingForRemediationV1Beta1Reason,
		clusterv1.ConditionSeverityWarning, "")
}

// ClearOwnerRemediation undoes RequestOwnerRemediation.
func ClearOwnerRemediation(machine *clusterv1.Machine) {
	if conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		conditions.Delete(machine, clusterv1.MachineOwnerRemediatedCondition)
	}
	if legacy.IsFalse(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition) {
		legacy.Delete(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition)
	}
}

// MarkExternalRemediation writes the state of an external remediation request.
func MarkExternalRemediation(reason, message string) MachineChange {
	return func(machine *clusterv1.Machine) {
		conditions.Set(machine, metav1.Condition{
			Type:    clusterv1.MachineExternallyRemediatedCondition,
			Status:  metav1.ConditionFalse,
			Reason:  reason,
			Message: condition.Clip(message),
		})
	}
}

// ClearExternalRemediation undoes MarkExternalRemediation.
func ClearExternalRemediation(machine *clusterv1.Machine) {
	conditions.Delete(machine, clusterv1.MachineExternallyRemediatedCondition)
}
