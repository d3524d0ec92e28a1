package render

import (
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Spec is an add-on's spec that has passed Check.
type Spec struct {
	// Sources and Secrets are those that any cluster may need.
	Sources []v1alpha1.SourceReference
	Secrets []string
	// LabelledSecrets is true if any Secret that is labelled for sensors may be needed too.
	LabelledSecrets bool

	snapshot revision.Snapshot
	// variants are the plain settings, and those with each override on top.
	variants []addon.Renderer
}

// Check validates an add-on. Admission and rollout both call it, so an add-on
// that got past a webhook that was down is still refused.
func Check(kind addon.Kind, addon v1alpha1.Addon, managerNamespace string) (*Spec, field.ErrorList) {
	path, overrides := field.NewPath("spec"), addon.GetAddonSpec().Overrides
	base, settings, err := resolve(kind, addon)
	if err != nil {
		return nil, field.ErrorList{field.InternalError(path, err)}
	}
	errs := slices.Concat(selection.Validate(addon, managerNamespace), waves.Validate(addon.GetAddonSpec(), kind.SlotOf(addon)), validate(base, managerNamespace, path))
	errs = append(errs, checkOverrideWork(settings, overrides, path.Child("overrides"))...)
	if len(errs) > 0 {
		return nil, errs
	}
	spec := &Spec{snapshot: revision.Snapshot{
		Format: revision.Format, Kind: kind.Name, RenderVersion: kind.RenderVersion, Settings: settings, Overrides: overrides,
	}}
	spec.add(base)
	for i, override := range overrides {
		at := path.Child("overrides").Index(i)
		errs = append(errs, validateOverrideScope(override, at)...)
		variant, err := newRenderer(kind, settings, override)
		if err != nil {
			errs = append(errs, field.Invalid(at.Child("patch"), field.OmitValueType{}, err.Error()))
			continue
		}
		invalid := validate(variant, managerNamespace, at.Child("patch"))
		errs = append(errs, invalid...)
		if len(invalid) == 0 {
			spec.add(variant)
		}
		if len(spec.Sources)+len(spec.Secrets) > maxInputs {
			return nil, tooManyInputs(at)
		}
	}
	reachesOtherNamespaces := addon.GetClusterSelection().NamespaceSelector != nil
	if len(errs) == 0 && reachesOtherNamespaces {
		errs = validateOverrideSecrets(kind, &spec.snapshot, path.Child("overrides"))
	}
	if len(errs) > 0 {
		return nil, errs
	}
	return spec, nil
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
	needs.Secrets = appendNew(needs.Secrets, needs.PullSecrets...)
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

// CheckProfile reports why a profile fits neither the plain settings nor those
// with any one override. Where it fits only some, the other clusters say so.
func (s *Spec) CheckProfile(profile *v1alpha1.AgentProfile) field.ErrorList {
	var errs field.ErrorList
	for _, variant := range slices.Backward(s.variants) {
		if checker, ok := variant.(addon.ProfileChecker); ok {
			if errs = checker.CheckProfile(profile.Spec.ProfileSettings, field.NewPath("spec")); len(errs) == 0 {
				break
			}
		}
	}
	return errs
}

// SourceData is the content of a ConfigMap or Secret.
type SourceData map[string][]byte

// Capture makes a revision from the spec, the content of its Sources and its
// profiles, oldest first. The current revision may be nil.
func (s *Spec) Capture(content map[v1alpha1.SourceReference]SourceData, profiles []addon.Profile, current *revision.Snapshot) (*revision.Snapshot, error) {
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

// checkNoKeyEmptied refuses what a failed "helm template > file" leaves behind. The keys that hold objects now are sorted.
func checkNoKeyEmptied(data SourceData, heldObjects, holdObjects []string) error {
	for _, key := range heldObjects {
		_, present := data[key]
		_, holds := slices.BinarySearch(holdObjects, key)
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
	if i := slices.IndexFunc(snapshot.Sources, func(stored revision.Source) bool { return stored.SourceReference == source }); i >= 0 {
		return snapshot.Sources[i].Keys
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
