package delivery_test

import (
	"os"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

// newTest starts rollout and delivery for a namespace of the test's own. Its workload cluster has
// Kubernetes' controllers and no Nodes, so no pod ever starts there.
func newTest(t *testing.T) *inprocess.Test {
	t.Helper()
	return newTestOn(t, nil)
}

// newTestOn uses a private hub, or the shared hub for nil.
func newTestOn(t *testing.T, hub *inprocess.Hub) *inprocess.Test {
	t.Helper()
	f := suite.NewTest(t, inprocess.Options{Addons: true, Hub: hub, Configure: inprocess.ProbeOften})
	f.Workload = suite.Workload(t, "no-nodes")
	return f
}

// newTestWithCluster also creates the Cluster "one" in front of the workload cluster.
func newTestWithCluster(t *testing.T) (*inprocess.Test, fixture.WorkloadCluster) {
	t.Helper()
	f := newTest(t)
	return f, f.ReadyCluster("one", f.Workload)
}

// newTestWithNodes has a shared workload cluster with two Nodes, in which pods run.
func newTestWithNodes(t *testing.T) (*inprocess.Test, fixture.WorkloadCluster) {
	t.Helper()
	f := newTest(t)
	f.Workload = suite.Workload(t, "with-nodes")
	for _, name := range []string{"a", "b"} {
		f.Must(client.IgnoreAlreadyExists(f.Workload.Create(f.Ctx, fixture.NewNode(name, nil))))
	}
	return f, f.ReadyCluster("one", f.Workload)
}

// newTestWithOwnWorkload has a workload cluster to which the test may add Nodes.
func newTestWithOwnWorkload(t *testing.T) (*inprocess.Test, fixture.WorkloadCluster) {
	t.Helper()
	f := newTest(t)
	f.StartOwnWorkload()
	return f, f.ReadyCluster("one", f.Workload)
}
