package delivery

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
	clocktesting "k8s.io/utils/clock/testing"
	ctrl "sigs.k8s.io/controller-runtime"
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

	r.mark([]ctrl.Request{request})
	g.Expect(r.take(request)).To(BeTrue())
	g.Expect(r.take(request)).To(BeFalse())

	clock.Step(wait - time.Minute)
	g.Expect(r.take(request)).To(BeTrue(), "the resync")
	g.Expect(r.take(request)).To(BeFalse(), "an event while the resync waits")
}
