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
	// The first rule that takes the failed health check of any Machine decides.
	for i, rule := range policy.Rules {
		selectsEveryMachine := len(selectorRequirements(rule)) == 0
		if !rule.When.CoversHealthChecks() || !selectsEveryMachine {
			continue
		}
		objection := objectionOf(rule, policy, check)
		if objection == "" {
			return ""
		}
		return fmt.Sprintf("rules[%d] %s", i, objection)
	}

	if len(policy.MaintenanceWindows) > 0 {
		return "a failed health check waits for a maintenance window"
	}
	return ""
}

// objectionOf says why Cluster API must not repair the Machines that a rule is for, or is empty.
func objectionOf(rule v1alpha1.RepairRule, policy *v1alpha1.RemediationPolicySpec, check *clusterv1.MachineHealthCheck) string {
	hasTemplate := check.Spec.Remediation.TemplateRef.IsDefined()
	isWhatClusterAPIDoes := func(step v1alpha1.RepairStep) bool {
		return step.Action == v1alpha1.ActionReplace || (step.Action == v1alpha1.ActionExternal && hasTemplate)
	}
	requiresApproval := func(step v1alpha1.RepairStep) bool { return step.RequireApproval }

	remedyIndex := slices.IndexFunc(rule.Steps, isWhatClusterAPIDoes)
	switch {
	case remedyIndex < 0:
		return "never replaces a Machine that fails a health check"
	case slices.ContainsFunc(rule.Steps[:remedyIndex+1], requiresApproval):
		return "wants an approval for a failed health check"
	case len(policy.MaintenanceWindows) > 0 && !rule.IgnoreMaintenanceWindows:
		return "waits for a maintenance window"
	}
	return ""
}

// selectorRequirements returns the requirements of a rule's machineSelector, in a fixed order.
func selectorRequirements(rule v1alpha1.RepairRule) []metav1.LabelSelectorRequirement {
	selector := rule.When.MachineSelector
	if selector == nil {
		return nil
	}
	var requirements []metav1.LabelSelectorRequirement
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		requirements = append(requirements, metav1.LabelSelectorRequirement{
			Key:      key,
			Operator: metav1.LabelSelectorOpIn,
			Values:   []string{selector.MatchLabels[key]},
		})
	}
	return append(requirements, selector.MatchExpressions...)
}

var oppositeOperators = map[metav1.LabelSelectorOperator]metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn:           metav1.LabelSelectorOpNotIn,
	metav1.LabelSelectorOpNotIn:        metav1.LabelSelectorOpIn,
	metav1.LabelSelectorOpExists:       metav1.LabelSelectorOpDoesNotExist,
	metav1.LabelSelectorOpDoesNotExist: metav1.LabelSelectorOpExists,
}

// exclusions returns requirements that leave out the Machines of each rule that objects and has
// a machineSelector. A selector cannot say "not all of these requirements", so each rule's
// narrowest requirement is negated: that costs the fewest Machines their standby.
func exclusions(in Input) []metav1.LabelSelectorRequirement {
	var excluded []metav1.LabelSelectorRequirement
	for _, rule := range in.Policy.Rules {
		if !rule.When.CoversHealthChecks() {
			continue
		}
		requirements := selectorRequirements(rule)
		if len(requirements) == 0 {
			break // No later rule gets a failed health check.
		}
		if objectionOf(rule, in.Policy, in.Check) == "" {
			continue
		}

		narrowest := slices.MinFunc(requirements, func(a, b metav1.LabelSelectorRequirement) int {
			return countMatches(a, in.Machines) - countMatches(b, in.Machines)
		})
		excluded = append(excluded, metav1.LabelSelectorRequirement{
			Key:      narrowest.Key,
			Operator: oppositeOperators[narrowest.Operator],
			Values:   slices.Clone(narrowest.Values),
		})
	}
	return excluded
}

func countMatches(requirement metav1.LabelSelectorRequirement, machines []*clusterv1.Machine) int {
	selector := &metav1.LabelSelector{MatchExpressions: []metav1.LabelSelectorRequirement{requirement}}
	count := 0
	for _, machine := range machines {
		if selection.Matches(selector, machine.Labels) {
			count++
		}
	}
	return count
}
