package e2e

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestAChangeOfWinnerInASlotIsAnUpdateInPlace(t *testing.T) {
	w, c := newAddonWorld(t)
	old := w.agent("old-cni", "registry.invalid/old", deleteAtOnce)
	w.awaitReady(old, v1alpha1.ReadyReason)
	original, err := live(w, addonServer, w.daemonSet())()
	w.must(err)
	runs := func(image string) OmegaMatcher {
		return And(HaveField("UID", original.UID), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
	}

	// At equal priority the incumbent stays, though it is second by name.
	challenger := w.agent("new-cni", "registry.invalid/new", deleteAtOnce)
	w.awaitReady(challenger, v1alpha1.SupersededReason, "old-cni")

	w.patch(w.hub, challenger, `{"spec":{"priority":1}}`)
	w.awaitReady(challenger, v1alpha1.ReadyReason)
	w.awaitReady(old, v1alpha1.SupersededReason, "new-cni")
	w.Expect(live(w, addonServer, w.daemonSet())()).To(runs("registry.invalid/new"))

	w.must(w.hub.Delete(w.ctx, challenger))
	w.awaitGone(w.hub, challenger)
	w.Eventually(live(w, addonServer, w.daemonSet())).Should(runs("registry.invalid/old"))
	expectNoDeletion(w, c)
}

func TestALabelThatBlinksDeletesNothingThroughARivalOrAnOverride(t *testing.T) {
	w, c := newAddonWorld(t)
	w.source("lean", configMaps("lean", "shared"))
	cni := w.bundle("cni", configMaps("cni", "shared", "only-cni"), "priority: 1",
		"overrides: [{clusterSelector: {matchLabels: {size: small}}, patch: {sources: [{kind: ConfigMap, name: lean}]}}]")
	w.awaitReady(cni, v1alpha1.ReadyReason)
	fallback := w.bundle("fallback", configMaps("fallback", "shared"), "clusterSelector: {}")
	w.awaitReady(fallback, v1alpha1.SupersededReason)

	for value, labels := range map[string]string{"fallback": `{"env":null}`, "lean": `{"size":"small"}`} {
		w.patch(w.hub, c.Cluster, `{"metadata":{"labels":`+labels+`}}`)
		w.Eventually(w.value("shared")).Should(Equal(value))
		w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason, "only-cni, is deleted at")
		w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"env":"test","size":null}}}`)
		w.Eventually(w.value("shared")).Should(Equal("cni"))
	}
	expectNoDeletion(w, c)

	w.setEnv(c, "other")
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason, "is deleted at")
	w.patch(w.hub, fallback, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.awaitGone(addonServer, w.configMap("only-cni"))
}

func TestAnAddonIsNotReadyWhileABrokenRivalKeepsItsChangesOut(t *testing.T) {
	w, _ := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.bundleWith("rival", "priority: 1", "sources: [{kind: ConfigMap, name: missing}]")
	w.awaitReady(bundle, v1alpha1.RemovingReason, "rival to take the slot")
}

func TestAnEmptiedKeyHoldsTheRevisionAndADeletedOnePrunes(t *testing.T) {
	w, c := newAddonWorld(t)
	w.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {a: %q, b: %q, notes: ''}}", configMaps("1", "a"), configMaps("1", "b")))
	bundle := w.bundleWith("app", "sources: [{kind: ConfigMap, name: app}]")
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.patch(w.hub, w.configMap("app"), `{"data":{"b":""}}`)
	w.awaitReady(bundle, v1alpha1.InvalidSourceReason, "key b has been emptied")
	expectNoDeletion(w, c)

	w.patch(w.hub, w.configMap("app"), `{"data":{"b":null}}`)
	w.awaitGone(addonServer, w.configMap("b"))
}

func TestBadInputHoldsTheLastGoodRevision(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundleWith("app", "sources: [{kind: ConfigMap, name: app}]", "template: true", deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.SourceMissingReason, "ConfigMap app")
	w.source("app", configMaps("{{ .Cluster.Name }}", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Eventually(live(w, w.hub, w.configMap("app"))).Should(HaveField("Labels", HaveKey("clusterctl.cluster.x-k8s.io/move")))
	before := writesTo(c)

	for manifests, cause := range map[string]string{
		"# nothing\n---\n":                 "no objects",
		"kind: ConfigMap\n  data: [":       "line 2",
		configMaps("{{ .Cluster", "a"):     "data.value",
		configMaps("twice", "a", "b", "a"): "already defined",
	} {
		w.source("app", manifests)
		w.awaitReady(bundle, v1alpha1.InvalidSourceReason, "Holding revision", cause)
	}
	w.must(w.hub.Delete(w.ctx, w.configMap("app")))
	w.awaitReady(bundle, v1alpha1.SourceMissingReason, "Holding revision")
	w.Expect(writesTo(c)).To(Equal(before))

	w.must(addonServer.Delete(w.ctx, w.configMap("a")))
	w.Eventually(w.value("a")).Should(Equal("one"), "the held revision is still kept right")

	w.source("app", configMaps("{{ .Cluster.Labels.region }}", "b"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.RenderFailedReason, "region")
	expectNoDeletion(w, c)
	w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"region":"north"}}}`)
	w.Eventually(w.value("b")).Should(Equal("north"))
}

