package e2e

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// claim is ready without a volume, since its class binds only when a pod comes.
func claim(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: $ID, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n", name)
}

func (w *scenario) storageClass() {
	w.T.Helper()
	w.ApplyInWorkload("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $ID}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}")
}

func TestAClaimThatLeavesIsRetainedListedAndTakenUpAgain(t *testing.T) {
	w, c := newAddonScenario(t)
	w.storageClass()
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a")+claim("data"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	original, retained := w.UIDs("pvc/data"), w.Retained(w.ClusterAddon(c))

	w.EditBundle(bundle, fixture.ConfigMaps("1", "a")+claim("renamed"))
	w.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/data"))
	w.Expect(fixture.Live(w.Fixture, w.Hub, bundle)()).To(HaveField("Status.Retained", ConsistOf(HaveField("Message", ContainSubstring("/data is retained")))))
	w.Expect(w.CLI("explain cluster one")).To(ContainSubstring(w.Expand("Retained: PersistentVolumeClaim $ID/data, because it holds data")))

	reckless := fixture.AddonManifest("ManifestBundle", "$ID", "app", "sources: [{kind: ConfigMap, name: app}]", "removal: {deleteData: true}")
	w.Expect(w.TryCLI("diff -f -", reckless).Out).To(ContainSubstring("/data is retained now, and would be deleted"))
	withoutClaim := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {objects.yaml: %q}}", fixture.ConfigMaps("1", "a"))
	w.Expect(w.TryCLI("diff -f -", withoutClaim).Out).To(ContainSubstring("/renamed is retained, and not deleted"))

	w.EditBundle(bundle, fixture.ConfigMaps("1", "a")+claim("data"))
	w.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/renamed"))

	w.Patch(w.Hub, bundle, `{"spec":{"targetNamespace":"$ID-elsewhere","removal":{"gracePeriod":"0s"}}}`)
	w.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data", "PersistentVolumeClaim/renamed"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason, "retained")
	w.Expect(w.UIDs("pvc/data")).To(Equal(original))

	w.CLI("rollout confirm app --yes --delete persistentvolumeclaim/renamed")
	w.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data"))
	w.AwaitGone(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.Meta("renamed")})
	w.Expect(w.UIDs("pvc/data")).To(Equal(original))
}

func marked(name, marks string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, %s}}\n", name, marks)
}

func statefulSet(name, whenDeleted, service string) string {
	return fmt.Sprintf(`---
{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: %[1]s}, spec: {replicas: 0, serviceName: %[3]s, selector: {matchLabels: {app: %[1]s}},
  persistentVolumeClaimRetentionPolicy: {whenDeleted: %[2]s},
  template: {metadata: {labels: {app: %[1]s}}, spec: {containers: [{name: db, image: registry.invalid/db}]}},
  volumeClaimTemplates: [{metadata: {name: data}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]}}
`, name, whenDeleted, service)
}

