package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func (w *world) keys(apiKey string) {
	w.t.Helper()
	w.apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: keys}, stringData: {api: %q, token: %s, .dockerconfigjson: '{}'}}", apiKey, strings.Repeat("t", 32)))
}

// One agent goes through the input of every golden file, so each step also has
// to take away what only the one before needed.
func TestEveryDatadogFeatureRunsAloneAndWithAllOthers(t *testing.T) {
	f := newFarm(t)
	f.keys("key")
	f.addNode("plain", "")
	f.addNode("cos", "cloud.google.com/gke-os-distribution=cos")
	f.must(f.server.ApplyManifest(f.ctx, []byte("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}\n"+
		strings.ReplaceAll(strings.ReplaceAll(crd("CiliumNetworkPolicy", "cilium.io", ""), "policys", "policies"), "name: v1", "name: v2"))))
	inputs, err := filepath.Glob(filepath.Join(shared.Root, "internal", "render", "testdata", "datadog", "*.in.yaml"))
	f.must(err)
	f.Expect(len(inputs)).To(BeNumerically(">", 14))
	agent := &v1alpha1.NodeAgent{ObjectMeta: f.meta("datadog")}
	for _, input := range inputs {
		t.Log(filepath.Base(input))
		var example struct{ Spec map[string]json.RawMessage }
		text, err := os.ReadFile(input)
		f.must(err)
		f.must(yaml.Unmarshal(text, &example))
		f.apply(addonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: "+string(example.Spec["datadog"])))
		f.Eventually(f.ready(agent)).Should(HaveField("Reason", BeElementOf(v1alpha1.ReadyReason, v1alpha1.WaitingForConfirmationReason)))
		f.must(f.hub.Get(f.ctx, client.ObjectKeyFromObject(agent), agent))
		f.annotate(agent, v1alpha1.ConfirmAnnotation, agent.Status.Revision+"/prune")
		f.awaitReady(agent, v1alpha1.ReadyReason)

		golden, err := os.ReadFile(strings.Replace(input, ".in.", ".out.", 1))
		f.must(err)
		if !strings.Contains(string(text), "nodes:") {
			delivered := f.kubectl(f.server, "get", "-A", "-l", v1alpha1.SlotLabel, "--no-headers", "-o=custom-columns=:.kind,:.metadata.name",
				"deployments,services,secrets,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,pdb,networkpolicies,ciliumnetworkpolicies")
			f.Expect(strings.Fields(delivered)).To(ConsistOf(companionsIn(f.world, string(golden))))
		}
		onCOS := usual
		if strings.Contains(string(golden), "gke-os-distribution") && !strings.Contains(string(text), "profiles:") {
			onCOS += "-gke-cos"
		}
		f.awaitLayout(map[string]string{"plain": usual, "cos": onCOS})
	}

	f.labelNode("plain", `{"eks.amazonaws.com/nodegroup":"a"}`)
	f.apply(addonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: {apiKey: {name: keys, key: api}}"))
	f.awaitReady(agent, v1alpha1.ReadyReason)
	f.Eventually(live(f.world, f.server, f.configMap("datadog-cluster-agent-checks"))).Should(HaveField("Data", HaveKey("kube_scheduler.yaml")))
	for resource, answer := range map[string]string{"secrets": "no\n", "deployments": "yes\n"} {
		out, _ := f.server.Kubectl(f.ctx, nil, "auth", "can-i", "list", resource, "-A", "--as=system:serviceaccount:"+f.id+":datadog-cluster-agent")
		f.Expect(out).To(Equal(answer), resource)
	}

	metrics := f.metricsReader()
	f.Eventually(func() (string, error) { return sandbox.Get(f.ctx, metrics, "/metrics") }).Should(And(
		ContainSubstring(f.expand(`fleetwright_agent_feature_clusters{agent="datadog",agent_namespace="$ID",feature="apm"} 1`)),
		Not(ContainSubstring(f.expand(`agent_namespace="$ID",feature="logs"`))),
		ContainSubstring(f.expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="agent",profile="",state="ready"} 2`)),
		ContainSubstring(f.expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="cluster-agent",profile="",state="up_to_date"} 1`))))
}

// companionsIn returns the kinds and names in a golden file, but for DaemonSets.
func companionsIn(w *world, golden string) (words []string) {
	for document := range strings.SplitSeq(golden, "\n---\n") {
		var object metav1.PartialObjectMetadata
		w.must(yaml.Unmarshal([]byte(document), &object))
		if object.Kind != "" && object.Kind != "DaemonSet" {
			words = append(words, object.Kind, object.Name)
		}
	}
	return words
}

