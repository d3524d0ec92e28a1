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
	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Wherever it can be, the manager is killed after an action and before it hears the answer.
func TestAManagerThatIsKilledInEachStepRepeatsNothingAndForgetsNoBudget(t *testing.T) {
	t.Parallel()
	w, server := newPrivateScenario(t)
	p := w.poolOn(server, 2)
	p.installRemediator()
	p.Kubectl(server, "create", "serviceaccount", "default")
	machines, rack := p.workers(), p.newRack()
	victim, rival, host := machines[0], machines[1], rack.Hosts[machines[0].Name]
	p.pauseOwnerOf(victim)
	p.enforce(`budget: {maxConcurrent: {cluster: 1}, maxPerHour: {cluster: 1}, maxOutOfService: {cluster: 1}}, rules: [{when: {conditions: [Sick]}, steps: [
		{action: Cordon}, {action: WaitForPods, podSelector: {matchLabels: {app: training}}}, {action: Drain}, {action: PowerCycle, timeout: 25s},
		{action: External, timeout: 15s, templateRef: {apiVersion: $ID.example.com/v1, kind: RebootTemplate, name: gently}}, {action: Replace, timeout: 15s, onTimeout: Next}, {action: Quarantine}]}]`)

	killed := make(chan struct{}, 1)
	kill := func() { w.sandbox.Manager.Kill(); killed <- struct{}{} }
	restart := func() { p.Must(w.sandbox.Manager.Start(p.Ctx)) }
	restartOnceKilled := func() { p.Eventually(killed).Should(Receive()); restart() }
	killAfter := func(method, part string) {
		p.Link.SetFault(func(w http.ResponseWriter, r *http.Request, forward http.Handler) {
			if r.Method != method || !strings.Contains(r.URL.Path, part) {
				forward.ServeHTTP(w, r)
				return
			}
			p.Link.SetFault(nil)
			forward.ServeHTTP(httptest.NewRecorder(), r)
			kill()
		})
	}
	follow := host.BMC.OnPower
	host.BMC.OnPower = func(on bool) { follow(on); kill() }
	training, web := p.runPod(victim, "training"), p.runPod(victim, "web")
	atOnce := client.GracePeriodSeconds(0)

	killAfter(http.MethodPatch, "/nodes/")
	p.signal(victim, "Sick", corev1.ConditionTrue)
	restartOnceKilled()
	p.awaitIncident(victim, v1alpha1.WaitingForPodsReason)
	restart()
	killAfter(http.MethodPost, "/eviction")
	p.Must(server.Delete(p.Ctx, training, atOnce))
	p.Eventually(killed).Should(Receive())
	p.fail(rival)
	restart()
	p.awaitIncident(rival, v1alpha1.WaitingForBudgetReason, "maxConcurrent")

	p.Must(client.IgnoreNotFound(server.Delete(p.Ctx, web, atOnce)))
	restartOnceKilled() // At the power cut.
	restartOnceKilled() // At the power coming back.

	p.awaitIncident(victim, v1alpha1.WaitingForRemediatorReason)
	w.sandbox.Manager.Kill()
	p.Must(p.Hub.Delete(p.Ctx, p.reboot(victim)))
	restart()
	p.awaitIncident(victim, v1alpha1.WaitingForOwnerReason)
	restart()
	p.awaitIncident(victim, v1alpha1.QuarantinedReason)
	restart()

	p.awaitIncident(rival, v1alpha1.WaitingForBudgetReason, "maxPerHour")
	p.Expect(stepsOf(p.awaitIncident(victim, v1alpha1.QuarantinedReason))).To(Equal([]string{
		"Cordon Completed", "WaitForPods Completed", "Drain Completed", "PowerCycle TimedOut", "External TimedOut", "Replace TimedOut", "Quarantine ",
	}))
	p.Expect(host.BMC.PowerCuts.Load()).To(BeEquivalentTo(1))
	p.Expect(host.BMC.IsOff()).To(BeFalse())
	p.Expect(p.Exists(p.Hub, p.reboot(victim))()).To(BeFalse())
	p.Expect(p.AuditedWrites(p.Hub, func(write testenv.Write) bool { return write.Verb == "create" && write.Resource == "reboots" })).To(HaveLen(2), "a dry run, and the request")
	p.Expect(p.cluster.CountRequests("/eviction")).To(Equal(1))
	p.Expect(p.node(victim)()).To(And(cordoned(true), Not(fenced())))
	p.Expect(p.conditionOf(victim, clusterv1.MachineOwnerRemediatedCondition)()).To(BeEmpty(), "leaving Replace takes the request back")
	p.Expect(p.incidents(rival)()).To(ConsistOf(HaveField("Spec.Steps", BeEmpty())))

	p.aFaultThatClearedMeanwhileIsNotActedOn(rival)
	p.theLeaderGivesWayBeforeItDrainsItsOwnNode()
}

