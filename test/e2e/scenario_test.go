package e2e

import (
	"context"
	"io"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// scenario is one test's namespace in a sandbox.
type scenario struct {
	*fixture.Fixture
	sandbox *sandbox.Sandbox
}

// cluster gives the type a name under which structs can embed it beside its own field Cluster.
type cluster = fixture.WorkloadCluster

// newScenario uses the shared sandbox.
func newScenario(t *testing.T) *scenario {
	return newScenarioIn(t, shared)
}

func newScenarioIn(t *testing.T, s *sandbox.Sandbox) *scenario {
	f := fixture.New(t, s.Env, s.Hub)
	f.Workload = addonServer
	f.Program = s.Program
	return &scenario{Fixture: f, sandbox: s}
}

// newAddonScenario starts a parallel test with one Cluster to deliver to.
func newAddonScenario(t *testing.T) (*scenario, cluster) {
	t.Parallel()
	s := newScenario(t)
	return s, s.addonCluster(addonServer)
}

// newPrivateScenario has a hub and a workload API server of its own, for a test that would disturb others.
func newPrivateScenario(t *testing.T) (*scenario, *testenv.APIServer) {
	return privateScenarioIn(t, newSandbox(t))
}

// newSandbox starts a sandbox with nothing but etcd.
func newSandbox(t *testing.T) *sandbox.Sandbox {
	dir := filepath.Join(shared.Dir, t.Name()+"-"+fixture.NewID())
	s, err := sandbox.New(t.Context(), dir, io.Discard)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(s.Stop)
	return s
}

func privateScenarioIn(t *testing.T, s *sandbox.Sandbox) (*scenario, *testenv.APIServer) {
	g := NewWithT(t)
	g.Expect(s.StartHub(t.Context())).To(Succeed())
	server, err := s.StartAPIServer(t.Context(), "workload")
	g.Expect(err).NotTo(HaveOccurred())
	return newScenarioIn(t, s), server
}

// specOf describes a cluster to the sandbox.
func specOf(c cluster) sandbox.Cluster {
	return sandbox.Cluster{
		ObjectKey:  client.ObjectKeyFromObject(c.Cluster),
		Labels:     c.Labels,
		Server:     c.Server,
		Kubeconfig: c.Kubeconfig,
	}
}

// newCluster creates a Cluster that has no Machines, and is not initialized yet. The infrastructure of
// a stalled Cluster is never provisioned.
func (s *scenario) newCluster(name string, server *testenv.APIServer, stalled bool) cluster {
	s.T.Helper()
	c := s.LinkCluster(name, server)
	spec := specOf(c)
	spec.Stalled = stalled
	s.Must(s.sandbox.CreateCluster(s.Ctx, spec))
	s.T.Cleanup(func() { _ = s.Hub.Delete(context.Background(), c.Cluster) })
	return c
}

// initialize reports that a Cluster's control plane is up.
func (s *scenario) initialize(c cluster) {
	s.T.Helper()
	s.Must(s.sandbox.Initialise(s.Ctx, client.ObjectKeyFromObject(c.Cluster)))
	fixture.Current(s.Fixture, s.Hub, c.Cluster)
}

// addonCluster creates the Cluster "one", which has no Machines and can be delivered to.
func (s *scenario) addonCluster(server *testenv.APIServer) cluster {
	s.T.Helper()
	c := s.newCluster("one", server, true)
	s.initialize(c)
	return c
}
