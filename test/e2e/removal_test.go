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
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestAClusterThatLosesItsLabelForTwoSecondsLosesNothing(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent")
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	before := c.Writes()

	w.LabelCluster(c, "env", "oops")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason, "will be deleted at")
	clusterAddon, err := fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()
	w.Must(err)
	w.Expect(clusterAddon.Spec.Removal.NotBefore.Sub(clusterAddon.Spec.Removal.DecidedAt.Time)).To(Equal(2 * time.Minute))
	time.Sleep(2 * time.Second)
	w.LabelCluster(c, "env", "test")

	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, w.Hub, clusterAddon)()).To(HaveField("Spec.Removal", BeNil()))
	const recordOfCallingOff = "PUT /api/v1/namespaces/kube-system/secrets/fleetwright-inventory-"
	w.Expect(c.Writes()).To(Equal(append(before, recordOfCallingOff+w.ID)))
}

func TestARemovalThatFellDueDuringAPauseIsCheckedAgain(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	w.LabelCluster(c, "env", "oops")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason)
	w.Patch(w.Hub, c.Cluster, `{"spec":{"paused":true}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ClusterPausedReason)
	w.AwaitReason(agent, v1alpha1.RemovingReason, "paused")
	w.Patch(w.Hub, w.ClusterAddon(c), `{"spec":{"removal":{"notBefore":"2020-01-01T00:00:00Z"}}}`)

	w.Patch(w.Hub, c.Cluster, `{"spec":{"paused":false},"metadata":{"labels":{"env":"test"}}}`)

	w.AwaitReason(agent, v1alpha1.ReadyReason)
	w.ExpectNoDeletion(c)
}

func TestDeletingAnAddonRemovesItAfterTheGracePeriod(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent", "removal: {gracePeriod: 1h}")
	w.AwaitReason(agent, v1alpha1.ReadyReason)

	// As Argo CD deletes: the revisions go first, and removal must not need them.
	w.Must(w.Hub.Delete(w.Ctx, agent, client.PropagationPolicy(metav1.DeletePropagationForeground)))
	w.AwaitReason(agent, v1alpha1.DeletingReason, "will be deleted at")
	w.AwaitGone(w.Hub, &v1alpha1.AddonRollout{ObjectMeta: w.Meta("nodeagent-agent")})
	w.ExpectNoDeletion(c)

	w.Patch(w.Hub, agent, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.AwaitGone(w.Hub, agent, w.ClusterAddon(c))
	w.Expect(w.Exists(addonServer, w.DaemonSet())()).To(BeFalse())
	w.Expect(w.Exists(addonServer, w.Inventory())()).To(BeFalse())
	w.Expect(fixture.Live(w.Fixture, addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ID}})()).To(HaveField("DeletionTimestamp", BeNil()))
}

func TestRemovalWaitsForCustomObjectsBeforeDeletingTheirOperator(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.CRD("Widget", "$ID.example.com", "")+fixture.ConfigMaps("1", "operator")+
		"---\n{apiVersion: $ID.example.com/v1, kind: Widget, metadata: {name: w, finalizers: [example.com/cleanup]}}", fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovingReason, "example.com/cleanup")
	w.Expect(w.Value("operator")()).To(Equal("1"))

	widget := &unstructured.Unstructured{}
	w.Must(widget.UnmarshalJSON([]byte(w.Expand(`{"apiVersion":"$ID.example.com/v1","kind":"Widget","metadata":{"namespace":"$ID","name":"w"}}`))))
	w.Patch(addonServer, widget, `{"metadata":{"finalizers":null}}`)
	w.AwaitGone(w.Hub, bundle)
	w.Expect(w.Exists(addonServer, w.ConfigMap("operator"))()).To(BeFalse())
}

func TestABundleIsOrphanedByDefaultAndCanComeBack(t *testing.T) {
	w, _ := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitGone(w.Hub, bundle)
	w.Expect(w.Value("a")()).To(Equal("1"))
	w.Expect(w.Exists(addonServer, w.Inventory())()).To(BeFalse())

	w.Bundle("app", fixture.ConfigMaps("2", "a"))
	w.Eventually(w.Value("a")).Should(Equal("2"))
}

func TestARemovalFromAnUnreachableClusterWaitsUntilItIsGivenUp(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent", fixture.DeleteAtOnce)
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	c.Link.Cut()

	w.Must(w.Hub.Delete(w.Ctx, agent))
	w.AwaitReason(agent, v1alpha1.DeletingReason, "unreachable", "Orphan")

	w.Patch(w.Hub, agent, `{"spec":{"removal":{"policy":"Orphan"}}}`)
	w.AwaitGone(w.Hub, agent)
	w.Expect(w.Exists(addonServer, w.DaemonSet())()).To(BeTrue())
}

func TestDeletingAClusterAddonOrMovingAnAddonRemovesNothing(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "registry.invalid/agent", fixture.DeleteAtOnce)
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	before := c.Writes()

	w.Must(w.Hub.Delete(w.Ctx, w.ClusterAddon(c)))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason)

	w.Annotate(agent, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	w.Must(w.Hub.Delete(w.Ctx, agent))
	w.AwaitGone(w.Hub, agent)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.AddonMissingReason)

	w.AwaitReason(w.Agent("agent", "registry.invalid/agent", fixture.DeleteAtOnce), v1alpha1.ReadyReason)
	w.Expect(c.Writes()).To(Equal(before))
}
