package delivery

// This file limits delivery to this replica's clusters.

import (
	"context"

	"github.com/pkg/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// reconcileIfHeld runs the pass under its cluster's fence, or forgets another replica's ClusterAddon.
func (p *pass) reconcileIfHeld(ctx context.Context) (ctrl.Result, error) {
	var clusterAddon v1alpha1.ClusterAddon
	if err := p.reconciler.Client.Get(ctx, p.request.NamespacedName, &clusterAddon, client.UnsafeDisableDeepCopy); err != nil {
		p.forget()
		return ctrl.Result{}, errors.WithStack(client.IgnoreNotFound(err))
	}
	return p.reconciler.Shards.Reconcile(ctx, clusterAddon.ClusterKey(), p.reconcile, p.forget)
}

// requestsForBuckets returns a request for each ClusterAddon in these buckets.
func (r *Reconciler) requestsForBuckets(ctx context.Context, buckets shard.Set) []ctrl.Request {
	found, err := r.Directory.ClusterAddons(ctx)
	if err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot find the ClusterAddons of some buckets")
	}
	var requests []ctrl.Request
	for i := range found {
		if buckets.Has(found[i].ClusterKey()) {
			requests = append(requests, requestFor(&found[i]))
		}
	}
	return requests
}
