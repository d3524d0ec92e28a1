package waves

import (
	"fmt"
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// waitForWebhooks asks the webhook gates before a wave's first cluster is changed. It returns nil
// once they have all passed. The gate controller sends the question that is in the progress.
func (p *planner) waitForWebhooks(index int) *condition.State {
	wave := p.settings.Waves[index].Name
	isKnownToWork := p.progress.Complete || p.returnsToLastGood()
	if len(p.settings.webhooks) == 0 || isKnownToWork || slices.Contains(p.progress.ClearedWaves, wave) {
		return nil
	}
	if p.webhookWait != nil {
		return p.webhookWait
	}

	id := fmt.Sprintf("%s/%s/%d-%d", p.progress.ChangeName(), wave, p.progress.StartedAt.Unix(), p.progress.Retries)
	if p.progress.Question == nil || p.progress.Question.ID != id {
		p.progress.Question = &v1alpha1.WaveQuestion{ID: id, Wave: wave, Clusters: p.countMembers(index)}
	}
	results := p.answersTo(id)
	if refusal := p.firstWith(v1alpha1.VerdictFail, results); refusal != nil {
		evidence := fmt.Sprintf("gate %s refused wave %s: %s", refusal.Name, wave, refusal.Evidence)
		p.recordFailure(v1alpha1.RolloutFailure{Gate: refusal.Name, Evidence: evidence})
		p.webhookWait = p.gateFailed(evidence)
	} else if open := p.firstWith(v1alpha1.VerdictUnknown, results); open != nil {
		p.webhookWait = p.waitForGate(v1alpha1.PlacedGateResult{Wave: wave, GateResult: *open})
	} else {
		p.progress.ClearedWaves = append(p.progress.ClearedWaves, wave)
	}
	return p.webhookWait
}

// answersTo returns a result for each webhook gate.
func (p *planner) answersTo(id string) []v1alpha1.GateResult {
	answered := map[string]v1alpha1.GateResult{}
	for _, answer := range p.in.Answers {
		for _, result := range answer.Gates {
			if answer.ID == id {
				answered[result.Name] = result
			}
		}
	}

	var results []v1alpha1.GateResult
	for _, webhook := range p.settings.webhooks {
		result, isAnswered := answered[webhook.Name]
		if !isAnswered {
			result = v1alpha1.GateResult{Name: webhook.Name, Verdict: v1alpha1.VerdictUnknown, Evidence: "it is being asked", DueAt: p.now()}
		}
		result.ObserveOnly = webhook.ObserveOnly
		results = append(results, result)
	}
	return results
}

func (p *planner) countMembers(wave int) int32 {
	var count int32
	for _, m := range p.in.Members {
		if m.Wave == wave {
			count++
		}
	}
	return count
}
