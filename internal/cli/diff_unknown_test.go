package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestDiffOfKustomizations(t *testing.T) {
	app := threeClusters + bundleFile("app", settingsMap)
	run := func(before, after string) fixture.CommandResult {
		files := map[string]string{"old/fleet.yaml": app, "new/fleet.yaml": app}
		for path, text := range map[string]string{"old/kustomization.yaml": before, "new/kustomization.yaml": after} {
			if text != "" {
				files[path] = text
			}
		}
		return diffTree(t, files)
	}
	g := NewWithT(t)
	const list = "kind: Kustomization\nresources: [fleet.yaml]\n"
	const generator = list + "configMapGenerator: [{name: app, files: [web.txt]}]\n"
	const outside = "resources: [fleet.yaml, ../base]"

	g.Expect(run(list, list+"# A comment\n")).To(Equal(fixture.CommandResult{}))
	g.Expect(run(list, "resources: []")).To(fixture.ExitWith(1, "Not known", "new/kustomization.yaml is not built"))
	g.Expect(run("", list)).To(fixture.ExitWith(1, "new/kustomization.yaml is not built"))
	g.Expect(run(generator, "")).To(fixture.ExitWith(1, "old/kustomization.yaml is not built"))
	g.Expect(run(generator, generator)).To(fixture.ExitWith(1, "new/kustomization.yaml is not built"))
	g.Expect(run(outside, outside)).To(fixture.ExitWith(1, "new/kustomization.yaml is not built"))
}

func TestDiffOfObjectsWithOneName(t *testing.T) {
	app := func(image string) string {
		return threeClusters + bundleFile("app", workloadOf("apps/v1", "Deployment", image))
	}
	run := func(image string) fixture.CommandResult {
		files := map[string]string{"old/a/app.yaml": app("web:1"), "old/b/app.yaml": app("web:1"), "new/a/app.yaml": app(image), "new/b/app.yaml": app("web:1")}
		return diffTree(t, files, "-R")
	}
	g := NewWithT(t)
	g.Expect(run("web:1")).To(Equal(fixture.CommandResult{}))
	g.Expect(run("web:2")).To(fixture.ExitWith(1, "ConfigMap default/app differs between new/a/app.yaml and new/b/app.yaml"))
}

func TestDiffOfEncryptedSecrets(t *testing.T) {
	app := threeClusters + strings.Replace(bundleFile("app", settingsMap), "sources: [{kind: ConfigMap", "sources: [{kind: Secret", 1)
	encrypted := func(text string) string {
		return app + "---\n{apiVersion: v1, kind: Secret, metadata: {name: app}, data: {a: 'ENC[AES256_GCM,data:" + text + "]'}, sops: {version: 3.9.0}}\n"
	}
	plain := app + "---\n{apiVersion: v1, kind: Secret, metadata: {name: app}, stringData: {a: '{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}'}}\n"
	g := NewWithT(t)

	unchanged := map[string]string{"old/fleet.yaml": encrypted("a"), "new/fleet.yaml": encrypted("a"), "new/.sops.yaml": "creation_rules: []"}
	g.Expect(diffTree(t, unchanged)).To(Equal(fixture.CommandResult{}))
	g.Expect(diffFrom(t, encrypted("a"), encrypted("b"))).To(fixture.ExitWith(1, "Secret default/app is encrypted"))
	g.Expect(diffFrom(t, plain, encrypted("b"))).To(fixture.ExitWith(1, "Secret default/app is encrypted"))
	g.Expect(diffFrom(t, encrypted("a")+"---"+plain, encrypted("b")+"---"+plain)).To(Equal(fixture.CommandResult{}), "the decrypted Secret counts")
	g.Expect(diffFrom(t, encrypted("a"), app)).To(fixture.ExitWith(2, "Secret app is gone from the files"))
}

func TestDiffDoesNotClaimThatClustersStayAsTheyAre(t *testing.T) {
	bundle := func(settings ...string) string { return threeClusters + bundleFile("app", settingsMap, settings...) }
	app := bundle()
	annotated := func(annotation string) string {
		return strings.Replace(app, "\nmetadata: {name: app}", "\nmetadata: {name: app, annotations: {"+annotation+"}}", 1)
	}
	staging := func(rest string) string { return strings.Replace(app, "labels: {env: staging}}}", rest, 1) }
	namespace := func(metadata string) string {
		return app + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: fleetwright-system, " + metadata + "}}\n"
	}

	tests := []struct{ name, before, after, want string }{
		{"a suspension ends", bundle("suspend: true"), app, "is no longer held"},
		{"a pause ends", annotated("fleetwright.dev/paused: ''"), app, "is no longer held"},
		{"a Cluster's pause ends", staging("labels: {env: staging}}, spec: {paused: true}}"), app, "is no longer held"},
		{"a pin goes", staging("labels: {env: staging}, annotations: {pin.fleetwright.dev/app: abc}}}"), app, "pin.fleetwright.dev/app"},
		{"the hub's freeze ends", namespace("annotations: {fleetwright.dev/freeze: all}"), namespace(""), "fleetwright.dev/freeze"},
		{"an earlier revision is asked for", app, annotated("fleetwright.dev/use-revision: abc"), "fleetwright.dev/use-revision"},
		{"retained data may go", app, bundle("removal: {deleteData: true}"), "deletes the objects that it retains"},
		{"a Namespace without Clusters gets a label", namespace(""), namespace("labels: {gpu: 'true'}"), "no Cluster in the files is in it"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			NewWithT(t).Expect(diffFrom(t, tt.before, tt.after, "-o", "markdown")).To(fixture.ExitWith(1, "clusters may change", tt.want))
		})
	}

	t.Run("a deleted Cluster is the verdict", func(t *testing.T) {
		run := diffFrom(t, app, bundleFile("app", settingsMap), "-o", "markdown")
		NewWithT(t).Expect(run).To(fixture.ExitWith(1, "## Fleetwright: 3 Clusters would be deleted"))
	})
}
