package rollout

import (
	"testing"
	"testing/synctest"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

func TestANamespaceThatIsParsingFreesTheWorkerAndHoldsUpNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		r := &Reconciler{parsing: fair.NewLimiter(parsingCapacity)}
		passIn := func(namespace string) *pass {
			return &pass{Reconciler: r, ref: v1alpha1.AddonReference{Namespace: namespace}}
		}
		g.Expect(passIn("busy").takeTurn(t.Context(), largeWeight)).NotTo(BeNil())

		waiting := passIn("busy")
		g.Expect(waiting.takeTurn(t.Context(), largeWeight)).Error().To(MatchError(errNamespaceBusy))
		g.Expect(waiting.retryAfter).To(BeNumerically(">", 0))
		g.Expect(passIn("busy").takeTurn(t.Context(), smallWeight)).NotTo(BeNil())
		g.Expect(passIn("other").takeTurn(t.Context(), largeWeight)).NotTo(BeNil())
	})
}
