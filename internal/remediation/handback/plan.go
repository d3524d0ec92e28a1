package handback

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Fate is what becomes of a Machine once stock is in charge.
type Fate string

// The fates.
const (
	Skipped    Fate = "Skipped"
	Remediated Fate = "Remediated"
	Restricted Fate = "Restricted"
	Pending    Fate = "Pending"
)

// Forecast is the fate of a Machine that is not healthy.
type Forecast struct {
	Machine string `json:"machine"`
	Fate    Fate   `json:"fate"`
	Message string `json:"message"`
}

// Plan is what it means to hand one Cluster back.
type Plan struct {
	Namespace    string     `json:"namespace"`
	Cluster      string     `json:"cluster"`
	HealthChecks []string   `json:"healthChecks,omitempty"`
	Machines     []Forecast `json:"machines,omitempty"`
	// Cordoned has the Nodes that stay so, since they still have a fault.
	Cordoned []string `json:"cordoned,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Evidence is what a Plan is made from.
type Evidence struct {
	*state.ClusterPolicy
	Machines []*clusterv1.Machine
	// Nodes is by name, and nil if the cluster cannot be reached.
	Nodes map[string]*corev1.Node
	Now   time.Time
	// SkipUnhealthy keeps every unhealthy Machine from stock, and not only those that are held.
	SkipUnhealthy bool
}

// NewPlan judges a Cluster's Machines as stock will.
func NewPlan(e Evidence) *Plan {
	plan := &Plan{Namespace: e.Cluster.Namespace, Cluster: e.Cluster.Name}
	checks := slices.DeleteFunc(slices.Clone(e.Checks), func(check *clusterv1.MachineHealthCheck) bool {
		return capi.ClaimStateOf(check) == capi.Unclaimed || capi.ClaimStateOf(check) == capi.PausedByOthers
	})
	for _, check := range checks {
		plan.HealthChecks = append(plan.HealthChecks, check.Name)
	}
	if stopped := e.Stopped(); stopped != nil && (e.Held != nil || e.Awaited == "") && len(checks) > 0 && !ptr.Deref(e.Cluster.Spec.Paused, false) {
		plan.Warnings = append(plan.Warnings, "Its repairs are stopped now ("+stopped.Reason+"). Stock does not know of that, and will repair")
	}
	var subjects []mhc.Subject
	for _, machine := range e.Machines {
		subject := e.subject(machine)
		if i := slices.IndexFunc(e.Open, func(open *v1alpha1.Remediation) bool { return open.Spec.MachineName == machine.Name }); i >= 0 && IsHeld(e.Open[i], machine) {
			plan.note(machine.Name, Skipped, "Fleetwright was holding it: %s", state.StateOfIncident(e.Open[i]).Reason)
		} else if e.SkipUnhealthy && e.fails(checks, subject) {
			plan.note(machine.Name, Skipped, "It is unhealthy")
		} else {
			// Those that are skipped no longer count for triggerIf.
			subjects = append(subjects, subject)
		}
	}
	for _, check := range checks {
		plan.forecast(e, check, subjects)
	}
	for _, incident := range e.Open {
		plan.warnOf(e, incident)
	}
	return plan
}

// subject falls back on what Cluster API last copied from the Node.
func (e Evidence) subject(machine *clusterv1.Machine) mhc.Subject {
	name, subject := machine.Status.NodeRef.Name, mhc.Subject{Machine: machine}
	if ready := conditions.Get(machine, clusterv1.MachineNodeReadyCondition); name != "" && e.Nodes == nil && ready != nil {
		subject.Node = &corev1.Node{Status: corev1.NodeStatus{Conditions: []corev1.NodeCondition{
			{Type: corev1.NodeReady, Status: corev1.ConditionStatus(ready.Status), Reason: ready.Reason, LastTransitionTime: ready.LastTransitionTime},
		}}}
	} else if name != "" && e.Nodes != nil {
		subject.Node, subject.NodeGone = e.Nodes[name], e.Nodes[name] == nil
	}
	return subject
}

func (e Evidence) fails(checks []*clusterv1.MachineHealthCheck, subject mhc.Subject) bool {
	return subject.Machine.DeletionTimestamp == nil && slices.ContainsFunc(checks, func(check *clusterv1.MachineHealthCheck) bool {
		result, _ := mhc.Evaluate(check, e.Cluster, []mhc.Subject{subject}, e.Now) // One that is invalid has no verdicts.
		return result.Verdicts[subject.Machine.Name].Outcome == mhc.Unhealthy
	})
}

func (p *Plan) forecast(e Evidence, check *clusterv1.MachineHealthCheck, subjects []mhc.Subject) {
	result, err := mhc.Evaluate(check, e.Cluster, subjects, e.Now)
	if err != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("MachineHealthCheck %s cannot be evaluated: %s", check.Name, err))
	}
	remedy := "ask its owner to replace it"
	if template := check.Spec.Remediation.TemplateRef; template.IsDefined() {
		remedy = "make a request from " + template.Kind + " " + template.Name
	}
	for _, subject := range subjects {
		switch name, verdict := subject.Machine.Name, result.Verdicts[subject.Machine.Name]; {
		case subject.Machine.DeletionTimestamp != nil:
		case verdict.Outcome == mhc.Unhealthy && result.Restriction != "":
			p.note(name, Restricted, "Stock will wait: %s", result.Restriction)
		case verdict.Outcome == mhc.Unhealthy:
			p.note(name, Remediated, "Stock will %s at once. %s", remedy, verdict.Message)
		case !verdict.Deadline.IsZero():
			p.note(name, Pending, "Stock will %s unless it is healthy by %s", remedy, verdict.Deadline.UTC().Format(time.RFC3339))
		}
	}
}

func (p *Plan) note(machine string, fate Fate, format string, args ...any) {
	p.Machines = append(p.Machines, Forecast{machine, fate, fmt.Sprintf(format, args...)})
}

func (p *Plan) warnOf(e Evidence, incident *v1alpha1.Remediation) {
	spec := &incident.Spec
	if spec.UnfinishedCycle() != nil {
		p.Warnings = append(p.Warnings, fmt.Sprintf("The host of Node %s is in the middle of a power cycle. Without a manager it may stay off, and tainted as out of service", spec.NodeName))
		return
	}
	if spec.Mode != v1alpha1.ModeEnforce || spec.NodeName == "" || !slices.ContainsFunc(spec.Steps, v1alpha1.StepRecord.Cordons) {
		return
	}
	node := diagnosis.Subject{Subject: mhc.Subject{Node: e.Nodes[spec.NodeName]}}
	if fault := node.LastingFault(spec.Causes); fault != "" {
		p.Cordoned = append(p.Cordoned, spec.NodeName)
		p.Warnings = append(p.Warnings, fmt.Sprintf("Node %s stays cordoned, since %s: uncordon it when it is sound", spec.NodeName, fault))
		return
	}
	p.Warnings = append(p.Warnings, fmt.Sprintf("Node %s is cordoned. Without a manager it stays so until you uncordon it", spec.NodeName))
}
