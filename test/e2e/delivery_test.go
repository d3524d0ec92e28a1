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
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestTenAddonsReachOneNewClusterTogether(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	var bundles []*v1alpha1.ManifestBundle
	for i := range 10 {
		name := fmt.Sprint("app", i)
		bundles = append(bundles, w.Bundle(name, fixture.ConfigMaps(name, name), "slot: $ID-"+name))
	}
	w.AwaitReason(bundles[9], v1alpha1.NoClustersSelectedReason)

	w.addonCluster(addonServer)

	for _, bundle := range bundles {
		w.AwaitReason(bundle, v1alpha1.ReadyReason)
		w.Expect(w.Value(bundle.Name)()).To(Equal(bundle.Name))
		inventory := w.Inventory()
		inventory.Name = names.Inventory(w.ID + "-" + bundle.Name)
		w.Expect(fixture.Live(w.Fixture, addonServer, inventory)()).To(HaveField("Data", HaveKeyWithValue("inventory.json", ContainSubstring(`"name":"`+bundle.Name+`","uid"`))))
	}
}

func TestALargeSetOfCRDsAndTheirObjectsIsAppliedInOrder(t *testing.T) {
	w, c := newAddonScenario(t)
	random := rand.NewChaCha8([32]byte{})
	var sources []string
	for part := range 3 {
		var manifests strings.Builder
		for i := range 4 {
			noise := make([]byte, 100<<10)
			_, _ = random.Read(noise)
			kind := fmt.Sprintf("Part%dKind%d", part, i)
			fmt.Fprintf(&manifests, "---\n{apiVersion: $ID.example.com/v1, kind: %s, metadata: {name: first}}\n", kind)
			manifests.WriteString(fixture.CRD(kind, "$ID.example.com", hex.EncodeToString(noise)))
		}
		source := w.ConfigMap(fmt.Sprint("part", part))
		source.Data = map[string]string{"all.yaml": w.Expand(manifests.String())}
		if part == 0 {
			var zipped bytes.Buffer
			writer := gzip.NewWriter(&zipped)
			w.Expect(writer.Write([]byte(source.Data["all.yaml"]))).Error().NotTo(HaveOccurred())
			w.Must(writer.Close())
			source.Data, source.BinaryData = nil, map[string][]byte{"all.yaml.gz": zipped.Bytes()}
		}
		w.Must(w.Hub.Create(w.Ctx, source))
		sources = append(sources, "{kind: ConfigMap, name: "+source.Name+"}")
	}

	w.AwaitReason(w.BundleWith("large", "sources: ["+strings.Join(sources, ", ")+"]"), v1alpha1.ReadyReason)

	w.Expect(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()).To(HaveField("Status.Objects", BeEquivalentTo(25)))
	writes := c.Writes()
	firstObject := slices.IndexFunc(writes, func(write string) bool { return strings.HasSuffix(write, "/first") })
	w.Expect(writes[firstObject:]).NotTo(ContainElement(ContainSubstring("customresourcedefinitions")))
	var parts corev1.SecretList
	w.Must(w.Hub.List(w.Ctx, &parts, client.InNamespace(w.ID), client.HasLabels{v1alpha1.RevisionLabel}))
	w.Expect(parts.Items).To(HaveLen(2), "the revision is too large for one Secret")
}

