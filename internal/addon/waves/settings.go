package waves

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/common/window"
)

// Settings are an add-on's, with what a person has said in its annotations.
type Settings struct {
	v1alpha1.Rollout
	addon       v1alpha1.AddonReference
	annotations map[string]string
	selectors   []labels.Selector
}

// NewSettings adds the last wave, which takes the clusters that are left.
func NewSettings(rollout v1alpha1.Rollout, addon v1alpha1.AddonReference, annotations map[string]string) *Settings {
	s := &Settings{Rollout: rollout, addon: addon, annotations: annotations}
	s.Waves = append(slices.Clone(s.Waves), v1alpha1.Wave{Name: v1alpha1.LastWave})
	for i := range s.Waves {
		s.selectors = append(s.selectors, selection.Compile(&s.Waves[i].ClusterSelector))
	}
	return s
}

// WaveOf returns the index of a Cluster's.
func (s *Settings) WaveOf(cluster labels.Set) int {
	return slices.IndexFunc(s.selectors, func(selector labels.Selector) bool { return selector.Matches(cluster) })
}

// Allowance is how long a change in a wave should take at most.
func (s *Settings) Allowance(wave int) time.Duration { return s.timeout() + s.Waves[wave].Soak.Or(0) }

func (s *Settings) timeout() time.Duration { return s.Timeout.Or(10 * time.Minute) }

func (s *Settings) limit(clusters int) int {
	limit, _ := intstr.GetScaledValueFromIntOrPercent(cmp.Or(s.MaxConcurrent, new(intstr.FromString("25%"))), clusters, false)
	return max(limit, 1)
}

// Says reports whether an annotation, which is a list, has one of these words.
func (s *Settings) Says(annotation string, words ...string) bool {
	return slices.ContainsFunc(strings.Split(s.annotations[annotation], ","), func(said string) bool { return slices.Contains(words, strings.TrimSpace(said)) })
}

// HowToSay returns the command that adds a word to an annotation.
func (s *Settings) HowToSay(annotation, word string) string {
	return "kubectl -n " + s.addon.Namespace + " annotate --overwrite " + strings.ToLower(s.addon.Kind) + " " + s.addon.Name + " " + annotation + "=" + s.With(annotation, word)
}

// With returns an annotation's value with one more word. It keeps those for the same revision.
func (s *Settings) With(annotation, word string) string {
	revision, _, _ := strings.Cut(word, "/")
	var words []string
	for said := range strings.SplitSeq(s.annotations[annotation], ",") {
		if said = strings.TrimSpace(said); strings.HasPrefix(said, revision+"/") && said != word && annotation != v1alpha1.RetryAnnotation && !strings.ContainsAny(said, " \t\n'\"$`;&|<>()\\") {
			words = append(words, said)
		}
	}
	return strings.Join(append(words, word), ",")
}

// PruneWord confirms that a revision may prune most of what a cluster has.
func PruneWord(revision string) string { return revision + "/prune" }

// Validate checks what the CRD cannot.
func Validate(spec *v1alpha1.AddonSpec, slot string) field.ErrorList {
	rollout, path := &spec.Rollout, field.NewPath("spec", "rollout")
	errs := window.Validate(rollout.MaintenanceWindows, path.Child("maintenanceWindows"))
	for i := range rollout.Waves {
		wave, at := &rollout.Waves[i], path.Child("waves").Index(i)
		errs = append(errs, selection.ValidateSelector(&wave.ClusterSelector, at.Child("clusterSelector"))...)
		if wave.Name == v1alpha1.LastWave && !takesAll(wave.ClusterSelector) {
			errs = append(errs, field.Invalid(at.Child("name"), wave.Name, "this is the name of the wave that takes all that are left: give it the selector {}, or another name"))
		}
		if i > 0 && takesAll(rollout.Waves[i-1].ClusterSelector) {
			errs = append(errs, field.Forbidden(at, "the wave before it takes every cluster that is left"))
		}
	}
	if limit := rollout.MaxConcurrent; limit != nil {
		digits, isPercent := strings.CutSuffix(limit.StrVal, "%")
		if percent, _ := strconv.Atoi(digits); limit.IntVal < 1 && (!isPercent || percent < 1 || percent > 100) {
			errs = append(errs, field.Invalid(path.Child("maxConcurrent"), limit.String(), "must be a number from 1 without quotes, or a percentage from 1% to 100%: to stop a rollout, set spec.suspend"))
		}
	}
	if rollout.Timeout.Or(time.Second) < time.Second {
		errs = append(errs, field.Invalid(path.Child("timeout"), rollout.Timeout, "must be 1s or more"))
	}
	for i, needed := range spec.DependsOn {
		if at := field.NewPath("spec", "dependsOn").Index(i); needed == slot {
			errs = append(errs, field.Invalid(at, needed, "this is the add-on's own slot"))
		} else if len(validation.IsDNS1035Label(needed)) > 0 {
			errs = append(errs, field.Invalid(at, needed, "must name a slot, such as cni-plugins or manifestbundle-baseline"))
		}
	}
	return errs
}

func takesAll(selector metav1.LabelSelector) bool {
	return len(selector.MatchLabels)+len(selector.MatchExpressions) == 0
}
