package state

import (
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const defaultReconnectGrace = 2 * time.Minute

// StaleReason is why a cluster's Node data cannot be trusted.
type StaleReason struct {
	Reason  string
	Message string
	// Until is when the data will be trusted again, or zero if that is not known.
	Until time.Time
}

// IsConnecting is true for the moment that a first connection takes, which is not worth any write.
// The receiver may be nil.
func (s *StaleReason) IsConnecting() bool {
	return s != nil && s.Reason == v1alpha1.ConnectingReason
}

// ReconnectGrace returns how long after an outage no verdict is given. The Cluster must have a policy.
func (c *ClusterPolicy) ReconnectGrace() time.Duration {
	return c.Policy.Spec.ReconnectGrace.Or(defaultReconnectGrace)
}

// StaleReason returns why the cluster's Node data cannot be trusted, or nil if it can.
func (c *ClusterPolicy) StaleReason(link Link, now time.Time) *StaleReason {
	// Before the control plane is initialised, there are no Nodes to distrust.
	if link.Reason == v1alpha1.WaitingForControlPlaneReason {
		return nil
	}
	if link.Workload == nil {
		return &StaleReason{Reason: link.Reason, Message: "No verdicts while the cluster cannot be seen. " + link.Message}
	}

	nodes := link.Workload.Nodes()
	problem := nodes.Problem()
	if problem != "" {
		return &StaleReason{Reason: v1alpha1.NodesStaleReason, Message: "No verdicts while the Nodes cannot be watched: " + problem}
	}
	if !nodes.Fresh() {
		return &StaleReason{Reason: v1alpha1.ConnectingReason, Message: "Listing the Nodes"}
	}

	if c.Policy == nil {
		return nil
	}
	return c.staleAfterOutage(link.Workload, now)
}

// staleAfterOutage waits for Cluster API to reach the cluster too, and then for the grace period.
func (c *ClusterPolicy) staleAfterOutage(workload Workload, now time.Time) *StaleReason {
	// While Cluster API cannot reach the cluster, the Machines' conditions are stale.
	const probe = clusterv1.ClusterRemoteConnectionProbeCondition
	if conditions.IsFalse(c.Cluster, probe) {
		return &StaleReason{
			Reason:  v1alpha1.ReconnectGraceReason,
			Message: "No verdicts until Cluster API can reach the cluster too: see the Cluster's condition " + probe,
		}
	}

	reconnectedAt := workload.RegainedAt()
	clusterAPIReconnectedAt := whenClusterAPIReconnected(c.Cluster)
	if clusterAPIReconnectedAt.After(reconnectedAt) {
		reconnectedAt = clusterAPIReconnectedAt
	}
	grace := c.ReconnectGrace()
	graceEndsAt := reconnectedAt.Add(grace)
	if !graceEndsAt.After(now) {
		return nil
	}
	return &StaleReason{
		Reason:  v1alpha1.ReconnectGraceReason,
		Message: fmt.Sprintf("The cluster has just come back: no verdicts for %s, so that its nodes can report", grace),
		Until:   graceEndsAt,
	}
}

// whenClusterAPIReconnected returns when Cluster API's last outage ended, or zero. It tells
// a manager that has just started of an outage that the manager did not see.
func whenClusterAPIReconnected(cluster *clusterv1.Cluster) time.Time {
	probe := conditions.Get(cluster, clusterv1.ClusterRemoteConnectionProbeCondition)
	initialised := conditions.Get(cluster, clusterv1.ClusterControlPlaneInitializedCondition)
	if probe == nil || initialised == nil || probe.Status != metav1.ConditionTrue {
		return time.Time{}
	}

	// The first connection comes at about the time of initialisation, and follows no outage.
	isFirstConnection := probe.LastTransitionTime.Sub(initialised.LastTransitionTime.Time) < time.Minute
	if isFirstConnection {
		return time.Time{}
	}
	return probe.LastTransitionTime.Time
}
