package delivery

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/workqueue"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/testenv/memoryhub"
)

func TestOnlyAResyncOrAMarkedRequestIsRoutine(t *testing.T) {
	g := NewWithT(t)
	clock := clocktesting.NewFakeClock(time.Now())
	r := newRoutine(clock)
	request := ctrl.Request{}

	wait := r.untilResync(request)
	clock.Step(time.Minute)
	g.Expect(r.take(request)).To(BeFalse(), "an event")
	g.Expect(r.untilResync(request)).To(Equal(wait-time.Minute), "the queue keeps the earlier time")

	r.mark(request)
	g.Expect(r.take(request)).To(BeTrue())
	g.Expect(r.take(request)).To(BeFalse())

	clock.Step(wait - time.Minute)
	g.Expect(r.take(request)).To(BeTrue(), "the resync")
	g.Expect(r.take(request)).To(BeFalse(), "an event while the resync waits")
}

func TestTheFirstWaveOvertakesThePassesOfAnEdit(t *testing.T) {
	g := NewWithT(t)
	hub := memoryhub.New(t)
	r := &Reconciler{Client: inputs.NewClient(hub, hub, hub.Clock), routine: newRoutine(hub.Clock), engines: newEngines(hub.Clock)}
	queue := r.queueFactory(t.Context())("", workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	defer queue.ShutDown()
	other := ctrl.Request{NamespacedName: client.ObjectKey{Name: "other"}}
	canary := ctrl.Request{NamespacedName: client.ObjectKey{Name: "canary"}}

	onEdit := r.routine.handler(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{other, canary} })
	onEdit.Update(t.Context(), event.UpdateEvent{ObjectOld: &v1alpha1.NodeAgent{}, ObjectNew: &v1alpha1.NodeAgent{}}, queue)
	queue.Add(canary)

	g.Expect(queue.Len()).To(Equal(2))
	first, _ := queue.Get()
	g.Expect(first).To(Equal(canary))
}
