package rollout

import (
	"cmp"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
)

// maxListedResults bounds RolloutStatus.Gates.
const maxListedResults = 16

func (p *pass) judge(clusterAddon *v1alpha1.ClusterAddon) gate.Results {
	return gate.Judge(&p.settings.Rollout, clusterAddon, p.Clock.Now())
}

// noteGates collects a cluster's results of the add-on's own gates, if they are from this rollout.
func (p *pass) noteGates(t target) {
	progress := p.record.Spec.Progress
	if !t.isGiven(p.ref) || progress == nil {
		return
	}
	trial := t.current.Status.Trial
	if trial == nil || trial.ReadyAt == nil || trial.ReadyAt.Before(&progress.StartedAt) {
		return
	}
	for _, result := range trial.Gates {
		if result.Name != v1alpha1.SettleGate {
			p.fleet.gates = append(p.fleet.gates, v1alpha1.PlacedGateResult{Cluster: t.name, GateResult: result})
		}
	}
}

// gateResults returns the results that matter most, of the clusters and of the webhook gates.
func (p *pass) gateResults() []v1alpha1.PlacedGateResult {
	results := p.fleet.gates
	for _, progress := range []*v1alpha1.RolloutProgress{p.record.Spec.Progress, p.record.Spec.CredentialsProgress} {
		for _, answer := range p.record.Status.Answers {
			if progress == nil || progress.Question == nil || progress.Question.ID != answer.ID {
				continue
			}
			for _, result := range answer.Gates {
				results = append(results, v1alpha1.PlacedGateResult{Wave: progress.Question.Wave, GateResult: result})
			}
		}
	}

	worstFirst := []v1alpha1.Verdict{v1alpha1.VerdictFail, v1alpha1.VerdictUnknown, v1alpha1.VerdictPass}
	slices.SortFunc(results, func(a, b v1alpha1.PlacedGateResult) int {
		return cmp.Or(
			cmp.Compare(slices.Index(worstFirst, a.Verdict), slices.Index(worstFirst, b.Verdict)),
			cmp.Compare(a.Cluster, b.Cluster),
			cmp.Compare(a.Name, b.Name),
		)
	})
	return results[:min(len(results), maxListedResults)]
}
