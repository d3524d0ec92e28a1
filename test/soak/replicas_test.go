package soak

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// It is not parallel, because a cluster that answers late would cost the writes that it counts.
func TestReplicasShareTheFleet(t *testing.T) {
	f := startFleet(t)
	for _, step := range []struct {
		name string
		run  func()
	}{
		{"scaling up, a clean stop and a killed leader cost no writes", f.testHandoversWriteNothing},
		{"the policy shows a cluster that another replica cannot reach", f.testPolicyShowsOthersClusters},
		{"a paused leader writes nothing when it goes on", f.testPausedLeader},
		{"buckets that nobody works on are reported", f.testUnservedBuckets},
	} {
		t.Log(time.Now().Format(time.TimeOnly), step.name)
		step.run()
	}
	f.expectPromisesKept()
}

func (f *fleet) testHandoversWriteNothing() {
	f.Eventually(f.clusterAddons).Should(HaveEach(HaveField("Spec.Change", BeNil())))
	f.awaitNoWrites()
	writesBefore := f.countWrites()

	f.addReplica()
	f.addReplica()
	f.awaitEachClusterConnectedOnce()

	// The first replica serves the webhooks, so another must lead before the leader is killed.
	first := f.sandbox.Manager
	f.must(first.Terminate(f.ctx))
	f.Expect(f.replicaLeases()).To(HaveLen(2))
	leader := f.leader()
	f.must(first.Recover(f.ctx, managerFlags...))
	f.awaitEachClusterConnectedOnce()

	before := f.bucketLeases()
	killedAt := time.Now()
	leader.Kill()
	f.awaitEachClusterConnectedOnce()
	f.t.Log("The killed leader's clusters were connected again after", time.Since(killedAt).Round(time.Second))
	f.Expect(f.replicaLeases()).To(HaveLen(2))
	f.expectSurvivorsKeptTheirBuckets(before)

	f.leader()
	f.awaitNoWrites()
	f.Expect(f.countWrites()).To(Equal(writesBefore))
}

func (f *fleet) expectSurvivorsKeptTheirBuckets(before map[string]coordinationv1.LeaseSpec) {
	survivors := f.replicaLeases()
	after := f.bucketLeases()
	kept := 0
	for name, spec := range before {
		if slices.Contains(survivors, *spec.HolderIdentity) {
			f.Expect(after[name]).To(Equal(spec), name)
			kept++
		}
	}
	f.Expect(kept).To(BeNumerically(">", shard.Buckets/2))
}

func (f *fleet) testPolicyShowsOthersClusters() {
	// Two replicas run, so one of these clusters is not the leader's.
	byHolder := map[string]*cluster{}
	buckets := f.bucketLeases()
	for _, c := range f.clusters[1:] {
		byHolder[*buckets[shard.BucketOf(c.ObjectKey).LeaseName()].HolderIdentity] = c
	}
	f.Expect(byHolder).To(HaveLen(2))

	for _, c := range byHolder {
		c.simulated.SetFault(fakecluster.Partitioned)
	}
	for _, c := range byHolder {
		f.Eventually(f.policyNotes).Should(ContainElement(And(
			HaveField("Cluster", c.String()),
			HaveField("Reason", v1alpha1.ClusterUnreachableReason),
			HaveField("Message", ContainSubstring("No verdicts")),
		)))
		c.simulated.SetFault(fakecluster.None)
	}
	f.awaitConvergence()
}

func (f *fleet) testPausedLeader() {
	first := f.sandbox.Manager
	if f.leader() == first {
		f.must(first.Terminate(f.ctx))
		f.leader()
		f.must(first.Recover(f.ctx, managerFlags...))
		f.awaitShares()
	}
	paused := f.leader()

	// It stops in the middle of a release, and the fleet goes on to the next without it.
	f.publishRelease()
	f.sleepUpTo(300 * time.Millisecond)
	f.must(paused.Freeze(true))
	f.failNodesBeyondBudget()
	f.publishRelease()
	f.awaitConvergence()
	f.Eventually(f.clusterAddons).Should(HaveEach(HaveField("Spec.Change", BeNil())))
	f.awaitNoWrites()

	writesBefore := f.countWorkloadWrites()
	f.must(paused.Freeze(false))
	f.Eventually(paused.HasExited).Should(BeTrue())
	f.awaitEachClusterConnectedOnce()
	f.Expect(f.countWorkloadWrites()).To(Equal(writesBefore))
}

