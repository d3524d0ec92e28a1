package render

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/bundle"
)

// overridden returns a bundle with 256 overrides, each with its own sources, and a rule with so many paths to ignore.
func overridden(sourcesEach, paths int) *v1alpha1.ManifestBundle {
	addon := &v1alpha1.ManifestBundle{}
	addon.Namespace, addon.Name = "team", "example"
	addon.Spec.Sources = []v1alpha1.Source{{Kind: v1alpha1.SourceConfigMap, Name: "base"}}
	addon.Spec.Ignore = []v1alpha1.IgnoreRule{{Paths: strings.Fields(strings.Repeat("/spec/a ", paths))}}
	addon.Spec.Overrides = make([]v1alpha1.Override, 256)
	for i := range addon.Spec.Overrides {
		var sources []string
		for j := range sourcesEach {
			sources = append(sources, fmt.Sprintf(`{"kind":"Secret","name":"s%d-%d"}`, i, j))
		}
		addon.Spec.Overrides[i].Patch.Raw = []byte(`{"sources":[` + strings.Join(sources, ",") + `]}`)
	}
	return addon
}

func TestOverridesAreBoundedTogether(t *testing.T) {
	g := NewWithT(t)
	check := func(addon v1alpha1.Addon) error {
		_, errs := Check(bundle.Kind(), addon, manager)
		return errs.ToAggregate()
	}
	g.Expect(check(overridden(3, 10))).To(Succeed())
	g.Expect(check(overridden(4, 10))).To(MatchError(ContainSubstring("more than 1000 sources and Secrets")))
	g.Expect(check(overridden(1, 10_000))).To(MatchError(ContainSubstring("more than 8 MiB")))

	checked := overridden(1, 10)
	for i := range checked.Spec.Overrides {
		checked.Spec.Overrides[i].Patch.Raw = fmt.Appendf(nil, `{"healthChecks":[{"apiVersion":"v1","kind":"Service","current":"spec.type == '%0200d'"}]}`, i)
	}
	g.Expect(check(checked)).To(MatchError(ContainSubstring("more than 32768 characters")))

	growing := overridden(1, 10)
	growing.Spec.Overrides[0].Patch.Raw = []byte(`{"ignore":[{"paths":["/` + strings.Repeat("a", 100_000) + `"]}]}`)
	spec, errs := Check(bundle.Kind(), growing, manager)
	g.Expect(errs).To(BeEmpty())
	g.Expect(NewPlan(bundle.Kind(), &spec.snapshot, &metav1.ObjectMeta{}, "", manager)).Error().To(MatchError(errMergesTooLarge))
}

func BenchmarkLargestOverrides(b *testing.B) {
	addon := overridden(1, 3200)
	for b.Loop() {
		if _, errs := Check(bundle.Kind(), addon, manager); len(errs) > 0 {
			b.Fatal(errs)
		}
	}
}
