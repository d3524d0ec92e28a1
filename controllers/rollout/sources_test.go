package rollout_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestSources(t *testing.T) {
	t.Parallel()

	t.Run("holds the revision for an emptied key, and prunes for a deleted key", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Apply(fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {a: %q, b: %q, notes: ''}}",
			fixture.ConfigMaps("1", "a"),
			fixture.ConfigMaps("1", "b")))
		bundle := f.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Patch(f.Hub, f.ConfigMap("app"), `{"data":{"b":""}}`)
		f.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "key b has been emptied")
		f.ExpectNoDeletion(c)

		f.Patch(f.Hub, f.ConfigMap("app"), `{"data":{"b":null}}`)
		f.AwaitGone(f.Workload, f.ConfigMap("b"))
	})

	// kustomize gives a generated ConfigMap a new name with each change.
	t.Run("holds the revision for a key that is empty in a renamed source", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const source = "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: %s}, data: {a: %q, b: %q}}"
		f.Apply(fmt.Sprintf(source, "app-1", fixture.ConfigMaps("1", "a"), fixture.ConfigMaps("1", "b")))
		bundle := f.BundleWith("app", "sources: [{kind: ConfigMap, name: app-1}]")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Apply(fmt.Sprintf(source, "app-2", fixture.ConfigMaps("1", "a"), ""))
		f.BundleWith("app", "sources: [{kind: ConfigMap, name: app-2}]")
		f.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "key b has been emptied")
		f.ExpectNoDeletion(c)

		// A source that stays is no predecessor of one that is added.
		f.Apply(fmt.Sprintf(source, "extra", fixture.ConfigMaps("1", "c"), ""))
		f.BundleWith("app", "sources: [{kind: ConfigMap, name: app-1}, {kind: ConfigMap, name: extra}]")
		f.Eventually(f.Value("c")).Should(Equal("1"))
	})

	t.Run("holds the last good revision on bad input", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]", "template: true", fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.SourceMissingReason, "ConfigMap app")
		f.Source("app", fixture.ConfigMaps("{{ .Cluster.Name }}", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ConfigMap("app"))).Should(HaveField("Labels", HaveKey("clusterctl.cluster.x-k8s.io/move")))
		before := c.Writes()

		for _, bad := range []struct{ manifests, cause string }{
			{"# nothing\n---\n", "no objects"},
			{"kind: ConfigMap\n  data: [", "line 2"},
			{fixture.ConfigMaps("{{ .Cluster", "a"), "data.value"},
			{fixture.ConfigMaps("twice", "a", "b", "a"), "already defined"},
		} {
			f.Source("app", bad.manifests)
			f.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "Holding revision", bad.cause)
		}
		f.Must(f.Hub.Delete(f.Ctx, f.ConfigMap("app")))
		f.AwaitReason(bundle, v1alpha1.SourceMissingReason, "Holding revision")
		f.Expect(c.Writes()).To(Equal(before))

		f.Must(f.Workload.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.Value("a")).Should(Equal("one"), "the held revision is still kept right")

		f.Source("app", fixture.ConfigMaps("{{ .Cluster.Labels.region }}", "b"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RenderFailedReason, "region")
		f.ExpectNoDeletion(c)
		f.Patch(f.Hub, c.Cluster, `{"metadata":{"labels":{"region":"north"}}}`)
		f.Eventually(f.Value("b")).Should(Equal("north"))
	})

}
