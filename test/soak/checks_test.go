package soak

import (
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// awaitConvergence looks at the clusters themselves, and then at what the hub says about them.
func (f *fleet) awaitConvergence() {
	f.t.Helper()
	startedAt := time.Now()

	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		for _, c := range f.clusters {
			f.expectCurrentRelease(g, c)
			f.expectCurrentChart(g, c)
			g.Expect(f.hasOpenIncident(c)).To(BeFalse(), c.Name)
		}
		for _, c := range f.clusters[:clustersWithMachines] {
			g.Expect(f.machinesOf(c)).To(And(HaveLen(poolSize+1), HaveEach(Satisfy(f.isWorking))), c.Name)
		}
		f.expectReadyOnHub(g)
	}).Should(Succeed())

	for _, c := range f.clusters {
		f.expectSamePassword(c)
	}
	f.t.Log("Converged in", time.Since(startedAt).Round(time.Second))
}

func (f *fleet) expectCurrentRelease(g Gomega, c *cluster) {
	var found corev1.ConfigMapList
	g.Expect(c.Server.List(f.ctx, &found, client.MatchingLabels{v1alpha1.SlotLabel: "app"})).To(Succeed())

	names := f.configMapNames()
	g.Expect(found.Items).To(HaveLen(len(names)), c.Name)
	g.Expect(found.Items).To(HaveEach(HaveField("Name", BeElementOf(names))), c.Name)
	g.Expect(found.Items).To(HaveEach(HaveField("Data", HaveKeyWithValue("release", strconv.Itoa(f.release)))), c.Name)
}

func (f *fleet) expectReadyOnHub(g Gomega) {
	var bundle v1alpha1.ManifestBundle
	g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf("app"), &bundle)).To(Succeed())
	var policy v1alpha1.RemediationPolicy
	g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf("fleet"), &policy)).To(Succeed())
	chart := f.chartAddon(g)

	expectReady(g, bundle.Status.Conditions, bundle.Generation)
	expectReady(g, policy.Status.Conditions, policy.Generation)
	expectReady(g, chart.Status.Conditions, chart.Generation)
	g.Expect(bundle.Status.Clusters.Ready).To(BeEquivalentTo(len(f.clusters)))
	g.Expect(chart.Status.Clusters.Ready).To(BeEquivalentTo(len(f.clusters)))
}

func expectReady(g Gomega, conditions []metav1.Condition, generation int64) {
	state, _ := condition.Get(conditions, generation)
	g.Expect(state.Phase).To(Equal(condition.Ready), state.Message)
}

// expectPromisesKept is for a fleet that has converged.
func (f *fleet) expectPromisesKept() {
	f.expectNothingLeftOver()
	f.expectNothingWronglyRemoved()
	f.awaitStandbys(usualStandbyDelay)
	f.expectStandbyIdleOtherwise()
	f.expectNoViolations()
}

func (f *fleet) expectNothingLeftOver() {
	const addons = 2
	f.Eventually(f.clusterAddons).Should(And(HaveLen(addons*len(f.clusters)), HaveEach(HaveField("Spec.Change", BeNil()))))

	for _, c := range f.clusters {
		var nodes corev1.NodeList
		f.must(c.Server.List(f.ctx, &nodes))
		for _, node := range nodes.Items {
			// Cluster API leaves a deleted Machine's Node behind if its cluster does not answer for ten seconds.
			if !f.failed.Has(node.Name) {
				f.Expect(node.Spec.Unschedulable).To(BeFalse(), "%s is left cordoned", node.Name)
			}
		}
	}
}

func (f *fleet) expectNothingWronglyRemoved() {
	ourDeletions := f.deletionsIn(f.realCluster().Server, func(write testenv.Write) bool { return write.Program == "fleetwright" })
	f.Expect(ourDeletions).To(HaveEach(HaveField("Name", Satisfy(mayBeDeleted))))

	machineDeletions := f.deletionsIn(f.sandbox.Hub, func(write testenv.Write) bool { return write.Resource == "machines" })
	f.Expect(machineDeletions).To(HaveEach(HaveField("Name", BeKeyOf(f.failed))))

	failedReplacement := HaveField("Spec.Outcome", v1alpha1.OutcomeReplacementFailed)
	f.Expect(f.incidents()).NotTo(ContainElement(failedReplacement), "the test never fails a replacement")
}

// deletionsIn returns the deletions in a server's audit log that keep accepts.
func (f *fleet) deletionsIn(server *testenv.APIServer, keep func(testenv.Write) bool) []testenv.Write {
	writes, err := server.Writes()
	f.must(err)
	return slices.DeleteFunc(writes, func(write testenv.Write) bool { return write.Verb != "delete" || !keep(write) })
}

func (f *fleet) expectNoViolations() {
	f.monitor.mu.Lock()
	defer f.monitor.mu.Unlock()

	f.Expect(f.monitor.violations).To(BeEmpty())
	f.Expect(f.monitor.mostAtOnce).NotTo(BeZero(), "no repair was seen")
	f.t.Logf("%d nodes failed, and at most %d were under repair at once", f.failed.Len(), f.monitor.mostAtOnce)
}
