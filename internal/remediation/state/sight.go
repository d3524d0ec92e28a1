package state

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

const defaultReconnectGrace = 2 * time.Minute

// StaleReason is why a cluster's Nodes cannot be trusted.
type StaleReason struct {
	condition.State
	// Until is when it will pass, if that is known.
	Until time.Time
}

// IsPassing is true for the moment that a first connection takes, which is not worth any write.
func (b *StaleReason) IsPassing() bool { return b != nil && b.Reason == v1alpha1.ConnectingReason }

// ReconnectGrace returns that of the Cluster's policy, which must not be nil.
func (c *ClusterPolicy) ReconnectGrace() time.Duration {
	return c.Policy.Spec.ReconnectGrace.Or(defaultReconnectGrace)
}

// StaleReason returns nil if there is none. Before the control plane is initialised there are no Nodes to trust.
func (c *ClusterPolicy) StaleReason(link Link, now time.Time) *StaleReason {
	because := func(reason, format string, args ...any) *StaleReason {
		return &StaleReason{State: condition.Unknown.Because(reason, format, args...)}
	}
	switch {
	case link.Reason == v1alpha1.WaitingForControlPlaneReason:
		return nil
	case link.Workload == nil:
		return because(link.Reason, "No verdicts while the cluster cannot be seen. %s", link.Message)
	case link.Workload.Nodes().Problem() != "":
		return because(v1alpha1.NodesStaleReason, "No verdicts while the Nodes cannot be watched: %s", link.Workload.Nodes().Problem())
	case !link.Workload.Nodes().Fresh():
		return because(v1alpha1.ConnectingReason, "Listing the Nodes")
	case c.Policy == nil:
		return nil
	// What Cluster API says of Machines is then as stale as can be.
	case conditions.IsFalse(c.Cluster, clusterv1.ClusterRemoteConnectionProbeCondition):
		return because(v1alpha1.ReconnectGraceReason, "No verdicts until Cluster API can reach the cluster too: see the Cluster's condition %s", clusterv1.ClusterRemoteConnectionProbeCondition)
	}
	grace, regainedAt := c.ReconnectGrace(), link.Workload.RegainedAt()
	if stock := regainedByStock(c.Cluster); stock.After(regainedAt) {
		regainedAt = stock
	}
	if until := regainedAt.Add(grace); until.After(now) {
		blind := because(v1alpha1.ReconnectGraceReason, "The cluster has just come back: no verdicts for %s, so that its nodes can report", grace)
		blind.Until = until
		return blind
	}
	return nil
}

// regainedByStock tells a manager that has just started of an outage that it did not see.
func regainedByStock(cluster *clusterv1.Cluster) time.Time {
	probe, initialised := conditions.Get(cluster, clusterv1.ClusterRemoteConnectionProbeCondition), conditions.Get(cluster, clusterv1.ClusterControlPlaneInitializedCondition)
	// The first connection comes at about that time, and follows no outage.
	if probe == nil || initialised == nil || probe.Status != metav1.ConditionTrue || probe.LastTransitionTime.Sub(initialised.LastTransitionTime.Time) < time.Minute {
		return time.Time{}
	}
	return probe.LastTransitionTime.Time
}
