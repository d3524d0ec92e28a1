package rollout_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestTenancy(t *testing.T) {
	t.Parallel()
	hub := suite.PrivateHub(t)

	t.Run("puts the platform's add-on first unless it is overridable", func(t *testing.T) {
		f := newTestOn(t, hub)
		c := f.ReadyCluster("one", f.Workload)
		tenant := f.Agent("tenant", "registry.invalid/tenant", "priority: 100")
		f.AwaitReason(tenant, v1alpha1.ReadyReason)
		platformAgent := fixture.AddonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "$ID", "namespaceSelector: {matchLabels: {test: $ID}}",
			"template: {spec: {containers: [{name: agent, image: registry.invalid/platform}]}}")
		platform := &v1alpha1.NodeAgent{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: f.ID}}

		f.Apply(platformAgent)
		f.AwaitReason(platform, v1alpha1.ReadyReason, "1 of 1")
		f.AwaitReason(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+f.ID)

		// Between the moves of two namespaces, the tenant's add-on must not step in.
		before := c.Writes()
		f.Annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
		f.Must(f.Hub.Delete(f.Ctx, platform))
		f.AwaitReason(tenant, v1alpha1.SupersededReason, "is missing")
		f.Apply(platformAgent)
		f.AwaitReason(platform, v1alpha1.ReadyReason, "1 of 1")
		f.Expect(c.Writes()).To(Equal(before))

		f.Patch(f.Hub, platform, `{"spec":{"overridable":true}}`)
		f.AwaitReason(tenant, v1alpha1.ReadyReason)
	})

	t.Run("delivers nothing for a ClusterAddon that names another namespace's add-on", func(t *testing.T) {
		f := newTestOn(t, hub)
		c := f.ReadyCluster("one", f.Workload)
		other := f.Neighbour()
		private := other.Bundle("private", fixture.ConfigMaps("secret", "a"), "slot: "+f.ID, "clusterSelector: {}")
		other.AwaitReason(private, v1alpha1.NoClustersSelectedReason)

		forged := f.ClusterAddon(c)
		forged.Spec = v1alpha1.ClusterAddonSpec{
			ClusterName: c.Name,
			Slot:        f.ID,
			Revision:    other.StatusOf(private).Revision,
			Addon:       v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: other.ID, Name: "private"},
		}
		f.Must(f.Hub.Create(f.Ctx, forged))

		f.AwaitReason(forged, v1alpha1.AddonNotAllowedReason)
		f.Expect(c.Writes()).To(BeEmpty())
	})

	t.Run("refuses one tenant's YAML bombs while another tenant's bundle goes on", func(t *testing.T) {
		f := newTestOn(t, hub)
		f.ReadyCluster("one", f.Workload)
		f.AwaitReason(f.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)

		tenant := f.Neighbour()
		tenant.Source("bomb",
			"{apiVersion: v1, kind: Thing, metadata: {name: a}, a: &a "+strings.Repeat("x", 200_000)+", b: ["+strings.Repeat("*a,", 30_000)+"]}")
		var bombs []*v1alpha1.ManifestBundle
		for i := range 12 {
			bombs = append(bombs, tenant.BundleWith(fmt.Sprint("bomb", i), "sources: [{kind: ConfigMap, name: bomb}]", fmt.Sprint("slot: $ID-", i)))
		}
		f.Source("app", fixture.ConfigMaps("2", "a"))
		f.Eventually(f.Value("a")).Should(Equal("2"))
		for _, bomb := range bombs {
			tenant.AwaitReason(bomb, v1alpha1.InvalidSourceReason, "aliases expand")
		}
	})

	// This add-on reaches every namespace of the hub, so this test comes last.
	// The upgrade test has such an override in a revision that was stored before the rule.
	t.Run("does not give a tenant another unit's key for a label on its Cluster", func(t *testing.T) {
		unit := newTestOn(t, hub)
		other := unit.Neighbour()
		unitServer := suite.APIServer(t, "b")
		otherServer := suite.APIServer(t, "c")
		unit.LabelCluster(unit.ReadyCluster("one", unitServer), "unit", "payments")
		other.LabelCluster(other.ReadyCluster("one", otherServer), "unit", "payments")

		unit.Apply("{apiVersion: v1, kind: Secret, metadata: {namespace: fleetwright-system, name: keys}, stringData: {shared: shared-key, payments: payments-key}}")
		agent := func(namespaces string) string {
			return fixture.AddonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "datadog", "namespaceSelector: {}", "slot: datadog", "targetNamespace: datadog",
				"datadog: {apiKey: {name: keys, key: shared}}",
				fmt.Sprintf(
					"overrides: [{%s clusterSelector: {matchLabels: {unit: payments}}, patch: {datadog: {apiKey: {key: payments}}}}]",
					namespaces))
		}

		byLabel := agent("")
		namesTheFix := And(
			ContainSubstring("spec.overrides[0].namespaces"),
			ContainSubstring("key payments of Secret keys"),
			ContainSubstring("list the namespaces"),
		)
		unit.Expect(unit.TryApply(byLabel)).To(MatchError(namesTheFix))
		unit.Expect(unit.TryCLI("render -f -", byLabel).Err).To(namesTheFix)
		unit.Expect(unit.TryCLI("diff -f -", byLabel).Err).To(namesTheFix)

		scoped := agent("namespaces: [" + unit.ID + "],")
		unit.Apply(scoped)
		apiKeyIn := func(server *testenv.APIServer) func() (string, error) {
			return func() (string, error) {
				credentials := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: "datadog", Name: "datadog-credentials"}}
				_, err := fixture.Live(unit.Fixture, server, credentials)()
				return string(credentials.Data["api-key"]), err
			}
		}
		unit.Eventually(apiKeyIn(unitServer)).Should(Equal("payments-key"))
		unit.Eventually(apiKeyIn(otherServer)).Should(Equal("shared-key"))

		unit.Expect(unit.TryCLI("diff -f -", scoped)).To(HaveField("Code", 0))
		widened := unit.TryCLI("diff -f -", agent("namespaces: ["+unit.ID+", "+other.ID+"],"))
		unit.Expect(widened.Out).To(And(
			ContainSubstring(other.ID+"/one"),
			Not(ContainSubstring(unit.ID+"/one")),
			ContainSubstring("datadog-credentials"),
		))
	})
}
