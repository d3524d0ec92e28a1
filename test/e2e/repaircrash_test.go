package e2e

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/machines"
)

// everyStepRule has timeouts that outlast a restart of the manager.
const everyStepRule = `
  rules: [{when: {conditions: [Sick]}, steps: [
    {action: Cordon},
    {action: WaitForPods, podSelector: {matchLabels: {app: training}}},
    {action: Drain},
    {action: PowerCycle, timeout: 25s},
    {action: External, timeout: 15s, templateRef: ` + machines.RebootTemplateRef + `},
    {action: Replace, timeout: 15s, onTimeout: Next},
    {action: Quarantine}]}]`

// crashingPool is a pool on a private hub, whose manager the test kills.
type crashingPool struct {
	*pool
	// killed gets a value for each kill that a request of the manager's own has set off.
	killed chan struct{}
}

func (p *crashingPool) killManager() {
	p.sandbox.Manager.Kill()
	p.killed <- struct{}{}
}

// killManagerAfter lets the manager's next such request reach the cluster, and kills the manager before it has the answer.
func (p *crashingPool) killManagerAfter(method, pathPart string) {
	p.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
		if r.Method != method || !strings.Contains(r.URL.Path, pathPart) {
			forward.ServeHTTP(w, r)
			return
		}

		p.Link.SetFault(nil)
		forward.ServeHTTP(httptest.NewRecorder(), r)
		p.killManager()
	})
}

func (p *crashingPool) awaitKill() {
	p.T.Helper()
	p.Eventually(p.killed).Should(Receive())
}

// restartManager kills the manager first if it still runs.
func (p *crashingPool) restartManager(flags ...string) {
	p.T.Helper()
	p.Must(p.sandbox.Manager.Start(p.Ctx, flags...))
}

// Wherever it can be, the manager is killed after an action and before it hears the answer.
func TestAManagerThatIsKilledInEachStep(t *testing.T) {
	t.Parallel()
	s, server := newPrivateScenario(t)
	p := &crashingPool{pool: s.poolOn(server, 2), killed: make(chan struct{}, 1)}
	p.InstallRemediator()

	workers := p.workers()
	repaired := workers[0]
	queued := workers[1]
	bmc := &p.newRack().Hosts[repaired.Name].BMC
	changePower := bmc.OnPower
	bmc.OnPower = func(on bool) {
		changePower(on)
		p.killManager()
	}

	p.pauseOwnerOf(repaired)
	p.enforce("budget: {maxConcurrent: {cluster: 1}, maxPerHour: {cluster: 1}, maxOutOfService: {cluster: 1}}", everyStepRule)
	training := p.RunPod(repaired, "training")
	web := p.RunPod(repaired, "web")
	atOnce := client.GracePeriodSeconds(0)

	p.Step("goes on after the cordon", func() {
		p.killManagerAfter(http.MethodPatch, "/nodes/")
		p.SetNodeCondition(repaired, machines.Sick, corev1.ConditionTrue)
		p.awaitKill()

		p.restartManager()
		p.AwaitIncident(repaired, v1alpha1.WaitingForPodsReason)
	})

	p.Step("remembers the slot after an eviction", func() {
		p.restartManager()
		p.killManagerAfter(http.MethodPost, "/eviction")
		p.Must(server.Delete(p.Ctx, training, atOnce))
		p.awaitKill()

		p.FailNode(queued)
		p.restartManager()
		p.AwaitIncident(queued, v1alpha1.WaitingForBudgetReason, "maxConcurrent")
	})

	p.Step("goes on after each change of power", func() {
		p.Must(client.IgnoreNotFound(server.Delete(p.Ctx, web, atOnce)))
		p.awaitKill() // The power is cut.
		p.restartManager()
		p.awaitKill() // The power is back.
		p.restartManager()

		p.AwaitIncident(repaired, v1alpha1.WaitingForRemediatorReason)
	})

	p.Step("goes on when the remediator's request has vanished meanwhile", func() {
		p.sandbox.Manager.Kill()
		p.Must(p.Hub.Delete(p.Ctx, p.Reboot(repaired)))
		p.restartManager()
		p.AwaitIncident(repaired, v1alpha1.WaitingForOwnerReason)
	})

	p.Step("goes on to the quarantine, and remembers the hour's budget", func() {
		p.restartManager()
		p.AwaitIncident(repaired, v1alpha1.QuarantinedReason)

		p.restartManager()
		p.AwaitIncident(queued, v1alpha1.WaitingForBudgetReason, "maxPerHour")
		p.Expect(p.Incidents(queued)()).To(ConsistOf(HaveField("Spec.Steps", BeEmpty())))
	})

	p.Step("has repeated nothing", func() {
		incident := p.AwaitIncident(repaired, v1alpha1.QuarantinedReason)
		p.Expect(machines.StepsOf(incident)).To(HaveExactElements(
			"Cordon Completed", "WaitForPods Completed", "Drain Completed",
			"PowerCycle TimedOut", "External TimedOut", "Replace TimedOut", "Quarantine",
		))
		p.Expect(p.CountRequests("/eviction")).To(Equal(1))
		p.Expect(bmc.PowerCuts.Load()).To(BeEquivalentTo(1))

		reboots := p.AuditedWrites(p.Hub, func(write testenv.Write) bool { return write.Verb == "create" && write.Resource == "reboots" })
		p.Expect(reboots).To(HaveLen(2), "a dry run, and the request")
	})

	p.Step("has left nothing half done", func() {
		p.Expect(bmc.IsOff()).To(BeFalse())
		p.Expect(p.Exists(p.Hub, p.Reboot(repaired))()).To(BeFalse())
		p.Expect(p.Node(repaired)()).To(And(machines.BeCordoned(), Not(machines.BeOutOfService())))
		p.Expect(p.OwnerRemediated(repaired)()).To(BeEmpty(), "leaving Replace takes the request back")
	})

	p.Step("does not act on a fault that cleared meanwhile", func() { p.recoverWhileManagerIsDown(queued) })
	p.Step("gives up the lead before it drains its own node", p.drainTheManagersNode)
}

