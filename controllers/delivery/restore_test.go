package delivery_test

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestRestoredHub(t *testing.T) {
	t.Parallel()

	t.Run("holds until it catches up with its cluster or a person confirms", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		restore := backUp(f, c, bundle)
		f.EditBundle(bundle, fixture.ConfigMaps("2", "a", "added"))
		before := c.Writes()

		restore()
		f.AwaitReason(bundle, v1alpha1.ClusterAheadReason, "restored from a backup", "fleetwright claim")
		// An edit of the restored content is no confirmation.
		f.Source("app", fixture.ConfigMaps("3", "a"))
		f.Consistently(c.Writes).Should(Equal(before))

		// GitOps brings the hub up to date.
		f.Source("app", fixture.ConfigMaps("2", "a", "added"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.EditBundle(bundle, fixture.ConfigMaps("4", "a", "added"))

		restore()
		f.AwaitReason(bundle, v1alpha1.ClusterAheadReason)
		f.ExpectNoDeletion(c)
		f.CLI("claim one --yes")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.Value("a")()).To(Equal("1"))
		f.Expect(f.Exists(f.Workload, f.ConfigMap("added"))()).To(BeFalse())
	})

	t.Run("does not carry out a removal that was called off", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), "removal: {policy: Delete, gracePeriod: 1h}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		const deselect = `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":"true"}}}}`
		f.Patch(f.Hub, bundle, deselect)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RemovalPendingReason)
		restore := backUp(f, c, bundle)
		f.Patch(f.Hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":null}}}}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason)

		f.Patch(f.Hub, bundle, deselect)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RemovalPendingReason)
		restore()
		f.Patch(f.Hub, bundle, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ClusterAheadReason, "called off")
		f.ExpectNoDeletion(c)

		f.CLI("claim one --yes")
		f.Eventually(f.Exists(f.Workload, f.ConfigMap("a"))).Should(BeFalse())
	})
}

// backUp returns a function that puts a bundle's source, ClusterAddon and AddonRollout back as they are
// now. It freezes delivery meanwhile, so that the three change as one.
func backUp(f *inprocess.Test, c fixture.WorkloadCluster, bundle *v1alpha1.ManifestBundle) func() {
	source := f.ConfigMap(bundle.Name)
	clusterAddon := f.ClusterAddon(c)
	record := &v1alpha1.AddonRollout{ObjectMeta: f.Meta("manifestbundle-" + bundle.Name)}
	f.Eventually(fixture.Live(f.Fixture, f.Hub, clusterAddon)).Should(HaveField("Spec.Change", BeNil()))

	oldData := fixture.Current(f.Fixture, f.Hub, source).Data
	oldClusterAddon := clusterAddon.Spec
	oldRecord := fixture.Current(f.Fixture, f.Hub, record).Spec

	return func() {
		f.Annotate(c.Cluster, v1alpha1.FreezeAnnotation, "delivery")
		f.Annotate(bundle, v1alpha1.PausedAnnotation, "true")
		f.AwaitReason(bundle, v1alpha1.SuspendedReason)
		f.AwaitReason(clusterAddon, v1alpha1.FrozenReason)
		f.Eventually(func(g Gomega) {
			g.Expect(fixture.Live(f.Fixture, f.Hub, source)()).Error().NotTo(HaveOccurred())
			g.Expect(fixture.Live(f.Fixture, f.Hub, clusterAddon)()).Error().NotTo(HaveOccurred())
			g.Expect(fixture.Live(f.Fixture, f.Hub, record)()).Error().NotTo(HaveOccurred())
			source.Data = oldData
			clusterAddon.Spec = oldClusterAddon
			record.Spec = oldRecord
			g.Expect(f.Hub.Update(f.Ctx, source)).To(Succeed())
			g.Expect(f.Hub.Update(f.Ctx, clusterAddon)).To(Succeed())
			g.Expect(f.Hub.Update(f.Ctx, record)).To(Succeed())
		}).Should(Succeed())
		f.RemoveAnnotation(bundle, v1alpha1.PausedAnnotation)
		f.RemoveAnnotation(c.Cluster, v1alpha1.FreezeAnnotation)
	}
}
