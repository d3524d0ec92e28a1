package soak

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/fakecluster"
)

const faultsPerChart = 4

type fault struct {
	name   string
	inject func()
}

// injectFaults shuffles the faults for each round, so every fault comes once before any comes again.
// A release goes before each fault, so that the fault finds the manager busy. The chart is
// upgraded less often, so that some of its versions get past the canary.
func (f *fleet) injectFaults(length time.Duration, faults []fault) {
	counts := map[string]int{}
	deadline := time.Now().Add(length)

	for n := 0; n < len(faults) || time.Now().Before(deadline); n++ {
		position := n % len(faults)
		if position == 0 {
			f.random.Shuffle(len(faults), reflect.Swapper(faults))
		}

		f.publishRelease()
		if n%faultsPerChart == 0 {
			f.upgradeChart()
		}
		f.sleepUpTo(300 * time.Millisecond)
		faults[position].inject()
		counts[faults[position].name]++
		f.sleepUpTo(time.Second)
		f.keepManagerRunning()
	}

	for _, name := range slices.Sorted(maps.Keys(counts)) {
		f.t.Logf("%3d × %s", counts[name], name)
	}
}

func (f *fleet) sleepUpTo(longest time.Duration) {
	time.Sleep(time.Duration(f.random.Int64N(int64(longest))))
}

func (f *fleet) pick(clusters []*cluster) *cluster {
	return clusters[f.random.IntN(len(clusters))]
}

func (f *fleet) pickSimulated() *cluster {
	return f.pick(f.clusters[1:])
}

func (f *fleet) pickWithoutMachines() *cluster {
	return f.pick(f.clusters[clustersWithMachines:])
}

func (f *fleet) hubFaults() []fault {
	return []fault{
		{"kill -9 of the first replica", f.killFirstReplica},
		{"restart of the hub's API server", func() { f.must(f.sandbox.Hub.Restart(f.ctx)) }},
	}
}

func (f *fleet) clusterFaults() []fault {
	return []fault{
		{"restart of a workload API server", func() { f.must(f.realCluster().Server.Restart(f.ctx)) }},
		{"partition", func() { f.startOutage(fakecluster.Partitioned) }},
		{"hang", func() { f.startOutage(fakecluster.Hung) }},
		{"429s", func() { f.startOutage(fakecluster.Throttled) }},
		{"silent watches", func() { f.driftAfter(f.pickWithoutMachines(), silenceWatches) }},
		{"a node that fails behind a silent watch", f.failNodeBehindSilentWatch},
		{"expired resource versions", func() { f.driftAfter(f.pickSimulated(), (*fakecluster.Cluster).ExpireVersions) }},
		{"rotated credentials", f.rotateCredentials},
		{"a Cluster deleted and made again", f.recreateCluster},
		{"more failed nodes than the budget allows", f.failNodesBeyondBudget},
	}
}

func (f *fleet) killFirstReplica() {
	f.sandbox.Manager.Kill()
	f.must(f.sandbox.Manager.Recover(f.ctx, managerFlags...))
}

// startOutage returns at once, so the next faults come while the outage lasts.
func (f *fleet) startOutage(kind fakecluster.Fault) {
	victim := f.pickSimulated().simulated
	length := time.Duration(2+f.random.IntN(8)) * time.Second

	victim.SetFault(kind)
	time.AfterFunc(length, func() { victim.SetFault(fakecluster.None) })
}

// driftAfter deletes an object just after a cluster's watches have been broken. No release
// is under way meanwhile, since a release would bring the object back without any watch.
func (f *fleet) driftAfter(c *cluster, breakWatches func(*fakecluster.Cluster)) {
	f.awaitConfigMaps(c, f.configMapNames()...)

	breakWatches(c.simulated)
	c.simulated.Wipe("kept-0")
	f.awaitConfigMaps(c, "kept-0")
}

func (f *fleet) awaitConfigMaps(c *cluster, names ...string) {
	f.Eventually(func(g Gomega) {
		f.keepManagerRunning()
		for _, name := range names {
			var found corev1.ConfigMap
			g.Expect(c.Server.Get(f.ctx, keyOf(name), &found)).To(Succeed())
			g.Expect(found.Data).To(HaveKeyWithValue("release", strconv.Itoa(f.release)))
		}
	}).Should(Succeed(), c.Name)
}

func kubeconfigSecret(c *cluster) *corev1.Secret {
	return &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: c.Name + "-kubeconfig"}}
}

func (f *fleet) rotateCredentials() {
	c := f.pickWithoutMachines()
	c.simulated.RotateToken()

	secret := kubeconfigSecret(c)
	patch := client.MergeFrom(secret.DeepCopy())
	secret.Data = map[string][]byte{"value": testenv.Kubeconfig(c.simulated.Config())}
	f.retry(func() error { return f.sandbox.Hub.Patch(f.ctx, secret.DeepCopy(), patch) })
}

// recreateCluster replaces a cluster by a new, empty cluster. Half of the time, the name stays.
func (f *fleet) recreateCluster() {
	hub := f.sandbox.Hub
	old := f.pickWithoutMachines()
	f.clusters = slices.DeleteFunc(f.clusters, func(c *cluster) bool { return c == old })
	old.simulated.Close()

	object := &clusterv1.Cluster{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: old.Name}}
	f.retry(func() error { return client.IgnoreNotFound(hub.Delete(f.ctx, object)) })
	f.must(client.IgnoreNotFound(hub.Delete(f.ctx, kubeconfigSecret(old))))
	f.Eventually(func() error { return hub.Get(f.ctx, old.ObjectKey, object) }).Should(Satisfy(apierrors.IsNotFound))

	name := old.Name
	if f.random.IntN(2) == 1 {
		name += "x"
	}
	f.addSimulatedCluster(name)
}

// silenceWatches spares Cluster API's watches, which would never recover.
func silenceWatches(c *fakecluster.Cluster) {
	c.SilenceWatches("fleetwright")
}

func (f *fleet) failNodeBehindSilentWatch() {
	c := f.pick(f.clusters[1:clustersWithMachines])
	silenceWatches(c.simulated)
	f.failNodes(c, 1)
}

// failNodesBeyondBudget exceeds the fleet's budget, and also the budget of one cluster.
func (f *fleet) failNodesBeyondBudget() {
	pools := f.clusters[:clustersWithMachines]
	losesTwo := f.pick(pools)

	for _, c := range pools {
		if c == losesTwo {
			f.failNodes(c, 2)
		} else {
			f.failNodes(c, 1)
		}
	}
}

// failNodes returns the names of the nodes that it has failed. It fails nodes only in a pool that
// is whole, so fewer may fail than the log's counts suggest.
func (f *fleet) failNodes(c *cluster, count int) []string {
	var workers []string
	for _, machine := range f.machinesOf(c) {
		isWorker := metav1.HasLabel(machine.ObjectMeta, clusterv1.MachineDeploymentNameLabel)
		if isWorker && f.isWorking(machine) {
			workers = append(workers, machine.Name)
		}
	}

	// An open incident may wait for a replacement. If that Machine failed, the pool would rightly back off.
	if len(workers) < poolSize || f.hasOpenIncident(c) {
		return nil
	}

	f.random.Shuffle(len(workers), reflect.Swapper(workers))
	victims := workers[:count]
	for _, name := range victims {
		f.failed.Insert(name)
		f.retry(func() error { return testenv.FailNode(f.ctx, c.Server, name) })
	}
	return victims
}
