package budget

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/command"
)

const defaultReplacementBackoff = 5 * time.Minute

type poolKey struct {
	cluster types.NamespacedName
	pool    string
}

func poolKeyOf(incident *v1alpha1.Remediation) poolKey {
	return poolKey{cluster: incident.ClusterKey(), pool: incident.Spec.Pool}
}

// checkPoolBackoff refuses a step that leads to a Replace in a pool whose last replacements have failed.
func (a *admission) checkPoolBackoff(incident *v1alpha1.Remediation, p *policy) *refusal {
	if nextRemedy(incident) != v1alpha1.ActionReplace {
		return nil
	}

	history := a.replacementsIn(poolKeyOf(incident))
	failures := failuresInARow(history, a.resumedAt(incident, p))
	if failures == 0 {
		return nil
	}
	if failures >= int(p.Replacements.MaxFailures) {
		refused := refuseAndYield(v1alpha1.ReplacementsStoppedReason,
			"The last %d replacements in %s failed. Find out why its new Machines do not become Ready, and then run: %s",
			failures, incident.Spec.Pool, command.ResumeCluster(incident.ClusterKey()))
		refused.heldBy = v1alpha1.HeldByFailedReplacements
		return refused
	}

	const mostDoublings = 6
	backoff := p.Replacements.Backoff.Or(defaultReplacementBackoff) << min(failures-1, mostDoublings)
	until := history[0].Spec.EndedAt.Add(backoff)
	if !until.After(a.fleet.Now) {
		return nil
	}
	a.wakeAt(until)
	return refuseAndYield(v1alpha1.ReplacementBackoffReason,
		"The last replacement in %s failed, so the next waits until %s", incident.Spec.Pool, until.UTC().Format(time.RFC3339))
}

// failuresInARow counts the failed replacements since the last success or resume. The history has the newest first.
func failuresInARow(history []*v1alpha1.Remediation, resumedAt time.Time) int {
	for i, past := range history {
		if past.Spec.Outcome != v1alpha1.OutcomeReplacementFailed || !past.Spec.EndedAt.After(resumedAt) {
			return i
		}
	}
	return len(history)
}

// replacementsIn returns the ended incidents for which a pool made a new Machine, newest first.
func (a *admission) replacementsIn(pool poolKey) []*v1alpha1.Remediation {
	if a.replacements == nil {
		a.replacements = replacementsByPool(a.fleet.Incidents)
	}
	return a.replacements[pool]
}

func replacementsByPool(incidents []*v1alpha1.Remediation) map[poolKey][]*v1alpha1.Remediation {
	byPool := map[poolKey][]*v1alpha1.Remediation{}
	for _, incident := range incidents {
		spec := &incident.Spec
		gotNewMachine := spec.Replacement != nil && spec.Replacement.MachineName != ""
		if spec.EndedAt != nil && gotNewMachine {
			key := poolKeyOf(incident)
			byPool[key] = append(byPool[key], incident)
		}
	}

	for _, history := range byPool {
		slices.SortFunc(history, func(x, y *v1alpha1.Remediation) int {
			return cmp.Or(
				y.Spec.EndedAt.Compare(x.Spec.EndedAt.Time),
				y.Spec.DetectedAt.Compare(x.Spec.DetectedAt.Time),
				cmp.Compare(x.Name, y.Name),
			)
		})
	}
	return byPool
}
