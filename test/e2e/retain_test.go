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
)

// claim is ready without a volume, since its class binds only when a pod comes.
func claim(name string) string {
	return fmt.Sprintf("---\n{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: %s}, spec: {storageClassName: $ID, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}\n", name)
}

func (w *world) storageClass() {
	w.t.Helper()
	w.inCluster("{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: $ID}, provisioner: example.com/none, volumeBindingMode: WaitForFirstConsumer}")
}

// inCluster applies manifests to the workload cluster, as somebody else.
func (w *world) inCluster(manifests string) {
	w.t.Helper()
	w.must(addonServer.ApplyManifest(w.ctx, []byte(w.expand(manifests))))
}

// uids returns the UIDs of objects in the test's workload namespace. One that is going counts as gone.
func (w *world) uids(objects ...string) string {
	w.t.Helper()
	return w.get("{range .items[*]}{.metadata.name}={.metadata.uid}{.metadata.deletionTimestamp} {end}", append(objects, "namespace/default")...)
}

func (w *world) get(jsonPath string, objects ...string) string {
	w.t.Helper()
	return w.kubectl(addonServer, append([]string{"get", "-n=$ID", "--ignore-not-found", "-o=jsonpath=" + jsonPath}, objects...)...)
}

// retained returns a poll of what a slot lists as retained.
func (w *world) retained(slot *v1alpha1.ClusterAddon) func() ([]string, error) {
	return func() ([]string, error) {
		_, err := live(w, w.hub, slot)()
		var listed []string
		for _, object := range slot.Status.Retained {
			listed = append(listed, object.Kind+"/"+object.Name)
		}
		return listed, err
	}
}

// edit changes a bundle's source, and waits until the new revision is Ready.
func (w *world) edit(bundle *v1alpha1.ManifestBundle, manifests string) {
	w.t.Helper()
	before, err := live(w, w.hub, bundle)()
	w.must(err)
	w.source(bundle.Name, manifests)
	w.Eventually(live(w, w.hub, bundle)).ShouldNot(HaveField("Status.Revision", before.Status.Revision))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
}

func TestAClaimThatLeavesIsRetainedListedAndTakenUpAgain(t *testing.T) {
	w, c := newAddonWorld(t)
	w.storageClass()
	bundle := w.bundle("app", configMaps("1", "a")+claim("data"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	original, retained := w.uids("pvc/data"), w.retained(w.clusterAddon(c))

	w.edit(bundle, configMaps("1", "a")+claim("renamed"))
	w.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/data"))
	w.Expect(live(w, w.hub, bundle)()).To(HaveField("Status.Retained", ConsistOf(HaveField("Message", ContainSubstring("/data is retained")))))
	w.Expect(w.fleetwright("explain cluster one")).To(ContainSubstring(w.expand("Retained: PersistentVolumeClaim $ID/data, because it holds data")))

	reckless := addonManifest("ManifestBundle", "$ID", "app", "sources: [{kind: ConfigMap, name: app}]", "removal: {deleteData: true}")
	w.Expect(w.try("diff -f -", reckless).Out).To(ContainSubstring("/data is retained now, and would be deleted"))
	withoutClaim := fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: $ID, name: app}, data: {objects.yaml: %q}}", configMaps("1", "a"))
	w.Expect(w.try("diff -f -", withoutClaim).Out).To(ContainSubstring("/renamed is retained, and not deleted"))

	w.edit(bundle, configMaps("1", "a")+claim("data"))
	w.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/renamed"))

	w.patch(w.hub, bundle, `{"spec":{"targetNamespace":"$ID-elsewhere","removal":{"gracePeriod":"0s"}}}`)
	w.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data", "PersistentVolumeClaim/renamed"))
	w.awaitReady(bundle, v1alpha1.ReadyReason, "retained")
	w.Expect(w.uids("pvc/data")).To(Equal(original))

	w.fleetwright("rollout confirm app --yes --delete persistentvolumeclaim/renamed")
	w.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data"))
	w.awaitGone(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.meta("renamed")})
	w.Expect(w.uids("pvc/data")).To(Equal(original))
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
	w, c := newAddonWorld(t)
	w.storageClass()
	bundle := w.bundle("app", crd("Database", "$ID.example.com", "")+claim("data")+configMaps("1", "plain", "marked-by-hand")+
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
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.kubectl(addonServer, "annotate", "-n=$ID", "configmap/marked-by-hand", "fleetwright.dev/keep=")
	w.kubectl(addonServer, "patch", "-n=$ID", "secret/extended", "--patch", `{"stringData":{"password":"generated"}}`)
	w.kubectl(addonServer, "patch", "-n=$ID", "secret/filled", "--patch", `{"stringData":{"password":"generated"}}`)
	// As an operator does: the Database owns an object that owns the claim.
	ownedBy := func(version, kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]", version, kind, name, w.get("{.metadata.uid}", kind+"/"+name))
	}
	w.inCluster(marked("between", "namespace: $ID, "+ownedBy("$ID.example.com/v1", "Database", "owner")))
	w.inCluster(strings.Replace(claim("operators"), "metadata: {", "metadata: {namespace: $ID, "+ownedBy("v1", "ConfigMap", "between")+", ", 1))
	w.inCluster(marked("generated", "namespace: $ID, annotations: {fleetwright.dev/keep: 'true'}, "+ownedBy("$ID.example.com/v1", "Database", "issuer")))
	kept := []string{
		"Database/issuer",
		"PersistentVolumeClaim/data", "StatefulSet/takes-claims", "Secret/filled", "Secret/extended", "Database/owner", "Namespace/" + w.id,
		"ConfigMap/ours", "ConfigMap/helm", "ConfigMap/flux", "ConfigMap/argo", "ConfigMap/marked-by-hand", w.expand("CustomResourceDefinition/databases.$ID.example.com"),
	}
	original := w.uids(append(kept, "pvc/operators")...)

	w.setEnv(c, "other")
	w.awaitReady(w.clusterAddon(c), v1alpha1.RetainedReason, "13 objects are retained")
	w.awaitReady(bundle, v1alpha1.NoClustersSelectedReason)
	w.Expect(w.retained(w.clusterAddon(c))()).To(ConsistOf(kept))
	w.Expect(w.uids(append(kept, "pvc/operators")...)).To(Equal(original))
	w.Expect(w.get("{.data.password}", "secret/filled")).To(Equal("Z2VuZXJhdGVk"))
	w.awaitGone(addonServer, w.configMap("plain"), w.configMap("not-ours"), &corev1.Secret{ObjectMeta: w.meta("only-ours")}, &appsv1.StatefulSet{ObjectMeta: w.meta("leaves-claims")})

	w.patch(w.hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.awaitGone(w.hub, w.clusterAddon(c))
	w.awaitGone(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.meta("data")}, w.configMap("helm"), w.inventory())
}

