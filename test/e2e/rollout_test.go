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
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestAChangeOfWinnerInASlotIsAnUpdateInPlace(t *testing.T) {
	w, c := newAddonScenario(t)
	old := w.Agent("old-cni", "registry.invalid/old", fixture.DeleteAtOnce)
	w.AwaitReason(old, v1alpha1.ReadyReason)
	original, err := fixture.Live(w.Fixture, addonServer, w.DaemonSet())()
	w.Must(err)
	runs := func(image string) OmegaMatcher {
		return And(HaveField("UID", original.UID), HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))))
	}

	// At equal priority the incumbent stays, though it is second by name.
	challenger := w.Agent("new-cni", "registry.invalid/new", fixture.DeleteAtOnce)
	w.AwaitReason(challenger, v1alpha1.SupersededReason, "old-cni")

	w.Patch(w.Hub, challenger, `{"spec":{"priority":1}}`)
	w.AwaitReason(challenger, v1alpha1.ReadyReason)
	w.AwaitReason(old, v1alpha1.SupersededReason, "new-cni")
	w.Expect(fixture.Live(w.Fixture, addonServer, w.DaemonSet())()).To(runs("registry.invalid/new"))

	w.Must(w.Hub.Delete(w.Ctx, challenger))
	w.AwaitGone(w.Hub, challenger)
	w.Eventually(fixture.Live(w.Fixture, addonServer, w.DaemonSet())).Should(runs("registry.invalid/old"))
	w.ExpectNoDeletion(c)
}

func TestALabelThatBlinksDeletesNothingThroughARivalOrAnOverride(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Source("lean", fixture.ConfigMaps("lean", "shared"))
	cni := w.Bundle("cni", fixture.ConfigMaps("cni", "shared", "only-cni"), "priority: 1",
		"overrides: [{clusterSelector: {matchLabels: {size: small}}, patch: {sources: [{kind: ConfigMap, name: lean}]}}]")
	w.AwaitReason(cni, v1alpha1.ReadyReason)
	fallback := w.Bundle("fallback", fixture.ConfigMaps("fallback", "shared"), "clusterSelector: {}")
	w.AwaitReason(fallback, v1alpha1.SupersededReason)

	for value, labels := range map[string]string{"fallback": `{"env":null}`, "lean": `{"size":"small"}`} {
		w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":`+labels+`}}`)
		w.Eventually(w.Value("shared")).Should(Equal(value))
		w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason, "only-cni, is deleted at")
		w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"env":"test","size":null}}}`)
		w.Eventually(w.Value("shared")).Should(Equal("cni"))
	}
	w.ExpectNoDeletion(c)

	w.LabelCluster(c, "env", "other")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason, "is deleted at")
	w.Patch(w.Hub, fallback, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.AwaitGone(addonServer, w.ConfigMap("only-cni"))
}

func TestAnAddonIsNotReadyWhileABrokenRivalKeepsItsChangesOut(t *testing.T) {
	w, _ := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.BundleWith("rival", "priority: 1", "sources: [{kind: ConfigMap, name: missing}]")
	w.AwaitReason(bundle, v1alpha1.RemovingReason, "rival to take the slot")
}

func TestAnEmptiedKeyHoldsTheRevisionAndADeletedOnePrunes(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {a: %q, b: %q, notes: ''}}", fixture.ConfigMaps("1", "a"), fixture.ConfigMaps("1", "b")))
	bundle := w.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Patch(w.Hub, w.ConfigMap("app"), `{"data":{"b":""}}`)
	w.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "key b has been emptied")
	w.ExpectNoDeletion(c)

	w.Patch(w.Hub, w.ConfigMap("app"), `{"data":{"b":null}}`)
	w.AwaitGone(addonServer, w.ConfigMap("b"))
}

func TestBadInputHoldsTheLastGoodRevision(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.BundleWith("app", "sources: [{kind: ConfigMap, name: app}]", "template: true", fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.SourceMissingReason, "ConfigMap app")
	w.Source("app", fixture.ConfigMaps("{{ .Cluster.Name }}", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Eventually(fixture.Live(w.Fixture, w.Hub, w.ConfigMap("app"))).Should(HaveField("Labels", HaveKey("clusterctl.cluster.x-k8s.io/move")))
	before := c.Writes()

	for manifests, cause := range map[string]string{
		"# nothing\n---\n":                         "no objects",
		"kind: ConfigMap\n  data: [":               "line 2",
		fixture.ConfigMaps("{{ .Cluster", "a"):     "data.value",
		fixture.ConfigMaps("twice", "a", "b", "a"): "already defined",
	} {
		w.Source("app", manifests)
		w.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "Holding revision", cause)
	}
	w.Must(w.Hub.Delete(w.Ctx, w.ConfigMap("app")))
	w.AwaitReason(bundle, v1alpha1.SourceMissingReason, "Holding revision")
	w.Expect(c.Writes()).To(Equal(before))

	w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
	w.Eventually(w.Value("a")).Should(Equal("one"), "the held revision is still kept right")

	w.Source("app", fixture.ConfigMaps("{{ .Cluster.Labels.region }}", "b"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RenderFailedReason, "region")
	w.ExpectNoDeletion(c)
	w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"region":"north"}}}`)
	w.Eventually(w.Value("b")).Should(Equal("north"))
}

