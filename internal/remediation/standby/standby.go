// Package standby builds the MachineHealthCheck that stands beside each claimed health check.
// Cluster API's controller runs it, with longer timeouts, on the Machines that have no
// incident. A running manager labels a failed Machine long before those timeouts end, so
// the standby repairs only what no manager has seen.
package standby

import (
	"fmt"
	"math"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

const defaultAfter = 30 * time.Minute

// IsEnabled reports whether a policy wants standbys at all.
func IsEnabled(policy *v1alpha1.RemediationPolicySpec) bool {
	return ptr.Deref(policy.Standby.Enabled, true)
}

// After returns how much longer a standby's timeouts normally are.
func After(policy *v1alpha1.RemediationPolicySpec) time.Duration {
	return policy.Standby.After.Or(defaultAfter)
}

// Input is what a standby is built from.
type Input struct {
	// Check is the user's health check. It must be valid, and Forbidden must return nothing for it.
	Check  *clusterv1.MachineHealthCheck
	Policy *v1alpha1.RemediationPolicySpec
	// Machines are all the Machines of the cluster.
	Machines []*clusterv1.Machine
	// Verdicts are the health check's verdicts by Machine name. There are none while the Node data is stale.
	Verdicts map[string]mhc.Verdict
	// Delay is added to every timeout.
	Delay time.Duration
	// MostAtOnce is the most failures that the policy repairs at once.
	MostAtOnce int
}

// Spec returns the spec of a standby.
func Spec(in Input) clusterv1.MachineHealthCheckSpec {
	spec := *in.Check.Spec.DeepCopy()
	spec.Selector.MatchExpressions = append(spec.Selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key:      v1alpha1.IncidentLabel,
		Operator: metav1.LabelSelectorOpDoesNotExist,
	})
	spec.Selector.MatchExpressions = append(spec.Selector.MatchExpressions, exclusions(in)...)
	lengthenTimeouts(&spec.Checks, in.Delay)
	spec.Remediation.TriggerIf = triggerIf(in)
	return spec
}

func lengthenTimeouts(checks *clusterv1.MachineHealthCheckChecks, delay time.Duration) {
	longer := func(seconds int32) *int32 {
		return new(int32(min(float64(seconds)+math.Ceil(delay.Seconds()), math.MaxInt32)))
	}

	// Zero turns the check of a Node's startup off.
	startup := ptr.Deref(checks.NodeStartupTimeoutSeconds, clusterv1.DefaultNodeStartupTimeoutSeconds)
	if startup > 0 {
		checks.NodeStartupTimeoutSeconds = longer(startup)
	}
	for i := range checks.UnhealthyNodeConditions {
		condition := &checks.UnhealthyNodeConditions[i]
		condition.TimeoutSeconds = longer(ptr.Deref(condition.TimeoutSeconds, 0))
	}
	for i := range checks.UnhealthyMachineConditions {
		condition := &checks.UnhealthyMachineConditions[i]
		condition.TimeoutSeconds = longer(ptr.Deref(condition.TimeoutSeconds, 0))
	}
}

// triggerIf allows no more repairs than the policy would make at once, and no more than the user's triggerIf allows.
func triggerIf(in Input) clusterv1.MachineHealthCheckRemediationTriggerIf {
	least := int32(0)
	most := int32(min(in.MostAtOnce, math.MaxInt32)) //nolint:gosec // It is bounded.
	if hasOwnLimit(in.Check) {
		usersLeast, usersMost := remainingRange(in)
		least = usersLeast
		most = min(most, usersMost)
	}

	switch {
	case least > most:
		most = 0
	case least > 1:
		return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: fmt.Sprintf("[%d-%d]", least, most)}
	}
	return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyLessThanOrEqualTo: new(intstr.FromInt32(most))}
}

// remainingRange returns the range of the user's triggerIf, less the unhealthy Machines that have
// an incident. The user's health check counts those Machines, and the standby cannot see them.
func remainingRange(in Input) (least, most int32) {
	var targets, unhealthyWithIncident int32
	for _, machine := range in.Machines {
		if !mhc.Selects(in.Check, machine) || mhc.IsExempt(machine) {
			continue
		}
		targets++

		verdict, hasVerdict := in.Verdicts[machine.Name]
		isHealthy := hasVerdict && verdict.Outcome == mhc.Healthy
		if HasIncidentLabel(machine) && !isHealthy && !isAboutToGo(machine) {
			unhealthyWithIncident++
		}
	}
	usersLeast, usersMost := mhc.TriggerRange(in.Check, targets)
	return usersLeast, max(0, usersMost-unhealthyWithIncident)
}

// isAboutToGo reports whether a Machine is being deleted, or its owner has been asked to replace it.
// To count such a Machine would leave the standby without room if the manager died now.
func isAboutToGo(machine *clusterv1.Machine) bool {
	return machine.DeletionTimestamp != nil || conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition)
}

// hasOwnLimit reports whether the user's triggerIf can ever hold a repair back.
func hasOwnLimit(check *clusterv1.MachineHealthCheck) bool {
	triggerIf := check.Spec.Remediation.TriggerIf
	everyMachine := intstr.FromString("100%")
	return triggerIf.UnhealthyInRange != "" || ptr.Deref(triggerIf.UnhealthyLessThanOrEqualTo, everyMachine) != everyMachine
}
