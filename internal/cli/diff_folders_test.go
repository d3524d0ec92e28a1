package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// diffBeside compares two folders with the same fleet, and with these files too.
func diffBeside(t *testing.T, files map[string]string, flags ...string) fixture.CommandResult {
	t.Helper()
	files["old/fleet.yaml"] = threeClusters + bundleFile("app", settingsMap)
	files["new/fleet.yaml"] = files["old/fleet.yaml"]
	return diffTree(t, files, flags...)
}

func TestDiffOfSubfolders(t *testing.T) {
	g := NewWithT(t)
	other := bundleFile("other", volumeClaim)
	const unread = "/team has manifests that were not read: add -R"

	g.Expect(diffBeside(t, map[string]string{"new/team/a/other.yaml": other})).To(fixture.ExitWith(1, "new"+unread))
	g.Expect(diffBeside(t, map[string]string{"old/team/other.yaml": other})).To(fixture.ExitWith(1, "old"+unread))
	g.Expect(diffBeside(t, map[string]string{"new/team/other.yaml": other}, "--recursive=false")).To(Equal(fixture.CommandResult{}))
	g.Expect(diffBeside(t, map[string]string{"new/docs/a.md": "", "new/docs/mkdocs.yaml": "nav: []"})).To(Equal(fixture.CommandResult{}))

	both := map[string]string{"old/team/other.yaml": other, "new/team/other.yaml": other}
	g.Expect(diffBeside(t, both, "--from", "old/team", "-f", "./new/team/")).To(Equal(fixture.CommandResult{}))
}

func TestDiffOfAnExtensionInCapitals(t *testing.T) {
	run := diffBeside(t, map[string]string{"new/other.YAML": bundleFile("other", volumeClaim)})
	NewWithT(t).Expect(run).To(fixture.ExitWith(1, "new/other.YAML was not read"))
}

func TestDiffPassesOverFilesThatAreNoManifests(t *testing.T) {
	const chart = "apiVersion: v2\nname: web\nversion: 1.0.0\n"
	for name, files := range map[string]map[string]string{
		"values":               {"new/values.yaml": "kind: DaemonSet\nimage: {tag: a}"},
		"settings":             {"new/renovate.json": `{"extends": ["config:base"]}`},
		"JSON with comments":   {"new/tsconfig.json": "{\n// A comment: here\n\"a\": [1,],\n/* b: c */}"},
		"a workflow":           {"new/.github/workflows/ci.yml": "on: push\njobs: {}"},
		"a JSON patch":         {"new/patch.yaml": "- {op: remove, path: /spec}"},
		"a tool's settings":    {"new/kind.yaml": "{apiVersion: kind.x-k8s.io/v1alpha4, kind: Cluster}"},
		"a lone Chart.yaml":    {"new/Chart.yaml": chart},
		"an unused chart":      {"new/web/Chart.yaml": chart, "new/web/templates/a.yaml": "{{ .Values.a }}: ["},
		"a chart at the top":   {"new/Chart.yaml": chart, "new/templates/a.yaml": "{{ .Values.a }}: ["},
		"an unfinished chart":  {"new/web/Chart.yaml": "name: web", "new/web/templates/a.yaml": ""},
		"kustomize's settings": {"new/kustomizeconfig.yaml": "nameReference: [{kind: ConfigMap}]"},
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(diffBeside(t, files, "-R")).To(Equal(fixture.CommandResult{}))
		})
	}

	t.Run("a patch is its kustomization's", func(t *testing.T) {
		run := diffBeside(t, map[string]string{
			"new/kustomization.yaml": "resources: [fleet.yaml]\npatches: [{path: patch.yaml}]",
			"new/patch.yaml":         "{apiVersion: fleetwright.dev/v1alpha1, kind: ManifestBundle, metadata: {name: app}, spec: {priority: 1}}",
		})
		NewWithT(t).Expect(run).To(fixture.ExitWith(1, "kustomization.yaml is not built"))
	})
	t.Run("a chart that makes add-ons is not known", func(t *testing.T) {
		run := diffBeside(t, map[string]string{"new/web/Chart.yaml": chart, "new/web/templates/a.yaml": bundleFile("b", "")}, "-R")
		NewWithT(t).Expect(run).To(fixture.ExitWith(1, "helm template"))
	})
}

func TestDiffRefusesABrokenManifest(t *testing.T) {
	other := bundleFile("other", volumeClaim)
	for name, text := range map[string]string{
		"bad syntax":           other + "  a: [",
		"no kind":              strings.Replace(other, "kind: ManifestBundle\n", "", 1),
		"no apiVersion":        "kind: ManifestBundle\nmetadata: {name: a}",
		"no name":              "apiVersion: v1\nkind: ConfigMap",
		"capitals":             "ApiVersion: v1\nKind: ConfigMap",
		"a stray document":     other + "---\nreplicas: 2",
		"a list":               "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}",
		"indented under a key": "a:\n  apiVersion: fleetwright.dev/v1alpha1\n  kind: NodeAgent",
		"only words":           "version https://git-lfs.invalid/spec/v1",
	} {
		t.Run(name, func(t *testing.T) {
			NewWithT(t).Expect(diffBeside(t, map[string]string{"new/other.yaml": text})).To(fixture.ExitWith(2, "new/other.yaml"))
		})
	}
	t.Run("a file that is named must be a manifest", func(t *testing.T) {
		run := diffBeside(t, map[string]string{"values.yaml": "a: b"}, "-f", "values.yaml")
		NewWithT(t).Expect(run).To(fixture.ExitWith(2, "apiVersion is missing"))
	})
}
