package repair_test

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

func TestAMachinePoolsNodesGetEveryStepButReplace(t *testing.T) {
	t.Parallel()

	t.Run("in a pool without Machines", func(t *testing.T) {
		t.Parallel()
		p := machines.NewTest(t, &suite, 1)
		pool := createMachinePool(p)
		node := p.AddNode(p.Expand("$ID-pool-node"), "", "")
		p.UpdateStatus(pool, func() { pool.Status.NodeRefs = []corev1.ObjectReference{{Name: node.Name}} })

		expectEveryStepButReplace(p, node)
	})

	t.Run("in a pool with Machines", func(t *testing.T) {
		t.Parallel()
		p := machines.NewTest(t, &suite, 1)
		machine := p.AddMachine(machines.MachineOptions{Owner: createMachinePool(p)})

		expectEveryStepButReplace(p, machine)
		p.Expect(p.Verdict(machine)()).To(BeEmpty())
	})
}

func createMachinePool(p *machines.Test) *clusterv1.MachinePool {
	p.T.Helper()
	pool := &clusterv1.MachinePool{ObjectMeta: p.Meta("pool")}
	pool.Spec.ClusterName = p.Cluster.Name
	pool.Spec.Template.Spec = p.MachineSpec()
	p.Must(p.Hub.Create(p.Ctx, pool))
	return pool
}

func expectEveryStepButReplace(p *machines.Test, subject client.Object) {
	p.InstallRemediator()
	p.Enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}, " + machines.RebootStep + ", {action: Replace}]}]")

	p.SetNodeCondition(subject, machines.Sick, corev1.ConditionTrue)
	p.TimeOutReboot(subject)
	incident := p.AwaitIncident(subject, v1alpha1.NoOwnerReason)
	p.Expect(machines.StepsOf(incident)).To(HaveExactElements("Drain Completed", "External TimedOut"))
	p.Expect(p.Exists(p.Hub, p.Reboot(subject))()).To(BeTrue())

	p.SetNodeCondition(subject, machines.Sick, corev1.ConditionFalse)
	p.AwaitRecovered(subject)
	p.Expect(p.Node(subject)()).NotTo(machines.BeCordoned())
	p.Expect(p.Exists(p.Hub, p.Reboot(subject))()).To(BeFalse())
}
