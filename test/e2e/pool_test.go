package e2e

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// noStandby is for a test in which Cluster API's controller must write nothing.
const noStandby = "standby: {enabled: false}"

// pool is a Cluster with a control plane Machine, a MachineDeployment and its health check.
type pool struct {
	*scenario
	*machines.Pool
	cluster
	check    *clusterv1.MachineHealthCheck
	replicas int
}

// newPool starts a parallel test on the shared hub.
func newPool(t *testing.T, replicas int32) *pool {
	t.Parallel()
	return newScenario(t).poolOn(nodeServer, replicas)
}

// poolOn creates a pool whose Nodes are on this server, and waits for them.
func (s *scenario) poolOn(server *testenv.APIServer, replicas int32) *pool {
	p := &pool{
		scenario: s,
		Pool:     s.machinesOn(server),
		cluster:  s.newCluster("$ID", server, false),
		check:    &clusterv1.MachineHealthCheck{ObjectMeta: s.Meta("$ID-workers")},
		replicas: int(replicas),
	}

	s.Must(s.sandbox.CreateControlPlane(s.Ctx, specOf(p.cluster)))
	s.Must(s.sandbox.CreateWorkers(s.Ctx, specOf(p.cluster), replicas, 0))
	p.workers()
	return p
}

// machinesOn returns helpers whose policies are quick to believe a recovery, since the clock cannot jump here.
func (s *scenario) machinesOn(nodes *testenv.APIServer) *machines.Pool {
	return machines.NewPool(s.Fixture, nodes, "healthyFor: 2s", "reconnectGrace: 5s")
}

// enforce applies a policy in Enforce mode, and waits until it has claimed the health checks.
func (s *scenario) enforce(settings ...string) *v1alpha1.RemediationPolicy {
	s.T.Helper()
	policy := s.policy(v1alpha1.ModeEnforce, settings...)
	s.AwaitReason(policy, v1alpha1.EnforcingReason)
	return policy
}

// workers waits until the pool is whole, and returns its worker Machines.
func (p *pool) workers() []*clusterv1.Machine {
	p.T.Helper()
	p.Must(p.sandbox.AwaitMachines(p.Ctx, client.ObjectKeyFromObject(p.Cluster), p.replicas+1))

	var list clusterv1.MachineList
	p.Must(p.Hub.List(p.Ctx, &list, client.InNamespace(p.ID), client.HasLabels{clusterv1.MachineDeploymentNameLabel}))

	var workers []*clusterv1.Machine
	for i := range list.Items {
		workers = append(workers, &list.Items[i])
	}
	return workers
}

// pauseOwnerOf pauses a Machine's MachineSet, which then leaves requests unanswered as a busy owner would.
func (p *pool) pauseOwnerOf(machine *clusterv1.Machine) *clusterv1.MachineSet {
	p.T.Helper()
	deployment := &clusterv1.MachineDeployment{ObjectMeta: p.Meta("$ID-workers")}
	owner := &clusterv1.MachineSet{ObjectMeta: p.Meta(machine.OwnerReferences[0].Name)}

	p.Annotate(deployment, clusterv1.PausedAnnotation, "")
	p.Annotate(owner, clusterv1.PausedAnnotation, "")
	p.Eventually(fixture.Live(p.Fixture, p.Hub, owner)).Should(havePausedCondition(metav1.ConditionTrue))
	return owner
}

func havePausedCondition(status metav1.ConditionStatus) OmegaMatcher {
	isPausedCondition := And(HaveField("Type", clusterv1.PausedCondition), HaveField("Status", status))
	return HaveField("Status.Conditions", ContainElement(isPausedCondition))
}

// machineDeletions returns the successful requests to delete one of the namespace's Machines.
func (p *pool) machineDeletions() []testenv.Write {
	return p.AuditedWrites(p.Hub, func(write testenv.Write) bool {
		isDeletion := write.Verb == "delete" && write.Code == http.StatusOK
		return isDeletion && write.Resource == "machines" && write.Namespace == p.ID
	})
}

func (p *pool) countDeletedMachines() int {
	deleted := sets.New[string]()
	for _, write := range p.machineDeletions() {
		deleted.Insert(write.Name)
	}
	return deleted.Len()
}

// standby returns the name of the health check's standby, as an empty object.
func (p *pool) standby() *clusterv1.MachineHealthCheck {
	return &clusterv1.MachineHealthCheck{ObjectMeta: p.Meta(names.Standby(p.check.Name))}
}

// newRack starts simulated hardware for the Machines that the pool has now.
func (p *pool) newRack() *sandbox.Rack {
	p.T.Helper()
	rack, err := p.sandbox.NewRack(p.Ctx, specOf(p.cluster))
	p.Must(err)
	p.T.Cleanup(rack.Close)
	return rack
}

// The helpers below need only the hub, so a scenario that has no pool can use them.

func (s *scenario) policy(mode v1alpha1.RemediationMode, settings ...string) *v1alpha1.RemediationPolicy {
	s.T.Helper()
	return s.machinesOn(nil).ApplyPolicy(mode, settings...)
}

func (s *scenario) incidents(subject client.Object) func() ([]v1alpha1.Remediation, error) {
	return s.machinesOn(nil).Incidents(subject)
}

func (s *scenario) awaitIncident(subject client.Object, reason string, messageParts ...string) *v1alpha1.Remediation {
	s.T.Helper()
	return s.machinesOn(nil).AwaitIncident(subject, reason, messageParts...)
}

func cordoned(isCordoned bool) OmegaMatcher {
	return HaveField("Spec.Unschedulable", isCordoned)
}