func TestWhatADeletedAddonRetainsStaysListedUntilItGoesOrIsTakenUp(t *testing.T) {
	w, c := newAddonWorld(t)
	w.storageClass()
	for range 2 {
		bundle := w.bundle("app", claim("data"), deleteAtOnce)
		w.awaitReady(bundle, v1alpha1.ReadyReason, "1 of 1")
		w.Expect(w.retained(w.clusterAddon(c))()).To(BeEmpty())
		w.must(w.hub.Delete(w.ctx, bundle))
		w.awaitGone(w.hub, bundle)
		w.Expect(w.fleetwright("explain cluster one")).To(ContainSubstring("Retained: PersistentVolumeClaim"))
	}
	expectNoDeletion(w, c)

	w.kubectl(addonServer, "delete", "-n=$ID", "pvc/data")
	w.awaitGone(w.hub, w.clusterAddon(c))
}

func TestDataIsNotRecreated(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", statefulSet("db", "Delete", "old"), "recreate: OnImmutableChange")
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	w.source("app", statefulSet("db", "Delete", "new"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ImmutableFieldReason, "volume claims would be deleted", "deleteData")
	expectNoDeletion(w, c)

	w.patch(w.hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(w.get("{.spec.serviceName}", "statefulset/db")).To(Equal("new"))
}

func TestOnlyANamespaceThatFleetwrightCreatedIsDeleted(t *testing.T) {
	w, _ := newAddonWorld(t)
	const namespaces = "{apiVersion: v1, kind: Namespace, metadata: {name: $ID-theirs, labels: {a: b}}}\n---\n{apiVersion: v1, kind: Namespace, metadata: {name: $ID-ours}}\n"
	w.kubectl(addonServer, "create", "namespace", "$ID-theirs")
	bundle := w.bundle("app", namespaces, "removal: {policy: Delete, gracePeriod: 0s, deleteNamespaces: true}")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	original := w.uids("namespace/$ID-theirs")

	w.must(w.hub.Delete(w.ctx, bundle))
	w.awaitGone(w.hub, bundle)
	w.awaitGone(addonServer, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: w.id + "-ours"}})
	w.Expect(w.uids("namespace/$ID-theirs")).To(Equal(original))
}

