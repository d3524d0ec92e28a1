package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

func TestTenAddonsReachOneNewClusterTogether(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	var bundles []*v1alpha1.ManifestBundle
	for i := range 10 {
		name := fmt.Sprint("app", i)
		bundles = append(bundles, w.bundle(name, configMaps(name, name), "slot: $ID-"+name))
	}
	w.awaitReady(bundles[9], v1alpha1.NoClustersSelectedReason)

	w.addonCluster(addonServer)

	for _, bundle := range bundles {
		w.awaitReady(bundle, v1alpha1.ReadyReason)
		w.Expect(w.value(bundle.Name)()).To(Equal(bundle.Name))
		inventory := w.inventory()
		inventory.Name = names.Inventory(w.id + "-" + bundle.Name)
		w.Expect(live(w, addonServer, inventory)()).To(HaveField("Data", HaveKeyWithValue("inventory.json", ContainSubstring(`"name":"`+bundle.Name+`","uid"`))))
	}
}

func TestALargeSetOfCRDsAndTheirObjectsIsAppliedInOrder(t *testing.T) {
	w, c := newAddonWorld(t)
	random := rand.NewChaCha8([32]byte{})
	var sources []string
	for part := range 3 {
		var manifests strings.Builder
		for i := range 4 {
			noise := make([]byte, 100<<10)
			_, _ = random.Read(noise)
			kind := fmt.Sprintf("Part%dKind%d", part, i)
			fmt.Fprintf(&manifests, "---\n{apiVersion: $ID.example.com/v1, kind: %s, metadata: {name: first}}\n", kind)
			manifests.WriteString(crd(kind, "$ID.example.com", hex.EncodeToString(noise)))
		}
		source := w.configMap(fmt.Sprint("part", part))
		source.Data = map[string]string{"all.yaml": w.expand(manifests.String())}
		if part == 0 {
			var zipped bytes.Buffer
			writer := gzip.NewWriter(&zipped)
			w.Expect(writer.Write([]byte(source.Data["all.yaml"]))).Error().NotTo(HaveOccurred())
			w.must(writer.Close())
			source.Data, source.BinaryData = nil, map[string][]byte{"all.yaml.gz": zipped.Bytes()}
		}
		w.must(w.hub.Create(w.ctx, source))
		sources = append(sources, "{kind: ConfigMap, name: "+source.Name+"}")
	}

	w.awaitReady(w.bundleWith("large", "sources: ["+strings.Join(sources, ", ")+"]"), v1alpha1.ReadyReason)

	w.Expect(live(w, w.hub, w.clusterAddon(c))()).To(HaveField("Status.Objects", BeEquivalentTo(25)))
	writes := writesTo(c)
	firstObject := slices.IndexFunc(writes, func(write string) bool { return strings.HasSuffix(write, "/first") })
	w.Expect(writes[firstObject:]).NotTo(ContainElement(ContainSubstring("customresourcedefinitions")))
	var parts corev1.SecretList
	w.must(w.hub.List(w.ctx, &parts, client.InNamespace(w.id), client.HasLabels{v1alpha1.RevisionLabel}))
	w.Expect(parts.Items).To(HaveLen(2), "the revision is too large for one Secret")
}

