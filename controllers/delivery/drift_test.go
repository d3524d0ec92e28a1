package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestDrift(t *testing.T) {
	t.Parallel()

	t.Run("restores an edited or deleted DaemonSet, with an event", func(t *testing.T) {
		f, _ := newTestWithCluster(t)
		f.AwaitReason(f.Agent("agent", "registry.invalid/agent:1"), v1alpha1.ReadyReason)
		original := fixture.Current(f.Fixture, f.Workload, f.DaemonSet())
		awaitRestored := func(event string) {
			t.Helper()
			f.Eventually(fixture.Live(f.Fixture, f.Workload, f.DaemonSet())).
				Should(And(HaveField("Spec", original.Spec), HaveField("Labels", original.Labels)))
			f.Eventually(f.Events("DriftRepaired")).Should(ContainElement(ContainSubstring(event)))
		}

		f.Kubectl(f.Workload, "set", "image", "-n", "$ID", "daemonset/$ID", "agent=registry.invalid/agent:2")
		awaitRestored("image by field manager kubectl-set")

		// Server-side apply alone would leave a field that was only added.
		f.Patch(f.Workload, f.DaemonSet(), `{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}`, client.FieldOwner("dashboard"))
		awaitRestored("nodeSelector by field manager dashboard")

		f.Patch(f.Workload, f.DaemonSet(), `{"metadata":{"labels":null}}`)
		awaitRestored("stripped of a field")

		f.Must(f.Workload.Delete(f.Ctx, f.DaemonSet()))
		awaitRestored("which was deleted")
	})

	t.Run("leaves what others rightly add", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.AwaitReason(f.Bundle("app", fixture.Deployment(0, "web", webImage)+fixture.ConfigMaps("1", "a")+`---
{apiVersion: v1, kind: Secret, metadata: {name: plain}, stringData: {key: text}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: $ID}
aggregationRule: {clusterRoleSelectors: [{matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: "true"}}]}
rules: []
`), v1alpha1.ReadyReason)
		before := c.Writes()

		f.Kubectl(f.Workload, "rollout", "restart", "-n", "$ID", "deployment/web")
		f.Kubectl(f.Workload, "annotate", "-n", "$ID", "configmap/a", "note=mine")
		f.Patch(f.Workload, f.ConfigMap("a"), `{"data":{"ca.crt":"injected"}}`, client.FieldOwner("injector"))

		f.Consistently(c.Writes).Should(Equal(before))
		f.Expect(fixture.Live(f.Fixture, f.Workload, &corev1.Secret{ObjectMeta: f.Meta("plain")})()).
			To(HaveField("Data", HaveKeyWithValue("key", []byte("text"))))
	})

	t.Run("leaves ignored fields to others", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		const ignore = "ignore: [{kind: Deployment, paths: [/spec/replicas, /spec/template/spec/containers/web/resources]}]"
		web := fixture.Live(f.Fixture, f.Workload, &appsv1.Deployment{ObjectMeta: f.Meta("web")})
		runs := func(replicas int, image string) OmegaMatcher {
			return And(
				HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(replicas))),
				HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Image", image))),
			)
		}
		f.Bundle("app", fixture.Deployment(3, "web", "registry.invalid/web:1"), ignore)
		f.Eventually(web).Should(runs(3, "registry.invalid/web:1"))

		// Nobody else has written it yet, and it must not fall back to the default.
		f.Source("app", fixture.Deployment(9, "web", "registry.invalid/web:2"))
		f.Eventually(web).Should(runs(3, "registry.invalid/web:2"))
		f.Eventually(func(g Gomega) {
			clusterAddon, err := fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))()
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(clusterAddon.Status.AppliedRevision).To(Equal(clusterAddon.Spec.Revision))
		}).Should(Succeed())

		before := c.Writes()
		autoscale(f, "7")
		f.Kubectl(f.Workload, "set", "resources", "-n", "$ID", "deployment/web", "--limits=cpu=1")
		f.Consistently(c.Writes).Should(Equal(before))

		f.Source("app", fixture.Deployment(9, "web", "registry.invalid/web:3"))
		f.Eventually(web).Should(And(runs(7, "registry.invalid/web:3"),
			HaveField("Spec.Template.Spec.Containers", ConsistOf(HaveField("Resources.Limits", HaveKey(corev1.ResourceCPU))))))
	})

	t.Run("names a field manager that keeps writing, and backs off", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.Deployment(0, "web", webImage)+fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.Eventually(func() (metav1.Condition, error) {
			autoscale(f, "5")
			return f.Ready(f.ClusterAddon(c))()
		}).Should(fixture.HaveReason(v1alpha1.FieldContestedReason, ".spec.replicas", "autoscaler", "ignore"))
		f.Consistently(fixture.Live(f.Fixture, f.Workload, &appsv1.Deployment{ObjectMeta: f.Meta("web")}), time.Second).
			Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(5))))

		f.Must(f.Workload.Delete(f.Ctx, f.ConfigMap("a")))
		f.Eventually(f.Value("a")).Should(Equal("1"), "other objects are still repaired")

		// The other writer has stopped, and the backoff ends.
		f.Clock.Advance(time.Minute)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
	})
}

// autoscale sets the replicas of the Deployment "web", as an autoscaler would.
func autoscale(f *inprocess.Test, replicas string) {
	f.T.Helper()
	f.Must(f.Workload.SubResource("scale").Patch(f.Ctx, &appsv1.Deployment{ObjectMeta: f.Meta("web")},
		client.RawPatch(types.MergePatchType, []byte(`{"spec":{"replicas":`+replicas+`}}`)),
		client.FieldOwner("autoscaler"), client.WithSubResourceBody(&autoscalingv1.Scale{})))
}
