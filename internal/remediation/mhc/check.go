package mhc

import (
	"fmt"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
)

// Result is the evaluation of one MachineHealthCheck.
type Result struct {
	// Verdicts has the verdict on every targeted Machine, by the Machine's name.
	Verdicts map[string]Verdict
	// Expected counts the targeted Machines.
	Expected int32
	// Healthy counts the targeted Machines whose outcome is Healthy.
	Healthy int32
	// Restriction says why triggerIf forbids remediation, or is empty.
	Restriction string
	// RemediationsAllowed is how many more Machines may become unhealthy before triggerIf forbids remediation.
	RemediationsAllowed int32
}

// Evaluate judges each of a cluster's Machines that a health check targets, and applies the check's triggerIf.
func Evaluate(check *clusterv1.MachineHealthCheck, cluster *clusterv1.Cluster, subjects []Subject, now time.Time) (Result, error) {
	selector, err := selectorOf(check)
	if err != nil {
		return Result{}, err
	}

	result := Result{Verdicts: map[string]Verdict{}}
	for _, subject := range subjects {
		if !selector.Matches(labels.Set(subject.Machine.Labels)) || IsExempt(subject.Machine) {
			continue
		}
		verdict := Judge(check.Spec.Checks, cluster, subject, now)
		result.Verdicts[subject.Machine.Name] = verdict
		result.Expected++
		if verdict.Outcome == Healthy {
			result.Healthy++
		}
	}

	allowed, err := parseTriggerIf(check.Spec.Remediation.TriggerIf, result.Expected)
	if err != nil {
		return Result{}, err
	}
	unhealthy := result.Expected - result.Healthy
	if unhealthy < allowed.least || unhealthy > allowed.most {
		result.Restriction = fmt.Sprintf("%d of %d Machines are unhealthy, starting or being deleted, and triggerIf allows remediation only at %s",
			unhealthy, result.Expected, allowed.description)
		return result, nil
	}
	result.RemediationsAllowed = allowed.most - unhealthy
	return result, nil
}

// Validate returns an error if a health check cannot be evaluated.
func Validate(check *clusterv1.MachineHealthCheck) error {
	_, err := Evaluate(check, nil, nil, time.Time{})
	return err
}

// NeverRepairs says why a health check can repair none of the Machines that it last counted, or is empty.
func NeverRepairs(check *clusterv1.MachineHealthCheck) string {
	expected := ptr.Deref(check.Status.ExpectedMachines, 0)
	allowed, err := parseTriggerIf(check.Spec.Remediation.TriggerIf, expected)
	if err != nil || expected == 0 {
		return ""
	}

	canRepair := allowed.most > 0 && allowed.least <= expected
	if canRepair {
		return ""
	}
	return fmt.Sprintf("it has %d Machines, and triggerIf allows remediation only at %s", expected, allowed.description)
}

// Selects reports whether a health check's selector matches a Machine. The Machine may still be exempt.
func Selects(check *clusterv1.MachineHealthCheck, machine *clusterv1.Machine) bool {
	selector, err := selectorOf(check)
	return err == nil && selector.Matches(labels.Set(machine.Labels))
}

// TriggerRange returns the least and the most unhealthy Machines at which a valid health check
// allows remediation. expected is the number of Machines that the check targets.
func TriggerRange(check *clusterv1.MachineHealthCheck, expected int32) (least, most int32) {
	allowed, _ := parseTriggerIf(check.Spec.Remediation.TriggerIf, expected) // The caller has validated the check.
	return allowed.least, allowed.most
}

// IsExempt reports whether an annotation leaves a Machine out of every health check.
func IsExempt(machine *clusterv1.Machine) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, clusterv1.PausedAnnotation) ||
		metav1.HasAnnotation(machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation)
}

// selectorOf returns a health check's selector, narrowed to its Cluster.
func selectorOf(check *clusterv1.MachineHealthCheck) (labels.Selector, error) {
	inCluster := metav1.CloneSelectorAndAddLabel(&check.Spec.Selector, clusterv1.ClusterNameLabel, check.Spec.ClusterName)
	selector, err := metav1.LabelSelectorAsSelector(inCluster)
	return selector, errors.Wrap(err, "spec.selector")
}

// allowedRange is the inclusive range of unhealthy Machines in which triggerIf allows remediation.
type allowedRange struct {
	least int32
	most  int32
	// description is the range as a message words it.
	description string
}

func parseTriggerIf(triggerIf clusterv1.MachineHealthCheckRemediationTriggerIf, expected int32) (allowedRange, error) {
	if triggerIf.UnhealthyInRange != "" {
		return parseRange(triggerIf.UnhealthyInRange)
	}

	limit := ptr.Deref(triggerIf.UnhealthyLessThanOrEqualTo, intstr.FromString("100%"))
	most, err := intstr.GetScaledValueFromIntOrPercent(&limit, int(expected), false)
	allowed := allowedRange{
		most:        int32(most), //nolint:gosec // It is an int32, or a percentage of an int32.
		description: limit.String() + " or fewer",
	}
	if limit.Type == intstr.String {
		allowed.description += fmt.Sprintf(", which rounds down to %d", most)
	}
	return allowed, errors.Wrap(err, "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo")
}

// parseRange parses a range such as [3-5].
func parseRange(text string) (allowedRange, error) {
	allowed := allowedRange{description: text}
	_, err := fmt.Sscanf(text, "[%d-%d]", &allowed.least, &allowed.most)
	if err != nil || allowed.most < allowed.least {
		return allowed, errors.Errorf("spec.remediation.triggerIf.unhealthyInRange: %s is not a range from a lower number to a higher one", text)
	}
	return allowed, nil
}
