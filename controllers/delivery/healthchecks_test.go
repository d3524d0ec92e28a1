package delivery_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

const isReadyCheck = `current: "status.state == 'ready'"`

// driverCRD defines the kind Driver, whose status is a subresource.
const driverCRD = `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: drivers.$ID.example.com}
spec:
  group: $ID.example.com
  scope: Namespaced
  names: {kind: Driver, plural: drivers}
  versions: [{name: v1, served: true, storage: true, subresources: {status: {}},
    schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]
`

func driver(name, version string) string {
	return fmt.Sprintf("---\n{apiVersion: $ID.example.com/v1, kind: Driver, metadata: {name: %s}, spec: {version: %s}}\n", name, version)
}

// driverCheck returns the setting healthChecks, with one check for Drivers.
func driverCheck(expressions string) string {
	return "healthChecks: [{apiVersion: $ID.example.com/v1, kind: Driver, " + expressions + "}]"
}

// setDriverStatus does what the Driver's operator would do.
func setDriverStatus(f *inprocess.Test, name, status string) {
	f.T.Helper()
	f.Kubectl(f.Workload, "patch", "-n=$ID", "drivers.$ID.example.com/"+name, "--subresource=status", "--type=merge", "--patch", `{"status":`+status+`}`)
}

func TestHealthChecks(t *testing.T) {
	t.Parallel()

	t.Run("follows the status through the expressions in their order", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Bundle("app", driverCRD+driver("gpu", "v1"),
			driverCheck(`inProgress: "status.?busy.orValue(false)", failed: "has(status.error)", `+isReadyCheck))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "Driver", "`inProgress: ", "the field status is not set")

		for _, step := range []struct{ status, reason, part string }{
			{`{"other":1}`, v1alpha1.ObjectsNotReadyReason, "`current: status.state == 'ready'` cannot be evaluated: the field state is not set"},
			{`{"state":"building"}`, v1alpha1.ObjectsNotReadyReason, "is false: status.state is building"},
			{`{"state":"ready","conditions":[{"type":"Ready","status":"False"}]}`, v1alpha1.ReadyReason, ""},
			{`{"error":"no kernel headers"}`, v1alpha1.ObjectFailedReason, "status.error is no kernel headers"},
			{`{"busy":true}`, v1alpha1.ObjectsNotReadyReason, "`inProgress: "},
			{`{"busy":null,"error":null,"observedGeneration":0}`, v1alpha1.ObjectsNotReadyReason, "has yet to see the change"},
			{`{"observedGeneration":1}`, v1alpha1.ReadyReason, ""},
		} {
			setDriverStatus(f, "gpu", step.status)
			f.AwaitReason(f.ClusterAddon(c), step.reason, step.part)
		}
	})

	t.Run("fails a rollout, and rolls it back", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", driverCRD+driver("gpu", "v1"), driverCheck(`current: "status.running == spec.version"`), rollBackOnTimeout)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "health check")
		setDriverStatus(f, "gpu", `{"running":"v1"}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", driverCRD+driver("gpu", "v2"))
		timeOutUnready(f, c)
		f.AwaitReason(bundle, v1alpha1.RolledBackReason, "status.running == spec.version", "status.running is v1")
		f.Eventually(func() string { return f.JSONPath("{.spec.version}", "drivers.$ID.example.com/gpu") }).Should(Equal("v1"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)
	})

	t.Run("takes up a check that is added, overridden and removed", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		manifests := driverCRD + driver("gpu", "v1")
		bundle := f.Bundle("app", manifests)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		setDriverStatus(f, "gpu", `{"state":"building","nodes":0}`)
		unchecked := f.StatusOf(bundle).Revision

		f.Bundle("app", manifests, driverCheck(isReadyCheck))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "status.state is building")
		f.Eventually(fixture.Live(f.Fixture, f.Hub, bundle)).ShouldNot(HaveField("Status.Revision", unchecked))
		setDriverStatus(f, "gpu", `{"state":"ready"}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)

		override := "overrides: [{clusterSelector: {}, patch: {" + driverCheck(`current: "status.nodes > 0"`) + "}}]"
		f.Bundle("app", manifests, driverCheck(isReadyCheck), override)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "status.nodes is 0")
		setDriverStatus(f, "gpu", `{"nodes":1}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)
		setDriverStatus(f, "gpu", `{"nodes":0}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason)

		f.Bundle("app", manifests)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.StatusOf(bundle).Revision).To(Equal(unchecked))
	})

	t.Run("shares a watch between slots, one of which has a costly check", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		cheap := f.Bundle("app", driverCRD+driver("gpu", "v1"), driverCheck(isReadyCheck))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "health check")
		costly := f.Bundle("other", driver("nic", "v1"), "slot: $ID-b", driverCheck(`current: "status.ports.all(a, status.ports.all(b, a == b))"`))
		ofCostly := f.ClusterAddon(c)
		ofCostly.Name = names.ClusterAddon("one", f.Expand("$ID-b"))
		f.AwaitReason(ofCostly, v1alpha1.ObjectsNotReadyReason, "health check")
		ports := func(count int, last string) string { return `{"ports":[` + strings.Repeat("1,", count) + last + `]}` }

		setDriverStatus(f, "nic", ports(1000, "1"))
		f.AwaitReason(ofCostly, v1alpha1.ObjectsNotReadyReason, "costs more than the limit")
		setDriverStatus(f, "gpu", `{"state":"ready"}`)
		f.AwaitReason(cheap, v1alpha1.ReadyReason)

		// This is too much for the watch, and not for a pass.
		setDriverStatus(f, "nic", ports(40, "1"))
		f.AwaitReason(costly, v1alpha1.ReadyReason)
		setDriverStatus(f, "nic", ports(1000, "1"))
		f.AwaitReason(ofCostly, v1alpha1.ObjectsNotReadyReason, "costs more than the limit")
	})

	t.Run("costs no request for a heartbeat, and no read or write after a restart", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", driverCRD+driver("gpu", "v1"), driverCheck(isReadyCheck))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "health check")
		setDriverStatus(f, "gpu", `{"state":"ready"}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		passes := func() int { return c.CountRequests("/secrets/") }
		f.AwaitQuiet(passes)
		passesBefore := passes()
		reads := c.CountRequests("/drivers/gpu")
		writes := c.Writes()
		version := fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(c)).ResourceVersion

		setDriverStatus(f, "gpu", `{"heartbeat":1}`)
		f.Consistently(passes, time.Second).Should(Equal(passesBefore))

		f.RestartControllers()
		f.Clock.Advance(time.Minute)
		f.Eventually(passes).Should(BeNumerically(">", passesBefore))
		f.AwaitQuiet(passes)
		f.Expect(c.CountRequests("/drivers/gpu")).To(Equal(reads))
		f.Expect(c.Writes()).To(Equal(writes))
		f.Expect(fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(c)).ResourceVersion).To(Equal(version))
	})

	t.Run("shows no value of a Secret", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: key}, stringData: {key: hunter2-hunter2}}\n"
		f.Bundle("app", driverCRD+secret+driver("gpu", "v1"), driverCheck(isReadyCheck))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "health check")

		setDriverStatus(f, "gpu", `{"state":"refused hunter2-hunter2"}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "status.state is refused [redacted]")
	})

	t.Run("is checked on admission, for every kind and in overrides", func(t *testing.T) {
		f := newTest(t)
		const check = "{apiVersion: v1, kind: Service, current: 'true'}"
		inOverride := func(setting string) string { return "overrides: [{clusterSelector: {}, patch: {" + setting + "}}]" }
		tooMany := "healthChecks: [" + strings.Repeat(check+",", 33) + "]"
		tooLong := driverCheck("current: '" + strings.Repeat("!", 2048) + "true'")
		for setting, want := range map[string]string{
			driverCheck(`current: "status.state =="`):       `spec.healthChecks\[0\].current: .*Syntax error`,
			driverCheck(`failed: "1 + 1", ` + isReadyCheck): `spec.healthChecks\[0\].failed: .*must give a boolean`,
			driverCheck(`failed: "true"`):                   `spec.healthChecks\[0\].current: Required`,
			"healthChecks: [" + check + ", " + check + "]":  `spec.healthChecks\[1\]: Duplicate`,
			tooMany: `spec.healthChecks: Too many`,
			tooLong: `spec.healthChecks\[0\].current: Too long`,
			inOverride(driverCheck(`current: "self.ready"`)): `spec.overrides\[0\].patch.healthChecks\[0\].current: .*without self`,
			inOverride(tooMany): `spec.overrides\[0\].patch.healthChecks: Too many`,
			inOverride(tooLong): `spec.overrides\[0\].patch.healthChecks\[0\].current: Too long`,
		} {
			manifest := fixture.AddonManifest("ManifestBundle", "$ID", "app", "sources: [{kind: ConfigMap, name: app}]", setting)
			f.Expect(f.TryApply(manifest)).To(MatchError(MatchRegexp(want)))
		}

		for kind, required := range map[string]string{
			"NodeAgent":      "template: {spec: {containers: [{name: agent, image: registry.invalid/agent}]}}",
			"DCGMExporter":   "adopt: Never",
			"NodeMetricsSet": "adopt: Never",
			"CNIPluginSet":   "plugins: [loopback]",
		} {
			manifest := fixture.AddonManifest(kind, "$ID", "app", required, driverCheck(`current: "1"`))
			f.Expect(f.TryApply(manifest)).To(MatchError(ContainSubstring("must give a boolean")), kind)
		}
	})
}
