package delivery_test

import (
	"os"
	"testing"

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
	f := suite.NewTest(t, inprocess.Options{Addons: true})
	f.Workload = suite.Workload(t, "no-nodes")
	return f
}

// newTestWithCluster also creates the Cluster "one" in front of the workload cluster.
func newTestWithCluster(t *testing.T) (*inprocess.Test, fixture.WorkloadCluster) {
	t.Helper()
	f := newTest(t)
	return f, f.ReadyCluster("one", f.Workload)
}
