package capi

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// ClaimState says whose a MachineHealthCheck is.
type ClaimState int

// The states of a claim.
const (
	Unclaimed ClaimState = iota
	// ClaimPending has our pause, but stock may still be in its last pass.
	ClaimPending
	Claimed
	// PausedByOthers is nobody's: neither stock nor Fleetwright evaluates it.
	PausedByOthers
)

// ClaimStateOf returns a health check's.
func ClaimStateOf(check *clusterv1.MachineHealthCheck) ClaimState {
	switch value, paused := check.Annotations[clusterv1.PausedAnnotation]; {
	case !paused:
		return Unclaimed
	case value != v1alpha1.ClaimPauseValue:
		return PausedByOthers
	// Stock handles a health check serially, and stores Paused=False before it
	// evaluates again. So while Paused is True, none of its passes is running.
	case !conditions.IsTrue(check, clusterv1.PausedCondition):
		return ClaimPending
	}
	return Claimed
}

// ClaimantOf names the policy that holds a health check, or is empty.
func ClaimantOf(check *clusterv1.MachineHealthCheck) string {
	if check.Annotations[clusterv1.PausedAnnotation] != v1alpha1.ClaimPauseValue {
		return ""
	}
	return check.Annotations[v1alpha1.ClaimedByAnnotation]
}
