package bundle

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

var (
	plainSource  = v1alpha1.SourceReference{Kind: v1alpha1.SourceConfigMap, Name: "plain"}
	secretSource = v1alpha1.SourceReference{Kind: v1alpha1.SourceSecret, Name: "private"}
)

func templated(sources ...v1alpha1.SourceReference) *renderer {
	r := &renderer{v1alpha1.ManifestBundleSettings{Template: true}}
	for _, source := range sources {
		r.Sources = append(r.Sources, v1alpha1.Source{Kind: source.Kind, Name: source.Name})
	}
	return r
}

// object returns JSON as a stored revision has it.
func object(kind, annotations, fields string) json.RawMessage {
	return fmt.Appendf(nil, `{"apiVersion":"v1","kind":%q,"metadata":{"name":"a","annotations":{%s}}%s}`, kind, annotations, fields)
}

func check(source v1alpha1.SourceReference, objects ...json.RawMessage) error {
	r := templated(source)
	return r.CheckSources(addon.Sources{source: objects}, []addon.Renderer{r})
}

func render(source v1alpha1.SourceReference, objects ...json.RawMessage) (addon.Output, error) {
	view := template.View{Cluster: template.Cluster{Name: "test"}}
	return templated(source).Render(addon.Input{Facts: addon.Facts{View: view}, Sources: addon.Sources{source: objects}})
}

func TestOnlyHooksOfAnInstallOrAnUpgradeAreRendered(t *testing.T) {
	tests := map[string]int{
		`"helm.sh/hook":"pre-delete"`:                      0,
		`"helm.sh/hook":"post-delete, Pre-Rollback,"`:      0,
		`"helm.sh/hook":"test-success,test-failure,test"`:  0,
		`"helm.sh/hook":"{{ .Cluster.Name }}"`:             0,
		`"argocd.argoproj.io/hook":"PreDelete,PostDelete"`: 0,
		`"argocd.argoproj.io/hook":"SyncFail"`:             0,
		`"argocd.argoproj.io/hook":"Skip"`:                 0,
		`"helm.sh/hook":"pre-install,pre-delete"`:          1,
		`"helm.sh/hook":"post-upgrade"`:                    1,
		`"helm.sh/hook":""`:                                1,
		`"argocd.argoproj.io/hook":"PreSync,SyncFail"`:     1,
		`"helm.sh/hook-delete-policy":"hook-succeeded"`:    1,
	}

	for annotations, rendered := range tests {
		out, err := render(plainSource, object("Pod", annotations, ""))
		NewWithT(t).Expect(out.Objects, err).To(HaveLen(rendered), annotations)
	}
}

func TestADeleteHookMayRepeatAnObjectAndItsTemplatesDoNotRun(t *testing.T) {
	g := NewWithT(t)
	install := object("ServiceAccount", `"helm.sh/hook":"pre-install"`, "")
	remove := object("ServiceAccount", `"helm.sh/hook":"pre-delete","note":"{{ .Values }}"`, "")
	g.Expect(check(plainSource, remove, install)).To(Succeed())
	g.Expect(render(plainSource, remove, install)).To(HaveField("Objects", HaveLen(1)))
	g.Expect(check(plainSource, install, install)).To(MatchError("ConfigMap plain: ServiceAccount a: it is already defined in ConfigMap plain"))
}

func TestTemplateErrorsQuoteNothingOfASecret(t *testing.T) {
	tests := []string{
		`{"a":"{{ hunter2 }}"}`,
		`{"hunter2":"{{"}`,
		`{"{{ hunter2":"a"}`,
		`{"a":"{{ .Cluster.hunter2 }}"}`,
	}

	for _, data := range tests {
		g := NewWithT(t)
		withheld := MatchError(And(ContainSubstring("withheld"), Not(ContainSubstring("hunter2"))))
		for source, kind := range map[v1alpha1.SourceReference]string{plainSource: "Secret", secretSource: "hunter2"} {
			g.Expect(check(source, object(kind, "", `,"stringData":`+data))).To(withheld)
			g.Expect(render(source, object(kind, "", `,"stringData":`+data))).Error().To(withheld)
		}
		g.Expect(check(plainSource, object("ConfigMap", "", `,"data":`+data))).To(MatchError(ContainSubstring("template line 1")))
	}
}

func TestAStoredOrTemplatedKeyThatHoldsAValueIsRefusedUnquoted(t *testing.T) {
	for _, key := range []string{"password:hunter2", "{{ .Cluster.Name }}:hunter2"} {
		NewWithT(t).Expect(render(plainSource, object("Secret", "", `,"stringData":{"`+key+`":""}`))).Error().
			To(MatchError(And(ContainSubstring("a key in stringData is not valid"), Not(ContainSubstring("hunter2")))))
	}
}

func TestAllObjectsShareTheLimitsOfTemplates(t *testing.T) {
	g := NewWithT(t)
	var objects []json.RawMessage
	for i := range 100 {
		objects = append(objects, object(fmt.Sprint("Kind", i), "", `,"spec":"`+strings.Repeat("{{1}}", 5000)+`"`))
	}
	g.Expect(check(secretSource, objects[0])).To(Succeed())
	g.Expect(check(secretSource, objects...)).To(MatchError(ContainSubstring("more than 500000 steps")))
	g.Expect(render(secretSource, objects...)).Error().To(MatchError(ContainSubstring("more than 500000 steps")))
}

func TestASourceIsDecodedOnceForAllOverrides(t *testing.T) {
	g := NewWithT(t)
	sources := addon.Sources{plainSource: {object("Large", "", `,"spec":[`+strings.Repeat(`"a",`, 10_000)+`"a"]`)}}
	var variants []addon.Renderer
	for i := range 256 {
		own := v1alpha1.SourceReference{Kind: v1alpha1.SourceConfigMap, Name: fmt.Sprint("own", i)}
		sources[own] = []json.RawMessage{object("Small", "", "")}
		variants = append(variants, templated(plainSource, own))
	}
	allocations := testing.AllocsPerRun(1, func() { g.Expect(new(renderer).CheckSources(sources, variants)).To(Succeed()) })
	g.Expect(allocations).To(BeNumerically("<", 100_000))

	variants = append(variants, templated(variants[0].Needs().Sources[1], variants[1].Needs().Sources[1]))
	g.Expect(new(renderer).CheckSources(sources, variants)).To(MatchError(ContainSubstring("already defined in ConfigMap own0")))
}

func TestAnOverrideCannotNameMoreSourcesThanTheSpec(t *testing.T) {
	r := templated(make([]v1alpha1.SourceReference, maxSources+1)...)
	NewWithT(t).Expect(r.Validate(field.NewPath("patch"))).To(ConsistOf(HaveField("Type", field.ErrorTypeTooMany)))
}
