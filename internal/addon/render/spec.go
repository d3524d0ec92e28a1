package render

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Spec is an add-on's spec that has passed Check.
type Spec struct {
	// Sources and Secrets name the inputs that any cluster may need.
	Sources []v1alpha1.SourceReference
	Secrets []string
	// Remote says how to fetch those of the Sources that are on a server.
	Remote []v1alpha1.Source
	// LabelledSecrets is true if any Secret that is labelled for sensors may be needed too.
	LabelledSecrets bool

	snapshot          revision.Snapshot
	remoteByReference map[v1alpha1.SourceReference]v1alpha1.Source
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
	spec.remoteByReference = map[v1alpha1.SourceReference]v1alpha1.Source{}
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
		if len(invalid) == 0 {
			invalid = s.checkFetchedAlike(variant, patchPath.Child("sources"))
		}
		errs = append(errs, invalid...)
		if len(invalid) == 0 {
			s.add(variant)
		}
		if len(s.Sources)+len(s.Secrets) > maxInputs {
			return tooManyInputs(path.Index(i))
		}
		if len(s.Remote) > v1alpha1.MaxRemoteSources {
			return tooManyRemoteSources(path.Index(i))
		}
	}
	return errs
}

// checkFetchedAlike refuses other settings for a source that is known already, since it is fetched once for all clusters.
func (s *Spec) checkFetchedAlike(variant addon.Renderer, path *field.Path) field.ErrorList {
	for _, source := range variant.Needs().Remote {
		known, isKnown := s.remoteByReference[source.Reference()]
		isAlike := known.CABundle == source.CABundle && known.PlainHTTP == source.PlainHTTP && known.Period() == source.Period()
		isAlike = isAlike && known.AllowEmptyFiles == source.AllowEmptyFiles
		if isKnown && !isAlike {
			return field.ErrorList{field.Forbidden(path, source.Reference().String()+" must have the same allowEmptyFiles, caBundle, plainHTTP and interval wherever it is named")}
		}
	}
	return nil
}

func (s *Spec) add(variant addon.Renderer) {
	s.variants = append(s.variants, variant)
	needs := needsOf(variant)
	for _, source := range needs.Remote {
		if _, isKnown := s.remoteByReference[source.Reference()]; !isKnown {
			s.remoteByReference[source.Reference()] = source
			s.Remote = append(s.Remote, source)
		}
	}
	s.Sources = appendNew(s.Sources, needs.Sources...)
	s.LabelledSecrets = s.LabelledSecrets || needs.LabelledSecrets
	s.Secrets = appendNew(s.Secrets, needs.Secrets...)
}

func needsOf(renderer addon.Renderer) addon.Needs {
	needs := renderer.Needs()
	settings := renderer.GetDeliverySettings()
	hasPatchTemplate := slices.ContainsFunc(settings.Patches, func(patch v1alpha1.Patch) bool { return patch.Template })
	needs.View = needs.View || hasPatchTemplate

	for _, secret := range settings.Images.PullSecrets {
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