func TestRemovalRetainsEveryKindOfDataUntilDeleteDataIsSet(t *testing.T) {
	w, c := newAddonScenario(t)
	w.storageClass()
	bundle := w.Bundle("app", fixture.CRD("Database", "$ID.example.com", "")+claim("data")+fixture.ConfigMaps("1", "plain", "marked-by-hand")+
		statefulSet("takes-claims", "Delete", "db")+statefulSet("leaves-claims", "Retain", "db")+
		marked("ours", "annotations: {fleetwright.dev/keep: 'true'}")+marked("not-ours", "annotations: {fleetwright.dev/keep: 'false'}")+
		marked("helm", "annotations: {helm.sh/resource-policy: keep}")+marked("flux", "labels: {kustomize.toolkit.fluxcd.io/prune: disabled}")+
		marked("argo", "annotations: {argocd.argoproj.io/sync-options: 'Replace=true, Prune=false'}")+`---
{apiVersion: v1, kind: Secret, metadata: {name: filled}, stringData: {user: admin, password: ""}}
---
{apiVersion: v1, kind: Secret, metadata: {name: extended}, stringData: {user: admin}}
---
{apiVersion: v1, kind: Secret, metadata: {name: only-ours}, stringData: {user: admin}}
---
{apiVersion: $ID.example.com/v1, kind: Database, metadata: {name: owner}}
---
{apiVersion: $ID.example.com/v1, kind: Database, metadata: {name: issuer}}
`, "removal: {policy: Delete, gracePeriod: 0s, deleteCRDs: true, deleteNamespaces: true}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Kubectl(addonServer, "annotate", "-n=$ID", "configmap/marked-by-hand", "fleetwright.dev/keep=")
	w.Kubectl(addonServer, "patch", "-n=$ID", "secret/extended", "--patch", `{"stringData":{"password":"generated"}}`)
	w.Kubectl(addonServer, "patch", "-n=$ID", "secret/filled", "--patch", `{"stringData":{"password":"generated"}}`)
	// As an operator does: the Database owns an object that owns the claim.
	ownedBy := func(version, kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]", version, kind, name, w.JSONPath("{.metadata.uid}", kind+"/"+name))
	}
	w.ApplyInWorkload(marked("between", "namespace: $ID, "+ownedBy("$ID.example.com/v1", "Database", "owner")))
	w.ApplyInWorkload(strings.Replace(claim("operators"), "metadata: {", "metadata: {namespace: $ID, "+ownedBy("v1", "ConfigMap", "between")+", ", 1))
	w.ApplyInWorkload(marked("generated", "namespace: $ID, annotations: {fleetwright.dev/keep: 'true'}, "+ownedBy("$ID.example.com/v1", "Database", "issuer")))
	kept := []string{
		"Database/issuer",
		"PersistentVolumeClaim/data", "StatefulSet/takes-claims", "Secret/filled", "Secret/extended", "Database/owner", "Namespace/" + w.ID,
		"ConfigMap/ours", "ConfigMap/helm", "ConfigMap/flux", "ConfigMap/argo", "ConfigMap/marked-by-hand", w.Expand("CustomResourceDefinition/databases.$ID.example.com"),
	}
	original := w.UIDs(append(kept, "pvc/operators")...)

	w.LabelCluster(c, "env", "other")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RetainedReason, "13 objects are retained")
	w.AwaitReason(bundle, v1alpha1.NoClustersSelectedReason)
	w.Expect(w.Retained(w.ClusterAddon(c))()).To(ConsistOf(kept))
	w.Expect(w.UIDs(append(kept, "pvc/operators")...)).To(Equal(original))
	w.Expect(w.JSONPath("{.data.password}", "secret/filled")).To(Equal("Z2VuZXJhdGVk"))
	w.AwaitGone(addonServer, w.ConfigMap("plain"), w.ConfigMap("not-ours"), &corev1.Secret{ObjectMeta: w.Meta("only-ours")}, &appsv1.StatefulSet{ObjectMeta: w.Meta("leaves-claims")})

	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.AwaitGone(w.Hub, w.ClusterAddon(c))
	w.AwaitGone(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.Meta("data")}, w.ConfigMap("helm"), w.Inventory())
}

func TestWhatADeletedAddonRetainsStaysListedUntilItGoesOrIsTakenUp(t *testing.T) {
	w, c := newAddonScenario(t)
	w.storageClass()
	for range 2 {
		bundle := w.Bundle("app", claim("data"), fixture.DeleteAtOnce)
		w.AwaitReason(bundle, v1alpha1.ReadyReason, "1 of 1")
		w.Expect(w.Retained(w.ClusterAddon(c))()).To(BeEmpty())
		w.Must(w.Hub.Delete(w.Ctx, bundle))
		w.AwaitGone(w.Hub, bundle)
		w.Expect(w.CLI("explain cluster one")).To(ContainSubstring("Retained: PersistentVolumeClaim"))
	}
	w.ExpectNoDeletion(c)

	w.Kubectl(addonServer, "delete", "-n=$ID", "pvc/data")
	w.AwaitGone(w.Hub, w.ClusterAddon(c))
}

func TestDataIsNotRecreated(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", statefulSet("db", "Delete", "old"), "recreate: OnImmutableChange")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	w.Source("app", statefulSet("db", "Delete", "new"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ImmutableFieldReason, "volume claims would be deleted", "deleteData")
	w.ExpectNoDeletion(c)

	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.JSONPath("{.spec.serviceName}", "statefulset/db")).To(Equal("new"))
}

func TestOnlyANamespaceThatFleetwrightCreatedIsDeleted(t *testing.T) {
	w, _ := newAddonScenario(t)
	const namespaces = "{apiVersion: v1, kind: Namespace, metadata: {name: $ID-theirs, labels: {a: b}}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: $ID-ours}}\n"
	w.Kubectl(addonServer, "create", "namespace", "$ID-theirs")
	bundle := w.Bundle("app", namespaces, "removal: {policy: Delete, gracePeriod: 0s, deleteNamespaces: true}")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	original := w.UIDs("namespace/$ID-theirs")

	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitGone(w.Hub, bundle)
	w.AwaitGone(addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.ID + "-ours"}})
	w.Expect(w.UIDs("namespace/$ID-theirs")).To(Equal(original))
}

