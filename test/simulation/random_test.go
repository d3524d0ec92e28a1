package simulation

// This file makes up random policies, faults and actions of people.

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const everyAction = "Cordon,WaitForPods,Drain,PowerCycle,External,Replace,Quarantine"

func (f *fleet) randomLimits(most int) v1alpha1.ScopeLimits {
	upTo := func(most int) *intstr.IntOrString { return new(intstr.FromInt(1 + f.random.IntN(most))) }
	return v1alpha1.ScopeLimits{Total: upTo(2 * most), Cluster: upTo(most), FailureDomain: upTo(2 * most)}
}

func (f *fleet) randomSteps() []v1alpha1.RepairStep {
	var chosen []v1alpha1.RepairStep
	for _, action := range []v1alpha1.Action{"Cordon", "WaitForPods", "Drain", "PowerCycle", "External", "Replace", "Quarantine"} {
		step := v1alpha1.RepairStep{Action: action, RequireApproval: f.chance(5)}
		if action == v1alpha1.ActionExternal {
			step.TemplateRef = new(rebootTemplate)
		}
		if action != v1alpha1.ActionQuarantine && f.chance(70) {
			step.Timeout = "8m"
			step.OnTimeout = v1alpha1.TimeoutNext
			if f.chance(15) {
				step.OnTimeout = v1alpha1.TimeoutHold
			}
		}
		isLastChance := action == v1alpha1.ActionQuarantine && len(chosen) == 0
		if f.chance(50) || isLastChance {
			chosen = append(chosen, step)
		}
	}
	return chosen
}

func (f *fleet) randomPolicy() v1alpha1.RemediationPolicySpec {
	spec := v1alpha1.RemediationPolicySpec{
		Budget: v1alpha1.RepairBudget{
			MaxConcurrent:   f.randomLimits(2),
			MaxPerHour:      f.randomLimits(6),
			MaxOutOfService: f.randomLimits(3),
		},
		Replacements: v1alpha1.ReplacementLimits{Backoff: "1m", MaxFailures: 2},
		Hosts:        v1alpha1.HostLimits{EscalateAfter: 1, QuarantineAfter: 3},
		Rules: []v1alpha1.RepairRule{
			{
				When:  v1alpha1.RuleTrigger{Conditions: []corev1.NodeConditionType{v1alpha1.InletOverheatCondition}, For: "1m"},
				Steps: []v1alpha1.RepairStep{{Action: v1alpha1.ActionCordon}},
			},
			{
				When:  v1alpha1.RuleTrigger{Conditions: []corev1.NodeConditionType{v1alpha1.GPUFaultCondition}},
				Steps: f.randomSteps(),
			},
		},
	}
	if f.chance(40) {
		spec.Rules = append(spec.Rules, v1alpha1.RepairRule{Steps: f.randomSteps()})
	}
	if f.chance(10) {
		spec.MaintenanceWindows = []v1alpha1.MaintenanceWindow{{Start: "01:20", Duration: "20m"}}
	}
	// The breaker would otherwise spare the budget most of its work.
	if f.chance(50) {
		spec.Breaker.MinNodes = 100
	}
	return spec
}

// disturb brings one random fault, cure or action of a person.
func (f *fleet) disturb() {
	h := f.hosts[f.random.IntN(len(f.hosts))]
	if h.machine() == nil {
		return
	}
	roll := f.random.IntN(100)
	switch {
	case roll < 50:
		f.disturbHost(h)
	case roll < 65:
		f.disturbCluster(h)
	case roll < 75:
		f.answerIncident(h)
	default:
		h.cluster.cutOff = false
		f.setFrozen(h.cluster, false)
		f.setPaused(h.cluster, false)
		f.setSuspended(false)
	}
}

func (f *fleet) disturbHost(h *host) {
	roll := f.random.IntN(100)
	switch {
	case roll < 30:
		h.dead = true
		h.survivesReboot = f.chance(50)
		h.outdated = f.chance(20)
		h.deletionHangs = f.chance(10)
	case roll < 60:
		h.gpuFault = true
		h.survivesReboot = f.chance(50)
		h.drainBlocked = f.chance(20)
	case roll < 70:
		h.hot = true
	case roll < 87:
		h.dead = false
		h.gpuFault = false
		h.hot = false
	case roll < 91:
		f.setSkipped(h, true)
	case roll < 96:
		f.setUpdating(h, true)
	case roll < 98:
		h.dead = true
		_ = h.cluster.api.delete(&corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: h.name}}) // It may have gone already.
	case !h.controlPlane && !h.retired:
		f.scaleDown(h)
	}
}

func (f *fleet) disturbCluster(h *host) {
	c := h.cluster
	roll := f.random.IntN(100)
	switch {
	case roll < 10:
		for _, other := range c.hosts {
			other.dead = true
		}
	case roll < 32:
		c.cutOff = true
	case roll < 38:
		f.setPaused(c, true)
	case roll < 47:
		f.setFrozen(c, true)
	case roll < 53:
		f.setSuspended(true)
	case roll < 70:
		c.badImage = true
	case roll < 85:
		c.deferring = true
	case roll < 89:
		f.audit.noteEvent("a Cluster hangs in deletion")
		_ = f.hub.delete(c.object()) // It exists.
	case roll < 95:
		f.killManager(45 * time.Minute)
		f.tick(15 * time.Minute)
		f.tick(20 * time.Minute)
	default:
		f.tick(65 * time.Minute)
	}
}

func (f *fleet) answerIncident(h *host) {
	incident := f.openIncident(h)
	roll := f.random.IntN(100)
	switch {
	case incident == nil || roll < 25:
		f.approveAll()
	case roll < 50:
		annotate[*v1alpha1.Remediation](f, incident.Name, v1alpha1.ReleaseAnnotation, "true")
	case roll < 75:
		f.audit.noteEvent("an incident is deleted")
		_ = f.hub.delete(incident) // It exists.
	case len(incident.Spec.Plan.Steps) > 0:
		annotate[*v1alpha1.Remediation](f, incident.Name, v1alpha1.NextAnnotation, string(incident.Spec.Plan.Steps[0].Action))
	}
}

// endGlitchesAndHolds ends the glitches, the partitions and the holds. Hosts stay broken, and owners go on refusing.
func (f *fleet) endGlitchesAndHolds() {
	f.noGlitches = true
	f.managerReturnsAt = f.now
	f.setSuspended(false)
	for _, c := range f.clusters {
		c.cutOff = false
		f.setFrozen(c, false)
		f.setPaused(c, false)
	}
}

// cureAll ends every fault but the deletion of a Cluster. It deletes each Machine whose Node was deleted.
func (f *fleet) cureAll() {
	for _, c := range f.clusters {
		c.badImage = false
		c.deferring = false
	}
	for _, h := range f.hosts {
		h.faults = faults{}
		f.setSkipped(h, false)
		f.setUpdating(h, false)
		if h.machine() != nil && h.node() == nil {
			_ = f.hub.delete(h.machine()) // It exists.
		}
	}
}