func TestDatadogsKeysAreRequiredRotatedAndNeverShown(t *testing.T) {
	w, c := newAddonWorld(t)
	w.apply(addonManifest("NodeAgent", "$ID", "agent", "datadog: {apiKey: {name: keys, key: api}}"))
	w.awaitReady(w.clusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret keys does not exist")
	w.keys("")
	w.awaitReady(w.clusterAddon(c), v1alpha1.CredentialsMissingReason, "the key api of Secret keys is missing or empty")
	w.Expect(writesTo(c)).To(BeEmpty())

	w.keys("first-api-key")
	daemonSet, deployment := &appsv1.DaemonSet{ObjectMeta: w.meta("$ID-agent")}, &appsv1.Deployment{ObjectMeta: w.meta("$ID-cluster-agent")}
	generated := &corev1.Secret{ObjectMeta: w.meta("$ID-token")}
	w.Eventually(live(w, addonServer, daemonSet)).ShouldNot(BeNil())
	w.Eventually(live(w, addonServer, deployment)).ShouldNot(BeNil())
	w.Expect(live(w, addonServer, generated)()).To(HaveField("Data", HaveKeyWithValue("token", HaveLen(32))))
	token, agents, clusterAgents := generated.Data["token"], daemonSet.Spec.Template.Annotations, deployment.Spec.Template.Annotations

	w.keys("second-api-key")
	w.Eventually(live(w, addonServer, daemonSet)).ShouldNot(HaveField("Spec.Template.Annotations", agents))
	w.Eventually(live(w, addonServer, deployment)).ShouldNot(HaveField("Spec.Template.Annotations", clusterAgents))
	w.Expect(live(w, addonServer, &corev1.Secret{ObjectMeta: w.meta("$ID-credentials")})()).To(HaveField("Data", HaveKeyWithValue("api-key", []byte("second-api-key"))))
	w.Expect(live(w, addonServer, generated)()).To(HaveField("Data", HaveKeyWithValue("token", token)))

	before := writesTo(c)
	w.must(w.hub.Delete(w.ctx, &corev1.Secret{ObjectMeta: w.meta("keys")}))
	w.awaitReady(w.clusterAddon(c), v1alpha1.CredentialsMissingReason)
	w.Expect(live(w, w.hub, w.clusterAddon(c))()).To(HaveField("Status.Workloads", BeEmpty()), "figures that nothing keeps current are not shown")
	w.Expect(writesTo(c)[len(before):]).NotTo(ContainElement(Not(ContainSubstring("inventory"))))

	log, err := os.ReadFile(shared.Manager.Log)
	w.must(err)
	shown := string(log) + w.kubectl(w.hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events,secrets") +
		w.kubectl(addonServer, "get", "-n", "$ID", "-o=yaml", "daemonsets,deployments,configmaps,events")
	for _, secret := range []string{"first-api-key", "second-api-key", string(token), base64.StdEncoding.EncodeToString(token)} {
		w.Expect(shown).NotTo(ContainSubstring(secret))
	}

	w.keys("second-api-key")
	w.patch(w.hub, &v1alpha1.NodeAgent{ObjectMeta: w.meta("agent")}, `{"spec":{"datadog":{"clusterAgentToken":{"name":"keys","key":"token"}}}}`)
	w.awaitGone(addonServer, generated)
}

func TestTheExporterFollowsTheAgentsAcceleratedCompute(t *testing.T) {
	w, c := newAddonWorld(t)
	w.apply(addonManifest("DCGMExporter", "$ID", "dcgm", "followAgent: $ID-agent", "removal: {gracePeriod: 1h}"))
	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.meta("dcgm")}
	w.awaitReady(exporter, v1alpha1.NotAcceleratedReason, "slot "+w.id+"-agent")

	agent := w.agent("agent", "registry.invalid/agent", "slot: $ID-agent",
		"overrides: [{clusterSelector: {matchLabels: {gpus: some}}, patch: {acceleratedCompute: true}}]")
	w.awaitReady(agent, v1alpha1.ReadyReason)
	w.Expect(w.exists(w.hub, w.clusterAddon(c))()).To(BeFalse())

	w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"gpus":"some"}}}`)
	w.awaitReady(exporter, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(live(w, addonServer, w.daemonSet())()).To(HaveField("Spec.Template.Annotations", HaveKeyWithValue("ad.datadoghq.com/exporter.checks",
		MatchJSON(`{"dcgm":{"instances":[{"openmetrics_endpoint":"http://%%host%%:9400/metrics"}]}}`))))

	w.patch(w.hub, agent, `{"spec":{"suspend":true}}`)
	w.awaitReady(agent, v1alpha1.SuspendedReason)
	w.must(w.hub.Delete(w.ctx, &v1alpha1.ClusterAddon{ObjectMeta: w.meta(names.ClusterAddon(c.Name, w.id+"-agent"))}))
	w.Consistently(live(w, w.hub, w.clusterAddon(c))).Should(HaveField("Spec.Removal", BeNil()), "deleting a ClusterAddon removes nothing")
	w.patch(w.hub, agent, `{"spec":{"suspend":false}}`)

	w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"gpus":null}}}`)
	w.awaitReady(w.clusterAddon(c), v1alpha1.RemovalPendingReason, "will be deleted at")
	w.patch(w.hub, exporter, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.awaitGone(addonServer, w.daemonSet())
	w.awaitReady(exporter, v1alpha1.NotAcceleratedReason)
}
