package policy

// This file words the state of one Cluster for its policy's status.

import (
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

func awaitedPolicyState(c *state.ClusterPolicy) condition.State {
	hold := c.AwaitedPolicyHold()
	return condition.Stalled.Because(hold.Reason, "%s", hold.Message)
}

// governedState returns the state of a Cluster that has a policy. stale may be nil.
func governedState(c *state.ClusterPolicy, stale *state.StaleReason) condition.State {
	if c.Held != nil {
		return condition.Unknown.Because(c.Held.Reason, "%s", c.Held.Message)
	}

	var pausedByOthers *clusterv1.MachineHealthCheck
	for _, check := range c.Checks {
		if err := mhc.Validate(check); err != nil {
			return condition.Stalled.Because(v1alpha1.InvalidHealthCheckReason, "MachineHealthCheck %s is not evaluated: %s", check.Name, err)
		}
		claim := capi.ClaimStateOf(check)
		switch {
		case claim == capi.PausedByOthers:
			pausedByOthers = check
		case c.LacksRightsFor(check):
			return condition.Stalled.Because(v1alpha1.RequestForbiddenReason,
				"MachineHealthCheck %s is left to Cluster API's controller, since the manager may not %s: "+
					"grant that in a ClusterRole with the label fleetwright.dev/aggregate-to-manager=true", check.Name, c.MissingRights[check.Name])
		case c.Enforcing() && !isClaimedBy(check, state.ReferenceTo(c.Policy)):
			return condition.Progressing.Because(v1alpha1.ClaimPendingReason,
				"Waiting for Cluster API's controller to let go of MachineHealthCheck %s, which takes it up to 15s", check.Name)
		case !c.Enforcing() && claim != capi.Unclaimed:
			return condition.Progressing.Because(v1alpha1.ReleasePendingReason, "Handing MachineHealthCheck %s back", check.Name)
		}
	}

	// A first connection is not reported, or every restart would rewrite the status twice.
	if stale != nil && !stale.IsConnecting() {
		return condition.Unknown.Because(stale.Reason, "%s", stale.Message)
	}
	if pausedByOthers != nil {
		return condition.Unknown.Because(v1alpha1.HealthCheckPausedReason,
			"MachineHealthCheck %s was paused by somebody else: remove its annotation %s to have it evaluated", pausedByOthers.Name, clusterv1.PausedAnnotation)
	}
	return condition.State{Phase: condition.Ready}
}

func isClaimedBy(check *clusterv1.MachineHealthCheck, policy v1alpha1.PolicyReference) bool {
	return capi.ClaimStateOf(check) == capi.Claimed && capi.ClaimantOf(check) == policy.String()
}
