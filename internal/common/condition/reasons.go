package condition

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// IsCutOff reports whether a reason means that the manager cannot reach a cluster, or that
// the cluster it reaches belongs to another Cluster.
func IsCutOff(reason string) bool {
	return slices.Contains([]string{
		v1alpha1.ClusterUnreachableReason,
		v1alpha1.CredentialsRejectedReason,
		v1alpha1.KubeconfigMissingReason,
		v1alpha1.KubeconfigRefusedReason,
		v1alpha1.NodesStaleReason,
		v1alpha1.NoReplicaReason,
		v1alpha1.OwnedElsewhereReason,
	}, reason)
}

// NeedsAPerson reports whether an incident with this reason makes no progress until a person acts.
func NeedsAPerson(reason string) bool {
	return slices.Contains([]string{
		v1alpha1.WaitingForApprovalReason,
		v1alpha1.BreakerOpenReason,
		v1alpha1.ReplacementsStoppedReason,
		v1alpha1.QuarantinedReason,
		v1alpha1.OutOfStepsReason,
		v1alpha1.NoOwnerReason,
		v1alpha1.ExternalRequestFailedReason,
	}, reason)
}