func TestObjectsAreFoundByTheirLabelWhenTheInventoryIsLost(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a", "b", "dropped"), deleteAtOnce)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.inCluster(marked("copy", "namespace: $ID, labels: {fleetwright.dev/slot: $ID, fleetwright.dev/managed: 'true'}"))

	// While credentials are missing, or a removal waits, nothing looks at the cluster.
	w.patch(w.hub, bundle, `{"spec":{"images":{"pullSecrets":[{"name":"missing"}]}}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.CredentialsMissingReason)
	w.must(addonServer.Delete(w.ctx, w.inventory()))
	w.source("edited", configMaps("2", "a", "b"))
	w.patch(w.hub, bundle, `{"spec":{"images":null,"sources":[{"kind":"ConfigMap","name":"edited"}],"removal":{"gracePeriod":"1h"}}}`)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.Expect(w.retained(w.clusterAddon(c))()).To(ConsistOf("ConfigMap/dropped"))

	w.must(w.hub.Delete(w.ctx, bundle))
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason)
	w.must(addonServer.Delete(w.ctx, w.inventory()))
	w.patch(w.hub, bundle, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.awaitGone(w.hub, bundle)
	w.awaitGone(addonServer, w.configMap("a"), w.configMap("b"))
	w.Expect(w.exists(addonServer, w.configMap("copy"))()).To(BeTrue(), "Fleetwright did not make it")
}

func TestAMistypedLabelInATemplateMeetsTheGuardAndTheGracePeriod(t *testing.T) {
	w, c := newAddonWorld(t)
	setTeam := func(team string) { w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"team":"`+team+`"}}}`) }
	setTeam("red")
	bundle := w.bundle("app", configMaps("1", `"{{ .Cluster.Labels.team }}-a"`, `"{{ .Cluster.Labels.team }}-b"`), "template: true")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	// An earlier confirmation covers no later mistake.
	w.annotate(bundle, v1alpha1.ConfirmAnnotation, (&ring{world: w}).statusOf(bundle).Revision+"/prune")
	w.Eventually(live(w, w.hub, w.clusterAddon(c))).Should(HaveField("Spec.PruneConfirmed", true))

	setTeam("rde")
	w.awaitReady(bundle, v1alpha1.WaitingForConfirmationReason, "would delete 2 of the 2 objects", "labels")
	w.Expect(w.exists(addonServer, w.configMap("rde-a"))()).To(BeFalse())
	setTeam("red")
	w.awaitReady(bundle, v1alpha1.ReadyReason)

	setTeam("blue")
	w.say(bundle, v1alpha1.WaitingForConfirmationReason)
	w.awaitReady(w.clusterAddon(c), v1alpha1.ReadyReason, "red-b, is deleted at")
	w.Expect(w.value("blue-a")()).To(Equal("1"))
	expectNoDeletion(w, c)

	w.patch(w.hub, bundle, `{"spec":{"removal":{"gracePeriod":"1s"}}}`)
	w.awaitGone(addonServer, w.configMap("red-a"), w.configMap("red-b"))
}

func TestAnUndoDoesNotDeleteWhatItsRevisionAdopted(t *testing.T) {
	w, c := newAddonWorld(t)
	bundle := w.bundle("app", configMaps("1", "a"), "adopt: Always")
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.install(configMaps("1", "theirs"), "create")
	w.edit(bundle, configMaps("1", "a", "theirs", "new"))

	w.fleetwright("rollout undo app")
	w.awaitReady(bundle, v1alpha1.ReadyReason, "set aside")
	w.Expect(w.retained(w.clusterAddon(c))()).To(ConsistOf("ConfigMap/theirs"))
	w.Expect(w.exists(addonServer, w.configMap("new"))()).To(BeFalse())
}

func TestAnUndoScalesNoClaimsAway(t *testing.T) {
	w, c := newAddonWorld(t)
	const idle = "replicas: 0"
	db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
	bundle := w.bundle("app", db)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.source("app", strings.Replace(db, idle, "replicas: 1", 1))
	w.Eventually(w.exists(addonServer, &corev1.PersistentVolumeClaim{ObjectMeta: w.meta("data-db-0")})).Should(BeTrue())

	w.fleetwright("rollout undo app")
	w.awaitReady(w.clusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims", "deleteData")
	w.Expect(w.get("{.spec.replicas}", "statefulset/db")).To(Equal("1"))

	w.patch(w.hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
	w.awaitReady(bundle, v1alpha1.ReadyReason)
}

func TestAnEditScalesAwayNoClaimsThatSomebodyElseAdded(t *testing.T) {
	w, c := newAddonWorld(t)
	db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
	bundle := w.bundle("app", db+configMaps("1", "a"))
	w.awaitReady(bundle, v1alpha1.ReadyReason)
	w.kubectl(addonServer, "scale", "-n=$ID", "statefulset/db", "--replicas=2")
	w.awaitReady(w.clusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")

	w.source("app", strings.Replace(db, "replicas: 0", "replicas: 0, minReadySeconds: 1", 1)+configMaps("2", "a"))
	w.Eventually(w.value("a")).Should(Equal("2"))
	w.Consistently(func() string { return w.get("{.spec.replicas}", "statefulset/db") }).Should(Equal("2"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")
}
