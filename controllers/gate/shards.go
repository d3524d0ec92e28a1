package gate

// This file limits the trials to this replica's clusters.

import (
	"context"
	"errors"
	"time"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// planHeldTrial plans no check in another replica's cluster.
func (r *Reconciler) planHeldTrial(ctx context.Context, request ctrl.Request) (task, error) {
	cached, err := r.findTrial(ctx, request)
	if cached == nil {
		return nil, err
	}
	cluster := cached.ClusterKey()
	if !r.Shards.Holds(cluster) {
		return nil, nil
	}
	return func(ctx context.Context) (time.Time, error) { return r.runHeldTrial(ctx, request, cluster) }, nil
}

// runHeldTrial checks the gates under the cluster's fence. It must read the ClusterAddon again
// there, since the bucket may have changed hands after the plan.
func (r *Reconciler) runHeldTrial(ctx context.Context, request ctrl.Request, cluster client.ObjectKey) (time.Time, error) {
	var next time.Time
	err := r.Shards.Do(ctx, cluster, func(ctx context.Context) error {
		var err error
		next, err = r.runTrial(ctx, request)
		return err
	})
	if errors.Is(err, shard.ErrNotHeld) {
		return time.Time{}, nil
	}
	return next, err
}

// trialsInBuckets returns a request for each ClusterAddon in these buckets that has gates to check.
func (r *Reconciler) trialsInBuckets(ctx context.Context, buckets shard.Set) []ctrl.Request {
	found, err := r.Directory.ClusterAddons(ctx)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the ClusterAddons of some buckets")
	}
	var requests []ctrl.Request
	for i := range found {
		clusterAddon := &found[i]
		if needsPass(clusterAddon) && buckets.Has(clusterAddon.ClusterKey()) {
			requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(clusterAddon)})
		}
	}
	return requests
}