func TestWhatLeavesABundleIsPrunedButCRDsAndNamespacesOnlyOnRequest(t *testing.T) {
	w, _ := newAddonWorld(t)
	definitions := crd("Widget", "$ID.example.com", "") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: $ID-extra}}\n"
	bundle := w.bundle("app", configMaps("1", "a", "b")+definitions)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	remaining := func() string {
		return w.kubectl(addonServer, "get", "--ignore-not-found", "-o=name", "crd/widgets.$ID.example.com", "namespace/$ID-extra")
	}

	w.source("app", configMaps("2", "a"))
	w.awaitGone(addonServer, w.configMap("b"))
	w.Eventually(live(w, addonServer, w.inventory())).Should(HaveField("Data", HaveKeyWithValue("inventory.json", Not(ContainSubstring("widgets")))))
	w.Expect(w.value("a")()).To(Equal("2"))
	w.Expect(strings.Fields(remaining())).To(HaveLen(2))

	w.bundle("app", configMaps("3", "a")+definitions, "removal: {deleteCRDs: true, deleteNamespaces: true}")
	w.Eventually(w.value("a")).Should(Equal("3"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.source("app", configMaps("4", "a"))
	w.Eventually(remaining).Should(BeEmpty())
	w.Expect(w.value("a")()).To(Equal("4"))
}

func TestAnObjectWhoseAPIIsMissingWaitsAndTheRestGoesAhead(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a")+"---\n{apiVersion: $ID.example.com/v1, kind: Widget, metadata: {name: w}}")
	w.awaitReady(w.clusterAddon(c), v1alpha1.WaitingForAPIReason, "Widget")
	w.Expect(w.value("a")()).To(Equal("1"))

	w.must(addonServer.ApplyManifest(w.ctx, []byte(crd("Widget", w.id+".example.com", ""))))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
}

func TestAChangeToAnImmutableFieldRecreatesOnlyOnRequest(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", deployment(0, "old", "registry.invalid/web"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	web := &appsv1.Deployment{ObjectMeta: w.meta("web")}

	w.source("app", deployment(0, "new", "registry.invalid/web"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ImmutableFieldReason, "spec.selector", "recreate")
	expectNoDeletion(w, c)

	// A successor that the cluster would refuse must not cost the original.
	w.source("app", deployment(-1, "new", "registry.invalid/web"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ImmutableFieldReason, "spec.replicas")
	w.patch(w.hub, bundle, `{"spec":{"recreate":"OnImmutableChange"}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ApplyFailedReason, "spec.replicas")
	expectNoDeletion(w, c)

	w.source("app", deployment(0, "new", "registry.invalid/web"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(live(w, addonServer, web)()).To(HaveField("Spec.Selector.MatchLabels", HaveKeyWithValue("app", "new")))
}

func TestExistingObjectsAreAdoptedOnlyAsTold(t *testing.T) {
	w, c := newAddonWorld(t)
	w.kubectl(addonServer, "create", "namespace", "$ID")
	_, err := addonServer.Kubectl(w.ctx, strings.NewReader(deployment(0, "web", "registry.invalid/web")), "apply", "-n", w.id, "-f", "-")
	w.must(err)
	w.kubectl(addonServer, "create", "configmap", "a", "-n", "$ID", "--from-literal=value=1", "--from-literal=theirs=kept")
	web := &appsv1.Deployment{ObjectMeta: w.meta("web")}
	original, err := live(w, addonServer, web)()
	w.must(err)

	bundle := w.bundle("app", deployment(0, "web", "registry.invalid/web")+configMaps("1", "new"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectExistsReason, "Deployment", "adopt")
	w.Expect(writesTo(c)).To(BeEmpty())

	w.patch(w.hub, bundle, `{"spec":{"adopt":"IfIdentical"}}`)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(live(w, addonServer, web)()).To(And(HaveField("UID", original.UID), HaveField("Spec", original.Spec), HaveField("Labels", HaveKey(v1alpha1.SlotLabel))))
	w.Expect(live(w, addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.id}})()).
		To(HaveField("Labels", Not(HaveKey("pod-security.kubernetes.io/enforce"))), "somebody else's namespace keeps its security level")

	w.source("app", configMaps("1", "a", "new"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ObjectExistsReason, "ConfigMap", "differs")
	w.Expect(w.exists(addonServer, web)()).To(BeTrue(), "nothing is pruned for a revision that cannot be applied")

	w.patch(w.hub, bundle, `{"spec":{"adopt":"Always"}}`)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(live(w, addonServer, w.configMap("a"))()).To(HaveField("Data", Equal(map[string]string{"value": "1"})))
}

func TestAnObjectInAnotherSlotIsNeverTaken(t *testing.T) {
	w, _ := newAddonWorld(t)
	first := w.bundle("first", configMaps("first", "a", "b"), "slot: $ID-first")
	w.awaitReady(first, v1alpha1.ReadyReason)

	second := w.bundle("second", configMaps("second", "a"), "adopt: Always")
	w.awaitReady(second, v1alpha1.ClustersFailedReason, "in slot "+w.id+"-first")
	w.Expect(w.value("a")()).To(Equal("first"))

	w.source("first", configMaps("first", "b"))
	w.Eventually(w.value("a")).Should(Equal("second"))
}

func TestALostInventoryIsRebuiltWithoutHarm(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.patch(addonServer, w.inventory(), `{"stringData":{"inventory.json":"{\"format\":99}"}}`)
	w.source("app", configMaps("2", "a"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.InventoryUnreadableReason)
	w.Expect(w.value("a")()).To(Equal("1"))

	w.must(addonServer.Delete(w.ctx, w.inventory()))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(w.value("a")()).To(Equal("2"))
	expectNoDeletion(w, c)
}
