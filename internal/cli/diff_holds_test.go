package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// withStaging gives the Cluster staging more metadata, and a spec.
func withStaging(files, metadata, spec string) string {
	return strings.Replace(files, "labels: {env: staging}}}", "labels: {env: staging}, "+metadata+"}, spec: {"+spec+"}}", 1)
}

func TestDiffOfAClustersSpec(t *testing.T) {
	app := threeClusters + bundleFile("app", settingsMap)
	run := func(before, after string) fixture.CommandResult {
		return diffFrom(t, withStaging(app, "", before), withStaging(app, "", after))
	}
	g := NewWithT(t)
	g.Expect(run("", "paused: true")).To(fixture.ExitWith(1, "+  paused: true"))
	g.Expect(run("", "paused: false")).To(Equal(fixture.CommandResult{}))
	g.Expect(run("topology: {version: v1.33.0}", "topology: {version: v1.34.0}")).To(fixture.ExitWith(1, "+    version: v1.34.0"))
	g.Expect(run("", "clusterNetwork: {pods: {cidrBlocks: [10.0.0.0/8]}}")).To(fixture.ExitWith(1, "10.0.0.0/8"))
	g.Expect(run("topology: {controlPlane: {replicas: 3}}", "topology: {controlPlane: {}}")).To(fixture.ExitWith(1, "spec.topology.controlPlane.replicas"))

	variable := run("topology: {variables: [{name: a, value: marlin}]}", "topology: {variables: [{name: a, value: swordfish}]}")
	g.Expect(variable).To(fixture.ExitWith(1, "spec.topology.variables"))
	g.Expect(variable.Out).NotTo(MatchRegexp("marlin|swordfish"))

	g.Expect(diffFrom(t, app, withStaging(app, "annotations: {cluster.x-k8s.io/paused: ''}", ""))).To(fixture.ExitWith(1, "cluster.x-k8s.io/paused"))
	g.Expect(diffFrom(t, app+"---\n{apiVersion: v1, kind: Namespace, metadata: {name: default}}", app)).To(fixture.ExitWith(1, "Namespace default is deleted"))
}

func TestDiffOfHeldClusters(t *testing.T) {
	app := func(image string) string {
		return threeClusters + bundleFile("app", workloadOf("apps/v1", "Deployment", image), twoWaves, deleteOnRemoval)
	}
	run := func(metadata, spec string, flags ...string) fixture.CommandResult {
		return diffFrom(t, withStaging(app("web:1"), metadata, spec), withStaging(app("web:2"), metadata, spec), flags...)
	}
	const pin = "annotations: {pin.fleetwright.dev/app: hold}"
	const freeze = "---\n{apiVersion: v1, kind: Namespace, metadata: {name: fleetwright-system, annotations: {fleetwright.dev/freeze: all}}}\n"
	g := NewWithT(t)

	g.Expect(run(pin, "")).To(fixture.ExitWith(1, "# Slot app in default/prod-a, default/prod-b\n", "# Held, for slot app in default/staging"))
	g.Expect(run(pin, "", "-o", "markdown")).To(fixture.ExitWith(1, "2 clusters would change", "2 restarted", "### Held"))
	g.Expect(run("", "paused: true")).To(fixture.ExitWith(1, "# In no wave, after the pause or freeze ends: default/staging"))
	g.Expect(run("annotations: {fleetwright.dev/freeze: repair}", "")).To(fixture.ExitWith(1, "# Wave 1, canary: default/staging"))
	g.Expect(diffFrom(t, app("web:1")+freeze, app("web:2")+freeze)).To(fixture.ExitWith(1, "freeze ends, after approval: default/prod-a, default/prod-b", "freeze ends: default/staging"))

	removal := diffFrom(t, withStaging(app("web:1"), pin, ""), withStaging(threeClusters, pin, ""))
	g.Expect(removal).To(fixture.ExitWith(1, "# Wave 1, canary: default/staging"), "a pin stops no removal")
	toRevision := withStaging(app("web:1"), "annotations: {pin.fleetwright.dev/app: abc}", "")
	g.Expect(diffFrom(t, app("web:1"), toRevision)).To(fixture.ExitWith(1, "pin.fleetwright.dev/app may change clusters"))
}

func TestDiffOfGuards(t *testing.T) {
	app := func(names ...string) string {
		return threeClusters + bundleFile("app", fixture.ConfigMaps("1", names...), deleteOnRemoval)
	}
	selecting := func(env string) string {
		return strings.Replace(app("a"), "clusterSelector: {}", "clusterSelector: {matchLabels: {env: "+env+"}}", 1)
	}
	confirmed := fixture.ExitWith(1, "after confirmation")
	unguarded := And(fixture.ExitWith(1), Not(confirmed))
	g := NewWithT(t)

	g.Expect(diffFrom(t, app("a", "b", "c"), app("a"))).To(confirmed)
	g.Expect(diffFrom(t, app("a", "b", "c", "d"), app("a", "b"))).To(unguarded)
	g.Expect(diffFrom(t, app("a"), selecting("staging"))).To(confirmed)
	g.Expect(diffFrom(t, app("a"), selecting("prod"))).To(unguarded)
	g.Expect(diffFrom(t, app("a", "b", "c"), threeClusters)).To(unguarded)
}
