package policy

// This file finds what keeps the nodes of a Ready cluster from being repaired. Each function
// returns the zero State if it finds nothing.

import (
	"cmp"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
	"github.com/fleetwright/fleetwright/internal/remediation/standby"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// clusterWarning returns the most important warning about a Cluster that has a policy.
func clusterWarning(c *state.ClusterPolicy, now time.Time) condition.State {
	warning := cmp.Or(invalidResumeWarning(c.Policy, now), invalidResumeWarning(c.Cluster, now))
	for _, incident := range c.OpenIncidents {
		warning = cmp.Or(warning, incidentWarning(incident))
	}
	for _, check := range c.Checks {
		warning = cmp.Or(warning, neverRepairsWarning(check))
	}
	return warning
}

func invalidResumeWarning(object metav1.Object, now time.Time) condition.State {
	value, isSet := object.GetAnnotations()[v1alpha1.ResumeAnnotation]
	if !isSet || !budget.ResumedAt(object, now).IsZero() {
		return condition.State{}
	}
	return condition.Stalled.Because(v1alpha1.InvalidSpecReason,
		"The annotation %s of %s is %.64q, and resumes nothing: it must be a time that has passed, such as 2026-01-31T09:00:00Z",
		v1alpha1.ResumeAnnotation, object.GetName(), value)
}

// incidentWarning repeats an incident's condition if what holds the incident holds other nodes too.
func incidentWarning(incident *v1alpha1.Remediation) condition.State {
	if state.HeldBy(incident) == "" {
		return condition.State{}
	}
	progressing := state.IncidentCondition(incident)
	return condition.Stalled.Because(progressing.Reason, "%s", progressing.Message)
}

func neverRepairsWarning(check *clusterv1.MachineHealthCheck) condition.State {
	why := mhc.NeverRepairs(check)
	if why == "" {
		return condition.State{}
	}
	return condition.Progressing.Because(v1alpha1.NeverRepairsReason, "MachineHealthCheck %s can never repair: %s", check.Name, why)
}

// missingStandby names a health check that nothing would run if the manager were gone, though the policy wants standbys.
func missingStandby(c *state.ClusterPolicy) condition.State {
	if !c.Enforcing() || !standby.IsEnabled(&c.Policy.Spec) {
		return condition.State{}
	}
	for _, check := range c.Checks {
		why := standby.Forbidden(&c.Policy.Spec, check)
		if why != "" {
			return condition.Progressing.Because(v1alpha1.NoStandbyReason, "MachineHealthCheck %s has no standby, since %s", check.Name, why)
		}
	}
	for _, existing := range c.Standbys {
		if capi.ClaimStateOf(existing) == capi.PausedByOthers {
			return condition.Progressing.Because(v1alpha1.NoStandbyReason,
				"The standby %s is paused, and not by Fleetwright: remove its annotation %s, or nothing repairs without a manager",
				existing.Name, clusterv1.PausedAnnotation)
		}
	}
	return condition.State{}
}
