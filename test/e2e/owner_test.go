package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

const namedAfterCluster = `"of-{{ .Cluster.Name }}"`

func TestASecondClusterOnOneServerHoldsUntilItIsClaimed(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	first, second, server := w.newCluster("first", addonServer, true), w.newCluster("second", addonServer, true), uuid.NewUUID()
	first.Link.SetIdentity(server)
	second.Link.SetIdentity(server)
	w.initialize(first)
	w.Bundle("app", fixture.ConfigMaps("1", namedAfterCluster), "template: true", fixture.DeleteAtOnce)
	w.AwaitReason(w.ClusterAddon(first), v1alpha1.ReadyReason)

	w.initialize(second)
	w.AwaitReason(w.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, w.ID+"/first", "this hub", "fleetwright claim")
	w.Expect(w.TryCLI("claim first --yes -n $ID", "").Err).To(ContainSubstring("no Cluster here waits for a claim"))
	w.LabelCluster(second, "env", "other")
	w.AwaitGone(w.Hub, w.ClusterAddon(second))
	w.Expect(second.Writes()).To(BeEmpty(), "its removal takes nothing of the owner's")

	w.LabelCluster(second, "env", "test")
	w.AwaitReason(w.ClusterAddon(second), v1alpha1.OwnedElsewhereReason)
	w.CLI("claim second --yes")
	w.AwaitReason(w.ClusterAddon(second), v1alpha1.ReadyReason)
	w.AwaitReason(w.ClusterAddon(first), v1alpha1.OwnedElsewhereReason, w.ID+"/second")
	w.AwaitGone(addonServer, w.ConfigMap("of-first"))

	// The claim that is left on the second does not take the cluster back.
	w.CLI("claim first --yes")
	w.AwaitReason(w.ClusterAddon(first), v1alpha1.ReadyReason)
	w.AwaitReason(w.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, w.ID+"/first")
	w.Consistently(w.Value("of-first")).Should(Equal("1"))
}

func TestASecondHubHoldsAndAHubMayBeItsOwnCluster(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	first := w.newCluster("one", addonServer, true)
	server := uuid.NewUUID()
	first.Link.SetIdentity(server)
	w.initialize(first)
	w.AwaitReason(w.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)

	s := newSandbox(t)
	w.Must(s.StartHub(w.Ctx))
	other := newScenarioIn(t, s)
	second := other.newCluster("one", addonServer, true)
	second.Link.SetIdentity(server)
	other.initialize(second)
	other.Bundle("another", fixture.ConfigMaps("2", "b"), "clusterSelector: {}")
	other.AwaitReason(other.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, w.ID+"/one", "another hub")
	w.Expect(second.Writes()).To(BeEmpty())

	itself := other.newCluster("itself", other.Hub, true)
	other.initialize(itself)
	other.AwaitReason(other.ClusterAddon(itself), v1alpha1.ReadyReason)
}

func TestAKubeconfigThatComesToPointAtTheHubDeliversNothingThere(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.SetKubeconfig(c, testenv.Kubeconfig(w.Hub.Config))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.OwnedElsewhereReason, "the hub itself")
	added := w.Bundle("added", fixture.ConfigMaps("1", "b"), "slot: $ID-added")
	w.AwaitReason(added, v1alpha1.ClustersFailedReason, "the hub itself")
	w.Expect(w.Exists(w.Hub, w.ConfigMap("a"))()).To(BeFalse())
	w.Expect(w.Exists(w.Hub, w.ConfigMap("b"))()).To(BeFalse())

	w.SetKubeconfig(c, c.Kubeconfig)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.AwaitReason(added, v1alpha1.ReadyReason)
}

// backUp returns a function that puts a bundle's source and records back as they are now, while delivery is frozen.
func (w *scenario) backUp(c cluster, bundle *v1alpha1.ManifestBundle) (restore func()) {
	source, slot, record := w.ConfigMap(bundle.Name), w.ClusterAddon(c), &v1alpha1.AddonRollout{ObjectMeta: w.Meta("manifestbundle-" + bundle.Name)}
	w.Eventually(fixture.Live(w.Fixture, w.Hub, slot)).Should(HaveField("Spec.Change", BeNil()))
	w.Expect(fixture.Live(w.Fixture, w.Hub, source)()).Error().NotTo(HaveOccurred())
	w.Expect(fixture.Live(w.Fixture, w.Hub, record)()).Error().NotTo(HaveOccurred())
	oldData, oldSlot, oldRecord := source.Data, slot.Spec, record.Spec
	return func() {
		w.Annotate(c.Cluster, v1alpha1.FreezeAnnotation, "delivery")
		w.Annotate(bundle, v1alpha1.PausedAnnotation, "true")
		w.AwaitReason(bundle, v1alpha1.SuspendedReason)
		w.AwaitReason(slot, v1alpha1.FrozenReason)
		w.Eventually(func(g Gomega) {
			g.Expect(fixture.Live(w.Fixture, w.Hub, source)()).Error().NotTo(HaveOccurred())
			g.Expect(fixture.Live(w.Fixture, w.Hub, slot)()).Error().NotTo(HaveOccurred())
			g.Expect(fixture.Live(w.Fixture, w.Hub, record)()).Error().NotTo(HaveOccurred())
			source.Data, slot.Spec, record.Spec = oldData, oldSlot, oldRecord
			g.Expect(w.Hub.Update(w.Ctx, source)).To(Succeed())
			g.Expect(w.Hub.Update(w.Ctx, slot)).To(Succeed())
			g.Expect(w.Hub.Update(w.Ctx, record)).To(Succeed())
		}).Should(Succeed())
		w.RemoveAnnotation(bundle, v1alpha1.PausedAnnotation)
		w.RemoveAnnotation(c.Cluster, v1alpha1.FreezeAnnotation)
	}
}

func TestAHubThatIsOlderThanItsClusterHoldsUntilItCatchesUpOrAPersonConfirms(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	restore := w.backUp(c, bundle)
	w.EditBundle(bundle, fixture.ConfigMaps("2", "a", "added"))
	before := c.Writes()

	restore()
	w.AwaitReason(bundle, v1alpha1.ClusterAheadReason, "restored from a backup", "fleetwright claim")
	// An edit of the restored content is no confirmation.
	w.Source("app", fixture.ConfigMaps("3", "a"))
	w.Consistently(func() []string { return c.Writes() }).Should(Equal(before))

	// GitOps brings the hub up to date.
	w.Source("app", fixture.ConfigMaps("2", "a", "added"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.EditBundle(bundle, fixture.ConfigMaps("4", "a", "added"))

	restore()
	w.AwaitReason(bundle, v1alpha1.ClusterAheadReason)
	w.ExpectNoDeletion(c)
	w.CLI("claim one --yes")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.Value("a")()).To(Equal("1"))
	w.Expect(w.Exists(addonServer, w.ConfigMap("added"))()).To(BeFalse())
}

func TestARestoredHubDoesNotCarryOutARemovalThatWasCalledOff(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"), "removal: {policy: Delete, gracePeriod: 1h}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	const deselect = `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":"true"}}}}`
	w.Patch(w.Hub, bundle, deselect)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason)
	restore := w.backUp(c, bundle)
	w.Patch(w.Hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":null}}}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason)

	w.Patch(w.Hub, bundle, deselect)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason)
	restore()
	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ClusterAheadReason, "called off")
	w.ExpectNoDeletion(c)

	w.CLI("claim one --yes")
	w.Eventually(w.Exists(addonServer, w.ConfigMap("a"))).Should(BeFalse())
}
