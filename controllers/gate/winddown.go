package gate

// This file looks after a trial whose change is over.

import (
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
)

// maxOverrun is how long after its dueAt an observe-only gate is still checked.
const maxOverrun = 2 * time.Minute

// hasLooseEnds reports whether a trial, which may be nil, needs a write after its change.
func hasLooseEnds(trial *v1alpha1.TrialStatus) bool {
	return trial != nil && (trial.Baseline != nil || slices.ContainsFunc(trial.Gates, isStillObserving))
}

func isStillObserving(result v1alpha1.GateResult) bool {
	return result.ObserveOnly && finding.IsAtWork(&result)
}

// windDown drops the baseline, and returns the observe-only gates that may still finish.
func (p *trialPass) windDown() []v1alpha1.Gate {
	if !hasLooseEnds(p.trial) {
		p.trial = nil
		return nil
	}
	p.trial.Baseline = nil

	spec := &p.clusterAddon.Spec
	isReplaced := spec.Change != nil || spec.Removal != nil || spec.Revision != p.trial.Revision
	var gates []v1alpha1.Gate
	for _, result := range p.trial.Gates {
		if !isStillObserving(result) {
			continue
		}
		index := slices.IndexFunc(p.rollout.Gates, func(g v1alpha1.Gate) bool {
			return g.Name == result.Name && g.ObserveOnly && (g.Prometheus != nil || g.Job != nil)
		})
		isInTime := p.now.Before(result.DueAt.Add(maxOverrun))
		if index >= 0 && isInTime && !isReplaced {
			gates = append(gates, p.rollout.Gates[index])
			continue
		}
		unfinished := finding.Unknown("The change ended before this gate had an answer. It is checked again at the next change")
		p.setResult(v1alpha1.Gate{Name: result.Name, ObserveOnly: true}, unfinished)
	}
	return gates
}
