package budget

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

// hour is the period of maxPerHour. It has a second to spare, since stored times are cut to seconds.
const hour = time.Hour + time.Second

// usage is how much of the three budgets some incidents take.
type usage struct {
	concurrent   int
	hourly       int
	outOfService int
	// replacing counts the concurrent repairs that have been handed to the Machine's owner.
	replacing int
}

// ledger has the usage of every scope.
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

// CountsUntil returns when an incident stops counting against maxPerHour. The time may be long past.
func CountsUntil(incident *v1alpha1.Remediation) time.Time { return disruptedAt(incident).Add(hour) }

// usageOf returns what one incident takes of each budget, which is 0 or 1.
func usageOf(incident *v1alpha1.Remediation, now time.Time) usage {
	spec := &incident.Spec

	var u usage
	if now.Sub(disruptedAt(incident)) < hour {
		u.hourly = 1
	}

	switch spec.Slot {
	case v1alpha1.SlotOutOfService:
		u.outOfService = 1
	case v1alpha1.SlotRepair:
		u.concurrent = 1
		if len(spec.Steps) > 0 && spec.Steps[len(spec.Steps)-1].Action == v1alpha1.ActionReplace {
			u.replacing = 1
		}
		// A drain that no remedy is sure to follow takes a node away for good, as a cordon does.
		if !spec.HasDestroyed() && nextRemedy(incident) == "" {
			u.outOfService = 1
		}
	}
	return u
}

// nextRemedy returns the destructive action that the plan reaches without a long wait, or "".
func nextRemedy(incident *v1alpha1.Remediation) v1alpha1.Action {
	for _, step := range incident.Spec.Plan.Steps {
		mayWaitLong := step.Action == v1alpha1.ActionWaitForPods || diagnosis.AwaitsApproval(incident, step)
		if mayWaitLong {
			return ""
		}
		if step.Action.Destroys() {
			return step.Action
		}
	}
	return ""
}

// charge adds an incident's usage to all of its scopes.
func (l ledger) charge(incident *v1alpha1.Remediation, now time.Time) { l.apply(incident, now, +1) }

// replace swaps the usage of an incident that has been charged for the usage of its changed copy.
func (l ledger) replace(before, after *v1alpha1.Remediation, now time.Time) {
	l.apply(before, now, -1)
	l.apply(after, now, +1)
}

// apply adds an incident's usage if sign is +1, and takes it off if sign is -1.
func (l ledger) apply(incident *v1alpha1.Remediation, now time.Time, sign int) {
	own := usageOf(incident, now)
	if own == (usage{}) {
		return
	}

	// A control plane replaces one Machine at a time, however many are handed to it, so they share one slot.
	shared := own
	if incident.Spec.ControlPlane {
		controlPlane := clusterScope(incident, levelControlPlane)
		othersReplacing := l[controlPlane].replacing
		if sign < 0 {
			othersReplacing -= own.replacing
		}
		if own.replacing > 0 && othersReplacing > 0 {
			shared.concurrent = 0
		}
		l.add(controlPlane, own, sign)
	}

	scopes := append(policyScopes(incident), hubScope(incident), namespaceScope(incident))
	for _, scope := range scopes {
		if scope.Level == LevelFailureDomain {
			// The control plane may choose the Machine in any of the domains, so each domain pays in full.
			l.add(scope, own, sign)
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
