package budget

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Level is a size of scope.
type Level string

// The levels. The first two are the manager's ceiling, and the next three are within one policy.
const (
	levelHub           Level = "hub"
	levelNamespace     Level = "namespace"
	LevelTotal         Level = "total"
	LevelFailureDomain Level = "failureDomain"
	LevelCluster       Level = "cluster"
	levelControlPlane  Level = "controlPlane"
)

// Scope is some nodes that share a limit. Incidents under Observe are in scopes of
// their own, and so spend nothing.
type Scope struct {
	Level  Level
	Mode   v1alpha1.RemediationMode
	Policy v1alpha1.PolicyReference
	// Name is that of the failure domain, or the namespace and name of the Cluster.
	Name string
}

func (s Scope) String() string {
	switch s.Level {
	case LevelCluster:
		return "Cluster " + s.Name
	case LevelFailureDomain:
		return "failure domain " + s.Name
	default:
		return "the clusters of RemediationPolicy " + s.Policy.String()
	}
}

func (s Scope) limitIn(limits v1alpha1.ScopeLimits) *intstr.IntOrString {
	switch s.Level {
	case LevelCluster:
		return limits.Cluster
	case LevelFailureDomain:
		return limits.FailureDomain
	default:
		return limits.Total
	}
}

func clusterOf(incident *v1alpha1.Remediation) types.NamespacedName {
	return types.NamespacedName{Namespace: incident.Namespace, Name: incident.Spec.ClusterName}
}

// clusterScope has no policy, so that a change of policy forgets nothing.
func clusterScope(incident *v1alpha1.Remediation, level Level) Scope {
	return Scope{Level: level, Mode: incident.Spec.Mode, Name: incident.Namespace + "/" + incident.Spec.ClusterName}
}

func namespaceScope(incident *v1alpha1.Remediation) Scope {
	return Scope{Level: levelNamespace, Mode: incident.Spec.Mode, Name: incident.Namespace}
}

// scopesOf returns those in which a policy sets limits, the widest first.
func scopesOf(incident *v1alpha1.Remediation) []Scope {
	spec := &incident.Spec
	scopes := append(make([]Scope, 0, 6), Scope{Level: LevelTotal, Mode: spec.Mode, Policy: spec.Policy})
	if spec.FailureDomain != "" {
		scopes = append(scopes, Scope{LevelFailureDomain, spec.Mode, spec.Policy, spec.FailureDomain})
	}
	return append(scopes, clusterScope(incident, LevelCluster))
}

// usage is what some incidents take of the three budgets.
type usage struct {
	concurrent, hourly, outOfService int
	// replacing counts the concurrent repairs that are with the Machine's owner.
	replacing int
}

// ledger is the usage of every scope.
type ledger map[Scope]usage

// disruptedAt returns when an incident's last disruptive step began, or zero. Refunded steps do not count.
func disruptedAt(incident *v1alpha1.Remediation) time.Time {
	for _, step := range slices.Backward(incident.Spec.Steps) {
		if step.Action.Disrupts() && !step.Refunded {
			return step.StartedAt.Time
		}
	}
	return time.Time{}
}

// hour has a second to spare, since stored times are cut to seconds.
const hour = time.Hour + time.Second

// CountsUntil returns when an incident stops counting against maxPerHour, which may be long past.
func CountsUntil(incident *v1alpha1.Remediation) time.Time { return disruptedAt(incident).Add(hour) }

func usageOf(incident *v1alpha1.Remediation, now time.Time) (u usage) {
	spec := &incident.Spec
	if now.Sub(disruptedAt(incident)) < hour {
		u.hourly = 1
	}
	if spec.Slot == v1alpha1.SlotRepair {
		u.concurrent = 1
		if last := len(spec.Steps) - 1; last >= 0 && spec.Steps[last].Action == v1alpha1.ActionReplace {
			u.replacing = 1
		}
	}
	// A drain that no remedy is sure to follow takes a node away for good, as a cordon does.
	if spec.Slot == v1alpha1.SlotOutOfService || spec.Slot == v1alpha1.SlotRepair && !spec.HasDestroyed() && nextRemedy(incident) == "" {
		u.outOfService = 1
	}
	return u
}

// nextRemedy returns the step that destroys to which the plan leads with no long wait, or "".
func nextRemedy(incident *v1alpha1.Remediation) v1alpha1.Action {
	for _, step := range incident.Spec.Plan.Steps {
		switch {
		case step.Action == v1alpha1.ActionWaitForPods, step.RequireApproval && !incident.Approves(step.Action):
			return ""
		case step.Action.Destroys():
			return step.Action
		}
	}
	return ""
}

// enter adds an incident's usage, or with a sign of -1 takes it off.
func (l ledger) enter(incident *v1alpha1.Remediation, now time.Time, sign int) {
	u := usageOf(incident, now)
	if u == (usage{}) {
		return
	}
	shared := u
	if incident.Spec.ControlPlane {
		controlPlane := clusterScope(incident, levelControlPlane)
		othersWithOwner := l[controlPlane].replacing + min(sign, 0)*u.replacing
		l.add(controlPlane, u, sign)
		// The owner takes one Machine at a time, however many are put to it.
		if u.replacing > 0 && othersWithOwner > 0 {
			shared.concurrent = 0
		}
	}
	for _, scope := range append(scopesOf(incident), Scope{Level: levelHub, Mode: incident.Spec.Mode}, namespaceScope(incident)) {
		if scope.Level == LevelFailureDomain {
			l.add(scope, u, sign) // The owner may choose the Machine in any domain.
		} else {
			l.add(scope, shared, sign)
		}
	}
}

func (l ledger) add(scope Scope, u usage, sign int) {
	sum := l[scope]
	sum.concurrent += sign * u.concurrent
	sum.hourly += sign * u.hourly
	sum.outOfService += sign * u.outOfService
	sum.replacing += sign * u.replacing
	l[scope] = sum
}