func TestSuspendHoldsAnAddonAsItIs(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"), deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.patch(w.hub, bundle, `{"spec":{"suspend":true}}`)
	w.awaitReady(bundle, v1alpha1.SuspendedReason)

	w.source("app", configMaps("2", "a"))
	w.setEnv(c, "other")
	w.must(addonServer.Delete(w.ctx, w.configMap("a")))
	w.Eventually(w.value("a")).Should(Equal("1"))
	w.Consistently(w.value("a")).Should(Equal("1"))

	w.setEnv(c, "test")
	w.patch(w.hub, bundle, `{"spec":{"suspend":false}}`)
	w.Eventually(w.value("a")).Should(Equal("2"))
}

func TestRevisionsAreBoundedAndALostOneIsStoredAgain(t *testing.T) {
	w, _ := newAddonWorld(t)
	record := &v1alpha1.AddonRollout{ObjectMeta: w.meta("manifestbundle-app")}
	for i := range 12 {
		w.bundle("app", configMaps(fmt.Sprint(i), "a"))
		w.Eventually(w.value("a")).Should(Equal(fmt.Sprint(i)))
	}
	w.Eventually(func(g Gomega) {
		g.Expect(live(w, w.hub, record)()).To(HaveField("Spec.History", HaveLen(10)))
		g.Expect(record.Spec.LastGoodRevision).To(Equal(record.Spec.CurrentRevision))
	}).Should(Succeed())
	stored := func() ([]corev1.Secret, error) {
		var secrets corev1.SecretList
		err := w.hub.List(w.ctx, &secrets, client.InNamespace(w.id), client.HasLabels{v1alpha1.RevisionLabel})
		return secrets.Items, err
	}
	w.Expect(stored()).To(HaveLen(10))

	w.must(w.hub.DeleteAllOf(w.ctx, &corev1.Secret{}, client.InNamespace(w.id), client.MatchingLabels{v1alpha1.RevisionLabel: record.Spec.CurrentRevision}))
	w.Eventually(stored).Should(HaveLen(10))
}

