package budget

import (
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Level is the size of a scope.
type Level string

// The levels at which a policy sets limits.
const (
	LevelTotal         Level = "total"
	LevelFailureDomain Level = "failureDomain"
	LevelCluster       Level = "cluster"
)

// The levels whose limits no policy can change: the manager's ceiling, and one repair at a time in a control plane.
const (
	levelHub          Level = "hub"
	levelNamespace    Level = "namespace"
	levelControlPlane Level = "controlPlane"
)

// Scope is a set of nodes that share a limit. Incidents in mode Observe have scopes
// of their own, so they take nothing from real repairs.
type Scope struct {
	Level  Level
	Mode   v1alpha1.RemediationMode
	Policy v1alpha1.PolicyReference
	// Name is the name of the failure domain or the namespace, or NAMESPACE/NAME of the Cluster.
	Name string
}

// String names a policy's scope in a message.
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

// limitAt returns the limit for one of a policy's levels, or nil if there is none.
func limitAt(limits v1alpha1.ScopeLimits, level Level) *intstr.IntOrString {
	switch level {
	case LevelCluster:
		return limits.Cluster
	case LevelFailureDomain:
		return limits.FailureDomain
	default:
		return limits.Total
	}
}

// clusterScope returns the scope of an incident's Cluster or control plane.
// The scope names no policy, so what a Cluster has spent still counts when another policy takes it over.
func clusterScope(incident *v1alpha1.Remediation, level Level) Scope {
	return Scope{Level: level, Mode: incident.Spec.Mode, Name: incident.ClusterKey().String()}
}

func namespaceScope(incident *v1alpha1.Remediation) Scope {
	return Scope{Level: levelNamespace, Mode: incident.Spec.Mode, Name: incident.Namespace}
}

func hubScope(incident *v1alpha1.Remediation) Scope {
	return Scope{Level: levelHub, Mode: incident.Spec.Mode}
}

// policyScopes returns the scopes of an incident in which a policy sets limits, the widest first.
func policyScopes(incident *v1alpha1.Remediation) []Scope {
	spec := &incident.Spec

	// The capacity leaves room for the ledger to add the hub and the namespace.
	scopes := make([]Scope, 0, 5)
	scopes = append(scopes, Scope{Level: LevelTotal, Mode: spec.Mode, Policy: spec.Policy})
	if spec.FailureDomain != "" {
		scopes = append(scopes, Scope{Level: LevelFailureDomain, Mode: spec.Mode, Policy: spec.Policy, Name: spec.FailureDomain})
	}
	return append(scopes, clusterScope(incident, LevelCluster))
}
