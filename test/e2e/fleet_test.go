package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/sandbox/infra"
)

func (w *scenario) awaitFleet(kinds string) {
	w.T.Helper()
	w.Kubectl(w.Hub, "wait", "--for=condition=Ready", "--timeout=2m", "--namespace=default", "--all", kinds)
}

// The examples are the API as it was designed.
func TestTheDesignExamplesReachEveryCluster(t *testing.T) {
	examples := filepath.Join(shared.Root, "..", "shared", "examples")
	if _, err := os.Stat(examples); err != nil {
		t.Skip("the design examples are not beside the checkout")
	}
	w := newScenario(t)
	for _, name := range []string{"bundle.yaml", "dcgm-exporter.yaml", "node-agent.yaml", "cni-plugins.yaml", "remediation.yaml"} {
		w.Kubectl(w.Hub, "apply", "-f", filepath.Join(examples, name))
	}
	w.awaitFleet("cnipluginsets,manifestbundles,nodeagents,dcgmexporters,remediationpolicies")

	for _, c := range sandbox.Fleet() {
		server := shared.Workload(c.ObjectKey)
		info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "cluster-info"}}
		w.Expect(fixture.Live(w.Fixture, server, info)()).To(HaveField("Data", HaveKeyWithValue("cluster", c.Name)))
		for name, pods := range map[string]int{"nodeagent-node-exporter": sandbox.FleetWorkers, "dcgm-exporter": sandbox.FleetGPUWorkers, "cni-plugins": sandbox.FleetMachines} {
			daemonSet := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: name}}
			w.Expect(fixture.Live(w.Fixture, server, daemonSet)()).To(HaveField("Status.NumberReady", BeEquivalentTo(pods)))
		}
	}
}

func TestTheSamplesConvergeAndARestartWritesNothing(t *testing.T) {
	w := newScenario(t)
	w.Kubectl(w.Hub, "apply", "-f", "config/samples")
	w.awaitFleet("cnipluginsets,manifestbundles,nodeagents,agentprofiles,nodemetricssets,dcgmexporters,remediationpolicies")
	prod := shared.Workload(sandbox.Fleet()[1].ObjectKey)
	var pods corev1.PodList
	w.Must(prod.List(w.Ctx, &pods, client.MatchingLabels{v1alpha1.WorkloadLabel: "dcgm-exporter"}))
	w.Expect(pods.Items).To(HaveLen(sandbox.FleetGPUWorkers))
	for _, pod := range pods.Items {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.NodeName}}
		w.Expect(fixture.Live(w.Fixture, prod, node)()).To(HaveField("Labels", HaveKey(infra.GPULabel)))
	}
	w.Expect(w.Kubectl(prod, "get", "daemonsets", "-A", "-o=jsonpath={..image}")).To(ContainSubstring("registry.example.com/quay/prometheus/node-exporter:v1.9.1"))
	w.Expect(fixture.Live(w.Fixture, prod, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultTargetNamespace}})()).
		To(HaveField("Labels", HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged")))

	writes := func() []testenv.Write {
		all := w.AuditedWrites(w.Hub, func(write testenv.Write) bool { return fixture.ByFleetwright(write) && write.Namespace == "default" })
		for _, c := range sandbox.Fleet() {
			all = append(all, w.AuditedWrites(shared.Workload(c.ObjectKey), fixture.ByFleetwright)...)
		}
		return all
	}
	w.AwaitQuiet(func() int { return len(writes()) })
	before := writes()
	w.Expect(before).NotTo(BeEmpty())

	w.Must(shared.Manager.Start(w.Ctx))
	reader := w.metricsReader()
	w.Eventually(func() (int, error) {
		metrics, err := testenv.Get(w.Ctx, reader, "/metrics")
		return strings.Count(metrics, `fleetwright_cluster_nodes_age_seconds{`), err
	}).Should(Equal(len(sandbox.Fleet())))
	w.Consistently(writes, 5*time.Second, time.Second).Should(Equal(before))
	w.awaitFleet("manifestbundles,nodeagents,dcgmexporters,remediationpolicies")

	// The new manager is at work, and not merely idle.
	daemonSet := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: "dcgm-exporter"}}
	w.Must(prod.Delete(w.Ctx, daemonSet))
	w.Eventually(fixture.Live(w.Fixture, prod, daemonSet)).Should(HaveField("Status.NumberReady", BeEquivalentTo(sandbox.FleetGPUWorkers)))
}

func TestConditionsThatOthersWriteOnASimulatedNodeStay(t *testing.T) {
	w := newScenario(t)
	server, node := shared.Workload(sandbox.Fleet()[0].ObjectKey), &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "staging-control-plane"}}
	w.Must(testenv.SetNodeCondition(w.Ctx, server, node.Name, corev1.NodeCondition{Type: "GPUFault", Status: corev1.ConditionTrue}))
	w.Must(testenv.SetNodeCondition(w.Ctx, server, node.Name, corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse}))
	is := func(kind corev1.NodeConditionType) OmegaMatcher {
		return And(HaveField("Type", kind), HaveField("Status", corev1.ConditionTrue))
	}
	w.Eventually(fixture.Live(w.Fixture, server, node)).Should(HaveField("Status.Conditions", ContainElements(is(corev1.NodeReady), is("GPUFault"))))
}

func TestAFreezeOfTheHubStopsDriftRepair(t *testing.T) {
	w := newScenario(t)
	c := w.addonCluster(addonServer)
	w.AwaitReason(w.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)
	hub := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultManagerNamespace}}

	w.Annotate(hub, v1alpha1.FreezeAnnotation, "all")
	defer w.RemoveAnnotation(hub, v1alpha1.FreezeAnnotation)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.FrozenReason, "Namespace fleetwright-system")
	w.Must(addonServer.Delete(w.Ctx, w.ConfigMap("a")))
	w.Consistently(w.Exists(addonServer, w.ConfigMap("a"))).Should(BeFalse())

	w.Annotate(hub, v1alpha1.FreezeAnnotation, "repair")
	w.Eventually(w.Value("a")).Should(Equal("1"))
}

func (w *scenario) account(name string) *rest.Config {
	w.T.Helper()
	w.Must(w.Hub.Create(w.Ctx, &corev1.ServiceAccount{ObjectMeta: w.Meta(name)}))
	config, err := w.Hub.ConfigAs(w.Ctx, w.ID, name)
	w.Must(err)
	return config
}

func (w *scenario) metricsReader() *rest.Config {
	w.T.Helper()
	config := w.account("prometheus")
	config.Host = w.sandbox.Manager.MetricsURL
	w.Kubectl(w.Hub, "create", "clusterrolebinding", "$ID", "--clusterrole=fleetwright-metrics-reader", "--serviceaccount=$ID:prometheus")
	return config
}
