package manager

import (
	"github.com/pkg/errors"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// addShards has mgr take a share of the clusters, once its cache is filled.
func addShards(mgr ctrl.Manager, leaseConfig *rest.Config, namespace, identity string) (*shard.Shards, error) {
	leases, err := coordinationclient.NewForConfig(leaseConfig)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	shards := shard.New(shard.Options{
		Leases:   leases.Leases(namespace),
		Identity: identity,
		CatchUp:  catchUp{cache: mgr.GetCache(), live: mgr.GetAPIReader(), scheme: mgr.GetScheme()}.all,
		Timing:   shard.DefaultTiming(),
		Log:      mgr.GetLogger().WithName("shards"),
	})
	return shards, errors.WithStack(mgr.Add(shards))
}
