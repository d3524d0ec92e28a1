package delivery_test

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

func TestAdoption(t *testing.T) {
	t.Parallel()

	t.Run("adopts existing objects only as told", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Kubectl(f.Workload, "create", "namespace", "$ID")
		_, err := f.Workload.Kubectl(f.Ctx, strings.NewReader(fixture.Deployment(0, "web", webImage)), "apply", "-n", f.ID, "-f", "-")
		f.Must(err)
		f.Kubectl(f.Workload, "create", "configmap", "a", "-n", "$ID", "--from-literal=value=1", "--from-literal=theirs=kept")
		web := &appsv1.Deployment{ObjectMeta: f.Meta("web")}
		original := fixture.Current(f.Fixture, f.Workload, web)

		bundle := f.Bundle("app", fixture.Deployment(0, "web", webImage)+fixture.ConfigMaps("1", "new"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectExistsReason, "Deployment", "adopt")
		f.Expect(c.Writes()).To(BeEmpty())

		f.Patch(f.Hub, bundle, `{"spec":{"adopt":"IfIdentical"}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(fixture.Live(f.Fixture, f.Workload, web)()).
			To(And(HaveField("UID", original.UID), HaveField("Spec", original.Spec), HaveField("Labels", HaveKey(v1alpha1.SlotLabel))))
		f.Expect(fixture.Live(f.Fixture, f.Workload, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: f.ID}})()).
			To(HaveField("Labels", Not(HaveKey("pod-security.kubernetes.io/enforce"))), "somebody else's namespace keeps its security level")

		f.Source("app", fixture.ConfigMaps("1", "a", "new"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectExistsReason, "ConfigMap", "differs")
		f.Expect(f.Exists(f.Workload, web)()).To(BeTrue(), "nothing is pruned for a revision that cannot be applied")

		f.Patch(f.Hub, bundle, `{"spec":{"adopt":"Always"}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(fixture.Live(f.Fixture, f.Workload, f.ConfigMap("a"))()).To(HaveField("Data", Equal(map[string]string{"value": "1"})))
	})

	t.Run("never takes another slot's object", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		first := f.Bundle("first", fixture.ConfigMaps("first", "a", "b"), "slot: $ID-first")
		f.AwaitReason(first, v1alpha1.ReadyReason)

		second := f.Bundle("second", fixture.ConfigMaps("second", "a"), "adopt: Always")
		f.AwaitReason(second, v1alpha1.ClustersFailedReason, "in slot "+f.ID+"-first")
		f.Expect(f.Value("a")()).To(Equal("first"))

		f.Source("first", fixture.ConfigMaps("first", "b"))
		f.Eventually(f.Value("a")).Should(Equal("second"))
	})

	t.Run("takes the fields over", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Kubectl(f.Workload, "create", "namespace", "$ID")
		const both = "stays: a, goes: b"
		const secret = "---\n{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {user: admin%s}}\n"
		f.KubectlInstall(configMapWithData("set", both), "create", "--field-manager=manager") // As a ClusterResourceSet creates.
		f.KubectlInstall(
			configMapWithData("helm", both)+fixture.Deployment(0, "web", webImage)+fmt.Sprintf(secret, ", password: generated"),
			"apply", "--server-side",
			"--field-manager=helm")
		f.KubectlInstall(configMapWithData("more", both), "create", "--field-manager=helm")
		f.Patch(f.Workload, f.ConfigMap("set"), `{"metadata":{"annotations":{"note":"theirs"}}}`)
		f.Patch(f.Workload, &corev1.Secret{ObjectMeta: f.Meta("login")}, `{"stringData":{"key":"filled"}}`)
		rest := fixture.Deployment(0, "web", webImage) + fmt.Sprintf(secret, ", key: ''")

		bundle := f.Bundle("app", configMapWithData("set", both)+configMapWithData("helm", both)+rest, "adopt: IfIdentical")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.JSONPath("{.metadata.generation}", "deployment/web")).To(Equal("1"))

		f.EditBundle(bundle, configMapWithData("set", "stays: a")+configMapWithData("helm", "stays: a")+rest)
		f.Expect(f.JSONPath("{..data}", "configmap/set", "configmap/helm")).To(Equal(`{"stays":"a"} {"stays":"a"}`))
		f.Expect(f.JSONPath("{.metadata.annotations.note}", "configmap/set")).To(Equal("theirs"))
		f.Expect(f.JSONPath("{.data.password} {.data.key}", "secret/login")).
			To(Equal("Z2VuZXJhdGVk ZmlsbGVk"), "a rollback could not bring them back")

		f.Source("app", configMapWithData("set", "stays: a")+configMapWithData("helm", "stays: a")+rest+configMapWithData("more", "stays: a"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectExistsReason, "more", "differs")
		f.Patch(f.Hub, bundle, `{"spec":{"adopt":"Always"}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.JSONPath("{.data}", "configmap/more")).To(Equal(`{"stays":"a"}`))
	})

	t.Run("tells installers from operators", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		f.Kubectl(f.Workload, "create", "namespace", "$ID")
		applyAs := func(manager, manifests string) {
			f.KubectlInstall(manifests, "apply", "--server-side", "--force-conflicts", "--field-manager="+manager)
		}
		f.KubectlInstall(configMapWithData("patched", "value: a, old: a")+configMapWithData("operated", "value: a"), "create", "--field-manager=helm")
		f.Kubectl(f.Workload, "patch", "-n=$ID", "configmap/patched", "-p", "data: {value: b}")
		applyAs("operator", configMapWithData("operated", "value: b, volume: one"))
		applyAs("helm", configMapWithData("twice", "value: b, old: a")+configMapWithData("renamed", "old: a"))
		applyAs("kustomize-controller", configMapWithData("twice", "value: b, old: a"))

		bundle := f.Bundle("app", fixture.ConfigMaps("b", "patched", "twice", "renamed", "operated"), "adopt: Always")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(f.JSONPath("{..data}", "configmap/patched", "configmap/twice", "configmap/renamed")).
			To(Equal(`{"value":"b"} {"value":"b"} {"value":"b"}`))
		f.Expect(f.JSONPath("{.data}", "configmap/operated")).To(Equal(`{"value":"b","volume":"one"}`))
	})

	t.Run("adopts a claim that was bound by hand with its volume", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Kubectl(f.Workload, "create", "namespace", "$ID")
		f.KubectlInstall(strings.Replace(claim("data"), "spec: {", "spec: {volumeName: restored, ", 1), "apply")

		f.Bundle("app", claim("data"), "adopt: IfIdentical")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.ObjectsNotReadyReason, "not Bound")
		f.Expect(f.JSONPath("{.spec.volumeName}", "pvc/data")).To(Equal("restored"))
	})
}
