package machines

import (
	"fmt"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/controllers"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

const (
	// RebootStep is a step of a rule that asks the remediator.
	RebootStep = "{action: External, timeout: 10m, templateRef: " + RebootTemplateRef + "}"
	// RebootTimeout is the timeout of RebootStep.
	RebootTimeout = 10 * time.Minute

	// healthyFor is the default of a policy's field of that name.
	healthyFor = 2 * time.Minute
)

// Test is a Pool whose repair controllers run in the test process.
type Test struct {
	*fixture.Fixture
	*Pool
	Controllers *inprocess.Test

	Cluster fixture.WorkloadCluster
	Check   *clusterv1.MachineHealthCheck
	// ControlPlane is the Cluster's only control plane Machine. It has no owner.
	ControlPlane *clusterv1.Machine
	// Workers are the Machines that MachineSet had at the start.
	Workers    []*clusterv1.Machine
	MachineSet *clusterv1.MachineSet

	machinesCreated int
}

// NewTest starts the repair controllers, and creates a Cluster with this many healthy workers. Their
// health check fails as soon as a Node is not Ready. There is no policy yet.
func NewTest(t *testing.T, suite *inprocess.Suite, workers int) *Test {
	t.Helper()
	nodes := suite.APIServer(t, "nodes")
	running := suite.NewTest(t, inprocess.Options{Repair: true, Configure: reconnectQuickly})

	cluster := running.ReadyCluster("$ID", nodes)
	running.SetClusterConditions(cluster, metav1.Condition{
		Type:   clusterv1.ClusterInfrastructureReadyCondition,
		Status: metav1.ConditionTrue,
		Reason: clusterv1.ClusterInfrastructureReadyReason,
	})

	test := &Test{
		Fixture:     running.Fixture,
		Pool:        NewPool(running.Fixture, nodes, "reconnectGrace: 1s"),
		Cluster:     cluster,
		Controllers: running,
	}
	test.ControlPlane = test.AddMachine(MachineOptions{Labels: ControlPlaneLabels()})
	test.createMachineSet(workers)
	test.createHealthCheck()
	for range workers {
		test.Workers = append(test.Workers, test.AddWorker(MachineOptions{}))
	}
	return test
}

// reconnectQuickly shortens the waits of the connection to a cluster, which do not follow the test's clock.
func reconnectQuickly(options *controllers.Options) {
	options.Remote.ProbeInterval = 500 * time.Millisecond
	options.Remote.MaxBackoff = 500 * time.Millisecond
}

// Advance moves the controllers' clock forward.
func (t *Test) Advance(jump time.Duration) {
	t.Controllers.Clock.Advance(jump)
}

// Enforce applies a policy in Enforce mode, and waits until it has claimed the health check.
func (t *Test) Enforce(settings ...string) *v1alpha1.RemediationPolicy {
	t.T.Helper()
	policy := t.ApplyPolicy(v1alpha1.ModeEnforce, settings...)
	t.ConfirmPause(t.Check)
	t.AwaitReason(policy, v1alpha1.EnforcingReason)
	return policy
}

// SelectControlPlane makes the health check select the control plane Machines in place of the workers.
func (t *Test) SelectControlPlane() {
	t.T.Helper()
	labels := fmt.Sprintf(`{%q:null,%q:""}`, clusterv1.MachineSetNameLabel, clusterv1.MachineControlPlaneLabel)
	t.Patch(t.Hub, t.Check, `{"spec":{"selector":{"matchLabels":`+labels+`}}}`)
}

// SetClusterPaused sets the Cluster's spec.paused.
func (t *Test) SetClusterPaused(paused bool) {
	t.T.Helper()
	t.Patch(t.Hub, t.Cluster.Cluster, fmt.Sprintf(`{"spec":{"paused":%t}}`, paused))
}

// AwaitRecovered waits until every cause of a subject's incident is clear, lets healthyFor pass,
// and waits for the incident to end.
func (t *Test) AwaitRecovered(subject client.Object) {
	t.T.Helper()
	t.AwaitIncident(subject, v1alpha1.RecoveringReason)
	t.Advance(healthyFor)
	t.AwaitOutcome(subject, v1alpha1.OutcomeRecovered)
}

// TimeOutReboot waits until RebootStep has made its request for a subject, and lets its timeout pass.
func (t *Test) TimeOutReboot(subject client.Object) {
	t.T.Helper()
	t.AwaitIncident(subject, v1alpha1.WaitingForRemediatorReason)
	t.Advance(RebootTimeout)
}
