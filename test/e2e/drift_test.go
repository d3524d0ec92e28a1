package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestAnEditedOrDeletedDaemonSetIsRestoredWithAnEvent(t *testing.T) {
	w, _ := newAddonWorld(t)
	w.awaitReady(w.agent("agent", "registry.invalid/agent:1"), v1alpha1.ReadyReason)
	original, err := live(w, addonServer, w.daemonSet())()
	w.must(err)
	awaitRestored := func(event string) {
		t.Helper()
		w.Eventually(live(w, addonServer, w.daemonSet())).Should(And(HaveField("Spec", original.Spec), HaveField("Labels", original.Labels)))
		w.Eventually(w.events("DriftRepaired")).Should(ContainElement(ContainSubstring(event)))
	}

	w.kubectl(addonServer, "set", "image", "-n", "$ID", "daemonset/$ID", "agent=registry.invalid/agent:2")
	awaitRestored("image by field manager kubectl-set")

	// Server-side apply alone would leave a field that was only added.
	w.patch(addonServer, w.daemonSet(), `{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}`, client.FieldOwner("dashboard"))
	awaitRestored("nodeSelector by field manager dashboard")

	w.patch(addonServer, w.daemonSet(), `{"metadata":{"labels":null}}`)
	awaitRestored("stripped of a field")

	w.must(addonServer.Delete(w.ctx, w.daemonSet()))
	awaitRestored("which was deleted")
}

func TestWhatOthersRightlyAddIsNotDrift(t *testing.T) {
	w, c := newAddonWorld(t)
	w.awaitReady(w.bundle("app", deployment(0, "web", "registry.invalid/web")+configMaps("1", "a")+`---
{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {key: text}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $ID}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: []
`), v1alpha1.ReadyReason)
	before := writesTo(c)

	w.kubectl(addonServer, "rollout", "restart", "-n", "$ID", "deployment/web")
	w.kubectl(addonServer, "annotate", "-n", "$ID", "configmap/a", "note=mine")
	w.patch(addonServer, w.configMap("a"), `{"data":{"ca.crt":"injected"}}`, client.FieldOwner("injector"))

	w.Consistently(func() []string { return writesTo(c) }).Should(Equal(before))
	w.Expect(live(w, addonServer, &corev1.Secret{ObjectMeta: w.meta("plain")})()).To(HaveField("Data", HaveKeyWithValue("key", []byte("text"))))
}

func (w *world) autoscale(replicas string) {
	w.t.Helper()
	w.must(addonServer.SubResource("scale").Patch(w.ctx, &appsv1.Deployment{ObjectMeta: w.meta("web")},
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":`+replicas+`}}`)),
		client.FieldOwner("autoscaler"), client.WithSubResourceBody(&autoscalingv1.Scale{})))
}

func TestIgnoredFieldsAreLeftToOthers(t *testing.T) {
	w, c := newAddonWorld(t)
	const ignore = "ignore: [{kind: Deployment, paths: [/spec/replicas, /spec/template/spec/containers/web/resources]}]"
	web := live(w, addonServer, &appsv1.Deployment{ObjectMeta: w.meta("web")})
	runs := func(replicas int, image string) OmegaMatcher {
		return And(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(replicas))), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
	}
	w.bundle("app", deployment(3, "web", "registry.invalid/web:1"), ignore)
	w.Eventually(web).Should(runs(3, "registry.invalid/web:1"))

	// Nobody else has written it yet, and it must not fall back to the default.
	w.source("app", deployment(9, "web", "registry.invalid/web:2"))
	w.Eventually(web).Should(runs(3, "registry.invalid/web:2"))
	w.Eventually(func(g Gomega) {
		clusterAddon, err := live(w, w.hub, w.clusterAddon(c))()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(clusterAddon.Status.AppliedRevision).To(Equal(clusterAddon.Spec.Revision))
	}).Should(Succeed())

	before := writesTo(c)
	w.autoscale("7")
	w.kubectl(addonServer, "set", "resources", "-n", "$ID", "deployment/web", "--limits=cpu=1")
	w.Consistently(func() []string { return writesTo(c) }).Should(Equal(before))

	w.source("app", deployment(9, "web", "registry.invalid/web:3"))
	w.Eventually(web).Should(And(runs(7, "registry.invalid/web:3"),
		HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Resources.Limits", HaveKey(corev1.ResourceCPU))))))
}

func TestARivalThatKeepsWritingIsNamedAndBackedOffFrom(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", deployment(0, "web", "registry.invalid/web")+configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.Eventually(func() (any, error) {
		w.autoscale("5")
		return w.ready(w.clusterAddon(c))()
	}).Should(because(v1alpha1.FieldContestedReason, ".spec.replicas", "autoscaler", "ignore"))
	w.Consistently(live(w, addonServer, &appsv1.Deployment{ObjectMeta: w.meta("web")}), time.Second).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(5))))

	w.must(addonServer.Delete(w.ctx, w.configMap("a")))
	w.Eventually(w.value("a")).Should(Equal("1"), "other objects are still repaired")
	w.awaitReady(bundle, v1alpha1.ReadyReason) // The rival has stopped, and the truce ends.
}

func TestNothingActsOnAPausedOrFrozenCluster(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]struct{ on, off, reason string }{
		"paused":     {`{"spec":{"paused":true}}`, `{"spec":{"paused":false}}`, v1alpha1.ClusterPausedReason},
		"annotation": {`{"metadata":{"annotations":{"` + clusterv1.PausedAnnotation + `":""}}}`, `{"metadata":{"annotations":null}}`, v1alpha1.ClusterPausedReason},
		"frozen":     {`{"metadata":{"annotations":{"` + v1alpha1.FreezeAnnotation + `":"delivery"}}}`, `{"metadata":{"annotations":null}}`, v1alpha1.FrozenReason},
	} {
		t.Run(name, func(t *testing.T) {
			w, c := newAddonWorld(t)
			bundle := w.bundle("app", configMaps("1", "a", "b"))
			w.awaitReady(bundle, v1alpha1.ReadyReason)
			w.patch(w.hub, c.Cluster, stop.on)
			w.awaitReady(w.clusterAddon(c), stop.reason)
			w.awaitReady(bundle, v1alpha1.ClustersUnknownReason)
			before := writesTo(c)

			w.must(addonServer.Delete(w.ctx, w.configMap("a")))
			w.source("app", configMaps("2", "a"))
			w.Consistently(func() []string { return writesTo(c) }).Should(Equal(before))

			w.patch(w.hub, c.Cluster, stop.off)
			w.Eventually(w.value("a")).Should(Equal("2"))
			w.awaitGone(addonServer, w.configMap("b"))
		})
	}
}
