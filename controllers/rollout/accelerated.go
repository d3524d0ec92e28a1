package rollout

import (
	"context"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

// revisionKey names a revision of any add-on.
type revisionKey struct {
	addon v1alpha1.AddonReference
	id    string
}

// acceleratedCompute returns the revision's setting of that name, which decides whether the
// followers of this slot run in the cluster. If the revision cannot be read, the value stays.
func (p *pass) acceleratedCompute(ctx context.Context, spec *v1alpha1.ClusterAddonSpec, t target) (bool, error) {
	kind, _ := p.Directory.Kind(spec.Addon.Kind)
	if !kind.CanBeFollowed {
		return false, nil
	}

	key := revisionKey{addon: spec.Addon, id: spec.Revision}
	setting := p.accelerated[key]
	if setting == nil {
		snapshot, err := p.Revisions.LoadIfUsable(ctx, spec.Addon, spec.Revision)
		if err != nil || snapshot == nil {
			return spec.AcceleratedCompute, err
		}
		setting = newAcceleratedSetting(snapshot)
		p.accelerated[key] = setting
	}

	clusterLabels := t.cluster.Labels
	if spec.Inputs != nil {
		clusterLabels = spec.Inputs.Labels
	}
	return setting.in(t.cluster.Namespace, clusterLabels), nil
}

// acceleratedSetting decodes a revision's acceleratedCompute once for all the clusters that its overrides cannot tell apart.
type acceleratedSetting struct {
	snapshot *revision.Snapshot
	// labelKeys and readsNamespace are what the overrides select by.
	labelKeys      []string
	readsNamespace bool
	byTraits       map[string]bool
}

func newAcceleratedSetting(snapshot *revision.Snapshot) *acceleratedSetting {
	setting := &acceleratedSetting{snapshot: snapshot, byTraits: map[string]bool{}}
	keys := sets.New[string]()
	for _, override := range snapshot.Overrides {
		setting.readsNamespace = setting.readsNamespace || len(override.Namespaces) > 0
		for key := range override.ClusterSelector.MatchLabels {
			keys.Insert(key)
		}
		for _, requirement := range override.ClusterSelector.MatchExpressions {
			keys.Insert(requirement.Key)
		}
	}
	setting.labelKeys = keys.UnsortedList()
	return setting
}

func (s *acceleratedSetting) in(namespace string, clusterLabels map[string]string) bool {
	traits := s.traitsOf(namespace, clusterLabels)
	isAccelerated, isKnown := s.byTraits[traits]
	if !isKnown {
		isAccelerated = render.AcceleratedCompute(s.snapshot, &metav1.ObjectMeta{Namespace: namespace, Labels: clusterLabels})
		s.byTraits[traits] = isAccelerated
	}
	return isAccelerated
}

// traitsOf spells out what the overrides see of a cluster. No label's value has a comma.
func (s *acceleratedSetting) traitsOf(namespace string, clusterLabels map[string]string) string {
	var traits strings.Builder
	if s.readsNamespace {
		traits.WriteString(namespace)
	}
	for _, key := range s.labelKeys {
		traits.WriteByte(',')
		if value, hasLabel := clusterLabels[key]; hasLabel {
			traits.WriteByte('=')
			traits.WriteString(value)
		}
	}
	return traits.String()
}
