package rollout

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// creatingHub leaves the creation of ClusterAddons to a test.
type creatingHub struct {
	client.Client
	create func(client.Object) error
}

func (h creatingHub) Create(ctx context.Context, object client.Object, options ...client.CreateOption) error {
	if _, isClusterAddon := object.(*v1alpha1.ClusterAddon); isClusterAddon {
		return h.create(object)
	}
	return h.Client.Create(ctx, object, options...)
}

func (f *benchFleet) createWith(create func(client.Object) error) {
	f.reconciler.Client = inputs.NewClient(creatingHub{Client: f.Hub, create: create}, f.Hub, f.Clock)
}

func TestAClusterAddonThatTheCacheHasYetToShowIsCreatedOnce(t *testing.T) {
	g := NewWithT(t)
	f := newBenchFleet(t, 1)
	var requests atomic.Int32
	var created client.Object
	refusal := errors.New("refused")
	f.createWith(func(object client.Object) error {
		requests.Add(1)
		created = object
		return refusal
	})
	_, err := f.reconciler.Reconcile(t.Context(), f.ref)
	g.Expect(err).To(MatchError(refusal))

	refusal = nil
	f.pass()
	f.pass()
	g.Expect(requests.Load()).To(BeEquivalentTo(2), "a refused creation is tried again, and a good one is not")

	// The cache has shown it, and somebody has deleted it since.
	f.reconciler.creations.seen(t.Context(), event.CreateEvent{Object: created}, nil)
	f.pass()
	g.Expect(requests.Load()).To(BeEquivalentTo(3))
}
