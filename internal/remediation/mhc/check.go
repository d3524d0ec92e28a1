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

// Result is what one MachineHealthCheck makes of a cluster.
type Result struct {
	// Verdicts has every targeted Machine, by name.
	Verdicts          map[string]Verdict
	Expected, Healthy int32
	// Restriction says why triggerIf forbids remediation, or is empty.
	Restriction         string
	RemediationsAllowed int32
}

// Evaluate judges the Machines that a health check targets among a cluster's,
// and applies its triggerIf.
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
	allowed, err := parseTrigger(check.Spec.Remediation.TriggerIf, result.Expected)
	if err != nil {
		return Result{}, err
	}
	if count := result.Expected - result.Healthy; count < allowed.least || count > allowed.most {
		result.Restriction = fmt.Sprintf("%d of %d Machines are unhealthy, starting or being deleted, and triggerIf allows remediation only at %s",
			count, result.Expected, allowed.words)
	} else {
		result.RemediationsAllowed = allowed.most - count
	}
	return result, nil
}

// Validate reports a health check that cannot be evaluated.
func Validate(check *clusterv1.MachineHealthCheck) error {
	_, err := Evaluate(check, nil, nil, time.Time{})
	return err
}

// NeverRepairs says why a health check can repair none of the Machines that it last counted, or is empty.
func NeverRepairs(check *clusterv1.MachineHealthCheck) string {
	expected := ptr.Deref(check.Status.ExpectedMachines, 0)
	allowed, err := parseTrigger(check.Spec.Remediation.TriggerIf, expected)
	if err != nil || expected == 0 || allowed.most > 0 && allowed.least <= expected {
		return ""
	}
	return fmt.Sprintf("it has %d Machines, and triggerIf allows remediation only at %s", expected, allowed.words)
}

// Selects reports whether a health check's selector matches a Machine, which may be exempt all the same.
func Selects(check *clusterv1.MachineHealthCheck, machine *clusterv1.Machine) bool {
	selector, err := selectorOf(check)
	return err == nil && selector.Matches(labels.Set(machine.Labels))
}

// TriggerRange returns the counts of unhealthy Machines, out of so many, at which a valid health check allows remediation.
func TriggerRange(check *clusterv1.MachineHealthCheck, expected int32) (least, most int32) {
	allowed, _ := parseTrigger(check.Spec.Remediation.TriggerIf, expected)
	return allowed.least, allowed.most
}

// IsExempt reports whether a Machine is left out of every health check.
func IsExempt(machine *clusterv1.Machine) bool {
	return metav1.HasAnnotation(machine.ObjectMeta, clusterv1.PausedAnnotation) ||
		metav1.HasAnnotation(machine.ObjectMeta, clusterv1.MachineSkipRemediationAnnotation)
}

func selectorOf(check *clusterv1.MachineHealthCheck) (labels.Selector, error) {
	selector, err := metav1.LabelSelectorAsSelector(metav1.CloneSelectorAndAddLabel(&check.Spec.Selector, clusterv1.ClusterNameLabel, check.Spec.ClusterName))
	return selector, errors.Wrap(err, "spec.selector")
}

// trigger is the inclusive range of unhealthy counts that allows remediation.
type trigger struct {
	least, most int32
	words       string
}

func parseTrigger(triggerIf clusterv1.MachineHealthCheckRemediationTriggerIf, expected int32) (trigger, error) {
	if text := triggerIf.UnhealthyInRange; text != "" {
		t := trigger{words: text}
		if _, err := fmt.Sscanf(text, "[%d-%d]", &t.least, &t.most); err != nil || t.most < t.least {
			return t, errors.Errorf("spec.remediation.triggerIf.unhealthyInRange: %s is not a range from a lower number to a higher one", text)
		}
		return t, nil
	}
	limit := ptr.Deref(triggerIf.UnhealthyLessThanOrEqualTo, intstr.FromString("100%"))
	most, err := intstr.GetScaledValueFromIntOrPercent(&limit, int(expected), false)
	t := trigger{most: int32(most), words: limit.String() + " or fewer"} //nolint:gosec // It is an int32, or a share of one.
	if limit.Type == intstr.String {
		t.words = fmt.Sprintf("%s or fewer, which rounds down to %d", limit.StrVal, most)
	}
	return t, errors.Wrap(err, "spec.remediation.triggerIf.unhealthyLessThanOrEqualTo")
}
