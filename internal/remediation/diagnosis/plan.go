package diagnosis

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// DefaultRule is the plan's rule for a failed health check that none of the policy's rules matches.
const DefaultRule = "default"

// The defaults of a policy's spec.hosts.
const (
	defaultEscalateAfter   = 2
	defaultQuarantineAfter = 3
)

// Plan returns the steps for the present causes with these keys. repairs is the number of the host's recent repairs.
func (f *Finding) Plan(keys []string, limits v1alpha1.HostLimits, repairs int32) v1alpha1.RepairPlan {
	plan := f.firstMatchingRule(keys)
	plan.Steps = slices.Clone(plan.Steps)

	if !f.canBeReplaced() {
		plan.CannotReplace = slices.ContainsFunc(plan.Steps, isReplace)
		plan.Steps = slices.DeleteFunc(plan.Steps, isReplace)
	}

	// The digest is taken before the escalation, so that it changes only with the rule.
	plan.Digest = digestOf(plan)
	escalate(&plan, limits, repairs)
	return plan
}

func isReplace(step v1alpha1.RepairStep) bool { return step.Action == v1alpha1.ActionReplace }

// IsRemedy reports whether a step cures a node or gives it up. The other steps only prepare for that.
func IsRemedy(step v1alpha1.RepairStep) bool {
	return step.Action.Destroys() || step.Action == v1alpha1.ActionQuarantine
}

// digestOf hashes what a plan has taken from its rule.
func digestOf(plan v1alpha1.RepairPlan) string {
	rule := v1alpha1.RepairRule{Steps: plan.Steps, IgnoreMaintenanceWindows: plan.IgnoreMaintenanceWindows}
	text, _ := json.Marshal(rule) // An API type always marshals.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:8])
}

// firstMatchingRule returns the plan of the first rule that matches any of the causes. A quarantine outranks every rule.
func (f *Finding) firstMatchingRule(keys []string) v1alpha1.RepairPlan {
	if slices.Contains(keys, v1alpha1.QuarantineCause) {
		return v1alpha1.RepairPlan{
			Rule:   "quarantine",
			Causes: []string{v1alpha1.QuarantineCause},
			Steps:  []v1alpha1.RepairStep{{Action: v1alpha1.ActionQuarantine}},
		}
	}

	for i, rule := range f.report.input.Rules {
		var matched []string
		for _, key := range keys {
			if f.ruleMatches(i, key) {
				matched = append(matched, key)
			}
		}
		if len(matched) > 0 {
			return v1alpha1.RepairPlan{
				Rule:                     fmt.Sprintf("rules[%d]", i),
				Causes:                   matched,
				Steps:                    rule.Steps,
				IgnoreMaintenanceWindows: rule.IgnoreMaintenanceWindows,
			}
		}
	}

	// A signal is a cause only if it has a rule, so what is left is a failed health check.
	return v1alpha1.RepairPlan{
		Rule:   DefaultRule,
		Causes: []string{v1alpha1.HealthCheckCause},
		Steps:  []v1alpha1.RepairStep{defaultStep(f.Check)},
	}
}

// ruleMatches reports whether the rule with this index applies to a cause now.
func (f *Finding) ruleMatches(rule int, key string) bool {
	in := &f.report.input
	when := in.Rules[rule].When
	if key == v1alpha1.HealthCheckCause {
		return when.CoversHealthChecks() && f.isSelectedBy(rule)
	}

	signal := corev1.NodeConditionType(key)
	if !slices.Contains(when.Conditions, signal) || !f.isRaised(rule, signal) {
		return false
	}
	return !f.firesAt(rule, signal).After(in.Now)
}

// defaultStep returns what Cluster API's controller would do when this health check fails.
func defaultStep(check *clusterv1.MachineHealthCheck) v1alpha1.RepairStep {
	template := check.Spec.Remediation.TemplateRef
	if !template.IsDefined() {
		return v1alpha1.RepairStep{Action: v1alpha1.ActionReplace}
	}
	return v1alpha1.RepairStep{
		Action:      v1alpha1.ActionExternal,
		TemplateRef: &v1alpha1.TemplateReference{APIVersion: template.APIVersion, Kind: template.Kind, Name: template.Name},
	}
}

// escalate spares a host the remedies that have not cured it. After some repairs the plan
// keeps only its last remedy, and after more it quarantines the host.
func escalate(plan *v1alpha1.RepairPlan, limits v1alpha1.HostLimits, repairs int32) {
	var remedies []int
	for i, step := range plan.Steps {
		if IsRemedy(step) {
			remedies = append(remedies, i)
		}
	}
	if len(remedies) == 0 {
		return
	}
	first := remedies[0]
	last := remedies[len(remedies)-1]
	if plan.Steps[first].Action == v1alpha1.ActionQuarantine {
		return
	}

	switch {
	case repairs >= cmp.Or(limits.QuarantineAfter, defaultQuarantineAfter):
		plan.Escalation = fmt.Sprintf("The host's recent repairs number %d, so it gets Quarantine", repairs)
		plan.Steps = append(plan.Steps[:first], v1alpha1.RepairStep{Action: v1alpha1.ActionQuarantine})

	case repairs >= cmp.Or(limits.EscalateAfter, defaultEscalateAfter) && first < last:
		plan.Escalation = fmt.Sprintf("The host's recent repairs number %d, so it goes straight to %s", repairs, plan.Steps[last].Action)
		// If a remedy that is left out needed approval, then so does the harsher remedy that stays.
		for _, i := range remedies {
			if plan.Steps[i].RequireApproval {
				plan.Steps[last].RequireApproval = true
			}
		}
		preparation := slices.DeleteFunc(slices.Clone(plan.Steps[:last]), IsRemedy)
		plan.Steps = slices.Concat(preparation, plan.Steps[last:])
	}
}
