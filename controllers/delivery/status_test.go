package delivery

import (
	"context"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/tools/events"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// stalledHub counts the writes of a status, and answers none until it is told to.
type stalledHub struct {
	client.Client
	writer *stalledStatusWriter
}

func (h stalledHub) Status() client.SubResourceWriter { return h.writer }

type stalledStatusWriter struct {
	client.SubResourceWriter
	requests atomic.Int32
	answer   chan struct{}
}

func (w *stalledStatusWriter) Update(context.Context, client.Object, ...client.SubResourceUpdateOption) error {
	w.requests.Add(1)
	<-w.answer
	return nil
}

func TestASlowHubGetsFewStatusesAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		const passesPerNamespace = 100
		writer := &stalledStatusWriter{answer: make(chan struct{})}
		r := &Reconciler{
			Client:       inputs.NewClient(stalledHub{writer: writer}, nil, clock.RealClock{}),
			Clock:        clock.RealClock{},
			Events:       &events.FakeRecorder{},
			statusWrites: newStatusLimit(),
		}
		ready := condition.Ready.Because(v1alpha1.ReadyReason, "It is ready")

		var running sync.WaitGroup
		for namespaces := 1; namespaces <= 10; namespaces++ {
			for range passesPerNamespace {
				p := &pass{reconciler: r, clusterAddon: &v1alpha1.ClusterAddon{}, stored: &v1alpha1.ClusterAddon{}}
				p.request.Namespace = strconv.Itoa(namespaces)
				running.Go(func() { g.Expect(p.writeStatus(t.Context(), ready)).To(Succeed()) })
			}
			synctest.Wait()
			g.Expect(writer.requests.Load()).To(BeEquivalentTo(min(namespaces*statusWritesPerNamespace, statusWritesInAll)))
		}

		close(writer.answer)
		running.Wait()
		g.Expect(writer.requests.Load()).To(BeEquivalentTo(10 * passesPerNamespace))
	})
}