// recoverWhileManagerIsDown needs a Machine whose incident waits for the budget. There is budget once the manager is back.
func (p *crashingPool) recoverWhileManagerIsDown(machine *clusterv1.Machine) {
	p.restartManager("--max-concurrent-repairs=0")
	p.Patch(p.Hub, &v1alpha1.RemediationPolicy{ObjectMeta: p.Meta("fleet")}, `{"spec":{"budget":null}}`)
	p.AwaitIncident(machine, v1alpha1.WaitingForBudgetReason, "--max-concurrent-repairs is 0")

	p.sandbox.Manager.Kill()
	p.RecoverNode(machine)
	p.restartManager()

	incident := p.AwaitOutcome(machine, v1alpha1.OutcomeRecovered)
	p.Expect(incident.Spec.HasDestroyed()).To(BeFalse())
	p.Expect(p.Events("MachineMarkedUnhealthy")()).NotTo(ContainElement(ContainSubstring(machine.Name)))
}

const otherReplica = `
apiVersion: v1
kind: Pod
metadata:
  namespace: fleetwright-system
  name: other-replica
  labels: {app.kubernetes.io/name: fleetwright}
spec:
  nodeName: another
  serviceAccountName: fleetwright-manager
  securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
  containers:
    - name: manager
      image: registry.invalid/fleetwright
      securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
`

func (p *crashingPool) drainTheManagersNode() {
	// The hub is this pool's workload cluster.
	self := newScenarioIn(p.T, p.sandbox).poolOn(p.Hub, 1)
	machine := self.workers()[0]
	p.restartManager("--node-name=" + machine.Name)
	self.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")

	self.SetNodeCondition(machine, machines.Sick, corev1.ConditionTrue)
	self.AwaitIncident(machine, v1alpha1.ManagerOnNodeReason, "no replica is ready")

	self.Apply(otherReplica)
	self.Kubectl(p.Hub, "-n=fleetwright-system", "patch", "pod", "other-replica", "--subresource=status",
		`-p={"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	leader := func() string {
		return self.Kubectl(p.Hub, "-n=fleetwright-system", "get", "lease", "fleetwright-manager", "-o=jsonpath={.spec.holderIdentity}")
	}
	self.Eventually(leader).Should(Equal(shard.VacantLeader))
	self.Expect(self.Node(machine)()).NotTo(machines.BeCordoned())

	p.restartManager("--node-name=another")
	self.Eventually(self.Node(machine)).Should(machines.BeCordoned())
}
