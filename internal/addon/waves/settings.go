package waves

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

const defaultMaxConcurrent = "25%"

// Settings are an add-on's spec.rollout, with the annotations by which a person steers it.
type Settings struct {
	v1alpha1.Rollout
	addon       v1alpha1.AddonReference
	annotations map[string]string
	// selectors has each wave's compiled clusterSelector.
	selectors []labels.Selector
	// webhooks are the gates that are asked before each wave.
	webhooks []v1alpha1.Gate
}

// NewSettings adds the last wave, which takes the clusters that are left.
func NewSettings(rollout v1alpha1.Rollout, ref v1alpha1.AddonReference, annotations map[string]string) *Settings {
	s := &Settings{Rollout: rollout, addon: ref, annotations: annotations}
	s.Waves = append(slices.Clone(s.Waves), v1alpha1.Wave{Name: v1alpha1.LastWave})
	for i := range s.Waves {
		s.selectors = append(s.selectors, selection.Compile(&s.Waves[i].ClusterSelector))
	}
	s.webhooks = slices.DeleteFunc(slices.Clone(s.Gates), func(g v1alpha1.Gate) bool { return g.Webhook == nil })
	return s
}

// ForCredentials returns the settings by which credentials are rolled out. The old credentials
// may have been revoked, so there is no soak, approval, maintenance window or rollback.
func (s *Settings) ForCredentials() *Settings {
	urgent := *s
	urgent.MaintenanceWindows = nil
	if s.OnFailure == v1alpha1.FailureRollback {
		urgent.OnFailure = v1alpha1.FailureHalt
	}
	urgent.Waves = make([]v1alpha1.Wave, len(s.Waves))
	for i, wave := range s.Waves {
		urgent.Waves[i] = v1alpha1.Wave{Name: wave.Name, ClusterSelector: wave.ClusterSelector}
	}
	return &urgent
}

// WaveOf returns the index of the first wave that selects a Cluster with these labels.
func (s *Settings) WaveOf(cluster labels.Set) int {
	return slices.IndexFunc(s.selectors, func(selector labels.Selector) bool { return selector.Matches(cluster) })
}

// Allowance is the longest that a change in a wave should take.
func (s *Settings) Allowance(wave int) time.Duration {
	return s.timeout() + s.Settle.Or(gate.DefaultSettle) + s.Waves[wave].Soak.Or(0)
}

func (s *Settings) timeout() time.Duration { return gate.Timeout(&s.Rollout) }

// maxConcurrent is how many of this many clusters may be updating at a time.
func (s *Settings) maxConcurrent(clusters int) int {
	setting := cmp.Or(s.MaxConcurrent, new(intstr.FromString(defaultMaxConcurrent)))
	limit, _ := intstr.GetScaledValueFromIntOrPercent(setting, clusters, false)
	return max(limit, 1)
}
