package rollout

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// creationLag is how long a new ClusterAddon may be missing from the cache before it is created again.
const creationLag = 30 * time.Second

// creations has the ClusterAddons that were created, and that the cache has yet to show.
type creations struct{ unseen *cache.Expiring }

func newCreations() creations { return creations{unseen: cache.NewExpiring()} }

// create refuses a second creation without a request.
func (c creations) create(ctx context.Context, hub client.Writer, clusterAddon *v1alpha1.ClusterAddon) error {
	key := client.ObjectKeyFromObject(clusterAddon)
	if _, isUnseen := c.unseen.Get(key); isUnseen {
		return apierrors.NewAlreadyExists(v1alpha1.GroupVersion.WithResource("clusteraddons").GroupResource(), key.Name)
	}
	// The event can come before the answer.
	c.unseen.Set(key, nil, creationLag)
	err := hub.Create(ctx, clusterAddon)
	if err != nil {
		c.unseen.Delete(key)
	}
	return err
}

func (c creations) seen(_ context.Context, e event.CreateEvent, _ queue) {
	c.unseen.Delete(client.ObjectKeyFromObject(e.Object))
}
