package e2e

import (
	"strconv"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// restoredHub is a private hub with one Cluster, a bundle whose revisions wait
// for approval, and a policy that cordons sick nodes.
type restoredHub struct {
	*pool
	app *v1alpha1.ManifestBundle
}

func newRestoredHub(t *testing.T, managerFlags ...string) restoredHub {
	f, server := newPrivateScenario(t)
	if len(managerFlags) > 0 {
		// The dead manager's Lease stays, which is all that Recover can wait for without an election.
		f.sandbox.Manager.Kill()
		f.Must(f.sandbox.Manager.Recover(f.Ctx, managerFlags...))
	}
	h := restoredHub{pool: f.poolOn(server, 2)}
	h.enforce("budget: {maxOutOfService: {cluster: 100%}}, rules: [{when: {conditions: [Sick]}, steps: [{action: Cordon}]}]")
	h.app = h.Bundle("app", fixture.ConfigMaps("first", "a"), "rollout: {waves: [{name: all, clusterSelector: {}, requireApproval: true}]}")
	h.approveAndAwait("first")
	return h
}

func (h restoredHub) approveAndAwait(value string) {
	h.T.Helper()
	h.AwaitReason(h.app, v1alpha1.WaitingForApprovalReason)
	h.CLI("rollout approve app")
	h.Eventually(fixture.Live(h.Fixture, h.Server, h.ConfigMap("a"))).Should(HaveField("Data", HaveKeyWithValue("value", value)))
	h.AwaitReason(h.app, v1alpha1.ReadyReason)
}

// editSource waits until the edit is the bundle's revision.
func (h restoredHub) editSource(value string) {
	h.T.Helper()
	before := fixture.Current(h.Fixture, h.Hub, h.app.DeepCopy())
	h.Source("app", fixture.ConfigMaps(value, "a"))
	h.Eventually(fixture.Live(h.Fixture, h.Hub, h.app)).ShouldNot(HaveField("Status.Revision", before.Status.Revision))
}

func (h restoredHub) sicken(machine *clusterv1.Machine) {
	h.T.Helper()
	h.SetNodeCondition(machine, "Sick", corev1.ConditionTrue)
	h.awaitIncident(machine, v1alpha1.WaitingForRecoveryReason)
	h.Expect(h.Node(machine)()).To(cordoned(true))
}

func (h restoredHub) heal(machine *clusterv1.Machine) {
	h.T.Helper()
	h.SetNodeCondition(machine, "Sick", corev1.ConditionFalse)
	h.awaitIncident(machine, string(v1alpha1.OutcomeRecovered))
	h.Expect(h.Node(machine)()).To(cordoned(false))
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
	return strings.Count(h.ReadFile(h.sandbox.Manager.Log), "Starting afresh")
}

func TestTheManagerGoesOnAfterTheHubsEtcdIsRestored(t *testing.T) {
	t.Parallel()
	// The API servers may be down for longer than a Lease lasts, and a leader would then just exit.
	h := newRestoredHub(t, "--leader-elect=false")
	backUp := func() {
		h.Must(h.sandbox.BackUpEtcd(h.Ctx))
		// A real hub has moved on by more revisions than its API servers write when they start.
		busy := h.ConfigMap("busy")
		h.Must(h.Hub.Create(h.Ctx, busy))
		for i := range 500 {
			h.Annotate(busy, "count", strconv.Itoa(i))
		}
	}
	h.goesOnAfter(backUp, func() { h.Must(h.sandbox.RestoreEtcd(h.Ctx, h.Hub, h.Server)) })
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
				backup, err = h.sandbox.ReadEtcd(h.Ctx, h.Hub.Name)
				h.Must(err)
			}
			h.goesOnAfter(backUp, func() { h.Must(h.sandbox.RevertEtcd(h.Ctx, h.Hub.Name, backup)) })
			h.Expect(h.freshStarts()).To(Equal(c.freshStarts))
		})
	}
}
