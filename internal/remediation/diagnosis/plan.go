package diagnosis

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
)

// DefaultRule is the plan's rule for a failed health check that none of the policy's rules matches.
const DefaultRule = "default"

// Open returns the record of a new incident. The finding must have a cause, and the host's record may be nil.
func (f *Finding) Open(policy *v1alpha1.RemediationPolicy, sequence int32, host *v1alpha1.HostRecordSpec) *v1alpha1.Remediation {
	incident := f.newIncident(policy, sequence)
	incident.Spec.Causes = f.Causes
	incident.Spec.Plan = f.Plan(f.Keys(), policy.Spec.Hosts, hostrecord.Repairs(host, incident, policy.Spec.Hosts, f.report.input.Now))
	return incident
}

// OpenCharged returns the record of a Machine that IsBeingReplaced, and had no incident.
// The cause is the one that Cluster API's controller wrote, so the Node need not be seen.
func (f *Finding) OpenCharged(policy *v1alpha1.RemediationPolicy, sequence int32) *v1alpha1.Remediation {
	cause := v1alpha1.Cause{HealthCheck: "standby", Reason: clusterv1.MachineHealthCheckUnhealthyMachineReason}
	if verdict := conditions.Get(f.Machine, clusterv1.MachineHealthCheckSucceededCondition); verdict != nil {
		cause.Reason, cause.Message = verdict.Reason, verdict.Message
	}
	incident := f.newIncident(policy, sequence)
	incident.Spec.Causes = []v1alpha1.Cause{cause}
	incident.Spec.Plan = v1alpha1.RepairPlan{Rule: "standby", Causes: []string{v1alpha1.HealthCheckCause}}
	incident.Spec.ChargeReplacement(*f.DeletingSince())
	return incident
}

func (f *Finding) newIncident(policy *v1alpha1.RemediationPolicy, sequence int32) *v1alpha1.Remediation {
	cluster, now := f.report.input.Cluster, f.report.input.Now
	incident := &v1alpha1.Remediation{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: cluster.Namespace, Name: names.Remediation(cluster.Name, f.Key(), sequence), Labels: map[string]string{clusterv1.ClusterNameLabel: cluster.Name},
		},
		Spec: v1alpha1.RemediationSpec{
			ClusterName: cluster.Name, MachineName: f.MachineName(), NodeName: f.NodeName, HostID: f.HostID, ControlPlane: f.IsControlPlane(), Sequence: sequence,
			Policy: v1alpha1.PolicyReference{Namespace: policy.Namespace, Name: policy.Name}, Mode: policy.Spec.Mode, DetectedAt: metav1.NewTime(now),
		},
	}
	if spec := &incident.Spec; f.Machine == nil {
		spec.Pool = "MachinePool/" + f.MachinePool.Name
	} else {
		spec.Pool, spec.FailureDomain = PoolOf(f.Machine), f.FailureDomain()
	}
	return incident
}

// Plan returns the steps for some of the present causes, on a host that has had so many repairs.
func (f *Finding) Plan(keys []string, limits v1alpha1.HostLimits, repairs int32) v1alpha1.RepairPlan {
	plan := f.firstMatch(keys)
	plan.Steps = slices.DeleteFunc(slices.Clone(plan.Steps), func(step v1alpha1.RepairStep) bool {
		useless := step.Action == v1alpha1.ActionReplace && !f.canBeReplaced()
		plan.CannotReplace = plan.CannotReplace || useless
		return useless
	})
	text, _ := json.Marshal(v1alpha1.RepairRule{Steps: plan.Steps, IgnoreMaintenanceWindows: plan.IgnoreMaintenanceWindows}) // It is all text.
	sum := sha256.Sum256(text)
	plan.Digest = hex.EncodeToString(sum[:8])
	escalate(&plan, limits, repairs)
	return plan
}

func (f *Finding) firstMatch(keys []string) v1alpha1.RepairPlan {
	if slices.Contains(keys, v1alpha1.QuarantineCause) {
		return v1alpha1.RepairPlan{Rule: "quarantine", Causes: []string{v1alpha1.QuarantineCause}, Steps: []v1alpha1.RepairStep{{Action: v1alpha1.ActionQuarantine}}}
	}
	in := &f.report.input
	for i, rule := range in.Rules {
		matched := slices.DeleteFunc(slices.Clone(keys), func(key string) bool {
			if key == v1alpha1.HealthCheckCause {
				return !rule.When.CoversHealthChecks() || !f.report.selectors[i].Matches(f.labels())
			}
			ripeAt, raised := f.ripeAt(i, corev1.NodeConditionType(key))
			return !raised || ripeAt.After(in.Now) || !slices.Contains(rule.When.Conditions, corev1.NodeConditionType(key))
		})
		if len(matched) > 0 {
			return v1alpha1.RepairPlan{Rule: fmt.Sprintf("rules[%d]", i), Causes: matched, Steps: rule.Steps, IgnoreMaintenanceWindows: rule.IgnoreMaintenanceWindows}
		}
	}
	// Every signal that is a cause has a rule, so what is left is a health check.
	step := v1alpha1.RepairStep{Action: v1alpha1.ActionReplace}
	if template := f.Check.Spec.Remediation.TemplateRef; template.IsDefined() {
		step = v1alpha1.RepairStep{Action: v1alpha1.ActionExternal, TemplateRef: &v1alpha1.TemplateReference{APIVersion: template.APIVersion, Kind: template.Kind, Name: template.Name}}
	}
	return v1alpha1.RepairPlan{Rule: DefaultRule, Causes: []string{v1alpha1.HealthCheckCause}, Steps: []v1alpha1.RepairStep{step}}
}

// IsRemedy reports whether a step cures a node or gives it up, as opposed to preparing for that.
func IsRemedy(step v1alpha1.RepairStep) bool {
	return step.Action.Destroys() || step.Action == v1alpha1.ActionQuarantine
}

// escalate spares a host the remedies that have not cured it.
func escalate(plan *v1alpha1.RepairPlan, limits v1alpha1.HostLimits, repairs int32) {
	first, last := slices.IndexFunc(plan.Steps, IsRemedy), -1
	for i, step := range plan.Steps {
		if IsRemedy(step) {
			last = i
		}
	}
	switch {
	case first < 0 || plan.Steps[first].Action == v1alpha1.ActionQuarantine:
	case repairs >= cmp.Or(limits.QuarantineAfter, 3):
		plan.Steps = append(plan.Steps[:first], v1alpha1.RepairStep{Action: v1alpha1.ActionQuarantine})
		plan.Escalation = fmt.Sprintf("The host's recent repairs number %d, so it gets Quarantine", repairs)
	case repairs >= cmp.Or(limits.EscalateAfter, 2) && first < last:
		plan.Escalation = fmt.Sprintf("The host's recent repairs number %d, so it goes straight to %s", repairs, plan.Steps[last].Action)
		// Nobody has agreed to more than the remedy that is left out.
		plan.Steps[last].RequireApproval = slices.ContainsFunc(plan.Steps[:last+1], func(step v1alpha1.RepairStep) bool { return IsRemedy(step) && step.RequireApproval })
		plan.Steps = slices.Concat(slices.DeleteFunc(slices.Clone(plan.Steps[:last]), IsRemedy), plan.Steps[last:])
	}
}
