package render

import (
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Spec is an add-on's spec that has passed Check.
type Spec struct {
	// Sources and Secrets name the inputs that any cluster may need.
	Sources []v1alpha1.SourceReference
	Secrets []string
	// LabelledSecrets is true if any Secret that is labelled for sensors may be needed too.
	LabelledSecrets bool

	snapshot revision.Snapshot
	// variants are the plain settings, and the settings with each override on top.
	variants []addon.Renderer
}

// Check validates an add-on. Admission and rollout both call it, so an add-on
// that got past a webhook that was down is still refused.
func Check(kind addon.Kind, object v1alpha1.Addon, managerNamespace string) (*Spec, field.ErrorList) {
	path := field.NewPath("spec")
	overridesPath := path.Child("overrides")
	overrides := object.GetAddonSpec().Overrides
	base, settings, err := resolve(kind, object)
	if err != nil {
		return nil, field.ErrorList{field.InternalError(path, err)}
	}
	errs := slices.Concat(
		selection.Validate(object, managerNamespace),
		waves.Validate(object.GetAddonSpec(), kind.SlotOf(object)),
		validate(base, managerNamespace, path),
		checkOverrideWork(settings, overrides, overridesPath),
	)
	if len(errs) > 0 {
		return nil, errs
	}

	spec := &Spec{snapshot: revision.Snapshot{
		Format:        revision.Format,
		Kind:          kind.Name,
		RenderVersion: kind.RenderVersion,
		Settings:      settings,
		Overrides:     overrides,
	}}
	spec.add(base)
	errs = spec.addOverrides(kind, managerNamespace, overridesPath)

	reachesOtherNamespaces := object.GetClusterSelection().NamespaceSelector != nil
	if len(errs) == 0 && reachesOtherNamespaces {
		errs = validateOverrideSecrets(kind, &spec.snapshot, overridesPath)
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return spec, nil
}

// addOverrides validates the settings with each override on top, and adds them as variants.
func (s *Spec) addOverrides(kind addon.Kind, managerNamespace string, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	var expressions healthcheck.Budget
	for i, override := range s.snapshot.Overrides {
		errs = append(errs, validateOverrideScope(override, path.Index(i))...)
		patchPath := path.Index(i).Child("patch")
		variant, err := newRenderer(kind, s.snapshot.Settings, override)
		if err != nil {
			errs = append(errs, field.Invalid(patchPath, field.OmitValueType{}, err.Error()))
			continue
		}
		if tooMany := expressions.Spend(variant.GetDeliverySettings().HealthChecks, patchPath.Child("healthChecks")); tooMany != nil {
			return field.ErrorList{tooMany}
		}

		invalid := validate(variant, managerNamespace, patchPath)
		errs = append(errs, invalid...)
		if len(invalid) == 0 {
			s.add(variant)
		}
		if len(s.Sources)+len(s.Secrets) > maxInputs {
			return tooManyInputs(path.Index(i))
		}
	}
	return errs
}

func (s *Spec) add(variant addon.Renderer) {
	s.variants = append(s.variants, variant)
	needs := needsOf(variant)
	s.Sources = appendNew(s.Sources, needs.Sources...)
	s.LabelledSecrets = s.LabelledSecrets || needs.LabelledSecrets
	s.Secrets = appendNew(s.Secrets, needs.Secrets...)
}

func needsOf(renderer addon.Renderer) addon.Needs {
	needs := renderer.Needs()
	for _, secret := range renderer.GetDeliverySettings().Images.PullSecrets {
		needs.PullSecrets = append(needs.PullSecrets, secret.Name)
	}
	needs.PullSecrets = appendNew(nil, needs.PullSecrets...)
	for _, name := range needs.PullSecrets {
		needs.AddSecret(name, corev1.DockerConfigJsonKey)
	}
	return needs
}

func appendNew[T comparable](list []T, items ...T) []T {
	for _, item := range items {
		if !slices.Contains(list, item) {
			list = append(list, item)
		}
	}
	return list
}

// CheckProfile reports why a profile fits none of the variants. If it fits only some, the
// clusters with the other variants report that.
func (s *Spec) CheckProfile(profile *v1alpha1.AgentProfile) field.ErrorList {
	var errs field.ErrorList
	for _, variant := range slices.Backward(s.variants) {
		checker, takesProfiles := variant.(addon.ProfileChecker)
		if !takesProfiles {
			continue
		}
		errs = checker.CheckProfile(profile.Spec.ProfileSettings, field.NewPath("spec"))
		if len(errs) == 0 {
			return nil
		}
	}
	return errs
}

// SourceData is the content of a ConfigMap or Secret.
type SourceData map[string][]byte

// SourceContent has the data of each source.
type SourceContent map[v1alpha1.SourceReference]SourceData

// Capture makes a revision from the spec, the content of its Sources and its
// profiles, oldest first. The current revision may be nil.
func (s *Spec) Capture(content SourceContent, profiles []addon.Profile, current *revision.Snapshot) (*revision.Snapshot, error) {
	snapshot := s.snapshot
	snapshot.Profiles = profiles
	var parser manifest.Parser
	for _, source := range s.Sources {
		parsed, err := parser.Parse(content[source], source.Kind == v1alpha1.SourceSecret)
		if err == nil {
			err = checkNoKeyEmptied(content[source], keysOf(current, source), parsed.Keys)
		}
		if err != nil {
			return nil, errors.Wrap(err, source.String())
		}
		snapshot.Sources = append(snapshot.Sources, revision.Source{SourceReference: source, Parsed: parsed})
	}
	if checker, ok := s.variants[0].(addon.SourceChecker); ok {
		if err := checker.CheckSources(sourcesOf(&snapshot), s.variants); err != nil {
			return nil, err
		}
	}
	return &snapshot, nil
}

// checkNoKeyEmptied refuses what a failed "helm template > file" leaves behind. keysBefore and
// keysNow are the keys with objects in them, sorted.
func checkNoKeyEmptied(data SourceData, keysBefore, keysNow []string) error {
	for _, key := range keysBefore {
		_, present := data[key]
		_, holds := slices.BinarySearch(keysNow, key)
		if present && !holds {
			return errors.Errorf("key %s has been emptied: to remove what it delivered, delete the key", key)
		}
	}
	return nil
}

func keysOf(snapshot *revision.Snapshot, source v1alpha1.SourceReference) []string {
	if snapshot == nil {
		return nil
	}
	for _, stored := range snapshot.Sources {
		if stored.SourceReference == source {
			return stored.Keys
		}
	}
	return nil
}

func sourcesOf(snapshot *revision.Snapshot) addon.Sources {
	sources := addon.Sources{}
	for _, source := range snapshot.Sources {
		sources[source.SourceReference] = source.Objects
	}
	return sources
}
