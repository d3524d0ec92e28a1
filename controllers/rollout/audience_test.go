package rollout

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestAnEventReachesADependantOnceItsEditHasBeenSeen(t *testing.T) {
	g := NewWithT(t)
	f := newBenchFleet(t, 1)
	f.install()
	clusterAddon := &f.clusterAddons()[0]
	g.Expect(f.reconciler.readersOfStatus(t.Context(), clusterAddon)).To(ConsistOf(f.ref))

	dependant := f.addAgent("dependant", clusterAddon.Spec.Slot)
	f.reconciler.audiences.forget()
	g.Expect(f.reconciler.readersOfStatus(t.Context(), clusterAddon)).To(ConsistOf(f.ref, dependant))
}
