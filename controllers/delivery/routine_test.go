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
	"github.com/fleetwright/fleetwright/internal/hub/fair"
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
	r := newRoutine(clocktesting.NewFakeClock(time.Now()))
	priorityOf := func(request ctrl.Request) fair.Priority {
		if r.take(request) {
			return fair.Low
		}
		return fair.High
	}
	newQueue := fair.NewPriorityQueue(func(request ctrl.Request) string { return request.Namespace }, priorityOf)
	queue := newQueue("", workqueue.DefaultTypedControllerRateLimiter[ctrl.Request]())
	defer queue.ShutDown()
	other := ctrl.Request{NamespacedName: client.ObjectKey{Name: "other"}}
	canary := ctrl.Request{NamespacedName: client.ObjectKey{Name: "canary"}}

	onEdit := r.handler(func(context.Context, client.Object) []ctrl.Request { return []ctrl.Request{other, canary} })
	onEdit.Update(t.Context(), event.UpdateEvent{ObjectOld: &v1alpha1.NodeAgent{}, ObjectNew: &v1alpha1.NodeAgent{}}, queue)
	queue.Add(canary)

	g.Expect(queue.Len()).To(Equal(2))
	first, _ := queue.Get()
	g.Expect(first).To(Equal(canary))
}
