package e2e

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const namedAfterCluster = `"of-{{ .Cluster.Name }}"`

func TestASecondClusterOnOneServerHoldsUntilItIsClaimed(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first, second, server := w.newCluster("first", addonServer, true), w.newCluster("second", addonServer, true), uuid.NewUUID()
	first.link.SetIdentity(server)
	second.link.SetIdentity(server)
	w.initialise(first)
	w.bundle("app", configMaps("1", namedAfterCluster), "template: true", deleteAtOnce)
	w.awaitReady(w.clusterAddon(first), v1alpha1.ReadyReason)

	w.initialise(second)
	w.awaitReady(w.clusterAddon(second), v1alpha1.OwnedElsewhereReason, w.id+"/first", "this hub", "fleetwright claim")
	w.Expect(w.try("claim first --yes -n $ID", "").Err).To(ContainSubstring("no Cluster here waits for a claim"))
	w.setEnv(second, "other")
	w.awaitGone(w.hub, w.clusterAddon(second))
	w.Expect(writesTo(second)).To(BeEmpty(), "its removal takes nothing of the owner's")

	w.setEnv(second, "test")
	w.awaitReady(w.clusterAddon(second), v1alpha1.OwnedElsewhereReason)
	w.fleetwright("claim second --yes")
	w.awaitReady(w.clusterAddon(second), v1alpha1.ReadyReason)
	w.awaitReady(w.clusterAddon(first), v1alpha1.OwnedElsewhereReason, w.id+"/second")
	w.awaitGone(addonServer, w.configMap("of-first"))

	// The claim that is left on the second does not take the cluster back.
	w.fleetwright("claim first --yes")
	w.awaitReady(w.clusterAddon(first), v1alpha1.ReadyReason)
	w.awaitReady(w.clusterAddon(second), v1alpha1.OwnedElsewhereReason, w.id+"/first")
	w.Consistently(w.value("of-first")).Should(Equal("1"))
}

func TestASecondHubHoldsAndAHubMayBeItsOwnCluster(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	first := w.newCluster("one", addonServer, true)
	server := uuid.NewUUID()
	first.link.SetIdentity(server)
	w.initialise(first)
	w.awaitReady(w.bundle("app", configMaps("1", "a")), v1alpha1.ReadyReason)

	s := newSandbox(t)
	w.must(s.StartHub(w.ctx))
	other := newWorldIn(t, s)
	second := other.newCluster("one", addonServer, true)
	second.link.SetIdentity(server)
	other.initialise(second)
	other.bundle("another", configMaps("2", "b"), "clusterSelector: {}")
	other.awaitReady(other.clusterAddon(second), v1alpha1.OwnedElsewhereReason, w.id+"/one", "another hub")
	w.Expect(writesTo(second)).To(BeEmpty())

	itself := other.newCluster("itself", other.hub, true)
	other.initialise(itself)
	other.awaitReady(other.clusterAddon(itself), v1alpha1.ReadyReason)
}

func TestAKubeconfigThatComesToPointAtTheHubDeliversNothingThere(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.setKubeconfig(c, sandbox.Kubeconfig(w.hub.Config))
	w.awaitReady(w.clusterAddon(c), v1alpha1.OwnedElsewhereReason, "the hub itself")
	added := w.bundle("added", configMaps("1", "b"), "slot: $ID-added")
	w.awaitReady(added, v1alpha1.ClustersFailedReason, "the hub itself")
	w.Expect(w.exists(w.hub, w.configMap("a"))()).To(BeFalse())
	w.Expect(w.exists(w.hub, w.configMap("b"))()).To(BeFalse())

	w.setKubeconfig(c, c.spec.Kubeconfig)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.awaitReady(added, v1alpha1.ReadyReason)
}

// backUp returns a function that puts a bundle's source and records back as they are now, while delivery is frozen.
func (w *world) backUp(c cluster, bundle *v1alpha1.ManifestBundle) (restore func()) {
	source, slot, record := w.configMap(bundle.Name), w.clusterAddon(c), &v1alpha1.AddonRollout{ObjectMeta: w.meta("manifestbundle-" + bundle.Name)}
	w.Eventually(live(w, w.hub, slot)).Should(HaveField("Spec.Change", BeNil()))
	w.Expect(live(w, w.hub, source)()).Error().NotTo(HaveOccurred())
	w.Expect(live(w, w.hub, record)()).Error().NotTo(HaveOccurred())
	oldData, oldSlot, oldRecord := source.Data, slot.Spec, record.Spec
	return func() {
		w.annotate(c.Cluster, v1alpha1.FreezeAnnotation, "delivery")
		w.annotate(bundle, v1alpha1.PausedAnnotation, "true")
		w.awaitReady(bundle, v1alpha1.SuspendedReason)
		w.awaitReady(slot, v1alpha1.FrozenReason)
		w.Eventually(func(g Gomega) {
			g.Expect(live(w, w.hub, source)()).Error().NotTo(HaveOccurred())
			g.Expect(live(w, w.hub, slot)()).Error().NotTo(HaveOccurred())
			g.Expect(live(w, w.hub, record)()).Error().NotTo(HaveOccurred())
			source.Data, slot.Spec, record.Spec = oldData, oldSlot, oldRecord
			g.Expect(w.hub.Update(w.ctx, source)).To(Succeed())
			g.Expect(w.hub.Update(w.ctx, slot)).To(Succeed())
			g.Expect(w.hub.Update(w.ctx, record)).To(Succeed())
		}).Should(Succeed())
		w.annotate(bundle, v1alpha1.PausedAnnotation, "null")
		w.annotate(c.Cluster, v1alpha1.FreezeAnnotation, "null")
	}
}

func TestAHubThatIsOlderThanItsClusterHoldsUntilItCatchesUpOrAPersonConfirms(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"), deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	restore := w.backUp(c, bundle)
	w.edit(bundle, configMaps("2", "a", "added"))
	before := writesTo(c)

	restore()
	w.awaitReady(bundle, v1alpha1.ClusterAheadReason, "restored from a backup", "fleetwright claim")
	// An edit of the restored content is no confirmation.
	w.source("app", configMaps("3", "a"))
	w.Consistently(func() []string { return writesTo(c) }).Should(Equal(before))

	// GitOps brings the hub up to date.
	w.source("app", configMaps("2", "a", "added"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.edit(bundle, configMaps("4", "a", "added"))

	restore()
	w.awaitReady(bundle, v1alpha1.ClusterAheadReason)
	expectNoDeletion(w, c)
	w.fleetwright("claim one --yes")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(w.value("a")()).To(Equal("1"))
	w.Expect(w.exists(addonServer, w.configMap("added"))()).To(BeFalse())
}

func TestARestoredHubDoesNotCarryOutARemovalThatWasCalledOff(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"), "removal: {policy: Delete, gracePeriod: 1h}")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	const deselect = `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":"true"}}}}`
	w.patch(w.hub, bundle, deselect)
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason)
	restore := w.backUp(c, bundle)
	w.patch(w.hub, bundle, `{"spec":{"clusterSelector":{"matchLabels":{"mistyped":null}}}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason)

	w.patch(w.hub, bundle, deselect)
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason)
	restore()
	w.patch(w.hub, bundle, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ClusterAheadReason, "called off")
	expectNoDeletion(w, c)

	w.fleetwright("claim one --yes")
	w.Eventually(w.exists(addonServer, w.configMap("a"))).Should(BeFalse())
}
