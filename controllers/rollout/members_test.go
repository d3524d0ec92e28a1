package rollout

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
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

func TestAClusterStaysAvailableUntilDeliveryHasSeenItsNewSpec(t *testing.T) {
	tests := []struct {
		name     string
		reported condition.Phase
		assigned string
		want     bool
	}{
		{name: "its wave has ended", reported: condition.Ready, assigned: "r1", want: true},
		{name: "it is given another revision", reported: condition.Ready, assigned: "r2"},
		{name: "it did not work", reported: condition.Stalled, assigned: "r1"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			current := &v1alpha1.ClusterAddon{}
			current.Generation = 2
			current.Spec.Revision = tt.assigned
			current.Status.ObservedGeneration = 1
			current.Status.AppliedRevision = "r1"
			tt.reported.Because("AnyReason", "").Set(&current.Status.Conditions, 1)

			p := &pass{record: &v1alpha1.AddonRollout{}}
			member := &waves.Member{}
			p.describeDelivery(member, nil, current)
			pending := condition.Progressing.Because(v1alpha1.ProgressingReason, "")
			NewWithT(t).Expect(p.isAvailable(target{current: current}, member, pending)).To(Equal(tt.want))
		})
	}
}
