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

// signalReason is that of a verdict that no health check gave.
const signalReason = "FleetwrightSignal"

// MachineChange changes a Machine's conditions.
type MachineChange func(*clusterv1.Machine)

// PatchMachine returns the Machine as it then is. It writes under optimistic lock, so that a
// stale cache can neither repeat a request nor miss a skip annotation.
func PatchMachine(ctx context.Context, hub client.Client, machine *clusterv1.Machine, marks ...MachineChange) (*clusterv1.Machine, error) {
	// Nearly every call changes nothing, so only the conditions are copied to find that out.
	marked := new(*machine)
	marked.Status.Conditions, marked.Status.Deprecated = slices.Clone(machine.Status.Conditions), machine.Status.Deprecated.DeepCopy()
	for _, mark := range marks {
		mark(marked)
	}
	if slices.Equal(machine.Status.Conditions, marked.Status.Conditions) && equality.Semantic.DeepEqual(machine.Status.Deprecated, marked.Status.Deprecated) ||
		equality.Semantic.DeepEqual(machine.Status, marked.Status) {
		return machine, nil
	}
	marked = marked.DeepCopy()
	if err := hub.Status().Patch(ctx, marked, reconcile.OptimisticPatch(machine)); err != nil {
		return machine, errors.Wrapf(client.IgnoreNotFound(err), "writing the conditions of Machine %s", machine.Name)
	}
	return marked, nil
}

// MarkHealthy also withdraws every request, or the owner could still delete.
func MarkHealthy(machine *clusterv1.Machine) {
	conditions.Set(machine, metav1.Condition{
		Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionTrue, Reason: clusterv1.MachineHealthCheckSucceededReason,
	})
	legacy.MarkTrue(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition)
	ClearOwnerRemediation(machine)
	ClearExternalRemediation(machine)
}

// MarkUnhealthy writes a health check's verdict.
func MarkUnhealthy(verdict mhc.Verdict) MachineChange {
	return func(machine *clusterv1.Machine) {
		message := condition.Clip(verdict.Message)
		conditions.Set(machine, metav1.Condition{
			Type: clusterv1.MachineHealthCheckSucceededCondition, Status: metav1.ConditionFalse, Reason: verdict.Reason, Message: message,
		})
		legacy.MarkFalse(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition, verdict.LegacyReason, clusterv1.ConditionSeverityWarning, "%s", message)
	}
}

// MarkSignalled writes a verdict for a signal, since no owner or remediator acts without one.
func MarkSignalled(message string) MachineChange {
	return MarkUnhealthy(mhc.Verdict{Reason: signalReason, LegacyReason: signalReason, Message: message})
}

// ClearSignalled undoes Signalled.
func ClearSignalled(machine *clusterv1.Machine) {
	if conditions.GetReason(machine, clusterv1.MachineHealthCheckSucceededCondition) == signalReason {
		ClearUnhealthy(machine)
	}
}

// ClearUnhealthy undoes Unhealthy, for a Machine that no health check looks at any more.
func ClearUnhealthy(machine *clusterv1.Machine) {
	if conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) {
		conditions.Delete(machine, clusterv1.MachineHealthCheckSucceededCondition)
		legacy.Delete(machine, clusterv1.MachineHealthCheckSucceededV1Beta1Condition)
	}
}

// RequestOwnerRemediation asks the owner for a replacement.
func RequestOwnerRemediation(machine *clusterv1.Machine) {
	conditions.Set(machine, metav1.Condition{
		Type: clusterv1.MachineOwnerRemediatedCondition, Status: metav1.ConditionFalse,
		Reason: clusterv1.MachineOwnerRemediatedWaitingForRemediationReason, Message: "Fleetwright has asked for a replacement",
	})
	legacy.MarkFalse(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition, clusterv1.WaitingForRemediationV1Beta1Reason, clusterv1.ConditionSeverityWarning, "")
}

// ClearOwnerRemediation undoes ForOwner.
func ClearOwnerRemediation(machine *clusterv1.Machine) {
	if conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition) {
		conditions.Delete(machine, clusterv1.MachineOwnerRemediatedCondition)
	}
	if legacy.IsFalse(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition) {
		legacy.Delete(machine, clusterv1.MachineOwnerRemediatedV1Beta1Condition)
	}
}

// MarkExternalRemediation says how the request to a remediator stands.
func MarkExternalRemediation(reason, message string) MachineChange {
	return func(machine *clusterv1.Machine) {
		conditions.Set(machine, metav1.Condition{
			Type: clusterv1.MachineExternallyRemediatedCondition, Status: metav1.ConditionFalse, Reason: reason, Message: condition.Clip(message),
		})
	}
}

// ClearExternalRemediation undoes External.
func ClearExternalRemediation(machine *clusterv1.Machine) {
	conditions.Delete(machine, clusterv1.MachineExternallyRemediatedCondition)
}
