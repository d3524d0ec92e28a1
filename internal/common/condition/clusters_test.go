package condition

import (
	"fmt"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func TestNotesAreTheWorstClustersInOrder(t *testing.T) {
	g := NewWithT(t)
	phases := []Phase{Ready, Unknown, Progressing, Progressing, Stalled}
	reasons := []string{v1alpha1.WaitingForWaveReason, v1alpha1.ProgressingReason, v1alpha1.ClusterAheadReason}
	var clusters Clusters
	for i := range 100 {
		clusters = append(clusters, ClusterState{Cluster: fmt.Sprint(i * 37 % 100), State: State{Phase: phases[i%5], Reason: reasons[i%3]}})

		var want []v1alpha1.ClusterNote
		for _, cluster := range slices.SortedFunc(slices.Values(clusters), worstFirst) {
			if cluster.Phase != Ready && len(want) < v1alpha1.MaxClusterNotes {
				want = append(want, v1alpha1.ClusterNote{Cluster: cluster.Cluster, Reason: cluster.Reason})
			}
		}
		g.Expect(clusters.Notes()).To(Equal(want))
	}
}
