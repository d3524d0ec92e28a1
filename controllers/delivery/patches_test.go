package delivery_test

import (
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestPatches(t *testing.T) {
	t.Parallel()

	t.Run("a patch follows the Cluster, and one without a target is reported", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		web := &appsv1.Deployment{ObjectMeta: f.Meta("web")}
		bundle := f.Bundle("app", fixture.Deployment(0, "web", webImage), `patches: [{
			target: {kind: Deployment, name: web}, template: true,
			patch: {spec: {minReadySeconds: '{{ get .Cluster.Labels "seconds" | default "2" | int }}'}}}]`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(fixture.Current(f.Fixture, f.Workload, web).Spec.MinReadySeconds).To(BeEquivalentTo(2))

		f.LabelCluster(c, "seconds", "5")
		f.Eventually(fixture.Live(f.Fixture, f.Workload, web)).Should(HaveField("Spec.MinReadySeconds", BeEquivalentTo(5)))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.LabelCluster(c, "seconds", "many")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RenderFailedReason, "patches[0]", "spec.minReadySeconds", `"many" is not a whole number`)

		f.Patch(f.Hub, bundle, `{"spec":{"patches":[{"target":{"name":"wbe"},"jsonPatch":[{"op":"add","path":"/spec/minReadySeconds","value":7}]}]}}`)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.PatchUnmatchedReason, "patches[0] (name wbe)")
		f.Patch(f.Hub, bundle, `{"spec":{"patches":[{"target":{"name":"web"},"jsonPatch":[{"op":"add","path":"/spec/minReadySeconds","value":7}]}]}}`)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Expect(fixture.Current(f.Fixture, f.Workload, web).Spec.MinReadySeconds).To(BeEquivalentTo(7))
	})

	t.Run("a new password changes the pod template, and a restart of the manager does not", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		web := &appsv1.Deployment{ObjectMeta: f.Meta("web")}
		manifests := func(password string) string {
			return `{apiVersion: v1, kind: Secret, metadata: {name: login}, stringData: {password: ` + password + `}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: web}, spec: {replicas: 0, selector: {matchLabels: {app: web}},
  template: {metadata: {labels: {app: web}}, spec: {containers: [{name: web, image: ` + webImage + `, envFrom: [{secretRef: {name: login}}]}]}}}}`
		}
		checksum := func() string {
			return fixture.Current(f.Fixture, f.Workload, web).Spec.Template.Annotations[v1alpha1.RestartChecksumAnnotation]
		}
		bundle := f.Bundle("app", manifests("first"), "restartOnConfigChange: true")
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		first := checksum()
		f.Expect(first).NotTo(BeEmpty())

		f.RestartControllers()
		login := &corev1.Secret{ObjectMeta: f.Meta("login")}
		f.Must(f.Workload.Delete(f.Ctx, login))
		f.Eventually(f.Exists(f.Workload, login)).Should(BeTrue())
		f.AwaitQuiet(func() int { return len(c.Writes()) })
		f.Expect(checksum()).To(Equal(first))

		diff := f.TryCLI("diff -f -", fixture.SourceManifest("app", manifests("second")))
		f.Expect(diff.Out).To(MatchRegexp(`restart-checksum: '\*\*\* \(after\)'`))
		f.Source("app", manifests("second"))
		f.Eventually(checksum).ShouldNot(Equal(first))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.Source("app", manifests("first"))
		f.Eventually(checksum).Should(Equal(first))
	})
}
