package handback

import (
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// Fate is what becomes of a Machine once Cluster API's controller runs its health checks.
type Fate string

const (
	// Skipped means that the Machine gets the skip-remediation annotation.
	Skipped Fate = "Skipped"
	// Remediated means that it is repaired at once.
	Remediated Fate = "Remediated"
	// Restricted means that the health check's triggerIf holds its repair back.
	Restricted Fate = "Restricted"
	// Pending means that it is repaired unless it recovers before a timeout.
	Pending Fate = "Pending"
)

// Forecast is the fate of a Machine that is not healthy.
type Forecast struct {
	Machine string `json:"machine"`
	Fate    Fate   `json:"fate"`
	Message string `json:"message"`
}

// Plan is what happens when one Cluster is handed back.
type Plan struct {
	Namespace    string     `json:"namespace"`
	Cluster      string     `json:"cluster"`
	HealthChecks []string   `json:"healthChecks,omitempty"`
	Machines     []Forecast `json:"machines,omitempty"`
	// Cordoned names the Nodes that stay cordoned, since they still have a fault.
	Cordoned []string `json:"cordoned,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Evidence is what a Plan is made from.
type Evidence struct {
	ClusterPolicy *state.ClusterPolicy
	Machines      []*clusterv1.Machine
	// Nodes maps names to Nodes. It is nil if the cluster cannot be reached.
	Nodes map[string]*corev1.Node
	Now   time.Time
	// SkipUnhealthy skips every unhealthy Machine, and not only the Machines that an incident holds.
	SkipUnhealthy bool
}

// NewPlan judges a Cluster's Machines as Cluster API's controller will.
func NewPlan(evidence Evidence) *Plan {
	clusterPolicy := evidence.ClusterPolicy
	plan := &Plan{Namespace: clusterPolicy.Cluster.Namespace, Cluster: clusterPolicy.Cluster.Name}

	var claimed []*clusterv1.MachineHealthCheck
	for _, check := range clusterPolicy.Checks {
		claim := capi.ClaimStateOf(check)
		if claim == capi.Claimed || claim == capi.ClaimPending {
			claimed = append(claimed, check)
			plan.HealthChecks = append(plan.HealthChecks, check.Name)
		}
	}
	if len(claimed) > 0 {
		plan.warnIfStopped(clusterPolicy)
	}

	// Machines that are skipped no longer count for triggerIf.
	var notSkipped []mhc.Subject
	for _, machine := range evidence.Machines {
		subject := evidence.subjectOf(machine)
		incident := evidence.openIncidentOf(machine)
		switch {
		case incident != nil && IsHeld(incident, machine):
			plan.addForecast(machine.Name, Skipped, "Fleetwright was holding it: %s", state.IncidentCondition(incident).Reason)
		case evidence.SkipUnhealthy && evidence.failsAny(claimed, subject):
			plan.addForecast(machine.Name, Skipped, "It is unhealthy")
		default:
			notSkipped = append(notSkipped, subject)
		}
	}

	for _, check := range claimed {
		plan.forecastHealthCheck(evidence, check, notSkipped)
	}
	for _, incident := range clusterPolicy.OpenIncidents {
		plan.warnAboutNode(evidence, incident)
	}
	return plan
}

func (e Evidence) openIncidentOf(machine *clusterv1.Machine) *v1alpha1.Remediation {
	for _, incident := range e.ClusterPolicy.OpenIncidents {
		if incident.Spec.MachineName == machine.Name {
			return incident
		}
	}
	return nil
}

// subjectOf pairs a Machine with its Node. If the cluster cannot be reached, it uses the
// Ready condition that Cluster API last copied from the Node.
func (e Evidence) subjectOf(machine *clusterv1.Machine) mhc.Subject {
	nodeName := machine.Status.NodeRef.Name
	if nodeName == "" {
		return mhc.Subject{Machine: machine}
	}
	if e.Nodes != nil {
		node := e.Nodes[nodeName]
		return mhc.Subject{Machine: machine, Node: node, NodeGone: node == nil}
	}

	ready := conditions.Get(machine, clusterv1.MachineNodeReadyCondition)
	if ready == nil {
		return mhc.Subject{Machine: machine}
	}
	node := &corev1.Node{}
	node.Status.Conditions = []corev1.NodeCondition{{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionStatus(ready.Status),
		Reason:             ready.Reason,
		LastTransitionTime: ready.LastTransitionTime,
	}}
	return mhc.Subject{Machine: machine, Node: node}
}

// failsAny reports whether a Machine that is not being deleted fails one of the health checks.
func (e Evidence) failsAny(checks []*clusterv1.MachineHealthCheck, subject mhc.Subject) bool {
	if subject.Machine.DeletionTimestamp != nil {
		return false
	}
	return slices.ContainsFunc(checks, func(check *clusterv1.MachineHealthCheck) bool {
		// An invalid health check has no verdicts.
		result, _ := mhc.Evaluate(check, e.ClusterPolicy.Cluster, []mhc.Subject{subject}, e.Now)
		return result.Verdicts[subject.Machine.Name].Outcome == mhc.Unhealthy
	})
}

// forecastHealthCheck adds what Cluster API's controller will do for one health check.
func (p *Plan) forecastHealthCheck(evidence Evidence, check *clusterv1.MachineHealthCheck, subjects []mhc.Subject) {
	result, err := mhc.Evaluate(check, evidence.ClusterPolicy.Cluster, subjects, evidence.Now)
	if err != nil {
		p.warn("MachineHealthCheck %s cannot be evaluated: %s", check.Name, err)
	}
	remedy := "ask its owner to replace it"
	template := check.Spec.Remediation.TemplateRef
	if template.IsDefined() {
		remedy = "make a request from " + template.Kind + " " + template.Name
	}

	for _, subject := range subjects {
		if subject.Machine.DeletionTimestamp != nil {
			continue
		}
		name := subject.Machine.Name
		verdict := result.Verdicts[name]
		switch {
		case verdict.Outcome == mhc.Unhealthy && result.Restriction != "":
			p.addForecast(name, Restricted, "Cluster API's controller will wait: %s", result.Restriction)
		case verdict.Outcome == mhc.Unhealthy:
			p.addForecast(name, Remediated, "Cluster API's controller will %s at once. %s", remedy, verdict.Message)
		case !verdict.Deadline.IsZero():
			deadline := verdict.Deadline.UTC().Format(time.RFC3339)
			p.addForecast(name, Pending, "Cluster API's controller will %s unless it is healthy by %s", remedy, deadline)
		}
	}
}

// warnIfStopped warns of a stop that a person has set, and that Cluster API's controller will not honour.
func (p *Plan) warnIfStopped(clusterPolicy *state.ClusterPolicy) {
	stopped := clusterPolicy.Stopped()
	onlyAwaitsPolicy := clusterPolicy.Held == nil && clusterPolicy.AwaitedPolicy != ""
	if stopped == nil || onlyAwaitsPolicy || clusterPolicy.IsPausedBySpec() {
		return
	}
	p.warn("Its repairs are stopped now (%s). Cluster API's controller does not know of that, and will repair", stopped.Reason)
}

// warnAboutNode warns of a power cycle or a cordon that an incident would leave behind.
func (p *Plan) warnAboutNode(evidence Evidence, incident *v1alpha1.Remediation) {
	spec := &incident.Spec
	if spec.UnfinishedCycle() != nil {
		p.warn("The host of Node %s is in the middle of a power cycle. Without a manager it may stay off, and tainted as out of service", spec.NodeName)
		return
	}
	mayHaveCordoned := spec.Mode == v1alpha1.ModeEnforce && spec.NodeName != "" && slices.ContainsFunc(spec.Steps, v1alpha1.StepRecord.Cordons)
	if !mayHaveCordoned {
		return
	}

	var subject diagnosis.Subject
	subject.Node = evidence.Nodes[spec.NodeName]
	fault := subject.LastingFault(spec.Causes)
	if fault == "" {
		p.warn("Node %s is cordoned. Without a manager it stays so until you uncordon it", spec.NodeName)
		return
	}
	p.Cordoned = append(p.Cordoned, spec.NodeName)
	p.warn("Node %s stays cordoned, since %s: uncordon it when it is sound", spec.NodeName, fault)
}

func (p *Plan) addForecast(machine string, fate Fate, format string, args ...any) {
	p.Machines = append(p.Machines, Forecast{Machine: machine, Fate: fate, Message: fmt.Sprintf(format, args...)})
}

func (p *Plan) warn(format string, args ...any) {
	p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...))
}