func TestSuspendHoldsAnAddonAsItIs(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Patch(w.Hub, bundle, `{"spec":{"suspend":true}}`)
	w.AwaitReason(bundle, v1alpha1.SuspendedReason)

	w.Source("app", fixture.ConfigMaps("2", "a"))
	w.LabelCluster(c, "env", "other")
	w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
	w.Eventually(w.Value("a")).Should(Equal("1"))
	w.Consistently(w.Value("a")).Should(Equal("1"))

	w.LabelCluster(c, "env", "test")
	w.Patch(w.Hub, bundle, `{"spec":{"suspend":false}}`)
	w.Eventually(w.Value("a")).Should(Equal("2"))
}

func TestRevisionsAreBoundedAndALostOneIsStoredAgain(t *testing.T) {
	w, _ := newAddonScenario(t)
	record := &v1alpha1.AddonRollout{ObjectMeta: w.Meta("manifestbundle-app")}
	for i := range 12 {
		w.Bundle("app", fixture.ConfigMaps(fmt.Sprint(i), "a"))
		w.Eventually(w.Value("a")).Should(Equal(fmt.Sprint(i)))
	}
	w.Eventually(func(g Gomega) {
		g.Expect(fixture.Live(w.Fixture, w.Hub, record)()).To(HaveField("Spec.History", HaveLen(10)))
		g.Expect(record.Spec.LastGoodRevision).To(Equal(record.Spec.CurrentRevision))
	}).Should(Succeed())
	stored := func() ([]corev1.Secret, error) {
		var secrets corev1.SecretList
		err := w.Hub.List(w.Ctx, &secrets, client.InNamespace(w.ID), client.HasLabels{v1alpha1.RevisionLabel})
		return secrets.Items, err
	}
	w.Expect(stored()).To(HaveLen(10))

	w.Must(w.Hub.DeleteAllOf(w.Ctx, &corev1.Secret{}, client.InNamespace(w.ID), client.MatchingLabels{v1alpha1.RevisionLabel: record.Spec.CurrentRevision}))
	w.Eventually(stored).Should(HaveLen(10))
}