// The Machine's incident is waiting for the budget, which is there once the manager is back.
func (p *pool) aFaultThatClearedMeanwhileIsNotActedOn(machine *clusterv1.Machine) {
	p.Must(p.sandbox.Manager.Start(p.Ctx, "--max-concurrent-repairs=0"))
	p.Patch(p.Hub, &v1alpha1.RemediationPolicy{ObjectMeta: p.Meta("fleet")}, `{"spec":{"budget":null}}`)
	p.awaitIncident(machine, v1alpha1.WaitingForBudgetReason, "--max-concurrent-repairs is 0")
	p.sandbox.Manager.Kill()
	p.Must(testenv.RecoverNode(p.Ctx, p.Server, machine.Name))
	p.Must(p.sandbox.Manager.Start(p.Ctx))
	p.Expect(p.awaitIncident(machine, string(v1alpha1.OutcomeRecovered)).Spec.HasDestroyed()).To(BeFalse())
	p.Expect(p.Events("MachineMarkedUnhealthy")()).NotTo(ContainElement(ContainSubstring(machine.Name)))
}

func (p *pool) theLeaderGivesWayBeforeItDrainsItsOwnNode() {
	self := newScenarioIn(p.T, p.sandbox).poolOn(p.Hub, 1)
	machine := self.workers()[0]
	self.Must(p.sandbox.Manager.Start(p.Ctx, "--node-name="+machine.Name))
	self.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Drain}]}]")
	self.signal(machine, "Sick", corev1.ConditionTrue)
	self.awaitIncident(machine, v1alpha1.ManagerOnNodeReason, "no replica is ready")

	self.Kubectl(p.Hub, "-n=fleetwright-system", "run", "standby", "--image=registry.invalid/fleetwright", "--labels=app.kubernetes.io/name=fleetwright", `--overrides={"spec":{"nodeName":"another",
		"serviceAccountName":"fleetwright-manager","securityContext":{"runAsNonRoot":true,"seccompProfile":{"type":"RuntimeDefault"}},
		"containers":[{"name":"standby","image":"registry.invalid/fleetwright","securityContext":{"allowPrivilegeEscalation":false,"capabilities":{"drop":["ALL"]}}}]}}`)
	self.Kubectl(p.Hub, "-n=fleetwright-system", "patch", "pod", "standby", "--subresource=status", `-p={"status":{"conditions":[{"type":"Ready","status":"True"}]}}`)
	self.Eventually(func() string {
		return self.Kubectl(p.Hub, "-n=fleetwright-system", "get", "lease", "fleetwright-manager", "-o=jsonpath={.spec.holderIdentity}")
	}).Should(BeEmpty())
	self.Expect(self.node(machine)()).To(cordoned(false))

	self.Must(p.sandbox.Manager.Start(p.Ctx, "--node-name=another"))
	self.Eventually(self.node(machine)).Should(cordoned(true))
}
