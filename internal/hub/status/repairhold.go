package status

// This file finds what keeps a policy in mode Enforce from repairing.

import (
	"cmp"
	"slices"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// wideBreakers returns one held incident for each open breaker that reaches beyond a cluster.
func (f *Fleet) wideBreakers() []*v1alpha1.Remediation {
	var held []*v1alpha1.Remediation
	for _, incident := range f.Incidents {
		scope := incident.Status.BreakerScope
		isWide := scope == v1alpha1.BreakerScopeTotal || scope == v1alpha1.BreakerScopeFailureDomain
		hasSameBreaker := func(other *v1alpha1.Remediation) bool {
			isSameDomain := scope == v1alpha1.BreakerScopeTotal || other.Spec.FailureDomain == incident.Spec.FailureDomain
			return other.Spec.Policy == incident.Spec.Policy && other.Status.BreakerScope == scope && isSameDomain
		}
		if isWide && state.IsHeldWithOthers(incident) && !slices.ContainsFunc(held, hasSameBreaker) {
			held = append(held, incident)
		}
	}
	return held
}

// repairHold says why no repair starts in a Cluster or in a part of it, or returns nil.
func (c *Cluster) repairHold(wideBreakers []*v1alpha1.Remediation) *condition.State {
	if !c.Enforcing() {
		return nil
	}
	stopped := c.Stopped()
	if stopped != nil {
		return new(condition.Unknown.Because(stopped.Reason, "%s", stopped.Message))
	}

	breakers := c.openBreakers()
	if len(breakers) > 0 {
		return new(breakerState(breakers[0]))
	}

	// The policy's list has a limit, and the manager may be of a release that writes none.
	held := c.HeldIncident()
	index := slices.IndexFunc(wideBreakers, c.isBehindBreakerOf)
	if index >= 0 {
		held = wideBreakers[index]
	}
	if held == nil {
		return nil
	}
	progress := state.IncidentCondition(held)
	return new(condition.Stalled.Because(progress.Reason, "%s", progress.Message))
}

// isBehindBreakerOf reports whether the wide breaker that holds an incident covers any of the Cluster's Machines.
func (c *Cluster) isBehindBreakerOf(incident *v1alpha1.Remediation) bool {
	if !c.IsGovernedBy(incident.Spec.Policy) {
		return false
	}
	return incident.Status.BreakerScope == v1alpha1.BreakerScopeTotal || c.hasMachineIn(incident.Spec.FailureDomain)
}

func (c *Cluster) hasMachineIn(failureDomain string) bool {
	return slices.ContainsFunc(c.Machines, func(machine *clusterv1.Machine) bool {
		return cmp.Or(machine.Spec.FailureDomain, machine.Status.FailureDomain) == failureDomain
	})
}

// openBreakers returns the breakers in the status of the Cluster's policy that cover any of its nodes, the widest first.
func (c *Cluster) openBreakers() []v1alpha1.OpenBreaker {
	if !c.Enforcing() {
		return nil
	}
	var covering []v1alpha1.OpenBreaker
	for _, breaker := range c.Policy.Status.OpenBreakers {
		isOfCluster := breaker.Scope == v1alpha1.BreakerScopeCluster && breaker.Name == c.Key().String()
		isOfItsDomain := breaker.Scope == v1alpha1.BreakerScopeFailureDomain && c.hasMachineIn(breaker.Name)
		if isOfCluster || isOfItsDomain || breaker.Scope == v1alpha1.BreakerScopeTotal {
			covering = append(covering, breaker)
		}
	}
	return covering
}

func breakerState(breaker v1alpha1.OpenBreaker) condition.State {
	return condition.Stalled.Because(v1alpha1.BreakerOpenReason, "%s", breaker.Message)
}

// policyState returns a policy's own state. A policy stays Ready behind a breaker, so that
// a GitOps tool still applies the fix, but it needs a person.
func policyState(policy *v1alpha1.RemediationPolicy) condition.State {
	reported := reportedState(policy.Status.Conditions, policy.Generation)
	if condition.NeedsAPerson(reported.Reason) {
		reported.Phase = condition.Stalled
	}
	return reported
}
