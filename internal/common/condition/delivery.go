package condition

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// DeliveryWait returns what the delivery of a ClusterAddon waits for, or "". A status that an
// earlier release stored has only the reason, until the new manager has tried the cluster.
func DeliveryWait(status *v1alpha1.ClusterAddonStatus) v1alpha1.DeliveryWait {
	ready := meta.FindStatusCondition(status.Conditions, v1alpha1.ReadyCondition)
	if status.WaitingFor != "" || ready == nil {
		return status.WaitingFor
	}
	switch {
	case IsCutOff(ready.Reason):
		return v1alpha1.WaitingForCluster
	case ready.Reason == v1alpha1.ConnectingReason:
		return v1alpha1.WaitingForFirstConnection
	case ready.Reason == v1alpha1.WaitingForControlPlaneReason:
		return v1alpha1.WaitingForControlPlane
	case ready.Reason == v1alpha1.WaitingForConfirmationReason:
		return v1alpha1.WaitingForPruneConfirmation
	}
	return ""
}