func TestWhatLeavesABundleIsPrunedButCRDsAndNamespacesOnlyOnRequest(t *testing.T) {
	w, _ := newAddonScenario(t)
	definitions := fixture.CRD("Widget", "$ID.example.com", "") + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: $ID-extra}}\n"
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a", "b")+definitions)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	remaining := func() string {
		return w.Kubectl(addonServer, "get", "--ignore-not-found", "-o=name", "crd/widgets.$ID.example.com", "namespace/$ID-extra")
	}

	w.Source("app", fixture.ConfigMaps("2", "a"))
	w.AwaitGone(addonServer, w.ConfigMap("b"))
	w.Eventually(fixture.Live(w.Fixture, addonServer, w.Inventory())).Should(HaveField("Data", HaveKeyWithValue("inventory.json", Not(ContainSubstring("widgets")))))
	w.Expect(w.Value("a")()).To(Equal("2"))
	w.Expect(strings.Fields(remaining())).To(HaveLen(2))

	w.Bundle("app", fixture.ConfigMaps("3", "a")+definitions, "removal: {deleteCRDs: true, deleteNamespaces: true}")
	w.Eventually(w.Value("a")).Should(Equal("3"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Source("app", fixture.ConfigMaps("4", "a"))
	w.Eventually(remaining).Should(BeEmpty())
	w.Expect(w.Value("a")()).To(Equal("4"))
}

func TestAnObjectWhoseAPIIsMissingWaitsAndTheRestGoesAhead(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a")+"---\n{apiVersion: $ID.example.com/v1, kind: Widget, metadata: {name: w}}")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.WaitingForAPIReason, "Widget")
	w.Expect(w.Value("a")()).To(Equal("1"))

	w.Must(addonServer.ApplyManifest(w.Ctx, []byte(fixture.CRD("Widget", w.ID+".example.com", ""))))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestAChangeToAnImmutableFieldRecreatesOnlyOnRequest(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.Deployment(0, "old", "registry.invalid/web"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	web := &appsv1.Deployment{ObjectMeta: w.Meta("web")}

	w.Source("app", fixture.Deployment(0, "new", "registry.invalid/web"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ImmutableFieldReason, "spec.selector", "recreate")
	w.ExpectNoDeletion(c)

	// A successor that the cluster would refuse must not cost the original.
	w.Source("app", fixture.Deployment(-1, "new", "registry.invalid/web"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ImmutableFieldReason, "spec.replicas")
	w.Patch(w.Hub, bundle, `{"spec":{"recreate":"OnImmutableChange"}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "spec.replicas")
	w.ExpectNoDeletion(c)

	w.Source("app", fixture.Deployment(0, "new", "registry.invalid/web"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, addonServer, web)()).To(HaveField("Spec.Selector.MatchLabels", HaveKeyWithValue("app", "new")))
}

func TestExistingObjectsAreAdoptedOnlyAsTold(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Kubectl(addonServer, "create", "namespace", "$ID")
	_, err := addonServer.Kubectl(w.Ctx, strings.NewReader(fixture.Deployment(0, "web", "registry.invalid/web")), "apply", "-n", w.ID, "-f", "-")
	w.Must(err)
	w.Kubectl(addonServer, "create", "configmap", "a", "-n", "$ID", "--from-literal=value=1", "--from-literal=theirs=kept")
	web := &appsv1.Deployment{ObjectMeta: w.Meta("web")}
	original, err := fixture.Live(w.Fixture, addonServer, web)()
	w.Must(err)

	bundle := w.Bundle("app", fixture.Deployment(0, "web", "registry.invalid/web")+fixture.ConfigMaps("1", "new"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectExistsReason, "Deployment", "adopt")
	w.Expect(c.Writes()).To(BeEmpty())

	w.Patch(w.Hub, bundle, `{"spec":{"adopt":"IfIdentical"}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, addonServer, web)()).To(And(HaveField("UID", original.UID), HaveField("Spec", original.Spec), HaveField("Labels", HaveKey(v1alpha1.SlotLabel))))
	w.Expect(fixture.Live(w.Fixture, addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ID}})()).
		To(HaveField("Labels", Not(HaveKey("pod-security.kubernetes.io/enforce"))), "somebody else's namespace keeps its security level")

	w.Source("app", fixture.ConfigMaps("1", "a", "new"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ObjectExistsReason, "ConfigMap", "differs")
	w.Expect(w.Exists(addonServer, web)()).To(BeTrue(), "nothing is pruned for a revision that cannot be applied")

	w.Patch(w.Hub, bundle, `{"spec":{"adopt":"Always"}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(fixture.Live(w.Fixture, addonServer, w.ConfigMap("a"))()).To(HaveField("Data", Equal(map[string]string{"value": "1"})))
}

func TestAnObjectInAnotherSlotIsNeverTaken(t *testing.T) {
	w, _ := newAddonScenario(t)
	first := w.Bundle("first", fixture.ConfigMaps("first", "a", "b"), "slot: $ID-first")
	w.AwaitReason(first, v1alpha1.ReadyReason)

	second := w.Bundle("second", fixture.ConfigMaps("second", "a"), "adopt: Always")
	w.AwaitReason(second, v1alpha1.ClustersFailedReason, "in slot "+w.ID+"-first")
	w.Expect(w.Value("a")()).To(Equal("first"))

	w.Source("first", fixture.ConfigMaps("first", "b"))
	w.Eventually(w.Value("a")).Should(Equal("second"))
}

func TestALostInventoryIsRebuiltWithoutHarm(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Patch(addonServer, w.Inventory(), `{"stringData":{"inventory.json":"{\"format\":99}"}}`)
	w.Source("app", fixture.ConfigMaps("2", "a"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.InventoryUnreadableReason)
	w.Expect(w.Value("a")()).To(Equal("1"))

	w.Must(addonServer.Delete(w.Ctx, w.Inventory()))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.Value("a")()).To(Equal("2"))
	w.ExpectNoDeletion(c)
}
