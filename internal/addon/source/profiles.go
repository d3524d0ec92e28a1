package source

import (
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/agent"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Profiles says which of an add-on's profiles go into a new revision.
type Profiles struct {
	// Admitted are oldest first.
	Admitted []addon.Profile
	// Refused says what is wrong with the others, by name.
	Refused map[string]string
	// Problem is set if no revision may be made.
	Problem *condition.State
}

// AdmitProfiles checks profiles against their agent's spec. A bad profile that never ran is left
// out. A bad profile that is in the current revision is a Problem, since leaving it out would
// take its nodes' settings away. current may be nil.
func AdmitProfiles(spec *render.Spec, profiles []*v1alpha1.AgentProfile, current *revision.Snapshot) Profiles {
	result := Profiles{Refused: map[string]string{}}
	for _, profile := range slices.SortedFunc(slices.Values(profiles), agent.OldestFirst) {
		errs := agent.ValidateProfile(profile)
		if len(errs) == 0 {
			errs = spec.CheckProfile(profile)
		}
		if len(errs) == 0 && len(result.Admitted) == v1alpha1.MaxProfiles {
			errs = append(errs, field.TooMany(field.NewPath("spec", "agent"), len(profiles), v1alpha1.MaxProfiles))
		}
		if len(errs) == 0 {
			result.Admitted = append(result.Admitted, addon.Profile{Name: profile.Name, ProfileSettings: profile.Spec.ProfileSettings})
			continue
		}

		cause := errs.ToAggregate().Error()
		result.Refused[profile.Name] = cause
		if current != nil && current.HasProfile(profile.Name) {
			result.Problem = new(condition.Stalled.Because(v1alpha1.InvalidProfileReason, "Correct or delete AgentProfile %s: %s", profile.Name, cause))
		}
	}
	return result
}

// AgentOf names the NodeAgent that a profile belongs to.
func AgentOf(profile *v1alpha1.AgentProfile) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: agent.KindName, Namespace: profile.Namespace, Name: profile.Spec.Agent}
}
