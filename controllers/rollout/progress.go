package rollout

import (
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// progressIndex has the clusters that a RolloutProgress lists, as sets. Each cluster of a pass is looked up in them.
type progressIndex struct {
	withPlace  sets.Set[string]
	passedOver sets.Set[string]
}

// indexOf indexes a progress, which may be nil, once in a pass. No progress is changed in place: the planner returns a new one.
func (p *pass) indexOf(progress *v1alpha1.RolloutProgress) progressIndex {
	if progress == nil {
		return progressIndex{}
	}
	if index, isKnown := p.progressIndexes[progress]; isKnown {
		return index
	}

	index := progressIndex{withPlace: sets.New[string](), passedOver: sets.New(progress.PassedOver...)}
	for _, update := range progress.Updating {
		if !update.PassedBefore {
			index.withPlace.Insert(update.Cluster)
		}
	}
	if p.progressIndexes == nil {
		p.progressIndexes = map[*v1alpha1.RolloutProgress]progressIndex{}
	}
	p.progressIndexes[progress] = index
	return index
}

// hasPlace reports whether a cluster is being updated.
func (p *pass) hasPlace(progress *v1alpha1.RolloutProgress, t target) bool {
	return p.indexOf(progress).withPlace.Has(t.name)
}

func placesOf(progress *v1alpha1.RolloutProgress) []v1alpha1.ClusterUpdate {
	if progress == nil {
		return nil
	}
	return progress.Updating
}
