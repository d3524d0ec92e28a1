package main

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/test/fakecluster"
)

func TestOnlyTheRepairOfAProbeIsLeftOutOfTheWrites(t *testing.T) {
	g := NewWithT(t)
	probed := &fakecluster.Cluster{Name: "probed"}
	other := &fakecluster.Cluster{Name: "other"}
	repair := fakecluster.Write{Program: "fleetwright", Name: "run1-0", Created: true}

	var f simulatedFleet
	f.prober.aimAt("run1")
	sent := f.prober.send(probed)
	g.Expect(f.prober.send(probed)).To(BeEmpty())

	f.recordWrite(other, repair)
	f.recordWrite(probed, fakecluster.Write{Program: "fleetwright", Name: "run1-1", Created: true})
	f.recordWrite(probed, fakecluster.Write{Program: "fleetwright", Name: "run1-0"})
	g.Expect(sent[0].repairedAt).To(BeZero())
	g.Expect(f.workloadWrites.Load()).To(BeEquivalentTo(3))

	f.recordWrite(probed, repair)
	g.Expect(sent[0].repairedAt).NotTo(BeZero())
	g.Expect(f.workloadWrites.Load()).To(BeEquivalentTo(3))

	f.recordWrite(probed, repair)
	g.Expect(f.workloadWrites.Load()).To(BeEquivalentTo(4))

	inventory := fakecluster.Write{Program: "fleetwright", Name: "fleetwright-inventory-manifestbundle-run1"}
	f.recordWrite(probed, inventory)
	f.recordWrite(probed, inventory)
	g.Expect(f.workloadWrites.Load()).To(BeEquivalentTo(4))
	f.recordWrite(probed, inventory)
	f.recordWrite(other, inventory)
	g.Expect(f.workloadWrites.Load()).To(BeEquivalentTo(6))
}
