package e2e

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// restoredHub is a private hub with one Cluster, a bundle whose revisions wait
// for approval, and a policy that cordons sick nodes.
type restoredHub struct {
	*pool
	app *v1alpha1.ManifestBundle
}

func newRestoredHub(t *testing.T, managerFlags ...string) restoredHub {
	w, server := newPrivateWorld(t)
	if len(managerFlags) > 0 {
		// The dead manager's Lease stays, which is all that Recover can wait for without an election.
		w.sandbox.Manager.Kill()
		w.must(w.sandbox.Manager.Recover(w.ctx, managerFlags...))
	}
	h := restoredHub{pool: w.poolOn(server, 2)}
	h.enforce("budget: {maxOutOfService: {cluster: 100%}}, rules: [{when: {conditions: [Sick]}, steps: [{action: Cordon}]}]")
	h.app = h.bundle("app", configMaps("first", "a"), "rollout: {waves: [{name: all, clusterSelector: {}, requireApproval: true}]}")
	h.approveAndAwait("first")
	return h
}

func (h restoredHub) approveAndAwait(value string) {
	h.t.Helper()
	h.awaitReady(h.app, v1alpha1.WaitingForApprovalReason)
	h.fleetwright("rollout approve app")
	h.Eventually(live(h.world, h.spec.Server, h.configMap("a"))).Should(HaveField("Data", HaveKeyWithValue("value", value)))
	h.awaitReady(h.app, v1alpha1.ReadyReason)
}

// editSource waits until the edit is the bundle's revision.
func (h restoredHub) editSource(value string) {
	h.t.Helper()
	before, err := live(h.world, h.hub, h.app.DeepCopy())()
	h.must(err)
	h.source("app", configMaps(value, "a"))
	h.Eventually(live(h.world, h.hub, h.app)).ShouldNot(HaveField("Status.Revision", before.Status.Revision))
}

func (h restoredHub) sicken(machine *clusterv1.Machine) {
	h.t.Helper()
	h.signal(machine, "Sick", corev1.ConditionTrue)
	h.awaitIncident(machine, v1alpha1.WaitingForRecoveryReason)
	h.Expect(h.node(machine)()).To(cordoned(true))
}

func (h restoredHub) heal(machine *clusterv1.Machine) {
	h.t.Helper()
	h.signal(machine, "Sick", corev1.ConditionFalse)
	h.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	h.Expect(h.node(machine)()).To(cordoned(false))
}

// goesOnAfter moves the records on between a backup and its restore. The
// revisions made meanwhile are never approved, so the cluster keeps the backup's.
func (h restoredHub) goesOnAfter(backUp, restore func()) {
	workers := h.workers()
	h.sicken(workers[0])
	backUp()
	for i := range 5 {
		h.editSource("lost-" + strconv.Itoa(i))
	}
	h.heal(workers[0])
	restore()

	h.editSource("second")
	h.approveAndAwait("second")
	h.heal(workers[0])
	h.sicken(workers[1])
	h.Expect(h.sandbox.Manager.HasExited()).To(BeFalse())
}

func (h restoredHub) freshStarts() int {
	return strings.Count(h.read(h.sandbox.Manager.Log), "Starting afresh")
}

func TestTheManagerGoesOnAfterTheHubsEtcdIsRestored(t *testing.T) {
	t.Parallel()
	// The API servers may be down for longer than a Lease lasts, and a leader would then just exit.
	h := newRestoredHub(t, "--leader-elect=false")
	backUp := func() {
		h.must(h.sandbox.BackUpEtcd(h.ctx))
		// A real hub has moved on by more revisions than its API servers write when they start.
		busy := h.configMap("busy")
		h.must(h.hub.Create(h.ctx, busy))
		for i := range 500 {
			h.annotate(busy, "count", strconv.Itoa(i))
		}
	}
	h.goesOnAfter(backUp, func() { h.must(h.sandbox.RestoreEtcd(h.ctx, h.hub, h.spec.Server)) })
	h.Expect(h.freshStarts()).To(Equal(1))
}

func TestTheManagerGoesOnAfterARestoreThatBumpsEtcdsRevision(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		flags       []string
		freshStarts int
	}{
		"a leader sees its Lease go back":           {freshStarts: 1},
		"with no Lease its lost writes are dropped": {flags: []string{"--leader-elect=false"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := newRestoredHub(t, c.flags...)
			var backup sandbox.Contents
			backUp := func() {
				var err error
				backup, err = h.sandbox.ReadEtcd(h.ctx, h.hub.Name)
				h.must(err)
			}
			h.goesOnAfter(backUp, func() { h.must(h.sandbox.RevertEtcd(h.ctx, h.hub.Name, backup)) })
			h.Expect(h.freshStarts()).To(Equal(c.freshStarts))
		})
	}
}