func (f *fleet) testUnservedBuckets() {
	stop := f.joinWithoutWorking()
	unserved := func() (float64, error) { return f.sandbox.Manager.Gauge(f.ctx, "fleetwright_buckets_unserved") }
	f.Eventually(unserved).Should(BeEquivalentTo(shard.Buckets / 2))
	f.Eventually(f.policyNotes).Should(ContainElement(HaveField("Reason", v1alpha1.NoReplicaReason)))
	f.Eventually(func(g Gomega) {
		var bundle v1alpha1.ManifestBundle
		g.Expect(f.sandbox.Hub.Get(f.ctx, keyOf("app"), &bundle)).To(Succeed())
		g.Expect(bundle.Status.NotReady).To(ContainElement(HaveField("Reason", v1alpha1.NoReplicaReason)))
		g.Expect(bundle.Status.Clusters.Unknown).NotTo(BeZero())
	}).Should(Succeed())

	stop()
	f.awaitConvergence()
	f.Eventually(unserved).Should(BeZero())
}

// joinWithoutWorking renews a replica's Lease, and takes no bucket. The result deletes that Lease.
func (f *fleet) joinWithoutWorking() (stop func()) {
	lease := &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultManagerNamespace, Name: "fleetwright-replica-stuck"}}
	f.must(f.sandbox.Hub.Create(f.ctx, lease))
	ctx, cancel := context.WithCancel(f.ctx)
	go wait.UntilWithContext(ctx, func(ctx context.Context) {
		renewal := fmt.Appendf(nil, `{"spec":{"renewTime":%q}}`, time.Now().UTC().Format(metav1.RFC3339Micro))
		_ = f.sandbox.Hub.Patch(ctx, lease.DeepCopy(), client.RawPatch(types.MergePatchType, renewal)) // The next one may do.
	}, time.Second)
	return func() {
		cancel()
		f.must(f.sandbox.Hub.Delete(f.ctx, lease))
	}
}

func (f *fleet) awaitEachClusterConnectedOnce() {
	f.t.Helper()
	f.awaitShares()
	f.Eventually(func(g Gomega) {
		var connected []float64
		for _, replica := range f.sandbox.Replicas() {
			values, err := replica.Metric(f.ctx, "fleetwright_cluster_connected")
			g.Expect(err).NotTo(HaveOccurred())
			connected = append(connected, values...)
		}
		g.Expect(connected).To(And(HaveLen(len(f.clusters)), HaveEach(1.0)))
	}).Should(Succeed())
}

// leader waits until a replica leads.
func (f *fleet) leader() *sandbox.Manager {
	var leader *sandbox.Manager
	f.Eventually(func() bool {
		for _, replica := range f.runningReplicas() {
			leads, _ := replica.Gauge(f.ctx, "fleetwright_leader")
			if leads == 1 {
				leader = replica
			}
		}
		return leader != nil
	}).Should(BeTrue())
	return leader
}

func (f *fleet) leases() []coordinationv1.Lease {
	var list coordinationv1.LeaseList
	f.must(f.sandbox.Hub.List(f.ctx, &list, client.InNamespace(v1alpha1.DefaultManagerNamespace)))
	return list.Items
}

func (f *fleet) replicaLeases() []string {
	var names []string
	for _, lease := range f.leases() {
		if shard.IsReplicaLease(&lease) {
			names = append(names, lease.Name)
		}
	}
	return names
}

func (f *fleet) bucketLeases() map[string]coordinationv1.LeaseSpec {
	specs := map[string]coordinationv1.LeaseSpec{}
	for _, lease := range f.leases() {
		if shard.IsBucketLease(&lease) {
			specs[lease.Name] = lease.Spec
		}
	}
	return specs
}

func (f *fleet) clusterAddons() ([]v1alpha1.ClusterAddon, error) {
	var list v1alpha1.ClusterAddonList
	err := f.sandbox.Hub.List(f.ctx, &list)
	return list.Items, err
}

func (f *fleet) policyNotes() ([]v1alpha1.ClusterNote, error) {
	var policy v1alpha1.RemediationPolicy
	err := f.sandbox.Hub.Get(f.ctx, keyOf("fleet"), &policy)
	return policy.Status.NotReady, err
}

// awaitNoWrites waits until Fleetwright has written nothing for three seconds.
func (f *fleet) awaitNoWrites() {
	last := -1
	f.Eventually(func() bool {
		previous := last
		last = f.countWrites()
		return last == previous
	}).WithPolling(3 * time.Second).Should(BeTrue())
}

// countWrites counts Fleetwright's writes to the clusters and the hub, apart from Leases and events.
func (f *fleet) countWrites() int {
	return f.countWorkloadWrites() + f.countAuditedWrites(f.sandbox.Hub)
}

func (f *fleet) countWorkloadWrites() int {
	return int(f.monitor.writes.Load()) + f.countAuditedWrites(f.realCluster().Server)
}

func (f *fleet) countAuditedWrites(server *testenv.APIServer) int {
	writes, err := server.Writes()
	f.must(err)
	return len(slices.DeleteFunc(writes, func(write testenv.Write) bool {
		// A scrape of the metrics is authorised by reviews, which store nothing.
		isReview := strings.HasSuffix(write.Resource, "reviews")
		return write.Program != "fleetwright" || write.Resource == "events" || isReview
	}))
}
