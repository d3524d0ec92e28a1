package inputs

import (
	"context"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// CacheLags reports whether a cached object has yet to show a generation that we stored. It asks the
// API server before it says so: after a restore of etcd that generation is lost, and would never come.
func CacheLags(ctx context.Context, live client.Reader, cached client.Object, written int64) (bool, error) {
	if cached.GetGeneration() >= written {
		return false, nil
	}
	current, _ := cached.DeepCopyObject().(client.Object)
	err := live.Get(ctx, client.ObjectKeyFromObject(cached), current)
	if err != nil {
		// An object that is gone will leave the cache too.
		return true, errors.WithStack(client.IgnoreNotFound(err))
	}
	return current.GetResourceVersion() != cached.GetResourceVersion(), nil
}
