package compare

import (
	"encoding/json"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
)

func source(kind v1alpha1.SourceKind, objects ...string) revision.Source {
	source := revision.Source{SourceReference: v1alpha1.SourceReference{Kind: kind, Name: "app"}}
	for _, object := range objects {
		source.Objects = append(source.Objects, json.RawMessage(object))
	}
	return source
}

func object(kind, name, value string) string {
	return fmt.Sprintf(`{"kind":%q,"metadata":{"name":%q},"data":{"key":%q}}`, kind, name, value)
}

func snapshot(image string, sources ...revision.Source) *revision.Snapshot {
	return &revision.Snapshot{Settings: fmt.Appendf(nil, `{"image":%q}`, image), Sources: sources}
}

func TestChangesAreListedWithTheSettingsFirst(t *testing.T) {
	chart := func(version string) revision.Source {
		remote := source(v1alpha1.SourceChart)
		remote.Origin = &revision.Origin{Version: version, Digest: "sha256:" + version}
		return remote
	}
	same := object("ConfigMap", "same", "1")
	before := snapshot("v1", chart("1.0"), source(v1alpha1.SourceConfigMap, same, object("ConfigMap", "edited", "1"), object("ConfigMap", "old", "1")))
	after := snapshot("v2", chart("1.1"), source(v1alpha1.SourceConfigMap, same, object("ConfigMap", "edited", "2"), object("ConfigMap", "new", "1")))

	change := func(name, verb, diff string) OmegaMatcher {
		return And(HaveField("Name", name), HaveField("Verb", verb), HaveField("Diff", And(HavePrefix("@@"), ContainSubstring(diff))))
	}
	NewWithT(t).Expect(Revisions(before, after)).To(HaveExactElements(
		change("Settings", "Changed", "-  image: v1\n+  image: v2"),
		change("Chart app", "Changed", `+version: "1.1"`),
		change("ConfigMap edited", "Changed", `+  key: "2"`),
		change("ConfigMap new", "Added", "+kind: ConfigMap"),
		change("ConfigMap old", "Removed", "-kind: ConfigMap"),
	))
}

func TestNothingOfASecretIsShown(t *testing.T) {
	values := func(password string) revision.Source {
		inSecret := source(v1alpha1.SourceSecret, fmt.Sprintf(`{"password":%q}`, password))
		inSecret.ValuesKey = "values.yaml"
		return inSecret
	}
	tests := map[string]func(password string) revision.Source{
		"a Secret among the objects": func(password string) revision.Source {
			return source(v1alpha1.SourceGit, object("Secret", "login", password))
		},
		"a kind that is a template": func(password string) revision.Source {
			return source(v1alpha1.SourceConfigMap, object(`{{ "Secret" }}`, "login", password))
		},
		"objects from a Secret": func(password string) revision.Source {
			return source(v1alpha1.SourceSecret, object("ConfigMap", password, password))
		},
		"values from a Secret": values,
	}
	for name, holding := range tests {
		t.Run(name, func(t *testing.T) {
			g := NewWithT(t)
			without := snapshot("v1")
			first := snapshot("v1", holding("hunter1"))
			second := snapshot("v1", holding("hunter2"))

			for _, pair := range [][2]*revision.Snapshot{{without, first}, {first, second}, {second, without}} {
				changes, err := Revisions(pair[0], pair[1])
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(changes).To(ConsistOf(HaveField("IsHidden", true)))
				g.Expect(fmt.Sprint(changes)).NotTo(ContainSubstring("hunter"))
			}
		})
	}
}

func TestASecretsValueInsideSomethingElseIsMasked(t *testing.T) {
	tests := map[string]string{
		"a patch of a Secret":         `{"patches":[{"target":{"kind":"Secret"},"patch":{"stringData":{"key":"%s"}}}]}`,
		"a patch of any kind":         `{"patches":[{"target":{"name":"login"},"patch":{"data":{"key":"%s"}}}]}`,
		"a JSON patch of a Secret":    `{"patches":[{"target":{"kind":"Secret"},"jsonPatch":[{"op":"add","path":"/data/key","value":"%s"}]}]}`,
		"a Secret among the values":   `{"values":{"extraObjects":[{"kind":"Secret","stringData":{"key":"%s"}}]}}`,
		"a Secret as text in a value": `{"values":{"extraObjects":["apiVersion: v1\nkind: Secret\nstringData:\n  key: %s\n"]}}`,
		"a password in a URL":         `{"values":{"proxy":"http://user:%s@proxy.invalid:3128"}}`,
		"a token in a URL":            `{"values":{"repository":"https://%s@git.invalid/app"}}`,
	}
	places := map[string]func(text []byte) *revision.Snapshot{
		"the settings": func(text []byte) *revision.Snapshot { return &revision.Snapshot{Settings: text} },
		"an override": func(text []byte) *revision.Snapshot {
			overridden := snapshot("v1")
			overridden.Overrides = []v1alpha1.Override{{Patch: runtime.RawExtension{Raw: text}}}
			return overridden
		},
		"an object": func(text []byte) *revision.Snapshot {
			return snapshot("v1", source(v1alpha1.SourceGit, fmt.Sprintf(`{"kind":"Widget","spec":%s}`, text)))
		},
	}
	for name, format := range tests {
		for place, holding := range places {
			t.Run(name+" in "+place, func(t *testing.T) {
				g := NewWithT(t)
				changes, err := Revisions(holding(fmt.Appendf(nil, format, "hunter1")), holding(fmt.Appendf(nil, format, "hunter2")))
				g.Expect(err).NotTo(HaveOccurred())
				g.Expect(changes).To(ConsistOf(HaveField("Diff", And(ContainSubstring("*** (before)"), ContainSubstring("*** (after)")))))
				g.Expect(fmt.Sprint(changes)).NotTo(ContainSubstring("hunter"))
			})
		}
	}
}

func TestOnlyWhatIsSecretIsMasked(t *testing.T) {
	patched := func(level string) *revision.Snapshot {
		return &revision.Snapshot{Settings: fmt.Appendf(nil, `{"patches":[
			{"target":{"kind":"ConfigMap"},"patch":{"data":{"level":%q,"proxy":"http://user:hunter@proxy.invalid"}}}]}`, level)}
	}
	NewWithT(t).Expect(Revisions(patched("info"), patched("debug"))).To(ConsistOf(HaveField("Diff", And(
		MatchRegexp(`\n\+ +level: debug\n`),
		MatchRegexp(`\n +proxy: http://\*\*\*@proxy.invalid\n`),
	))))
}
