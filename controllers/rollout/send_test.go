package rollout

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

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

// withSlowHub gives a fleet that takes a minute to get its ClusterAddons, on synctest's clock.
func withSlowHub(t *testing.T, test func(g *WithT, f *benchFleet, clusters int)) {
	synctest.Test(t, func(t *testing.T) {
		const clusters = 60 * concurrentWrites
		f := newBenchFleet(t, clusters)
		f.createWith(func(object client.Object) error {
			time.Sleep(time.Second)
			return f.Create(t.Context(), object)
		})
		test(NewWithT(t), f, clusters)
	})
}

func TestAnAddonHasAStatusLongBeforeASlowHubHasAllItsClusterAddons(t *testing.T) {
	withSlowHub(t, func(g *WithT, f *benchFleet, clusters int) {
		began := time.Now()
		f.pass()
		g.Expect(time.Since(began)).To(BeNumerically("<=", sendingTime+time.Second))
		g.Expect(f.agent().Status.Clusters.Progressing).To(BeEquivalentTo(clusters))
		g.Expect(f.agent().Status.Conditions).NotTo(ContainElement(HaveField("Reason", v1alpha1.HubErrorReason)))

		for range time.Minute / sendingTime {
			f.pass()
		}
		g.Expect(f.clusterAddons()).To(HaveLen(clusters))
	})
}

func TestASuspensionStopsTheWritesToASlowHub(t *testing.T) {
	withSlowHub(t, func(g *WithT, f *benchFleet, clusters int) {
		f.pass()
		written := len(f.clusterAddons())
		g.Expect(written).To(BeNumerically("<", clusters/2))

		f.edit(func(spec *v1alpha1.NodeAgentSpec) { spec.Suspend = true })
		g.Expect(f.clusterAddons()).To(HaveLen(written))
	})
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

func TestFollowUpsAreSentLast(t *testing.T) {
	planned := []write{{cluster: "a", isFollowUp: true}, {cluster: "b"}, {cluster: "c", isFollowUp: true}, {cluster: "d", delete: true}}
	sent := inSendingOrder(planned)
	NewWithT(t).Expect(sent[:2]).To(ConsistOf(planned[1], planned[3]))
	NewWithT(t).Expect(sent[2:]).To(ConsistOf(planned[0], planned[2]))
}
