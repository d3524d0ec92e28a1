package budget

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// BenchmarkAdmit has open incidents that all await admission.
func BenchmarkAdmit(b *testing.B) {
	stages := []struct {
		name string
		// perCluster is how many of a cluster's ten nodes have failed.
		perCluster int
	}{
		{name: "WaitingForBudget", perCluster: 1},
		{name: "BehindBreakers", perCluster: 10},
	}
	for _, stage := range stages {
		for _, incidents := range []int{1000, 10000} {
			b.Run(fmt.Sprintf("%s/%d", stage.name, incidents), func(b *testing.B) {
				f := newFixture(NewWithT(b), "")
				f.nodes[LevelTotal] = 100 * incidents
				for i := range incidents {
					f.open(fmt.Sprint("cluster-", i/stage.perCluster), v1alpha1.ActionCordon, v1alpha1.ActionDrain, v1alpha1.ActionReplace)
				}
				b.ReportAllocs()
				for b.Loop() {
					Admit(f.fleet)
				}
			})
		}
	}
}
