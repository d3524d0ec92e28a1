package rollout

import (
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/utils/clock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

func TestANamespaceThatIsParsingFreesTheWorkerAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		r := &Reconciler{Clock: clock.RealClock{}, parsing: fair.NewLimiter(parsingCapacity)}
		passIn := func(namespace string) *pass {
			return &pass{Reconciler: r, ref: v1alpha1.AddonReference{Namespace: namespace}}
		}
		g.Expect(passIn("busy").takeTurn(t.Context(), largeWeight)).NotTo(BeNil())

		waiting := passIn("busy")
		g.Expect(waiting.takeTurn(t.Context(), largeWeight)).Error().To(MatchError(errNamespaceBusy))
		g.Expect(waiting.wakeAt).To(BeTemporally(">", time.Now()))
		g.Expect(passIn("busy").takeTurn(t.Context(), smallWeight)).NotTo(BeNil())
		g.Expect(passIn("other").takeTurn(t.Context(), largeWeight)).NotTo(BeNil())
	})
}
