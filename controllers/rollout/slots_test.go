package rollout_test

import (
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestSlots(t *testing.T) {
	t.Parallel()

	t.Run("updates in place when the winner changes", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		old := f.Agent("old-cni", "registry.invalid/old", fixture.DeleteAtOnce)
		f.AwaitReason(old, v1alpha1.ReadyReason)
		original := fixture.Current(f.Fixture, f.Workload, f.DaemonSet())
		runs := func(image string) OmegaMatcher {
			return And(HaveField("UID", original.UID), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
		}

		// At equal priority the incumbent stays, though it is second by name.
		challenger := f.Agent("new-cni", "registry.invalid/new", fixture.DeleteAtOnce)
		f.AwaitReason(challenger, v1alpha1.SupersededReason, "old-cni")

		f.Patch(f.Hub, challenger, `{"spec":{"priority":1}}`)
		f.AwaitReason(challenger, v1alpha1.ReadyReason)
		f.AwaitReason(old, v1alpha1.SupersededReason, "new-cni")
		f.Expect(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())()).To(runs("registry.invalid/new"))

		f.Must(f.Hub.Delete(f.Ctx, challenger))
		f.AwaitGone(f.Hub, challenger)
		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).Should(runs("registry.invalid/old"))
		f.ExpectNoDeletion(c)
	})

	t.Run("deletes nothing through a rival or an override when a label blinks", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Source("lean", fixture.ConfigMaps("lean", "shared"))
		cni := f.Bundle("cni", fixture.ConfigMaps("cni", "shared", "only-cni"), "priority: 1",
			"overrides: [{clusterSelector: {matchLabels: {size: small}}, patch: {sources: [{kind: ConfigMap, name: lean}]}}]")
		f.AwaitReason(cni, v1alpha1.ReadyReason)
		fallback := f.Bundle("fallback", fixture.ConfigMaps("fallback", "shared"), "clusterSelector: {}")
		f.AwaitReason(fallback, v1alpha1.SupersededReason)

		for value, labels := range map[string]string{"fallback": `{"env":null}`, "lean": `{"size":"small"}`} {
			f.Patch(f.Hub, c.Cluster, `{"metadata":{"labels":`+labels+`}}`)
			f.Eventually(f.Value("shared")).Should(Equal(value))
			f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason, "only-cni, is deleted at")
			f.Patch(f.Hub, c.Cluster, `{"metadata":{"labels":{"env":"test","size":null}}}`)
			f.Eventually(f.Value("shared")).Should(Equal("cni"))
		}
		f.ExpectNoDeletion(c)

		f.LabelCluster(c, "env", "other")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ReadyReason, "is deleted at")
		f.Patch(f.Hub, fallback, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
		f.AwaitGone(f.Workload, f.ConfigMap("only-cni"))
	})

	t.Run("reports an add-on whose changes a broken rival keeps out", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.BundleWith("rival", "priority: 1", "sources: [{kind: ConfigMap, name: missing}]")
		f.AwaitReason(bundle, v1alpha1.RemovingReason, "rival to take the slot")
	})

	t.Run("takes a change of winner through the waves, and can roll it back", func(t *testing.T) {
		f := newFleet(t)
		f.AwaitReason(f.Bundle("old", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)
		const neverReady = `---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: unbound}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1}}}`
		rival := f.Bundle("new",
			fixture.ConfigMaps("2", "a")+neverReady,
			"priority: 1",
			"rollout: {timeout: 2m, onFailure: Rollback, waves: ["+fixture.CanaryWave+"]}")
		f.AwaitReason(f.ClusterAddon(f.clusters[0]), v1alpha1.ObjectsNotReadyReason)
		f.Clock.Advance(2 * time.Minute)
		f.AwaitReason(rival, v1alpha1.RolledBackReason, "unbound")
		f.Eventually(f.values).Should(Equal("111"))
		f.Expect(slices.Concat(f.clusters[1].Writes(), f.clusters[2].Writes())).NotTo(ContainElement(ContainSubstring("unbound")))
		f.Source("new", fixture.ConfigMaps("2", "a"))
		f.Eventually(f.values).Should(Equal("222"))
	})
}
