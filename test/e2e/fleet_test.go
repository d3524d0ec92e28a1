package e2e

import (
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

func (f *scenario) awaitFleet(kinds string) {
	f.T.Helper()
	f.Kubectl(f.Hub, "wait", "--for=condition=Ready", "--timeout=2m", "--namespace=default", "--all", kinds)
}

// awaitPodCounts waits until the hub has each DaemonSet's counts. A change of counts alone is written late.
func (f *scenario) awaitPodCounts() {
	f.T.Helper()
	f.Eventually(func(g Gomega) {
		var clusterAddons v1alpha1.ClusterAddonList
		g.Expect(f.Hub.List(f.Ctx, &clusterAddons, client.InNamespace(metav1.NamespaceDefault))).To(Succeed())
		for _, clusterAddon := range clusterAddons.Items {
			server := f.sandbox.Workload(client.ObjectKey{Namespace: clusterAddon.Namespace, Name: clusterAddon.Spec.ClusterName})
			for _, workload := range clusterAddon.Status.Workloads {
				if workload.Kind != "DaemonSet" {
					continue
				}
				var daemonSet appsv1.DaemonSet
				g.Expect(server.Get(f.Ctx, client.ObjectKey{Namespace: workload.Namespace, Name: workload.Name}, &daemonSet)).To(Succeed())
				live := v1alpha1.PodCounts{
					Desired:  daemonSet.Status.DesiredNumberScheduled,
					Ready:    daemonSet.Status.NumberReady,
					UpToDate: daemonSet.Status.UpdatedNumberScheduled,
				}
				g.Expect(workload.PodCounts).To(Equal(live), clusterAddon.Name)
			}
		}
	}).Should(Succeed())
}

// The examples are the API as it was designed.
func TestTheDesignExamplesReachEveryCluster(t *testing.T) {
	f := newScenario(t)
	examples, exist := f.DesignExamples()
	if !exist {
		t.Skip("this test needs ../shared/examples, which is not part of the checkout")
	}
	for _, name := range []string{"bundle.yaml", "dcgm-exporter.yaml", "node-agent.yaml", "cni-plugins.yaml", "remediation.yaml"} {
		f.Kubectl(f.Hub, "apply", "-f", filepath.Join(examples, name))
	}
	f.awaitFleet("cnipluginsets,manifestbundles,nodeagents,dcgmexporters,remediationpolicies")

	for _, c := range sandbox.Fleet() {
		server := shared.Workload(c.ObjectKey)
		info := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: "cluster-info"}}
		f.Expect(fixture.Live(f.Fixture, server, info)()).To(HaveField("Data", HaveKeyWithValue("cluster", c.Name)))
		podsByDaemonSet := map[string]int{
			"nodeagent-node-exporter": sandbox.FleetWorkers,
			"dcgm-exporter":           sandbox.FleetGPUWorkers,
			"cni-plugins":             sandbox.FleetMachines,
		}
		for name, pods := range podsByDaemonSet {
			daemonSet := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: name}}
			f.Expect(fixture.Live(f.Fixture, server, daemonSet)()).To(HaveField("Status.NumberReady", BeEquivalentTo(pods)))
		}
	}
}

