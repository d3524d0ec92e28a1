package state

// This file has what the repair controllers need because several replicas share the clusters.

import (
	"cmp"
	"context"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// ClaimTimeout is how long after it has read the policy a replica may still write a claim.
const ClaimTimeout = 5 * time.Second

// ReportStale tells the leader whether the Node data of one of this replica's clusters can be trusted. stale is nil if so.
func (h *Hub) ReportStale(cluster client.ObjectKey, stale *StaleReason) {
	var blindness shard.Blindness
	if stale != nil && !stale.IsConnecting() {
		blindness = shard.Blindness{Reason: stale.Reason, Message: stale.Message}
	}
	h.Shards.Report(cluster, blindness)
}

// StaleReasonAnywhere returns why a cluster's Node data cannot be trusted, or nil, whichever replica holds it.
func (h *Hub) StaleReasonAnywhere(c *ClusterPolicy, now time.Time) *StaleReason {
	cluster := client.ObjectKeyFromObject(c.Cluster)
	if h.Shards.Holds(cluster) {
		return c.StaleReason(h.Workloads.Status(cluster), now)
	}
	blindness := h.Shards.Blindness(cluster)
	if blindness.Reason == "" {
		return nil
	}
	return &StaleReason{Reason: blindness.Reason, Message: cmp.Or(blindness.Message, "No verdicts while the cluster cannot be seen")}
}

// clustersInBuckets returns the Clusters in some buckets, and those that are gone but have incidents.
func (h *Hub) clustersInBuckets(ctx context.Context, buckets shard.Set) []ctrl.Request {
	var clusters clusterv1.ClusterList
	var incidents v1alpha1.RemediationList
	for _, list := range []client.ObjectList{&clusters, &incidents} {
		if err := h.Client.List(ctx, list, client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot find the Clusters of some buckets")
		}
	}
	keys := sets.New[client.ObjectKey]()
	for _, cluster := range Pointers(clusters.Items) {
		keys.Insert(client.ObjectKeyFromObject(cluster))
	}
	for _, incident := range Pointers(incidents.Items) {
		keys.Insert(incident.ClusterKey())
	}

	var requests []ctrl.Request
	for key := range keys {
		if buckets.Has(key) {
			requests = append(requests, ctrl.Request{NamespacedName: key})
		}
	}
	return requests
}
