package budget

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// demand says which budgets an admission would take more of.
type demand struct {
	concurrent   bool
	hourly       bool
	outOfService bool
}

// checkRoom checks that every budget has room for what an admission adds. before and after are the incident without
// and with the admission. The messages hold no current count, or every change would rewrite them all.
func (a *admission) checkRoom(before, after *v1alpha1.Remediation) *refusal {
	action := after.Spec.Plan.Steps[0].Action
	needs := a.demandOf(before, after, action)

	if refused := a.checkPolicyLimits(before, action, needs); refused != nil {
		return refused
	}
	if refused := a.checkCeiling(before, action, needs); refused != nil {
		return refused
	}

	controlPlane := a.used[clusterScope(before, levelControlPlane)]
	if needs.concurrent && before.Spec.ControlPlane && controlPlane.concurrent > 0 {
		return refuse(v1alpha1.ControlPlaneAtRiskReason, "%s waits until the repair of another Machine of the control plane has ended", action)
	}
	return nil
}

func (a *admission) demandOf(before, after *v1alpha1.Remediation, action v1alpha1.Action) demand {
	had := usageOf(before, a.fleet.Now)
	has := usageOf(after, a.fleet.Now)
	isQuarantined := slices.Contains(before.Spec.Plan.Causes, v1alpha1.QuarantineCause)
	isOutAlready := before.Spec.Slot != "" || isQuarantined

	return demand{
		concurrent:   has.concurrent > had.concurrent && !a.sharesControlPlaneSlot(before, action),
		hourly:       has.hourly > had.hourly,
		outOfService: has.outOfService > 0 && !isOutAlready,
	}
}

// sharesControlPlaneSlot reports whether a failed control plane Machine is handed to an owner that has already been
// asked to replace another Machine. The owner chooses among them and takes one at a time, so they share a slot.
func (a *admission) sharesControlPlaneSlot(incident *v1alpha1.Remediation, action v1alpha1.Action) bool {
	peers := a.used[clusterScope(incident, levelControlPlane)]
	isFailedMember := incident.Spec.ControlPlane && incident.Spec.HasFailedHealthCheck()
	arePeersWithOwner := peers.concurrent > 0 && peers.replacing == peers.concurrent
	return isFailedMember && action == v1alpha1.ActionReplace && arePeersWithOwner
}

// checkPolicyLimits checks the three budgets of the incident's policy, each in all of the incident's scopes.
func (a *admission) checkPolicyLimits(incident *v1alpha1.Remediation, action v1alpha1.Action, needs demand) *refusal {
	limits := a.policyOf(incident).Budget
	budgets := []struct {
		name     string
		until    string
		isNeeded bool
		limits   v1alpha1.ScopeLimits
		used     func(usage) int
	}{
		{
			name:     "maxConcurrent",
			until:    "another repair has ended",
			isNeeded: needs.concurrent,
			limits:   limits.MaxConcurrent,
			used:     func(u usage) int { return u.concurrent },
		},
		{
			name:     "maxPerHour",
			until:    "an earlier repair is an hour old",
			isNeeded: needs.hourly,
			limits:   limits.MaxPerHour,
			used:     func(u usage) int { return u.hourly },
		},
		{
			name:     "maxOutOfService",
			until:    "another node is back in service",
			isNeeded: needs.outOfService,
			limits:   limits.MaxOutOfService,
			used:     func(u usage) int { return u.outOfService },
		},
	}

	for _, budget := range budgets {
		if !budget.isNeeded {
			continue
		}
		for _, scope := range policyScopes(incident) {
			limit := limitAt(budget.limits, scope.Level)
			if limit != nil && budget.used(a.used[scope]) >= a.resolve(*limit, scope) {
				return refuse(v1alpha1.WaitingForBudgetReason, "%s waits until %s in %s, where budget.%s.%s is %s",
					action, budget.until, scope, budget.name, scope.Level, limit)
			}
		}
	}
	return nil
}

// checkCeiling checks the manager's ceiling, and the share of it that the incident's namespace may take.
func (a *admission) checkCeiling(incident *v1alpha1.Remediation, action v1alpha1.Action, needs demand) *refusal {
	ceiling := a.fleet.Ceiling
	hub := a.used[hubScope(incident)]
	if needs.concurrent && hub.concurrent >= ceiling.Concurrent {
		return refuse(v1alpha1.WaitingForBudgetReason,
			"%s waits until another repair has ended: the manager's --max-concurrent-repairs is %d", action, ceiling.Concurrent)
	}
	if needs.hourly && hub.hourly >= ceiling.PerHour {
		return refuse(v1alpha1.WaitingForBudgetReason,
			"%s waits until an earlier repair is an hour old: the manager's --max-repairs-per-hour is %d", action, ceiling.PerHour)
	}

	share := ceiling.namespaceShare()
	namespace := a.used[namespaceScope(incident)]
	exceedsConcurrent := needs.concurrent && namespace.concurrent >= share.Concurrent
	exceedsHourly := needs.hourly && namespace.hourly >= share.PerHour
	if exceedsConcurrent || exceedsHourly {
		return refuse(v1alpha1.WaitingForBudgetReason,
			"%s waits for other repairs in its namespace, which may have %d at a time and %d in an hour of the manager's ceiling",
			action, share.Concurrent, share.PerHour)
	}
	return nil
}
