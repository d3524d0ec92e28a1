package cli

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestDiffOfARenamedAddon(t *testing.T) {
	run := func(kind, image string) fixture.CommandResult {
		apiVersion := map[string]string{"Deployment": "apps/v1", "Job": "batch/v1"}[kind]
		before := threeClusters + bundleFile("first", workloadOf(apiVersion, kind, "web:1"))
		after := threeClusters + bundleFile("second", workloadOf(apiVersion, kind, image))
		return diffFrom(t, before, after, "-o", "markdown")
	}
	g := NewWithT(t)
	g.Expect(run("Deployment", "web:1")).To(fixture.ExitWith(1, "**0 deleted**, 0 retained, 0 restarted"))
	g.Expect(run("Deployment", "web:2")).To(fixture.ExitWith(1, "**0 deleted**, 0 retained, 3 restarted"))
	g.Expect(run("Job", "web:2")).To(fixture.ExitWith(1, "spec.template is immutable"))
}

func TestDiffOfAStatefulSetThatShrinks(t *testing.T) {
	database := func(size, whenScaled string) string {
		const manifest = `{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: db}, spec: {%s,
			persistentVolumeClaimRetentionPolicy: {whenScaled: %s}, volumeClaimTemplates: [{metadata: {name: data}}]}}`
		return threeClusters + bundleFile("app", fmt.Sprintf(manifest, size, whenScaled))
	}
	run := func(size, whenScaled string) fixture.CommandResult {
		return diffFrom(t, database("replicas: 3", whenScaled), database(size, whenScaled), "-o", "markdown")
	}
	g := NewWithT(t)
	g.Expect(run("replicas: 2", "Delete")).To(fixture.ExitWith(1, "**3 deleted**", "Each lost replica's volume claim in StatefulSet default/db"))
	g.Expect(run("replicas: 3, ordinals: {start: 1}", "Delete")).To(fixture.ExitWith(1, "**3 deleted**"))
	g.Expect(run("replicas: 4", "Delete")).To(fixture.ExitWith(1, "**0 deleted**"))
	g.Expect(run("minReadySeconds: 1", "Delete")).To(fixture.ExitWith(1, "**0 deleted**"))
	g.Expect(run("replicas: 2", "Retain")).To(fixture.ExitWith(1, "**0 deleted**"))
}

func TestDiffOfIgnoredFields(t *testing.T) {
	app := func(kind, image, path string) string {
		apiVersion := map[string]string{"Deployment": "apps/v1", "Job": "batch/v1"}[kind]
		return threeClusters + bundleFile("app", workloadOf(apiVersion, kind, image), "ignore: [{paths: ['"+path+"']}]")
	}
	const image = "/spec/template/spec/containers/*/image"
	g := NewWithT(t)
	g.Expect(diffFrom(t, app("Deployment", "a", image), app("Deployment", "b", image))).To(Equal(fixture.CommandResult{}))
	g.Expect(diffFrom(t, app("Job", "a", image), app("Job", "b", image))).To(Equal(fixture.CommandResult{}))
	g.Expect(diffFrom(t, app("Deployment", "a", "/spec/replicas"), app("Deployment", "b", "/spec/replicas"))).To(fixture.ExitWith(1, "restarts its pods"))
	g.Expect(diffFrom(t, app("Job", "a", "/spec/suspend"), app("Job", "b", "/spec/suspend"))).To(fixture.ExitWith(2, "is immutable"))
}

func TestDiffOfAWorkloadThatIsLetGo(t *testing.T) {
	run := func(kind, before, after string) fixture.CommandResult {
		app := func(spec string) string {
			return threeClusters + bundleFile("app", strings.Replace(workloadOf("apps/v1", kind, "a"), "spec: {", "spec: {"+spec+", ", 1))
		}
		return diffFrom(t, app(before), app(after), "-o", "markdown")
	}
	restarts := fixture.ExitWith(1, "3 restarted", "older template")
	g := NewWithT(t)
	g.Expect(run("Deployment", "paused: true", "paused: false")).To(restarts)
	g.Expect(run("DaemonSet", "updateStrategy: {type: OnDelete}", "minReadySeconds: 1")).To(restarts)
	g.Expect(run("StatefulSet", "updateStrategy: {rollingUpdate: {partition: 2}}", "minReadySeconds: 1")).To(restarts)
	g.Expect(run("Deployment", "paused: false", "paused: true")).To(fixture.ExitWith(1, " 0 restarted"))
}

func TestDiffOfABundleThatAdopts(t *testing.T) {
	run := diffFrom(t, threeClusters, threeClusters+bundleFile("app", settingsMap, "adopt: Always"))
	NewWithT(t).Expect(run).To(fixture.ExitWith(1, "ConfigMap default/settings is created, or adopted if it exists already"))
}
