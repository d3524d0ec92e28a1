package standby

// This file keeps the standby from doing what the policy would not do unasked.

import (
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Forbidden says why a policy leaves a health check without a standby, or is empty.
func Forbidden(policy *v1alpha1.RemediationPolicySpec, check *clusterv1.MachineHealthCheck) string {
	for i, rule := range policy.Rules {
		if !rule.When.CoversHealthChecks() || len(requirementsOf(rule)) > 0 {
			continue
		}
		if objection := objectionOf(rule, policy, check); objection != "" {
			return fmt.Sprintf("rules[%d] %s", i, objection)
		}
		return ""
	}
	if len(policy.MaintenanceWindows) > 0 {
		return "a failed health check waits for a maintenance window"
	}
	return ""
}

// objectionOf says why Cluster API must not repair the Machines that a rule is for, or is empty.
func objectionOf(rule v1alpha1.RepairRule, policy *v1alpha1.RemediationPolicySpec, check *clusterv1.MachineHealthCheck) string {
	remedy := slices.IndexFunc(rule.Steps, func(step v1alpha1.RepairStep) bool {
		return step.Action == v1alpha1.ActionReplace || step.Action == v1alpha1.ActionExternal && check.Spec.Remediation.TemplateRef.IsDefined()
	})
	switch {
	case remedy < 0:
		return "never replaces a Machine that fails a health check"
	case slices.ContainsFunc(rule.Steps[:remedy+1], func(step v1alpha1.RepairStep) bool { return step.RequireApproval }):
		return "wants an approval for a failed health check"
	case len(policy.MaintenanceWindows) > 0 && !rule.IgnoreMaintenanceWindows:
		return "waits for a maintenance window"
	}
	return ""
}

// requirementsOf returns those of a rule's machineSelector, in a fixed order.
func requirementsOf(rule v1alpha1.RepairRule) (requirements []metav1.LabelSelectorRequirement) {
	selector := rule.When.MachineSelector
	if selector == nil {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{selector.MatchLabels[key]}})
	}
	return append(requirements, selector.MatchExpressions...)
}

var opposites = map[metav1.LabelSelectorOperator]metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn:           metav1.LabelSelectorOpNotIn,
	metav1.LabelSelectorOpNotIn:        metav1.LabelSelectorOpIn,
	metav1.LabelSelectorOpExists:       metav1.LabelSelectorOpDoesNotExist,
	metav1.LabelSelectorOpDoesNotExist: metav1.LabelSelectorOpExists,
}

// exclusions leave out the Machines of each rule that objects and has a machineSelector. A selector
// cannot say "not all of these", so it negates the one requirement that costs the fewest Machines their standby.
func exclusions(in Input) (excluded []metav1.LabelSelectorRequirement) {
	matches := func(requirement metav1.LabelSelectorRequirement) (count int) {
		selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
		for _, machine := range in.Machines {
			if selection.Matches(selector, machine.Labels) {
				count++
			}
		}
		return count
	}
	for _, rule := range in.Policy.Rules {
		if !rule.When.CoversHealthChecks() {
			continue
		}
		requirements := requirementsOf(rule)
		if len(requirements) == 0 {
			break // No later rule gets a failed health check.
		}
		if objectionOf(rule, in.Policy, in.Check) == "" {
			continue
		}
		narrowest := slices.MinFunc(requirements, func(a, b metav1.LabelSelectorRequirement) int { return matches(a) - matches(b) })
		excluded = append(excluded, metav1.LabelSelectorRequirement{Key: narrowest.Key, Operator: opposites[narrowest.Operator], Values: slices.Clone(narrowest.Values)})
	}
	return excluded
}