func TestCredentialsAreDeliveredWithoutANewRevision(t *testing.T) {
	w, c := newAddonWorld(t)
	agent := w.agent("agent", "agent:1", "images: {pullSecrets: [{name: pull}]}",
		"overrides: [{clusterSelector: {matchLabels: {site: lab}}, patch: {images: {mirrors: [{from: docker.io, to: lab.invalid/hub/}]}}}]")
	w.awaitReady(w.clusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret pull")
	w.Expect(writesTo(c)).To(BeEmpty())
	first, err := live(w, w.hub, w.clusterAddon(c))()
	w.must(err)

	for _, config := range []string{`{"auths":{"a":{}}}`, `{"auths":{"b":{}}}`} {
		w.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: pull}, stringData: {.dockerconfigjson: %q}}", config))
		w.Eventually(live(w, addonServer, &corev1.Secret{ObjectMeta: w.meta("$ID-pull-pull")})).Should(HaveField("Data", HaveKeyWithValue(".dockerconfigjson", []byte(config))))
	}
	w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"site":"lab"}}}`)

	w.Eventually(live(w, addonServer, w.daemonSet())).Should(HaveField("Spec.Template.Spec", And(
		HaveField("Containers", ConsistOf(HaveField("Image", "lab.invalid/hub/library/agent:1"))),
		HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", w.id+"-pull-pull"))))))
	w.Expect(live(w, w.hub, agent)()).To(HaveField("Status.Revision", first.Spec.Revision))
}

func TestNoSecretReachesAStatusAnEventOrTheLog(t *testing.T) {
	w, c := newAddonWorld(t)
	const password = "Hunter2 Is Secret"
	source := func(manifests string) {
		w.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: app}, stringData: {all.yaml: %q}}", manifests))
	}
	source("{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: " + password + ", ports: [{port: 80}]}}")
	bundle := w.bundleWith("app", "sources: [{kind: Secret, name: app}]")
	w.awaitReady(w.clusterAddon(c), v1alpha1.ApplyFailedReason, "spec.type", "[redacted]")
	source("key: !!int " + password)
	w.awaitReady(bundle, v1alpha1.InvalidSourceReason, "line 1")

	log, err := os.ReadFile(shared.Manager.Log)
	w.must(err)
	w.Expect(string(log) + w.kubectl(w.hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events")).To(And(ContainSubstring("ApplyFailed"), Not(ContainSubstring("Hunter2"))))
}

func TestThePlatformsAddonComesFirstUnlessOverridable(t *testing.T) {
	w, c := newAddonWorld(t)
	tenant := w.agent("tenant", "registry.invalid/tenant", "priority: 100")
	w.awaitReady(tenant, v1alpha1.ReadyReason)
	platformAgent := addonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "$ID", "namespaceSelector: {matchLabels: {world: $ID}}",
		"template: {spec: {containers: [{name: agent, image: registry.invalid/platform}]}}")
	platform := &v1alpha1.NodeAgent{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: w.id}}

	w.apply(platformAgent)
	w.awaitReady(platform, v1alpha1.ReadyReason, "1 of 1")
	w.awaitReady(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+w.id)

	// Between the moves of two namespaces, the tenant's must not step in.
	before := writesTo(c)
	w.annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	w.must(w.hub.Delete(w.ctx, platform))
	w.awaitReady(tenant, v1alpha1.SupersededReason, "is missing")
	w.apply(platformAgent)
	w.awaitReady(platform, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(writesTo(c)).To(Equal(before))

	w.patch(w.hub, platform, `{"spec":{"overridable":true}}`)
	w.awaitReady(tenant, v1alpha1.ReadyReason)
}

func TestAClusterAddonThatNamesAnotherNamespacesAddonDeliversNothing(t *testing.T) {
	w, c := newAddonWorld(t)
	other := newWorld(t)
	private := other.bundle("private", configMaps("secret", "a"), "slot: "+w.id, "clusterSelector: {}")
	other.awaitReady(private, v1alpha1.NoClustersSelectedReason)
	_, err := live(other, w.hub, private)()
	w.must(err)

	forged := w.clusterAddon(c)
	forged.Spec = v1alpha1.ClusterAddonSpec{
		ClusterName: c.Name, Slot: w.id, Revision: private.Status.Revision,
		Addon: v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: other.id, Name: "private"},
	}
	w.must(w.hub.Create(w.ctx, forged))

	w.awaitReady(forged, v1alpha1.AddonNotAllowedReason)
	w.Expect(writesTo(c)).To(BeEmpty())
}
