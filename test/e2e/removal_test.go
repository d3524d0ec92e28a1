package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const deleteAtOnce = "removal: {policy: Delete, gracePeriod: 0s}"

func (w *world) setEnv(c cluster, env string) {
	w.t.Helper()
	w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"env":"`+env+`"}}}`)
}

func TestAClusterThatLosesItsLabelForTwoSecondsLosesNothing(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "registry.invalid/agent")
	w.awaitReady(agent, v1alpha1.ReadyReason)
	before := writesTo(c)

	w.setEnv(c, "oops")
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason, "will be deleted at")
	clusterAddon, err := live(w, w.hub, w.clusterAddon(c))()
	w.must(err)
	w.Expect(clusterAddon.Spec.Removal.NotBefore.Sub(clusterAddon.Spec.Removal.DecidedAt.Time)).To(Equal(2 * time.Minute))
	time.Sleep(2 * time.Second)
	w.setEnv(c, "test")

	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason)
	w.Expect(live(w, w.hub, clusterAddon)()).To(HaveField("Spec.Removal", BeNil()))
	const recordOfCallingOff = "PUT /api/v1/namespaces/kube-system/secrets/fleetwright-inventory-"
	w.Expect(writesTo(c)).To(Equal(append(before, recordOfCallingOff+w.id)))
}

func TestARemovalThatFellDueDuringAPauseIsCheckedAgain(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
	w.awaitReady(agent, v1alpha1.ReadyReason)
	w.setEnv(c, "oops")
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason)
	w.patch(w.hub, c.Cluster, `{"spec":{"paused":true}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ClusterPausedReason)
	w.awaitReady(agent, v1alpha1.RemovingReason, "paused")
	w.patch(w.hub, w.clusterAddon(c), `{"spec":{"removal":{"notBefore":"2020-01-01T00:00:00Z"}}}`)

	w.patch(w.hub, c.Cluster, `{"spec":{"paused":false},"metadata":{"labels":{"env":"test"}}}`)

	w.awaitReady(agent, v1alpha1.ReadyReason)
	expectNoDeletion(w, c)
}

func TestDeletingAnAddonRemovesItAfterTheGracePeriod(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
	w.awaitReady(agent, v1alpha1.ReadyReason)

	// As Argo CD deletes: the revisions go first, and removal must not need them.
	w.must(w.hub.Delete(w.ctx, agent, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	w.awaitReady(agent, v1alpha1.DeletingReason, "will be deleted at")
	w.awaitGone(w.hub, &v1alpha1.AddonRollout{ObjectMeta: w.meta("nodeagent-agent")})
	expectNoDeletion(w, c)

	w.patch(w.hub, agent, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.awaitGone(w.hub, agent, w.clusterAddon(c))
	w.Expect(w.exists(addonServer, w.daemonSet())()).To(BeFalse())
	w.Expect(w.exists(addonServer, w.inventory())()).To(BeFalse())
	w.Expect(live(w, addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.id}})()).To(HaveField("DeletionTimestamp", BeNil()))
}

func TestRemovalWaitsForCustomObjectsBeforeDeletingTheirOperator(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", crd("Widget", "$ID.example.com", "")+configMaps("1", "operator")+
		"---\n{apiVersion: $ID.example.com/v1, kind: Widget, metadata: {name: w, finalizers: [example.com/cleanup]}}", deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.must(w.hub.Delete(w.ctx, bundle))
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovingReason, "example.com/cleanup")
	w.Expect(w.value("operator")()).To(Equal("1"))

	widget := &unstructured.Unstructured{}
	w.must(widget.UnmarshalJSON([]byte(w.expand(`{"apiVersion":"$ID.example.com/v1","kind":"Widget","metadata":{"namespace":"$ID","name":"w"}}`))))
	w.patch(addonServer, widget, `{"metadata":{"finalizers":null}}`)
	w.awaitGone(w.hub, bundle)
	w.Expect(w.exists(addonServer, w.configMap("operator"))()).To(BeFalse())
}

func TestABundleIsOrphanedByDefaultAndCanComeBack(t *testing.T) {
	w, _ := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.must(w.hub.Delete(w.ctx, bundle))
	w.awaitGone(w.hub, bundle)
	w.Expect(w.value("a")()).To(Equal("1"))
	w.Expect(w.exists(addonServer, w.inventory())()).To(BeFalse())

	w.bundle("app", configMaps("2", "a"))
	w.Eventually(w.value("a")).Should(Equal("2"))
}

func TestARemovalFromAnUnreachableClusterWaitsUntilItIsGivenUp(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "registry.invalid/agent", deleteAtOnce)
	w.awaitReady(agent, v1alpha1.ReadyReason)
	c.link.Cut()

	w.must(w.hub.Delete(w.ctx, agent))
	w.awaitReady(agent, v1alpha1.DeletingReason, "unreachable", "Orphan")

	w.patch(w.hub, agent, `{"spec":{"removal":{"policy":"Orphan"}}}`)
	w.awaitGone(w.hub, agent)
	w.Expect(w.exists(addonServer, w.daemonSet())()).To(BeTrue())
}

func TestDeletingAClusterAddonOrMovingAnAddonRemovesNothing(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "registry.invalid/agent", deleteAtOnce)
	w.awaitReady(agent, v1alpha1.ReadyReason)
	before := writesTo(c)

	w.must(w.hub.Delete(w.ctx, w.clusterAddon(c)))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason)

	w.annotate(agent, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	w.must(w.hub.Delete(w.ctx, agent))
	w.awaitGone(w.hub, agent)
	w.awaitReady(w.clusterAddon(c), v1alpha1.AddonMissingReason)

	w.awaitReady(w.agent("agent", "registry.invalid/agent", deleteAtOnce), v1alpha1.ReadyReason)
	w.Expect(writesTo(c)).To(Equal(before))
}
