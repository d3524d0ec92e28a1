package capi

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// ClaimState says who runs a MachineHealthCheck.
type ClaimState int

const (
	// Unclaimed means that Cluster API's controller runs the health check.
	Unclaimed ClaimState = iota
	// ClaimPending means that Fleetwright has paused it, and Cluster API's controller may still be in its last reconcile.
	ClaimPending
	// Claimed means that Fleetwright runs it.
	Claimed
	// PausedByOthers means that somebody else has paused it, so nobody runs it.
	PausedByOthers
)

// ClaimStateOf reports whether Fleetwright, Cluster API or nobody runs this MachineHealthCheck.
func ClaimStateOf(check *clusterv1.MachineHealthCheck) ClaimState {
	pausedBy, isPaused := check.Annotations[clusterv1.PausedAnnotation]
	if !isPaused {
		return Unclaimed
	}
	if pausedBy != v1alpha1.ClaimPauseValue {
		return PausedByOthers
	}
	// Cluster API's controller reconciles a health check serially, and stores Paused=False before
	// it evaluates again. So while Paused is True, none of its reconciles is running.
	if !conditions.IsTrue(check, clusterv1.PausedCondition) {
		return ClaimPending
	}
	return Claimed
}

// ClaimantOf names the policy that has claimed a health check, or is empty.
func ClaimantOf(check *clusterv1.MachineHealthCheck) string {
	if check.Annotations[clusterv1.PausedAnnotation] != v1alpha1.ClaimPauseValue {
		return ""
	}
	return check.Annotations[v1alpha1.ClaimedByAnnotation]
}
