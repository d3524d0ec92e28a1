// Package standby builds the MachineHealthCheck that stands beside each claimed one.
// Cluster API's controller runs it, with longer timeouts, on the Machines that have no
// incident. A living manager labels a failed Machine long before those timeouts end, so
// the standby repairs only what no manager has seen.
package standby

import (
	"fmt"
	"math"
	"slices"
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
	// Check is the user's. It must be valid, and Forbidden must have nothing against it.
	Check  *clusterv1.MachineHealthCheck
	Policy *v1alpha1.RemediationPolicySpec
	// Machines are all the cluster's, and Verdicts are the health check's on them, if there are any.
	Machines []*clusterv1.Machine
	Verdicts map[string]mhc.Verdict
	// Delay is added to every timeout.
	Delay time.Duration
	// MostAtOnce is the most failures that the policy repairs at once.
	MostAtOnce int
}

// Spec returns the standby's.
func Spec(in Input) clusterv1.MachineHealthCheckSpec {
	spec := *in.Check.Spec.DeepCopy()
	spec.Selector.MatchExpressions = append(spec.Selector.MatchExpressions, metav1.LabelSelectorRequirement{
		Key: v1alpha1.IncidentLabel, Operator: metav1.LabelSelectorOpDoesNotExist,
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
	// Zero turns the check of a Node's start off.
	if startup := ptr.Deref(checks.NodeStartupTimeoutSeconds, clusterv1.DefaultNodeStartupTimeoutSeconds); startup > 0 {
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

// triggerIf allows no more than the policy would repair at once, nor than the user's
// triggerIf does. The user's also counts the Machines that have an incident, which the standby cannot see.
func triggerIf(in Input) clusterv1.MachineHealthCheckRemediationTriggerIf {
	least, most := int32(0), int32(min(in.MostAtOnce, math.MaxInt32)) //nolint:gosec // It is bounded.
	if hasOwnLimit(in.Check) {
		targets := slices.DeleteFunc(slices.Clone(in.Machines), func(machine *clusterv1.Machine) bool {
			return !mhc.Selects(in.Check, machine) || mhc.IsExempt(machine)
		})
		usersLeast, usersMost := mhc.TriggerRange(in.Check, int32(len(targets))) //nolint:gosec // It counts Machines.
		for _, machine := range targets {
			verdict, judged := in.Verdicts[machine.Name]
			isSick := !judged || verdict.Outcome != mhc.Healthy
			if HasIncidentLabel(machine) && isSick && !isWithOwner(machine) {
				usersMost--
			}
		}
		least, most = usersLeast, max(0, min(most, usersMost))
	}
	switch {
	case least > most:
		most = 0
	case least > 1:
		return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyInRange: fmt.Sprintf("[%d-%d]", least, most)}
	}
	return clusterv1.MachineHealthCheckRemediationTriggerIf{UnhealthyLessThanOrEqualTo: new(intstr.FromInt32(most))}
}

// isWithOwner reports whether a Machine will soon be gone. To count it would leave the standby without room if the manager died now.
func isWithOwner(machine *clusterv1.Machine) bool {
	return machine.DeletionTimestamp != nil || conditions.IsFalse(machine, clusterv1.MachineOwnerRemediatedCondition)
}

func hasOwnLimit(check *clusterv1.MachineHealthCheck) bool {
	triggerIf, everyMachine := check.Spec.Remediation.TriggerIf, intstr.FromString("100%")
	return triggerIf.UnhealthyInRange != "" || ptr.Deref(triggerIf.UnhealthyLessThanOrEqualTo, everyMachine) != everyMachine
}
