package delivery_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestRetention(t *testing.T) {
	t.Parallel()

	t.Run("keeps a claim that leaves the bundle, lists it and takes it up again", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		createStorageClass(f)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a")+claim("data"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		original := f.UIDs("pvc/data")
		retained := f.Retained(f.ClusterAddon(c))

		f.EditBundle(bundle, fixture.ConfigMaps("1", "a")+claim("renamed"))
		f.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/data"))
		f.Expect(fixture.Live(f.Fixture, f.Hub, bundle)()).
			To(HaveField("Status.Retained", ConsistOf(HaveField("Message", ContainSubstring("/data is retained")))))
		f.Expect(f.CLI("explain cluster one")).To(ContainSubstring(f.Expand("Retained: PersistentVolumeClaim $ID/data, because it holds data")))

		reckless := fixture.AddonManifest("ManifestBundle", "$ID", "app", "sources: [{kind: ConfigMap, name: app}]", "removal: {deleteData: true}")
		f.Expect(f.TryCLI("diff -f -", reckless).Out).To(ContainSubstring("/data is retained now, and would be deleted"))
		withoutClaim := fixture.SourceManifest("app", fixture.ConfigMaps("1", "a"))
		f.Expect(f.TryCLI("diff -f -", withoutClaim).Out).To(ContainSubstring("/renamed is retained, and not deleted"))

		f.EditBundle(bundle, fixture.ConfigMaps("1", "a")+claim("data"))
		f.Expect(retained()).To(ConsistOf("PersistentVolumeClaim/renamed"))

		f.Patch(f.Hub, bundle, `{"spec":{"targetNamespace":"$ID-elsewhere","removal":{"gracePeriod":"0s"}}}`)
		f.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data", "PersistentVolumeClaim/renamed"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "retained")
		f.Expect(f.UIDs("pvc/data")).To(Equal(original))

		f.CLI("rollout confirm app --yes --delete persistentvolumeclaim/renamed")
		f.Eventually(retained).Should(ConsistOf("PersistentVolumeClaim/data"))
		f.AwaitGone(f.Workload, &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("renamed")})
		f.Expect(f.UIDs("pvc/data")).To(Equal(original))
	})

	t.Run("keeps every kind of data in a removal until deleteData is set", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		createStorageClass(f)
		objects := fixture.CRD("Database", "$ID.example.com", "") +
			claim("data") +
			fixture.ConfigMaps("1", "plain", "marked-by-hand") +
			statefulSet("takes-claims", "Delete", "db") +
			statefulSet("leaves-claims", "Retain", "db") +
			configMapWithMetadata("ours", "annotations: {fleetwright.dev/keep: 'true'}") +
			configMapWithMetadata("not-ours", "annotations: {fleetwright.dev/keep: 'false'}") +
			configMapWithMetadata("helm", "annotations: {helm.sh/resource-policy: keep}") +
			configMapWithMetadata("flux", "labels: {kustomize.toolkit.fluxcd.io/prune: disabled}") +
			configMapWithMetadata("argo", "annotations: {argocd.argoproj.io/sync-options: 'Replace=true, Prune=false'}") + `---
{apiVersion: v1, kind: Secret, metadata: {name: filled}, stringData: {user: admin, password: ""}}
---
{apiVersion: v1, kind: Secret, metadata: {name: extended}, stringData: {user: admin}}
---
{apiVersion: v1, kind: Secret, metadata: {name: only-ours}, stringData: {user: admin}}
---
{apiVersion: $ID.example.com/v1, kind: Database, metadata: {name: owner}}
---
{apiVersion: $ID.example.com/v1, kind: Database, metadata: {name: issuer}}
`
		bundle := f.Bundle("app", objects, "removal: {policy: Delete, gracePeriod: 0s, deleteCRDs: true, deleteNamespaces: true}")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Kubectl(f.Workload, "annotate", "-n=$ID", "configmap/marked-by-hand", "fleetwright.dev/keep=")
		f.Kubectl(f.Workload, "patch", "-n=$ID", "secret/extended", "--patch", `{"stringData":{"password":"generated"}}`)
		f.Kubectl(f.Workload, "patch", "-n=$ID", "secret/filled", "--patch", `{"stringData":{"password":"generated"}}`)
		// As an operator does: the Database owns an object that owns the claim.
		ownedBy := func(version, kind, name string) string {
			uid := f.JSONPath("{.metadata.uid}", kind+"/"+name)
			return fmt.Sprintf("ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s}]", version, kind, name, uid)
		}
		f.ApplyInWorkload(configMapWithMetadata("between", "namespace: $ID, "+ownedBy("$ID.example.com/v1", "Database", "owner")))
		ownedMetadata := "metadata: {namespace: $ID, " + ownedBy("v1", "ConfigMap", "between") + ", "
		f.ApplyInWorkload(strings.Replace(claim("operators"), "metadata: {", ownedMetadata, 1))
		f.ApplyInWorkload(configMapWithMetadata("generated",
			"namespace: $ID, annotations: {fleetwright.dev/keep: 'true'}, "+ownedBy("$ID.example.com/v1", "Database", "issuer")))
		kept := []string{
			"Database/issuer",
			"PersistentVolumeClaim/data", "StatefulSet/takes-claims", "Secret/filled", "Secret/extended", "Database/owner", "Namespace/" + f.ID,
			"ConfigMap/ours", "ConfigMap/helm", "ConfigMap/flux", "ConfigMap/argo", "ConfigMap/marked-by-hand", f.Expand("CustomResourceDefinition/databases.$ID.example.com"),
		}
		original := f.UIDs(append(kept, "pvc/operators")...)

		f.LabelCluster(c, "env", "other")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RetainedReason, "13 objects are retained")
		f.AwaitReason(bundle, v1alpha1.NoClustersSelectedReason)
		f.Expect(f.Retained(f.ClusterAddon(c))()).To(ConsistOf(kept))
		f.Expect(f.UIDs(append(kept, "pvc/operators")...)).To(Equal(original))
		f.Expect(f.JSONPath("{.data.password}", "secret/filled")).To(Equal("Z2VuZXJhdGVk"))
		f.AwaitGone(f.Workload, f.ConfigMap("plain"),
			f.ConfigMap("not-ours"),
			&corev1.Secret{ObjectMeta: f.Meta("only-ours")},
			&appsv1.StatefulSet{ObjectMeta: f.Meta("leaves-claims")})

		f.Patch(f.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
		f.AwaitGone(f.Hub, f.ClusterAddon(c))
		f.AwaitGone(f.Workload, &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data")}, f.ConfigMap("helm"), f.Inventory())
	})

	t.Run("lists what a deleted add-on retains until it goes or is taken up", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		createStorageClass(f)
		for range 2 {
			bundle := f.Bundle("app", claim("data"), fixture.DeleteAtOnce)
			f.AwaitReason(bundle, v1alpha1.ReadyReason, "1 of 1")
			f.Expect(f.Retained(f.ClusterAddon(c))()).To(BeEmpty())
			f.Must(f.Hub.Delete(f.Ctx, bundle))
			f.AwaitGone(f.Hub, bundle)
			f.Expect(f.CLI("explain cluster one")).To(ContainSubstring("Retained: PersistentVolumeClaim"))
		}
		f.ExpectNoDeletion(c)

		f.Kubectl(f.Workload, "delete", "-n=$ID", "pvc/data")
		f.AwaitGone(f.Hub, f.ClusterAddon(c))
	})

	t.Run("does not recreate an object that holds data", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", statefulSet("db", "Delete", "old"), "recreate: OnImmutableChange")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Source("app", statefulSet("db", "Delete", "new"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ImmutableFieldReason, "volume claims would be deleted", "deleteData")
		f.ExpectNoDeletion(c)

		f.Patch(f.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.JSONPath("{.spec.serviceName}", "statefulset/db")).To(Equal("new"))
	})

	t.Run("keeps in an undo what the revision adopted", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"), "adopt: Always")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.KubectlInstall(fixture.ConfigMaps("1", "theirs"), "create")
		f.EditBundle(bundle, fixture.ConfigMaps("1", "a", "theirs", "new"))

		f.CLI("rollout undo app")
		f.AwaitReason(bundle, v1alpha1.ReadyReason, "set aside")
		f.Expect(f.Retained(f.ClusterAddon(c))()).To(ConsistOf("ConfigMap/theirs"))
		f.Expect(f.Exists(f.Workload, f.ConfigMap("new"))()).To(BeFalse())
	})

	t.Run("scales no claims away in an undo", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const idle = "replicas: 0"
		db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
		bundle := f.Bundle("app", db)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Source("app", strings.Replace(db, idle, "replicas: 1", 1))
		f.Eventually(f.Exists(f.Workload, &corev1.PersistentVolumeClaim{ObjectMeta: f.Meta("data-db-0")})).Should(BeTrue())

		f.CLI("rollout undo app")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims", "deleteData")
		f.Expect(f.JSONPath("{.spec.replicas}", "statefulset/db")).To(Equal("1"))

		f.Patch(f.Hub, bundle, `{"spec":{"removal":{"deleteData":true}}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})

	t.Run("scales away no claims that somebody else added", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		db := strings.Replace(statefulSet("db", "Retain", "db"), "{whenDeleted", "{whenScaled: Delete, whenDeleted", 1)
		bundle := f.Bundle("app", db+fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Kubectl(f.Workload, "scale", "-n=$ID", "statefulset/db", "--replicas=2")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")

		f.Source("app", strings.Replace(db, "replicas: 0", "replicas: 0, minReadySeconds: 1", 1)+fixture.ConfigMaps("2", "a"))
		f.Eventually(f.Value("a")).Should(Equal("2"))
		f.Consistently(func() string { return f.JSONPath("{.spec.replicas}", "statefulset/db") }).Should(Equal("2"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ApplyFailedReason, "would delete volume claims")
	})
}
