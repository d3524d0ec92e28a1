package soak

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/sources"
	"github.com/fleetwright/fleetwright/test/fakecluster"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

const (
	namespace         = metav1.NamespaceDefault
	simulatedClusters = 8

	// The first clusters have Machines, and are never deleted. The very first is the real cluster.
	clustersWithMachines = 3
	poolSize             = 3
	maxConcurrent        = 2
)

// managerFlags make it notice faults sooner than by default, so that a short run sees them through.
var managerFlags = []string{"--workload-timeout=3s", "--workload-probe-interval=1s", "--workload-watch-silence=4s"}

const bundleManifest = `
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {namespace: default, name: app}
spec:
  clusterSelector: {}
  slot: app
  targetNamespace: default
  sources: [{kind: ConfigMap, name: app}]
  removal: {policy: Delete, gracePeriod: 0s}
  rollout: {maxSickenedNodes: 100, settle: 1s}
`

const policyManifest = `
apiVersion: fleetwright.dev/v1alpha1
kind: RemediationPolicy
metadata: {namespace: default, name: fleet}
spec:
  clusterSelector: {}
  mode: Enforce
  reconnectGrace: 2s
  rolloutHold: 2s
  healthyFor: 2s
  standby: {after: %s}
  breaker: {minNodes: 100}
  budget:
    maxConcurrent: {total: %d, cluster: 1}
    maxPerHour: {total: 200, cluster: 200}
  rules:
    - when: {healthCheckFailed: true}
      steps: [{action: Drain}, {action: Replace}]
`

type cluster struct {
	sandbox.Cluster
	// simulated is nil for the real cluster.
	simulated *fakecluster.Cluster
	// password is what the chart made when it was installed.
	password string
}

type fleet struct {
	*WithT
	t       *testing.T
	ctx     context.Context
	sandbox *sandbox.Sandbox
	random  *rand.Rand
	monitor monitor
	gates   gates
	charts  *sources.ChartRepository

	simulatorOptions fakecluster.Options
	clusters         []*cluster
	// release counts the changes to the bundle, and chartRelease those to the chart.
	release, chartRelease int
	// failed names the Machines whose nodes the test has failed.
	failed sets.Set[string]
	// leftToStandby names the one Machine that the standby is to replace.
	leftToStandby string
	// paused has the replicas that are paused, and pauses ends when there is none.
	paused sync.Map
	pauses sync.WaitGroup
}

func keyOf(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: namespace, Name: name}
}

func (f *fleet) must(err error) {
	f.t.Helper()
	f.Expect(err).NotTo(HaveOccurred())
}

// retry is for the test's own requests, which the faults hit too.
func (f *fleet) retry(request func() error) {
	f.t.Helper()
	f.Eventually(request).Should(Succeed())
}

// startFleet returns once the fleet has converged.
func startFleet(t *testing.T) *fleet {
	f := &fleet{
		WithT:  NewWithT(t),
		t:      t,
		ctx:    t.Context(),
		random: rand.New(rand.NewPCG(*seed, 0)), //nolint:gosec // A seed must give the same faults again.
		failed: sets.New[string](),
		charts: sources.NewChartRepository(t),
	}
	f.startHub()
	watcher := f.newWatchClient()
	go f.monitor.watchBudget(f.ctx, watcher)
	f.watchForChildRaces(watcher)

	f.startClusters()
	f.publishRelease()
	f.applyOnHub([]byte(bundleManifest))
	f.applyPolicy(usualStandbyDelay)
	f.startGates()
	f.upgradeChart()
	f.awaitConvergence()
	return f
}

// applyOnHub may need the first replica's webhooks.
func (f *fleet) applyOnHub(manifest []byte) {
	f.t.Helper()
	f.retry(func() error {
		f.keepManagerRunning()
		return f.sandbox.Hub.ApplyManifest(f.ctx, manifest)
	})
}

func (f *fleet) applyPolicy(standbyDelay time.Duration) {
	f.applyOnHub(fmt.Appendf(nil, policyManifest, standbyDelay, maxConcurrent))
}

func (f *fleet) startHub() {
	dir, err := os.MkdirTemp("", "fleetwright-soak-")
	f.must(err)
	f.sandbox, err = sandbox.New(f.ctx, dir, io.Discard)
	f.must(err)
	f.t.Cleanup(func() {
		f.sandbox.Stop()
		f.reportCrashesAndRaces()
		if f.t.Failed() {
			f.t.Log("The sandbox's logs are in", dir)
			return
		}
		_ = os.RemoveAll(dir)
	})

	f.sandbox.Program = cmp.Or(*program, f.sandbox.Program)
	f.must(f.sandbox.StartHub(f.ctx))
	f.must(f.sandbox.Manager.Start(f.ctx, managerFlags...))
}

