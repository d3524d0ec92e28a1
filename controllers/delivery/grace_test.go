package delivery_test

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestGracePeriod(t *testing.T) {
	t.Parallel()

	t.Run("deletes a deselected add-on after two minutes", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.AwaitReason(f.Agent("agent", "registry.invalid/agent"), v1alpha1.ReadyReason)

		f.LabelCluster(c, "env", "other")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.RemovalPendingReason, "will be deleted at")
		f.RestartControllers()
		f.Clock.Advance(time.Minute)
		f.Consistently(f.Exists(f.Workload, f.DaemonSet())).Should(BeTrue())

		f.Clock.Advance(time.Minute)
		f.Eventually(f.Exists(f.Workload, f.DaemonSet()), 30*time.Second).Should(BeFalse())
	})
}
