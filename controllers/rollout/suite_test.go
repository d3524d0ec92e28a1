package rollout_test

import (
	"os"
	"testing"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

// newTestOn starts rollout and delivery on a private hub, or on the shared hub for nil. The workload
// cluster has Kubernetes' controllers and no Nodes.
func newTestOn(t *testing.T, hub *inprocess.Hub) *inprocess.Test {
	t.Helper()
	f := suite.NewTest(t, inprocess.Options{Addons: true, Hub: hub, Configure: inprocess.ProbeOften})
	f.Workload = suite.Workload(t, "a")
	return f
}

// newTestWithCluster uses the shared hub, and creates the Cluster "one" in front of the workload cluster.
func newTestWithCluster(t *testing.T) (*inprocess.Test, fixture.WorkloadCluster) {
	t.Helper()
	f := newTestOn(t, nil)
	return f, f.ReadyCluster("one", f.Workload)
}

// fleet is the Clusters a, b and c, on different API servers. Cluster a is the canary.
type fleet struct {
	*inprocess.Test
	clusters []fixture.WorkloadCluster
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	f := &fleet{Test: newTestOn(t, nil)}
	f.clusters = append(f.clusters, f.ReadyCluster("a", f.Workload))
	f.LabelCluster(f.clusters[0], "canary", "true")
	f.join("b")
	f.join("c")
	return f
}

// join adds a Cluster on the shared API server of the same name.
func (f *fleet) join(name string) {
	f.T.Helper()
	f.clusters = append(f.clusters, f.ReadyCluster(name, suite.APIServer(f.T, name)))
}

func (f *fleet) values() string {
	return f.ValuesIn(f.clusters, "a")
}

// isOwnWrite reports whether a write is to the test's namespace.
func (f *fleet) isOwnWrite(write testenv.Write) bool {
	return write.Namespace == f.ID
}
