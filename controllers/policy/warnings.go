package policy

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

// warningOf returns an incident's state if that holds more nodes than its own, or nothing.
func warningOf(incident *v1alpha1.Remediation) condition.State {
	if state := state.StateOfIncident(incident); state.Reason == v1alpha1.BreakerOpenReason || state.Reason == v1alpha1.ReplacementsStoppedReason {
		return condition.Stalled.Because(state.Reason, "%s", state.Message)
	}
	return condition.State{}
}

// warningAbout returns the worst that keeps a governed cluster's nodes from being repaired, or nothing.
func warningAbout(c *state.ClusterPolicy, now time.Time) (warning condition.State) {
	for _, object := range []metav1.Object{c.Cluster, c.Policy} {
		if value, set := object.GetAnnotations()[v1alpha1.ResumeAnnotation]; set && budget.ResumedAt(object, now).IsZero() {
			warning = condition.Stalled.Because(v1alpha1.InvalidSpecReason, "The annotation %s of %s is %.64q, and resumes nothing: it must be a time that has passed, such as 2026-01-31T09:00:00Z",
				v1alpha1.ResumeAnnotation, object.GetName(), value)
		}
	}
	for _, incident := range c.Open {
		warning = cmp.Or(warning, warningOf(incident))
	}
	for _, check := range c.Checks {
		if why := mhc.NeverRepairs(check); why != "" {
			warning = cmp.Or(warning, condition.Progressing.Because(v1alpha1.NeverRepairsReason, "MachineHealthCheck %s can never repair: %s", check.Name, why))
		}
	}
	return warning
}

// standbyGap names a health check that nothing would run if the manager were gone, though the policy wants standbys.
func standbyGap(c *state.ClusterPolicy) condition.State {
	if !c.Enforcing() || !standby.IsEnabled(&c.Policy.Spec) {
		return condition.State{}
	}
	for _, check := range c.Checks {
		if why := standby.Forbidden(&c.Policy.Spec, check); why != "" {
			return condition.Progressing.Because(v1alpha1.NoStandbyReason, "MachineHealthCheck %s has no standby, since %s", check.Name, why)
		}
	}
	for _, existing := range c.Standbys {
		if capi.ClaimStateOf(existing) == capi.PausedByOthers {
			return condition.Progressing.Because(v1alpha1.NoStandbyReason,
				"The standby %s is paused, and not by Fleetwright: remove its annotation %s, or nothing repairs without a manager", existing.Name, clusterv1.PausedAnnotation)
		}
	}
	return condition.State{}
}