func TestTheSamplesConvergeAndARestartWritesNothing(t *testing.T) {
	f := newScenario(t)
	f.Kubectl(f.Hub, "apply", "-f", "config/samples")
	// After the design examples, some samples are updates.
	addons := f.Kubectl(f.Hub, "get", "-n=default", "-o=name", "cnipluginsets,manifestbundles,nodeagents,nodemetricssets,dcgmexporters")
	f.Kubectl(f.Hub, append([]string{"patch", "-n=default", "--type=merge", `--patch={"spec":{"rollout":{"settle":"0s"}}}`}, strings.Fields(addons)...)...)
	f.awaitFleet("cnipluginsets,manifestbundles,nodeagents,agentprofiles,nodemetricssets,dcgmexporters,remediationpolicies")
	prod := shared.Workload(sandbox.Fleet()[1].ObjectKey)
	var pods corev1.PodList
	f.Must(prod.List(f.Ctx, &pods, client.MatchingLabels{v1alpha1.WorkloadLabel: "dcgm-exporter"}))
	f.Expect(pods.Items).To(HaveLen(sandbox.FleetGPUWorkers))
	for _, pod := range pods.Items {
		node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: pod.Spec.NodeName}}
		f.Expect(fixture.Live(f.Fixture, prod, node)()).To(HaveField("Labels", HaveKey(infra.GPULabel)))
	}
	f.Expect(f.Kubectl(prod, "get", "daemonsets", "-A", "-o=jsonpath={..image}")).
		To(ContainSubstring("registry.example.com/quay/prometheus/node-exporter:v1.9.1"))
	f.Expect(fixture.Live(f.Fixture, prod, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.DefaultTargetNamespace}})()).
		To(HaveField("Labels", HaveKeyWithValue("pod-security.kubernetes.io/enforce", "privileged")))

	writes := func() []testenv.Write {
		all := f.AuditedWrites(f.Hub, func(write testenv.Write) bool { return fixture.ByFleetwright(write) && write.Namespace == "default" })
		for _, c := range sandbox.Fleet() {
			all = append(all, f.AuditedWrites(shared.Workload(c.ObjectKey), fixture.ByFleetwright)...)
		}
		return all
	}
	f.awaitPodCounts()
	f.AwaitQuiet(func() int { return len(writes()) })
	before := writes()
	f.Expect(before).NotTo(BeEmpty())

	f.Must(shared.Manager.Start(f.Ctx))
	reader := f.metricsReader()
	f.Eventually(func() (int, error) {
		metrics, err := testenv.Get(f.Ctx, reader, "/metrics")
		return strings.Count(metrics, `fleetwright_cluster_nodes_age_seconds{`), err
	}).Should(Equal(len(sandbox.Fleet())))
	f.Consistently(writes, 5*time.Second, time.Second).Should(Equal(before))
	f.awaitFleet("manifestbundles,nodeagents,dcgmexporters,remediationpolicies")

	// The new manager is at work, and not merely idle.
	daemonSet := &appsv1.DaemonSet{ObjectMeta: metav1.ObjectMeta{Namespace: v1alpha1.DefaultTargetNamespace, Name: "dcgm-exporter"}}
	f.Must(prod.Delete(f.Ctx, daemonSet))
	f.Eventually(fixture.Live(f.Fixture, prod, daemonSet)).Should(HaveField("Status.NumberReady", BeEquivalentTo(sandbox.FleetGPUWorkers)))
}

func TestConditionsThatOthersWriteOnASimulatedNodeStay(t *testing.T) {
	f := newScenario(t)
	server := shared.Workload(sandbox.Fleet()[0].ObjectKey)
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: "staging-control-plane"}}
	f.Must(testenv.SetNodeCondition(f.Ctx, server, node.Name, corev1.NodeCondition{Type: "GPUFault", Status: corev1.ConditionTrue}))
	f.Must(testenv.SetNodeCondition(f.Ctx, server, node.Name, corev1.NodeCondition{Type: corev1.NodeReady, Status: corev1.ConditionFalse}))
	is := func(kind corev1.NodeConditionType) OmegaMatcher {
		return And(HaveField("Type", kind), HaveField("Status", corev1.ConditionTrue))
	}
	f.Eventually(fixture.Live(f.Fixture, server, node)).Should(HaveField("Status.Conditions", ContainElements(is(corev1.NodeReady), is("GPUFault"))))
}

func (f *scenario) metricsReader() *rest.Config {
	f.T.Helper()
	config := f.ServiceAccount("prometheus")
	config.Host = f.sandbox.Manager.MetricsURL
	f.Kubectl(f.Hub, "create", "clusterrolebinding", "$ID", "--clusterrole=fleetwright-metrics-reader", "--serviceaccount=$ID:prometheus")
	return config
}
