package remote

import (
	"context"

	"github.com/pkg/errors"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// SetupWithManager returns a pool that lives as long as mgr, follows the
// kubeconfig Secrets and reports metrics.
func SetupWithManager(ctx context.Context, mgr ctrl.Manager, options Options) (*Pool, error) {
	pool := NewPool(mgr.GetAPIReader(), options, mgr.GetLogger().WithName("remote"))
	secrets, err := mgr.GetCache().GetInformer(ctx, inputs.Metadata(v1alpha1.SourceSecret))
	if err != nil {
		return nil, errors.Wrap(err, "watching Secrets")
	}

	changed := func(object any) {
		name, err := toolscache.DeletionHandlingObjectToName(object)
		if err == nil {
			pool.SecretChanged(client.ObjectKey(name))
		}
	}
	_, err = secrets.AddEventHandler(toolscache.ResourceEventHandlerFuncs{
		AddFunc:    changed,
		DeleteFunc: changed,
		UpdateFunc: func(_, object any) { changed(object) },
	})
	if err != nil {
		return nil, errors.Wrap(err, "watching Secrets")
	}

	if err := metrics.Registry.Register(pool.Collector()); err != nil {
		return nil, errors.Wrap(err, "registering metrics")
	}
	return pool, mgr.Add(pool)
}
