package gate_test

import (
	"fmt"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

var suite inprocess.Suite

func TestMain(m *testing.M) {
	os.Exit(suite.Run(m))
}

// trial is a bundle in one cluster, which has a node of the test's own.
type trial struct {
	*inprocess.Test
	cluster fixture.WorkloadCluster
	bundle  *v1alpha1.ManifestBundle
	// settings are the bundle's, apart from its rollout.
	settings []string
	// manifests returns the bundle's source in a version.
	manifests func(version string) string
}

func configMap(version string) string { return fixture.ConfigMaps(version, "a") }

// newTrial installs version 1 of a bundle without gates.
func newTrial(t *testing.T, manifests func(version string) string) *trial {
	t.Helper()
	t.Parallel()
	f := &trial{manifests: manifests, settings: []string{"sources: [{kind: ConfigMap, name: app}]"}}
	f.Test = suite.NewTest(t, inprocess.Options{Addons: true, Configure: inprocess.ProbeOften})
	f.Workload = suite.Workload(t, "a")
	f.addNode(f.ID)
	f.cluster = f.ReadyCluster("one", f.Workload)
	f.Source("app", manifests("1"))
	f.setRollout("")
	f.awaitEndOfChange()
	return f
}

// awaitEndOfChange waits until the bundle is Ready, and an edit of its gates has no effect on the cluster.
func (f *trial) awaitEndOfChange() {
	f.T.Helper()
	f.AwaitReason(f.bundle, v1alpha1.ReadyReason)
	f.Eventually(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(f.cluster))).Should(HaveField("Spec.Change", BeNil()))
}

func (f *trial) addNode(name string) {
	f.T.Helper()
	f.AddNode(name, "test="+f.ID)
	node := &corev1.Node{}
	node.Name = name
	f.Eventually(fixture.Live(f.Fixture, f.Workload, node)).Should(HaveField("Status.Conditions", ContainElement(HaveField("Reason", "KubeletReady"))))
}

func (f *trial) setRollout(fields string) {
	f.T.Helper()
	f.bundle = f.BundleWith("app", append([]string{"rollout: {" + fields + "}"}, f.settings...)...)
	f.Eventually(f.Ready(f.bundle)).ShouldNot(BeZero())
}

// update rolls version 2 out with these fields of spec.rollout.
func (f *trial) update(fields string) {
	f.T.Helper()
	f.setRollout(fields)
	f.Source("app", f.manifests("2"))
}

// poll jumps to the controller's next check.
func (f *trial) poll() {
	f.Clock.Advance(10 * time.Second)
}

// result returns a poll of a gate's result in the cluster. It is zero while there is none.
func (f *trial) result(gate string) func() v1alpha1.GateResult {
	return func() v1alpha1.GateResult {
		status := fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(f.cluster)).Status.Trial
		if status == nil || finding.Find(status.Gates, gate) == nil {
			return v1alpha1.GateResult{}
		}
		return *finding.Find(status.Gates, gate)
	}
}

func (f *trial) secret(name, stringData string) {
	f.T.Helper()
	f.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: %s}, stringData: {%s}}", name, stringData))
}

// hubWrites counts the manager's writes to the test's namespace.
func (f *trial) hubWrites() int {
	return len(f.AuditedWrites(f.Hub, func(write testenv.Write) bool { return fixture.ByFleetwright(write) && write.Namespace == f.ID }))
}

// dropStatus does to the ClusterAddon what a move does, while no controller runs.
func (f *trial) dropStatus() {
	f.T.Helper()
	f.StopControllers()
	clusterAddon := fixture.Current(f.Fixture, f.Hub, f.ClusterAddon(f.cluster))
	clusterAddon.Status = v1alpha1.ClusterAddonStatus{}
	f.Must(f.Hub.Status().Update(f.Ctx, clusterAddon))
	f.StartControllers()
}

func (f *trial) pods(options ...client.ListOption) []corev1.Pod {
	var list corev1.PodList
	f.Must(f.Workload.List(f.Ctx, &list, append(options, client.InNamespace(f.ID))...))
	return list.Items
}

func haveVerdict(verdict v1alpha1.Verdict, evidence ...string) types.GomegaMatcher {
	matchers := []types.GomegaMatcher{HaveField("Verdict", verdict)}
	for _, part := range evidence {
		matchers = append(matchers, HaveField("Evidence", ContainSubstring(part)))
	}
	return And(matchers...)
}

func beAtWork(evidence ...string) types.GomegaMatcher {
	return And(haveVerdict(v1alpha1.VerdictUnknown, evidence...), HaveField("DueAt", Not(BeNil())))
}
