package rollout

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func TestUnreachable(t *testing.T) {
	withStatus := func(reason string, waitingFor v1alpha1.DeliveryWait) *v1alpha1.ClusterAddon {
		clusterAddon := &v1alpha1.ClusterAddon{}
		clusterAddon.Status.WaitingFor = waitingFor
		condition.Unknown.Because(reason, "No answer").Set(&clusterAddon.Status.Conditions, 0)
		return clusterAddon
	}

	t.Run("goes by waitingFor, whatever the reason", func(t *testing.T) {
		g := NewWithT(t)
		g.Expect(unreachable(withStatus("AnyReason", v1alpha1.WaitingForCluster))).To(HaveField("Message", "No answer"))
		g.Expect(unreachable(withStatus(v1alpha1.RequestFailedReason, ""))).To(BeNil())
	})
	t.Run("reads a status that was stored without waitingFor", func(t *testing.T) {
		NewWithT(t).Expect(unreachable(withStatus(v1alpha1.ClusterUnreachableReason, ""))).NotTo(BeNil())
	})
}
