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
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestAnEditedOrDeletedDaemonSetIsRestoredWithAnEvent(t *testing.T) {
	w, _ := newAddonScenario(t)
	w.AwaitReason(w.Agent("agent", "registry.invalid/agent:1"), v1alpha1.ReadyReason)
	original, err := fixture.Live(w.Fixture, addonServer, w.DaemonSet())()
	w.Must(err)
	awaitRestored := func(event string) {
		t.Helper()
		w.Eventually(fixture.Live(w.Fixture, addonServer, w.DaemonSet())).Should(And(HaveField("Spec", original.Spec), HaveField("Labels", original.Labels)))
		w.Eventually(w.Events("DriftRepaired")).Should(ContainElement(ContainSubstring(event)))
	}

	w.Kubectl(addonServer, "set", "image", "-n", "$ID", "daemonset/$ID", "agent=registry.invalid/agent:2")
	awaitRestored("image by field manager kubectl-set")

	// Server-side apply alone would leave a field that was only added.
	w.Patch(addonServer, w.DaemonSet(), `{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}`, client.FieldOwner("dashboard"))
	awaitRestored("nodeSelector by field manager dashboard")

	w.Patch(addonServer, w.DaemonSet(), `{"metadata":{"labels":null}}`)
	awaitRestored("stripped of a field")

	w.Must(addonServer.Delete(w.Ctx, w.DaemonSet()))
	awaitRestored("which was deleted")
}

func TestWhatOthersRightlyAddIsNotDrift(t *testing.T) {
	w, c := newAddonScenario(t)
	w.AwaitReason(w.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web")+fixture.ConfigMaps("1", "a")+`---
{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {key: text}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $ID}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: []
`), v1alpha1.ReadyReason)
	before := c.Writes()

	w.Kubectl(addonServer, "rollout", "restart", "-n", "$ID", "deployment/web")
	w.Kubectl(addonServer, "annotate", "-n", "$ID", "configmap/a", "note=mine")
	w.Patch(addonServer, w.ConfigMap("a"), `{"data":{"ca.crt":"injected"}}`, client.FieldOwner("injector"))

	w.Consistently(func() []string { return c.Writes() }).Should(Equal(before))
	w.Expect(fixture.Live(w.Fixture, addonServer, &corev1.Secret{ObjectMeta: w.Meta("plain")})()).To(HaveField("Data", HaveKeyWithValue("key", []byte("text"))))
}

func (w *scenario) autoscale(replicas string) {
	w.T.Helper()
	w.Must(addonServer.SubResource("scale").Patch(w.Ctx, &appsv1.Deployment{ObjectMeta: w.Meta("web")},
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":`+replicas+`}}`)),
		client.FieldOwner("autoscaler"), client.WithSubResourceBody(&autoscalingv1.Scale{})))
}

func TestIgnoredFieldsAreLeftToOthers(t *testing.T) {
	w, c := newAddonScenario(t)
	const ignore = "ignore: [{kind: Deployment, paths: [/spec/replicas, /spec/template/spec/containers/web/resources]}]"
	web := fixture.Live(w.Fixture, addonServer, &appsv1.Deployment{ObjectMeta: w.Meta("web")})
	runs := func(replicas int, image string) OmegaMatcher {
		return And(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(replicas))), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
	}
	w.Bundle("app", fixture.Deployment(3, "web", "registry.invalid/web:1"), ignore)
	w.Eventually(web).Should(runs(3, "registry.invalid/web:1"))

	// Nobody else has written it yet, and it must not fall back to the default.
	w.Source("app", fixture.Deployment(9, "web", "registry.invalid/web:2"))
	w.Eventually(web).Should(runs(3, "registry.invalid/web:2"))
	w.Eventually(func(g Gomega) {
		clusterAddon, err := fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(clusterAddon.Status.AppliedRevision).To(Equal(clusterAddon.Spec.Revision))
	}).Should(Succeed())

	before := c.Writes()
	w.autoscale("7")
	w.Kubectl(addonServer, "set", "resources", "-n", "$ID", "deployment/web", "--limits=cpu=1")
	w.Consistently(func() []string { return c.Writes() }).Should(Equal(before))

	w.Source("app", fixture.Deployment(9, "web", "registry.invalid/web:3"))
	w.Eventually(web).Should(And(runs(7, "registry.invalid/web:3"),
		HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Resources.Limits", HaveKey(corev1.ResourceCPU))))))
}

func TestARivalThatKeepsWritingIsNamedAndBackedOffFrom(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web")+fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Eventually(func() (any, error) {
		w.autoscale("5")
		return w.Ready(w.ClusterAddon(c))()
	}).Should(fixture.HaveReason(v1alpha1.FieldContestedReason, ".spec.replicas", "autoscaler", "ignore"))
	w.Consistently(fixture.Live(w.Fixture, addonServer, &appsv1.Deployment{ObjectMeta: w.Meta("web")}), time.Second).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(5))))

	w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
	w.Eventually(w.Value("a")).Should(Equal("1"), "other objects are still repaired")
	w.AwaitReason(bundle, v1alpha1.ReadyReason) // The rival has stopped, and the truce ends.
}

func TestNothingActsOnAPausedOrFrozenCluster(t *testing.T) {
	t.Parallel()
	for name, stop := range map[string]struct{ on, off, reason string }{
		"paused":     {`{"spec":{"paused":true}}`, `{"spec":{"paused":false}}`, v1alpha1.ClusterPausedReason},
		"annotation": {`{"metadata":{"annotations":{"` + clusterv1.PausedAnnotation + `":""}}}`, `{"metadata":{"annotations":null}}`, v1alpha1.ClusterPausedReason},
		"frozen":     {`{"metadata":{"annotations":{"` + v1alpha1.FreezeAnnotation + `":"delivery"}}}`, `{"metadata":{"annotations":null}}`, v1alpha1.FrozenReason},
	} {
		t.Run(name, func(t *testing.T) {
			w, c := newAddonScenario(t)
			bundle := w.Bundle("app", fixture.ConfigMaps("1", "a", "b"))
			w.AwaitReason(bundle, v1alpha1.ReadyReason)
			w.Patch(w.Hub, c.Cluster, stop.on)
			w.AwaitReason(w.ClusterAddon(c), stop.reason)
			w.AwaitReason(bundle, v1alpha1.ClustersUnknownReason)
			before := c.Writes()

			w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
			w.Source("app", fixture.ConfigMaps("2", "a"))
			w.Consistently(func() []string { return c.Writes() }).Should(Equal(before))

			w.Patch(w.Hub, c.Cluster, stop.off)
			w.Eventually(w.Value("a")).Should(Equal("2"))
			w.AwaitGone(addonServer, w.ConfigMap("b"))
		})
	}
}