func TestObjectsAreFoundByTheirLabelWhenTheInventoryIsLost(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a", "b", "dropped"), fixture.DeleteAtOnce)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.ApplyInWorkload(marked("copy", "namespace: $ID, labels: {fleetwright.dev/slot: $ID, fleetwright.dev/managed: 'true'}"))

	// While credentials are missing, or a removal waits, nothing looks at the cluster.
	w.Patch(w.Hub, bundle, `{"spec":{"images":{"pullSecrets":[{"name":"missing"}]}}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.CredentialsMissingReason)
	w.Must(addonServer.Delete(w.Ctx, w.Inventory()))
	w.Source("edited", fixture.ConfigMaps("2", "a", "b"))
	w.Patch(w.Hub, bundle, `{"spec":{"images":null,"sources":[{"kind":"ConfigMap","name":"edited"}],"removal":{"gracePeriod":"1h"}}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Expect(w.Retained(w.ClusterAddon(c))()).To(ConsistOf("ConfigMap/dropped"))

	w.Must(w.Hub.Delete(w.Ctx, bundle))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason)
	w.Must(addonServer.Delete(w.Ctx, w.Inventory()))
	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.AwaitGone(w.Hub, bundle)
	w.AwaitGone(addonServer, w.ConfigMap("a"), w.ConfigMap("b"))
	w.Expect(w.Exists(addonServer, w.ConfigMap("copy"))()).To(BeTrue(), "Fleetwright did not make it")
}

func TestAMistypedLabelInATemplateMeetsTheGuardAndTheGracePeriod(t *testing.T) {
	w, c := newAddonScenario(t)
	setTeam := func(team string) { w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"team":"`+team+`"}}}`) }
	setTeam("red")
	bundle := w.Bundle("app", fixture.ConfigMaps("1", `"{{ .Cluster.Labels.team }}-a"`, `"{{ .Cluster.Labels.team }}-b"`), "template: true")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	// An earlier confirmation covers no later mistake.
	w.Annotate(bundle, v1alpha1.ConfirmAnnotation, w.StatusOf(bundle).Revision+"/prune")
	w.Eventually(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))).Should(HaveField("Spec.PruneConfirmed", true))

	setTeam("rde")
	w.AwaitReason(bundle, v1alpha1.WaitingForConfirmationReason, "would delete 2 of the 2 objects", "labels")
	w.Expect(w.Exists(addonServer, w.ConfigMap("rde-a"))()).To(BeFalse())
	setTeam("red")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)

	setTeam("blue")
	w.RunSuggestedCommand(bundle, v1alpha1.WaitingForConfirmationReason)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ReadyReason, "red-b, is deleted at")
	w.Expect(w.Value("blue-a")()).To(Equal("1"))
	w.ExpectNoDeletion(c)

	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.AwaitGone(addonServer, w.ConfigMap("red-a"), w.ConfigMap("red-b"))
}

func TestAnUndoDoesNotDeleteWhatItsRevisionAdopted(t *testing.T) {
	w, c := newAddonScenario(t)
	bundle := w.Bundle("app", fixture.ConfigMaps("1", "a"), "adopt: Always")
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.KubectlInstall(fixture.ConfigMaps("1", "theirs"), "create")
	w.EditBundle(bundle, fixture.ConfigMaps("1", "a", "theirs", "new"))

	w.CLI("rollout undo app")
	w.AwaitReason(bundle, v1alpha1.ReadyReason, "set aside")
	w.Expect(w.Retained(w.ClusterAddon(c))()).To(ConsistOf("ConfigMap/theirs"))
	w.Expect(w.Exists(addonServer, w.ConfigMap("new"))()).To(BeFalse())
}

func TestAnUndoScalesNoClaimsAway(t *testing.T) {
	w, c := newAddonScenario(t)
	const idle = "replicas: 0"
	db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
	bundle := w.Bundle("app", db)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Source("app", strings.Replace(db, idle, "replicas: 1", 1))
	w.Eventually(w.Exists(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.Meta("data-db-0")})).Should(BeTrue())

	w.CLI("rollout undo app")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims", "deleteData")
	w.Expect(w.JSONPath("{.spec.replicas}", "statefulset/db")).To(Equal("1"))

	w.Patch(w.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
}

func TestAnEditScalesAwayNoClaimsThatSomebodyElseAdded(t *testing.T) {
	w, c := newAddonScenario(t)
	db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
	bundle := w.Bundle("app", db+fixture.ConfigMaps("1", "a"))
	w.AwaitReason(bundle, v1alpha1.ReadyReason)
	w.Kubectl(addonServer, "scale", "-n=$ID", "statefulset/db", "--replicas=2")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")

	w.Source("app", strings.Replace(db, "replicas: 0", "replicas: 0, minReadySeconds: 1", 1)+fixture.ConfigMaps("2", "a"))
	w.Eventually(w.Value("a")).Should(Equal("2"))
	w.Consistently(func() string { return w.JSONPath("{.spec.replicas}", "statefulset/db") }).Should(Equal("2"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")
}
