package delivery_test

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/uuid"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestOwnership(t *testing.T) {
	t.Parallel()

	t.Run("holds a second Cluster on one server until it is claimed", func(t *testing.T) {
		f := newTest(t)
		first := f.NewCluster("first", f.Workload)
		second := f.NewCluster("second", f.Workload)
		identity := uuid.NewUUID()
		first.Link.SetIdentity(identity)
		second.Link.SetIdentity(identity)
		f.Initialize(first)
		f.Bundle("app", fixture.ConfigMaps("1", `"of-{{ .Cluster.Name }}"`), "template: true", fixture.DeleteAtOnce)
		f.AwaitReason(f.ClusterAddon(first), v1alpha1.ReadyReason)

		f.Initialize(second)
		f.AwaitReason(f.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, f.ID+"/first", "this hub", "fleetwright claim")
		f.Expect(f.TryCLI("claim first --yes -n $ID", "").Err).To(ContainSubstring("no Cluster here waits for a claim"))
		f.LabelCluster(second, "env", "other")
		f.AwaitGone(f.Hub, f.ClusterAddon(second))
		f.Expect(second.Writes()).To(BeEmpty(), "its removal takes nothing of the owner's")

		f.LabelCluster(second, "env", "test")
		f.AwaitReason(f.ClusterAddon(second), v1alpha1.OwnedElsewhereReason)
		f.CLI("claim second --yes")
		f.AwaitReason(f.ClusterAddon(second), v1alpha1.ReadyReason)
		f.AwaitReason(f.ClusterAddon(first), v1alpha1.OwnedElsewhereReason, f.ID+"/second")
		f.AwaitGone(f.Workload, f.ConfigMap("of-first"))

		// The claim that is left on the second Cluster does not take the cluster back.
		f.CLI("claim first --yes")
		f.AwaitReason(f.ClusterAddon(first), v1alpha1.ReadyReason)
		f.AwaitReason(f.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, f.ID+"/first")
		f.Consistently(f.Value("of-first")).Should(Equal("1"))
	})

	t.Run("holds a second hub, and lets a hub be its own cluster", func(t *testing.T) {
		f := newTest(t)
		first := f.NewCluster("one", f.Workload)
		identity := uuid.NewUUID()
		first.Link.SetIdentity(identity)
		f.Initialize(first)
		f.AwaitReason(f.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)

		other := newTestOn(t, suite.PrivateHub(t))
		second := other.NewCluster("one", f.Workload)
		second.Link.SetIdentity(identity)
		other.Initialize(second)
		other.Bundle("another", fixture.ConfigMaps("2", "b"), "clusterSelector: {}")
		other.AwaitReason(other.ClusterAddon(second), v1alpha1.OwnedElsewhereReason, f.ID+"/one", "another hub")
		f.Expect(second.Writes()).To(BeEmpty())

		itself := other.NewCluster("itself", other.Hub)
		other.Initialize(itself)
		other.AwaitReason(other.ClusterAddon(itself), v1alpha1.ReadyReason)
	})

	t.Run("delivers nothing through a kubeconfig that comes to point at the hub", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		bundle := f.Bundle("app", fixture.ConfigMaps("1", "a"))
		f.AwaitReason(bundle, v1alpha1.ReadyReason)

		f.SetKubeconfig(c, testenv.Kubeconfig(f.Hub.Config))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.OwnedElsewhereReason, "the hub itself")
		added := f.Bundle("added", fixture.ConfigMaps("1", "b"), "slot: $ID-added")
		f.AwaitReason(added, v1alpha1.ClustersFailedReason, "the hub itself")
		f.Expect(f.Exists(f.Hub, f.ConfigMap("a"))()).To(BeFalse())
		f.Expect(f.Exists(f.Hub, f.ConfigMap("b"))()).To(BeFalse())

		f.SetKubeconfig(c, c.Kubeconfig)
		f.AwaitReason(bundle, v1alpha1.ReadyReason)
		f.AwaitReason(added, v1alpha1.ReadyReason)
	})
}
