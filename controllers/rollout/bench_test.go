package rollout

import (
	"encoding/json"
	"testing"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/memoryhub"
)

// benchStages each bring a fleet to the state in which its passes are timed.
var benchStages = []struct {
	name    string
	arrange func(*benchFleet)
}{
	{"FirstInstall", (*benchFleet).pass},
	{"Converged", (*benchFleet).install},
	{"Update", func(f *benchFleet) {
		f.install()
		f.update(v1alpha1.FailureHalt)
		f.expect("updates", len(f.record().Spec.Progress.Updating) > 0)
	}},
	{"MassFailure", func(f *benchFleet) {
		f.install()
		f.update(v1alpha1.FailureContinue)
		for range 3 {
			f.timeOut()
		}
	}},
	{"Rollback", func(f *benchFleet) {
		f.install()
		f.update(v1alpha1.FailureRollback)
		f.timeOut()
	}},
	{"Removal", func(f *benchFleet) {
		f.install()
		f.edit(func(spec *v1alpha1.NodeAgentSpec) {
			spec.ClusterSelector.MatchLabels = map[string]string{"env": "none"}
		})
		f.expect("removals", f.agent().Status.Clusters.Removing > 0)
	}},
	{"Dependant", func(f *benchFleet) {
		f.install()
		dependency := f.ref
		dependant := f.addAgent("dependant", dependency.Name)
		f.ref = dependant
		f.install()
		f.ref = dependency
		f.update(v1alpha1.FailureHalt)
		f.ref = dependant
		f.update(v1alpha1.FailureHalt)
	}},
}

// BenchmarkPass times the pass that one cluster's event brings. It also gives the sizes of what rollout stores.
func BenchmarkPass(b *testing.B) {
	for _, stage := range benchStages {
		memoryhub.AtEachSize(b, stage.name, func(b *testing.B, clusters int) {
			f := newBenchFleet(b, clusters)
			stage.arrange(f)
			f.pass()
			f.DropWrites = true
			for b.Loop() {
				f.pass()
			}
			b.ReportMetric(f.sizeOf(f.record()), "record-bytes")
			b.ReportMetric(f.sizeOf(f.agent().Status), "status-bytes")
		})
	}
}

// BenchmarkClusterAddonEvent times finding the add-ons that a new spec of one ClusterAddon concerns.
func BenchmarkClusterAddonEvent(b *testing.B) {
	f := newBenchFleet(b, 1)
	f.install()
	clusterAddon := &f.clusterAddons()[0]
	b.ReportAllocs()
	for b.Loop() {
		f.reconciler.readersOfStatus(b.Context(), clusterAddon)
		f.reconciler.readersOfSpec(b.Context(), clusterAddon)
	}
}

func (f *benchFleet) sizeOf(object any) float64 {
	text, err := json.Marshal(object)
	f.Must(err)
	return float64(len(text))
}
