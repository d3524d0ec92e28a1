package inprocess

import (
	"context"
	"testing"

	"github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

// Test is a fixture with controllers and a clock of its own.
type Test struct {
	*fixture.Fixture
	// Clock is the controllers' clock.
	Clock *Clock

	suite   *Suite
	hub     *Hub
	options Options
	running *runningManager
}

// NewTest creates a namespace on a hub, and starts the controllers that options name. They stop
// when the test ends.
func (s *Suite) NewTest(t *testing.T, options Options) *Test {
	t.Helper()
	hub := options.Hub
	if hub == nil {
		hub = s.Hub(t)
	}
	test := &Test{
		Fixture: fixture.New(t, s.Env(t), hub.Server),
		Clock:   &Clock{},
		suite:   s,
		hub:     hub,
		options: options,
	}

	test.StartControllers()
	t.Cleanup(test.StopControllers)
	return test
}

// Neighbour returns a fixture for another namespace under the same controllers, which must be on a
// private hub. It cannot start or stop them.
func (t *Test) Neighbour() *Test {
	t.T.Helper()
	t.Expect(t.options.Hub).NotTo(gomega.BeNil(), "controllers on the shared hub watch only one test's namespace")
	neighbour := &Test{Fixture: fixture.New(t.T, t.Env, t.Hub), Clock: t.Clock}
	neighbour.Workload = t.Workload
	return neighbour
}

// NewCluster creates a Cluster and its kubeconfig Secret. Its control plane is not initialized yet.
func (t *Test) NewCluster(name string, server *testenv.APIServer) fixture.WorkloadCluster {
	t.T.Helper()
	c := t.LinkCluster(name, server)

	secret := t.KubeconfigSecret(c)
	secret.Labels = map[string]string{clusterv1.ClusterNameLabel: c.Name}
	secret.Type = clusterv1.ClusterSecretType
	secret.Data = map[string][]byte{"value": c.Kubeconfig}
	t.Must(t.Hub.Create(t.Ctx, secret))

	c.Spec.ClusterNetwork = clusterv1.ClusterNetwork{
		Pods:     clusterv1.NetworkRanges{CIDRBlocks: []string{testenv.PodRange}},
		Services: clusterv1.NetworkRanges{CIDRBlocks: []string{testenv.ServiceRange}},
	}
	t.Must(t.Hub.Create(t.Ctx, c.Cluster))
	// A later test on a private hub would otherwise find this Cluster, with its link closed.
	t.T.Cleanup(func() { _ = t.Hub.Delete(context.Background(), c.Cluster) })
	return c
}

// ReadyCluster creates a Cluster whose control plane is initialized.
func (t *Test) ReadyCluster(name string, server *testenv.APIServer) fixture.WorkloadCluster {
	t.T.Helper()
	c := t.NewCluster(name, server)
	t.Initialize(c)
	return c
}

// Initialize reports that a Cluster's control plane is up, as Cluster API's controller would.
func (t *Test) Initialize(c fixture.WorkloadCluster) {
	t.T.Helper()
	t.SetClusterConditions(c, metav1.Condition{
		Type:   clusterv1.ClusterControlPlaneInitializedCondition,
		Status: metav1.ConditionTrue,
		Reason: clusterv1.ClusterControlPlaneInitializedReason,
	})
}

// SetClusterConditions writes conditions of a Cluster, and leaves its other conditions. A condition
// without a transition time gets the time of the controllers' clock.
func (t *Test) SetClusterConditions(c fixture.WorkloadCluster, changes ...metav1.Condition) {
	t.T.Helper()
	t.Must(retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		cluster := fixture.Current(t.Fixture, t.Hub, c.Cluster)
		for _, condition := range changes {
			if condition.LastTransitionTime.IsZero() {
				condition.LastTransitionTime = metav1.NewTime(t.Clock.Now())
			}
			conditions.Set(cluster, condition)
		}
		return t.Hub.Status().Update(t.Ctx, cluster)
	}))
}
