package controllers_test

import (
	"fmt"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/memoryhub"
)

// newFailingFleet has clusters of five nodes. One node has failed in every other cluster.
func newFailingFleet(b *testing.B, clusters int) *repairFleet {
	b.Helper()
	f := newRepairFleet(b, clusters)
	for i, cluster := range f.clusters {
		failed := i % 2
		f.addMachines(cluster, 5, failed)
		if failed > 0 {
			f.openIncidents(cluster)
		}
	}
	f.expectWaiting(clusters / 2)
	return f
}

func BenchmarkFailuresAcrossTheFleet(b *testing.B) {
	memoryhub.AtEachSize(b, "BudgetRound", func(b *testing.B, clusters int) {
		f := newFailingFleet(b, clusters)
		f.run(f.budget, f.policy)
		f.measure(f.budget, f.policy)
	})
	memoryhub.AtEachSize(b, "PolicySummary", func(b *testing.B, clusters int) {
		f := newFailingFleet(b, clusters)
		f.measure(f.summary, f.policy)
	})
	memoryhub.AtEachSize(b, "PolicySummaryAmongTenants", func(b *testing.B, clusters int) {
		f := newFailingFleet(b, clusters)
		for _, cluster := range f.clusters {
			f.Add(&v1alpha1.RemediationPolicy{ObjectMeta: metav1.ObjectMeta{Namespace: cluster.Namespace, Name: "own"}})
		}
		f.measure(f.summary, f.policy)
	})
}

// BenchmarkFailuresInOneCluster has a cluster whose nodes have all failed.
func BenchmarkFailuresInOneCluster(b *testing.B) {
	for _, failed := range []int{200, 2000} {
		run := func(name string, measure func(f *repairFleet)) {
			b.Run(fmt.Sprintf("%s/%d", name, failed), func(b *testing.B) {
				b.ReportAllocs()
				f := newRepairFleet(b, 1)
				f.addMachines(f.clusters[0], failed, failed)
				measure(f)
			})
		}
		run("HealthOpensIncidents", func(f *repairFleet) { f.measure(f.health, f.clusters[0]) })
		run("HealthAgain", func(f *repairFleet) {
			f.openIncidents(f.clusters[0])
			f.measure(f.health, f.clusters[0])
		})
		run("Repair", func(f *repairFleet) {
			f.openIncidents(f.clusters[0])
			f.expectWaiting(failed)
			f.measure(f.repair, f.clusters[0])
		})
	}
}
