package manager

import (
	"context"

	"github.com/pkg/errors"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// addShards has mgr take a share of the clusters, once its cache is filled.
func addShards(ctx context.Context, mgr ctrl.Manager, leaseConfig *rest.Config, namespace, identity string) (*shard.Shards, error) {
	leases, err := coordinationclient.NewForConfig(leaseConfig)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	for _, kind := range handedOverKinds() {
		if _, err := mgr.GetCache().GetInformerForKind(ctx, kind); err != nil {
			return nil, errors.Wrapf(err, "watching %ss", kind.Kind)
		}
	}

	shards := shard.New(shard.Options{
		Leases:   leases.Leases(namespace),
		Identity: identity,
		CatchUp:  catchUp{cache: mgr.GetCache(), live: mgr.GetAPIReader(), scheme: mgr.GetScheme()}.all,
		Timing:   shard.DefaultTiming(),
		Log:      mgr.GetLogger().WithName("shards"),
	})
	for _, collector := range shards.Collectors() {
		if err := metrics.Registry.Register(collector); err != nil {
			return nil, errors.Wrap(err, "registering metrics")
		}
	}
	return shards, errors.WithStack(mgr.Add(shards))
}