func TestCredentialsAreDeliveredWithoutANewRevision(t *testing.T) {
	w, c := newAddonScenario(t)
	agent := w.Agent("agent", "agent:1", "images: {pullSecrets: [{name: pull}]}",
		"overrides: [{clusterSelector: {matchLabels: {site: lab}}, patch: {images: {mirrors: [{from: docker.io, to: lab.invalid/hub/}]}}}]")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret pull")
	w.Expect(c.Writes()).To(BeEmpty())
	first, err := fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()
	w.Must(err)

	for _, config := range []string{`{"auths":{"a":{}}}`, `{"auths":{"b":{}}}`} {
		w.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: pull}, stringData: {.dockerconfigjson: %q}}", config))
		w.Eventually(fixture.Live(w.Fixture, addonServer, &corev1.Secret{ObjectMeta: w.Meta("$ID-pull-pull")})).Should(HaveField("Data", HaveKeyWithValue(".dockerconfigjson", []byte(config))))
	}
	w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"site":"lab"}}}`)

	w.Eventually(fixture.Live(w.Fixture, addonServer, w.DaemonSet())).Should(HaveField("Spec.Template.Spec", And(
		HaveField("Containers", ConsistOf(HaveField("Image", "lab.invalid/hub/library/agent:1"))),
		HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", w.ID+"-pull-pull"))))))
	w.Expect(fixture.Live(w.Fixture, w.Hub, agent)()).To(HaveField("Status.Revision", first.Spec.Revision))
}

func TestNoSecretReachesAStatusAnEventOrTheLog(t *testing.T) {
	w, c := newAddonScenario(t)
	const password = "Hunter2 Is Secret"
	source := func(manifests string) {
		w.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: app}, stringData: {all.yaml: %q}}", manifests))
	}
	source("{apiVersion: v1, kind: Service, metadata: {name: s}, spec: {type: " + password + ", ports: [{port: 80}]}}")
	bundle := w.BundleWith("app", "sources: [{kind: Secret, name: app}]")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "spec.type", "[redacted]")
	source("key: !!int " + password)
	w.AwaitReason(bundle, v1alpha1.InvalidSourceReason, "line 1")

	log, err := os.ReadFile(shared.Manager.Log)
	w.Must(err)
	w.Expect(string(log) + w.Kubectl(w.Hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events")).To(And(ContainSubstring("ApplyFailed"), Not(ContainSubstring("Hunter2"))))
}

func TestThePlatformsAddonComesFirstUnlessOverridable(t *testing.T) {
	w, c := newAddonScenario(t)
	tenant := w.Agent("tenant", "registry.invalid/tenant", "priority: 100")
	w.AwaitReason(tenant, v1alpha1.ReadyReason)
	platformAgent := fixture.AddonManifest("NodeAgent", v1alpha1.DefaultManagerNamespace, "$ID", "namespaceSelector: {matchLabels: {test: $ID}}",
		"template: {spec: {containers: [{name: agent, image: registry.invalid/platform}]}}")
	platform := &v1alpha1.NodeAgent{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: w.ID}}

	w.Apply(platformAgent)
	w.AwaitReason(platform, v1alpha1.ReadyReason, "1 of 1")
	w.AwaitReason(tenant, v1alpha1.SupersededReason, "fleetwright-system/"+w.ID)

	// Between the moves of two namespaces, the tenant's must not step in.
	before := c.Writes()
	w.Annotate(platform, "clusterctl.cluster.x-k8s.io/delete-for-move", "")
	w.Must(w.Hub.Delete(w.Ctx, platform))
	w.AwaitReason(tenant, v1alpha1.SupersededReason, "is missing")
	w.Apply(platformAgent)
	w.AwaitReason(platform, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(c.Writes()).To(Equal(before))

	w.Patch(w.Hub, platform, `{"spec":{"overridable":true}}`)
	w.AwaitReason(tenant, v1alpha1.ReadyReason)
}

func TestAClusterAddonThatNamesAnotherNamespacesAddonDeliversNothing(t *testing.T) {
	w, c := newAddonScenario(t)
	other := newScenario(t)
	private := other.Bundle("private", fixture.ConfigMaps("secret", "a"), "slot: "+w.ID, "clusterSelector: {}")
	other.AwaitReason(private, v1alpha1.NoClustersSelectedReason)
	_, err := fixture.Live(other.Fixture, w.Hub, private)()
	w.Must(err)

	forged := w.ClusterAddon(c)
	forged.Spec = v1alpha1.ClusterAddonSpec{
		ClusterName: c.Name, Slot: w.ID, Revision: private.Status.Revision,
		Addon: v1alpha1.AddonReference{Kind: "ManifestBundle", Namespace: other.ID, Name: "private"},
	}
	w.Must(w.Hub.Create(w.Ctx, forged))

	w.AwaitReason(forged, v1alpha1.AddonNotAllowedReason)
	w.Expect(c.Writes()).To(BeEmpty())
}
