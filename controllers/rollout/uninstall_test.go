package rollout_test

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestUninstall(t *testing.T) {
	t.Parallel()

	t.Run("removes nothing when the CRDs are deleted", func(t *testing.T) {
		f := newTestOn(t, suite.PrivateHub(t))
		server := f.StartAPIServer()
		c := f.ReadyCluster("one", server)
		f.AwaitReason(f.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.DeleteAtOnce), v1alpha1.ReadyReason)
		f.Apply(fixture.AddonManifest("ManifestBundle",
			v1alpha1.DefaultManagerNamespace,
			"platform",
			"namespaceSelector: {}",
			"sources: [{kind: ConfigMap, name: platform}]",
			"slot: contested"))
		f.Apply(fmt.Sprintf(
			"{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleetwright-system, name: platform}, data: {all: %q}}",
			fixture.ConfigMaps("1", "platform")))
		f.Eventually(f.Exists(server, f.ConfigMap("platform"))).Should(BeTrue())
		runnerUp := f.Agent("tenant", "registry.invalid/tenant", "slot: contested", fixture.DeleteAtOnce)
		f.AwaitReason(runnerUp, v1alpha1.SupersededReason)
		agent := f.Agent("profiled", "registry.invalid/agent", "slot: profiled")
		f.Profile("pool", "profiled", "a: b")
		f.Eventually(f.Exists(server, &appsv1.DaemonSet{ObjectMeta: f.Meta("profiled-pool")})).Should(BeTrue())

		f.Kubectl(f.Hub, "delete", "crd", "agentprofiles.fleetwright.dev")
		f.AwaitReason(agent, v1alpha1.InvalidProfileReason, "going with their CRD")
		definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "manifestbundles.fleetwright.dev"}}
		f.Must(f.Hub.Delete(f.Ctx, definition))

		f.AwaitGone(f.Hub, definition)
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.AddonMissingReason)
		f.AwaitReason(runnerUp, v1alpha1.SupersededReason, "is missing")
		f.Expect(f.Exists(server, f.ConfigMap("a"))()).To(BeTrue())
		f.ExpectNoDeletion(c)
	})
}
