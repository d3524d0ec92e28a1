package webhooks_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestRoles(t *testing.T) {
	t.Parallel()

	t.Run("lets a viewer look, an editor steer, and the manager namespace's admin change records", func(t *testing.T) {
		f := suite.NewTest(t, inprocess.Options{Addons: true})
		c := f.ReadyCluster("one", suite.Workload(t, "workload"))
		viewer := f.As("viewer", "fleetwright-viewer")
		editor := f.As("editor", "fleetwright-editor")
		admin := f.As("admin", "cluster-admin")
		f.AwaitReason(editor.Agent("agent", "registry.invalid/agent"), v1alpha1.ReadyReason)
		f.Expect(viewer.CLI("explain cluster one")).To(And(
			ContainSubstring("Slot "+f.ID+": Ready"),
			ContainSubstring("may not read the manager's Lease"),
		))
		f.Expect(viewer.TryCLI("rollout pause agent -n $ID", "").Err).To(ContainSubstring("forbidden"))
		editor.CLI("rollout pause agent")
		f.Expect(editor.Hub.List(f.Ctx, &corev1.SecretList{}, client.InNamespace(f.ID))).To(MatchError(ContainSubstring("forbidden")))

		f.Kubectl(f.Hub, "create", "rolebinding", "$ID", "-n",
			v1alpha1.DefaultManagerNamespace,
			"--clusterrole=cluster-admin",
			"--serviceaccount=$ID:admin")
		f.Eventually(func() error {
			return admin.Hub.Delete(f.Ctx, f.ClusterAddon(c), client.PropagationPolicy(metav1.DeletePropagationBackground))
		}).Should(Succeed())
	})

}
