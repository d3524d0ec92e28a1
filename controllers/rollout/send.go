package rollout

// This file sends the writes of ClusterAddons that a pass has planned.

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

const (
	// concurrentWrites is how many ClusterAddons one pass writes at a time.
	concurrentWrites = 16
	// sendingTime is how long a pass starts writes, in real time. The next pass plans the rest anew,
	// so on a slow hub the status stays current, and a suspension or a failure stops the writes.
	sendingTime = 5 * time.Second
	// creationLag is how long a new ClusterAddon may be missing from the cache before it is created again.
	creationLag = 30 * time.Second
)

var clusterAddonResource = v1alpha1.GroupVersion.WithResource("clusteraddons").GroupResource()

// errPutOff is a conflict, so that it is no failure, and the pass does not count as done either.
var errPutOff error = apierrors.NewConflict(clusterAddonResource, "", errors.New("the write is left to the next pass"))

// writeClusterAddons makes the planned writes. A write that fails holds up no other.
func (p *pass) writeClusterAddons(ctx context.Context) error {
	writes := inSendingOrder(p.fleet.writes)
	errs := slices.Repeat([]error{errPutOff}, len(writes))
	sending, stop := context.WithTimeout(ctx, sendingTime)
	defer stop()
	workqueue.ParallelizeUntil(sending, concurrentWrites, len(writes), func(i int) {
		errs[i] = errors.Wrapf(p.send(ctx, writes[i]), "writing ClusterAddon %s", client.ObjectKeyFromObject(writes[i].object))
	})
	if sending.Err() != nil {
		p.wake(p.Clock.Now())
	}

	failures := map[string]condition.State{}
	for i, err := range errs {
		if reconcile.IsFailure(err) {
			failures[writes[i].cluster] = condition.Progressing.Because(v1alpha1.HubErrorReason, "%s", err)
		}
	}
	p.fleet.won.Replace(failures)
	p.fleet.leaving.Replace(failures)
	return kerrors.NewAggregate(errs)
}

// inSendingOrder puts the follow-ups last. Otherwise the order is random, so that writes which
// hang cannot use up the time of every pass.
func inSendingOrder(writes []write) []write {
	var changes, followUps []write
	for _, i := range rand.Perm(len(writes)) {
		if writes[i].isFollowUp {
			followUps = append(followUps, writes[i])
		} else {
			changes = append(changes, writes[i])
		}
	}
	return append(changes, followUps...)
}

func (p *pass) send(ctx context.Context, w write) error {
	switch {
	case w.delete:
		return client.IgnoreNotFound(p.Client.Delete(ctx, w.object, client.Preconditions{UID: &w.object.UID}))
	case w.object.ResourceVersion == "":
		return p.creations.create(ctx, p.Client, w.object)
	}
	// One empty entry turns the tracking of fields off, which makes every later write cheaper. Nobody applies a ClusterAddon.
	w.object.ManagedFields = []metav1.ManagedFieldsEntry{{}}
	return client.IgnoreNotFound(p.Client.Update(ctx, w.object))
}

// creations has the ClusterAddons that were created, and that the cache has yet to show.
type creations struct{ unseen *cache.Expiring }

func newCreations() creations { return creations{unseen: cache.NewExpiring()} }

// create refuses a second creation without a request.
func (c creations) create(ctx context.Context, hub client.Writer, clusterAddon *v1alpha1.ClusterAddon) error {
	key := client.ObjectKeyFromObject(clusterAddon)
	if _, isUnseen := c.unseen.Get(key); isUnseen {
		return apierrors.NewAlreadyExists(clusterAddonResource, key.Name)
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