func (f *fleet) newWatchClient() client.WithWatch {
	hub := f.sandbox.Hub
	watcher, err := client.NewWithWatch(hub.Config, client.Options{Scheme: hub.Scheme(), Mapper: hub.RESTMapper()})
	f.must(err)
	return watcher
}

func (f *fleet) startClusters() {
	options, err := f.sandbox.SimulatorOptions()
	f.must(err)
	options.RoundTrip = 10 * time.Millisecond
	options.Heartbeat = 5 * time.Second
	options.Bookmarks = time.Second
	options.OnWrite = func(c *fakecluster.Cluster, write fakecluster.Write) {
		f.monitor.checkWrite(c, write)
		f.checkGatedWrite(c, write)
	}
	f.simulatorOptions = options

	server, err := f.sandbox.StartAPIServer(f.ctx, canary)
	f.must(err)
	f.register(canary, server, nil)
	for i := range simulatedClusters {
		f.addSimulatedCluster(fmt.Sprint("c", i+1))
	}

	for _, c := range f.clusters[:clustersWithMachines] {
		f.must(f.sandbox.CreateControlPlane(f.ctx, c.Cluster))
		f.must(f.sandbox.CreateWorkers(f.ctx, c.Cluster, poolSize, 0))
	}
}

func (f *fleet) addSimulatedCluster(name string) {
	simulated, err := fakecluster.New(f.ctx, name, f.simulatorOptions, name+"-a", name+"-b")
	f.must(err)
	f.t.Cleanup(simulated.Close)

	server, err := f.sandbox.Simulated(simulated)
	f.must(err)
	f.register(name, server, simulated)
}

// register creates a Cluster on the hub.
func (f *fleet) register(name string, server *testenv.APIServer, simulated *fakecluster.Cluster) {
	key := keyOf(name)
	c := &cluster{Cluster: sandbox.Cluster{ObjectKey: key, Server: server}, simulated: simulated}
	if name == canary {
		c.Labels = map[string]string{"soak": "canary"}
	}

	f.must(f.sandbox.CreateCluster(f.ctx, c.Cluster))
	f.must(f.sandbox.Initialise(f.ctx, key))
	f.clusters = append(f.clusters, c)
}

func (f *fleet) realCluster() *cluster {
	return f.clusters[0]
}

// configMapNames names the bundle's objects. Each release removes a ConfigMap and adds another.
func (f *fleet) configMapNames() []string {
	return []string{"kept-0", "kept-1", "kept-2", fmt.Sprint("passing-", f.release)}
}

func (f *fleet) publishRelease() {
	f.release++

	var objects strings.Builder
	for _, name := range f.configMapNames() {
		fmt.Fprintf(&objects, "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {release: '%d'}}\n", name, f.release)
	}
	source := fmt.Appendf(nil, "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: app}, data: {all: %q}}", &objects)
	f.applyOnHub(source)
}

// keepManagerRunning restarts the manager as a kubelet would. A leader that loses the hub for long enough exits.
func (f *fleet) keepManagerRunning() {
	if f.sandbox.Manager.HasExited() {
		f.must(f.sandbox.Manager.Recover(f.ctx, managerFlags...))
	}
}

func (f *fleet) incidents() []v1alpha1.Remediation {
	var list v1alpha1.RemediationList
	f.retry(func() error { return f.sandbox.Hub.List(f.ctx, &list) })
	return list.Items
}

func (f *fleet) hasOpenIncident(c *cluster) bool {
	return slices.ContainsFunc(f.incidents(), func(incident v1alpha1.Remediation) bool {
		return incident.Spec.ClusterName == c.Name && incident.Spec.EndedAt == nil
	})
}

func (f *fleet) machinesOf(c *cluster) []clusterv1.Machine {
	var list clusterv1.MachineList
	f.retry(func() error {
		return f.sandbox.Hub.List(f.ctx, &list, client.MatchingLabels{clusterv1.ClusterNameLabel: c.Name})
	})
	return list.Items
}

// isWorking reports whether a Machine has a Node that the test has not failed.
func (f *fleet) isWorking(machine clusterv1.Machine) bool {
	return machine.Status.NodeRef.IsDefined() && !f.failed.Has(machine.Name)
}
