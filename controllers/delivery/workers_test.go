package delivery

import (
	"context"
	"testing"

	. "github.com/onsi/gomega"
	ctrl "sigs.k8s.io/controller-runtime"
)

func TestASlowPassIsCancelledOnlyForAnotherGoal(t *testing.T) {
	g := NewWithT(t)
	request := ctrl.Request{}
	var slow slowPasses
	g.Expect(slow.notify(request, goal{revision: "first"})).To(BeFalse())

	cancelled := false
	slow.add(request, &runningPass{goal: goal{revision: "first"}, cancel: func() { cancelled = true }})
	g.Expect(slow.notify(request, goal{revision: "first"})).To(BeTrue())
	g.Expect(cancelled).To(BeFalse())

	g.Expect(slow.notify(request, goal{revision: "second"})).To(BeTrue())
	g.Expect(cancelled).To(BeTrue())
	g.Expect(slow.remove(request)).To(BeTrue(), "the events that came meanwhile need another pass")
}

func TestAPanicEndsAPassWithAnError(t *testing.T) {
	running := startPass(t.Context(), goal{}, func(context.Context) (ctrl.Result, error) { panic("broken") })
	<-running.done
	NewWithT(t).Expect(running.err).To(MatchError(HavePrefix("panic: broken")))
}
