package budget

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

type poolKey struct {
	cluster types.NamespacedName
	pool    string
}

// poolBackoff holds whatever leads to a Replace in a pool whose last replacements failed.
func (r *round) poolBackoff(incident *v1alpha1.Remediation, p *policy) *refusal {
	if nextRemedy(incident) != v1alpha1.ActionReplace {
		return nil
	}
	resumedAt := slices.MaxFunc([]time.Time{p.resumedAt, r.ResumedAt(clusterOf(incident))}, time.Time.Compare)
	history := r.replacementsIn(poolKey{clusterOf(incident), incident.Spec.Pool})
	failures := slices.IndexFunc(history, func(past *v1alpha1.Remediation) bool {
		return past.Spec.Outcome != v1alpha1.OutcomeReplacementFailed || !past.Spec.EndedAt.After(resumedAt)
	})
	if failures < 0 {
		failures = len(history)
	}
	if failures == 0 {
		return nil
	}
	if failures >= int(p.Replacements.MaxFailures) {
		return &refusal{v1alpha1.ReplacementsStoppedReason, fmt.Sprintf("The last %d replacements in %s failed. Find out why its new Machines do not become Ready, and then run: %s",
			failures, incident.Spec.Pool, howToResume("cluster", incident.Namespace, incident.Spec.ClusterName)), true}
	}
	const mostDoublings = 6
	until := history[0].Spec.EndedAt.Add(p.Replacements.Backoff.Or(5*time.Minute) << min(failures-1, mostDoublings))
	if !until.After(r.Now) {
		return nil
	}
	r.wake(until)
	return &refusal{v1alpha1.ReplacementBackoffReason, fmt.Sprintf("The last replacement in %s failed, so the next waits until %s", incident.Spec.Pool, until.UTC().Format(time.RFC3339)), true}
}

// replacementsIn returns the ended incidents for which a pool made a Machine, newest first.
func (r *round) replacementsIn(pool poolKey) []*v1alpha1.Remediation {
	if r.replacements == nil {
		r.replacements = map[poolKey][]*v1alpha1.Remediation{}
		for _, past := range r.Incidents {
			if spec := &past.Spec; spec.EndedAt != nil && spec.Replacement != nil && spec.Replacement.MachineName != "" {
				key := poolKey{clusterOf(past), spec.Pool}
				r.replacements[key] = append(r.replacements[key], past)
			}
		}
		for _, history := range r.replacements {
			slices.SortFunc(history, func(a, b *v1alpha1.Remediation) int {
				return cmp.Or(b.Spec.EndedAt.Compare(a.Spec.EndedAt.Time), b.Spec.DetectedAt.Compare(a.Spec.DetectedAt.Time), cmp.Compare(a.Name, b.Name))
			})
		}
	}
	return r.replacements[pool]
}
