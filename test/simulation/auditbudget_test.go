package simulation

// This file checks admissions and disruptions against the budget.

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// checkBudget checks one limit in each scope of an incident. counted has all the incidents that use the limit up.
func (f *fleet) checkBudget(name string, incident *v1alpha1.Remediation, limits v1alpha1.ScopeLimits, ceiling int, counted []*v1alpha1.Remediation) {
	if limits.FailureDomain == nil {
		return // Only random policies set every scope. The stories say themselves what they expect.
	}
	var cluster, domain int
	for _, other := range counted {
		if other.Spec.ClusterName == incident.Spec.ClusterName {
			cluster++
		}
		if other.Spec.FailureDomain == incident.Spec.FailureDomain {
			domain++
		}
	}
	totalLimit := min(ceiling, limits.Total.IntValue())
	if len(counted) > totalLimit || cluster > limits.Cluster.IntValue() || domain > limits.FailureDomain.IntValue() {
		f.reportViolation("%s exceeds %s: %d in total, %d in its cluster, %d in its domain", incident.Name, name, len(counted), cluster, domain)
	}
}

// slotHolders returns the incidents that admission has given a slot. What Cluster API began by itself is charged
// when the manager learns of it, and a repair that stalls moves to maxOutOfService even beyond that limit.
func (f *fleet) slotHolders(slot v1alpha1.BudgetSlot) []*v1alpha1.Remediation {
	return slices.DeleteFunc(f.incidents(), func(incident *v1alpha1.Remediation) bool {
		hasStalled := slot == v1alpha1.SlotOutOfService && f.audit.wasUnderRepair[incident.UID]
		return incident.Spec.Slot != slot || hasStalled || f.audit.handedOver[incident.Spec.MachineName]
	})
}

func isReplacing(incident *v1alpha1.Remediation) bool {
	steps := incident.Spec.Steps
	return len(steps) > 0 && steps[len(steps)-1].Action == v1alpha1.ActionReplace
}

// oneForEachControlPlane counts the requests to one control plane as one, since it replaces one Machine at a time.
func oneForEachControlPlane(incidents []*v1alpha1.Remediation) []*v1alpha1.Remediation {
	asked := map[string]bool{}
	return slices.DeleteFunc(incidents, func(incident *v1alpha1.Remediation) bool {
		if !incident.Spec.ControlPlane || !isReplacing(incident) {
			return false
		}
		isFurther := asked[incident.Spec.ClusterName]
		asked[incident.Spec.ClusterName] = true
		return isFurther
	})
}

func (f *fleet) isRecentReplacementByClusterAPI(incident *v1alpha1.Remediation) bool {
	spec := &incident.Spec
	hasJustEnded := spec.EndedAt != nil && f.Since(spec.EndedAt.Time) < 5*time.Minute
	return spec.ControlPlane && f.audit.handedOver[spec.MachineName] && hasJustEnded
}

// followCopy notes a repair that goes on in the copy of a deleted incident, which needs no admission.
func (f *fleet) followCopy(created *v1alpha1.Remediation) {
	f.audit.wasUnderRepair[created.UID] = created.Spec.Slot == v1alpha1.SlotRepair
}

func (f *fleet) checkAdmission(before, after *v1alpha1.Remediation) {
	if f.policy() == nil || f.audit.handedOver[after.Spec.MachineName] {
		return
	}
	limits := f.policy().Spec.Budget
	h := f.hostOf(after.Spec.MachineName)
	// A host in quarantine is out of service whatever the limit.
	isTakenOut := before.Spec.Slot == "" && after.Spec.Slot == v1alpha1.SlotOutOfService
	if isTakenOut && h != nil && !slices.Contains(after.Spec.Plan.Causes, v1alpha1.QuarantineCause) {
		f.checkBudget("maxOutOfService", after, limits.MaxOutOfService, len(f.hosts), f.slotHolders(v1alpha1.SlotOutOfService))
	}
	if before.Spec.Slot == v1alpha1.SlotRepair || after.Spec.Slot != v1alpha1.SlotRepair {
		return
	}
	f.audit.wasUnderRepair[after.UID] = true
	peers := slices.DeleteFunc(f.incidents(), func(other *v1alpha1.Remediation) bool {
		isInSameControlPlane := other.Spec.ControlPlane && other.Spec.ClusterName == after.Spec.ClusterName
		return other == after || other.Spec.Slot != v1alpha1.SlotRepair || !isInSameControlPlane
	})
	if after.Spec.ControlPlane && isReplacing(after) && limits.MaxConcurrent.FailureDomain != nil {
		// It may share the slot of a repair that has only just ended, in another domain or begun by Cluster API.
		limits.MaxConcurrent.FailureDomain = limits.MaxConcurrent.Total
		if slices.ContainsFunc(f.incidents(), f.isRecentReplacementByClusterAPI) {
			return
		}
	}
	if !after.Spec.ControlPlane || len(peers) == 0 {
		f.checkBudget("maxConcurrent", after, limits.MaxConcurrent, f.ceiling.Concurrent, oneForEachControlPlane(f.slotHolders(v1alpha1.SlotRepair)))
		return
	}
	f.audit.noteEvent("several Machines are put to a control plane")
	if !isReplacing(after) || slices.ContainsFunc(peers, func(peer *v1alpha1.Remediation) bool { return !isReplacing(peer) }) {
		f.reportViolation("%s is the second Machine of the control plane under repair", after.Name)
	}
}

// noteDisruption checks what really happens to nodes against maxPerHour.
func (f *fleet) noteDisruption(incident *v1alpha1.Remediation) {
	admittedAt := incident.Spec.Steps[len(incident.Spec.Steps)-1].StartedAt.Time
	f.audit.disrupted[incident.UID] = disruption{admittedAt, incident}
	var withinTheHour []*v1alpha1.Remediation
	for _, other := range f.audit.disrupted {
		// The incidents of a Cluster that is being deleted go with it.
		isKept := !f.cluster(other.incident.Spec.ClusterName).isDeleted()
		if isKept && !other.admittedAt.After(admittedAt) && admittedAt.Sub(other.admittedAt) <= time.Hour {
			withinTheHour = append(withinTheHour, other.incident)
		}
	}
	f.checkBudget("maxPerHour", incident, f.policy().Spec.Budget.MaxPerHour, f.ceiling.PerHour, withinTheHour)
}
