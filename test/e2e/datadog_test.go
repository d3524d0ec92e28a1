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
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func (w *scenario) keys(apiKey string) {
	w.T.Helper()
	w.Apply(fmt.Sprintf("{apiVersion: v1, kind: Secret, metadata: {namespace: $ID, name: keys}, stringData: {api: %q, token: %s, .dockerconfigjson: '{}'}}", apiKey, strings.Repeat("t", 32)))
}

// One agent goes through the input of every golden file, so each step also has
// to take away what only the one before needed.
func TestEveryDatadogFeatureRunsAloneAndWithAllOthers(t *testing.T) {
	f := newFarm(t)
	f.keys("key")
	f.addNode("plain", "")
	f.addNode("cos", "cloud.google.com/gke-os-distribution=cos")
	f.Must(f.server.ApplyManifest(f.Ctx, []byte("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}\n"+
		strings.ReplaceAll(strings.ReplaceAll(fixture.CRD("CiliumNetworkPolicy", "cilium.io", ""), "policys", "policies"), "name: v1", "name: v2"))))
	inputs, err := filepath.Glob(filepath.Join(shared.Root, "internal", "render", "testdata", "datadog", "*.in.yaml"))
	f.Must(err)
	f.Expect(len(inputs)).To(BeNumerically(">", 14))
	agent := &v1alpha1.NodeAgent{ObjectMeta: f.Meta("datadog")}
	for _, input := range inputs {
		t.Log(filepath.Base(input))
		var example struct{ Spec map[string]json.RawMessage }
		text, err := os.ReadFile(input)
		f.Must(err)
		f.Must(yaml.Unmarshal(text, &example))
		f.Apply(fixture.AddonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: "+string(example.Spec["datadog"])))
		f.Eventually(f.Ready(agent)).Should(HaveField("Reason", BeElementOf(v1alpha1.ReadyReason, v1alpha1.WaitingForConfirmationReason)))
		f.Must(f.Hub.Get(f.Ctx, client.ObjectKeyFromObject(agent), agent))
		f.Annotate(agent, v1alpha1.ConfirmAnnotation, agent.Status.Revision+"/prune")
		f.AwaitReason(agent, v1alpha1.ReadyReason)

		golden, err := os.ReadFile(strings.Replace(input, ".in.", ".out.", 1))
		f.Must(err)
		if !strings.Contains(string(text), "nodes:") {
			delivered := f.Kubectl(f.server, "get", "-A", "-l", v1alpha1.SlotLabel, "--no-headers", "-o=custom-columns=:.kind,:.metadata.name",
				"deployments,services,secrets,configmaps,serviceaccounts,roles,rolebindings,clusterroles,clusterrolebindings,pdb,networkpolicies,ciliumnetworkpolicies")
			f.Expect(strings.Fields(delivered)).To(ConsistOf(companionsIn(f.scenario, string(golden))))
		}
		onCOS := usual
		if strings.Contains(string(golden), "gke-os-distribution") && !strings.Contains(string(text), "profiles:") {
			onCOS += "-gke-cos"
		}
		f.awaitLayout(map[string]string{"plain": usual, "cos": onCOS})
	}

	f.labelNode("plain", `{"eks.amazonaws.com/nodegroup":"a"}`)
	f.Apply(fixture.AddonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: {apiKey: {name: keys, key: api}}"))
	f.AwaitReason(agent, v1alpha1.ReadyReason)
	f.Eventually(fixture.Live(f.Fixture, f.server, f.ConfigMap("datadog-cluster-agent-checks"))).Should(HaveField("Data", HaveKey("kube_scheduler.yaml")))
	for resource, answer := range map[string]string{"secrets": "no\n", "deployments": "yes\n"} {
		out, _ := f.server.Kubectl(f.Ctx, nil, "auth", "can-i", "list", resource, "-A", "--as=system:serviceaccount:"+f.ID+":datadog-cluster-agent")
		f.Expect(out).To(Equal(answer), resource)
	}

	metrics := f.metricsReader()
	f.Eventually(func() (string, error) { return testenv.Get(f.Ctx, metrics, "/metrics") }).Should(And(
		ContainSubstring(f.Expand(`fleetwright_agent_feature_clusters{agent="datadog",agent_namespace="$ID",feature="apm"} 1`)),
		Not(ContainSubstring(f.Expand(`agent_namespace="$ID",feature="logs"`))),
		ContainSubstring(f.Expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="agent",profile="",state="ready"} 2`)),
		ContainSubstring(f.Expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="cluster-agent",profile="",state="up_to_date"} 1`))))
}

// companionsIn returns the kinds and names in a golden file, but for DaemonSets.
func companionsIn(w *scenario, golden string) (words []string) {
	for document := range strings.SplitSeq(golden, "\n---\n") {
		var object metav1.PartialObjectMetadata
		w.Must(yaml.Unmarshal([]byte(document), &object))
		if object.Kind != "" && object.Kind != "DaemonSet" {
			words = append(words, object.Kind, object.Name)
		}
	}
	return words
}

func TestDatadogsKeysAreRequiredRotatedAndNeverShown(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Apply(fixture.AddonManifest("NodeAgent", "$ID", "agent", "datadog: {apiKey: {name: keys, key: api}}"))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret keys does not exist")
	w.keys("")
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "the key api of Secret keys is missing or empty")
	w.Expect(c.Writes()).To(BeEmpty())

	w.keys("first-api-key")
	daemonSet, deployment := &appsv1.DaemonSet{ObjectMeta: w.Meta("$ID-agent")}, &appsv1.Deployment{ObjectMeta: w.Meta("$ID-cluster-agent")}
	generated := &corev1.Secret{ObjectMeta: w.Meta("$ID-token")}
	w.Eventually(fixture.Live(w.Fixture, addonServer, daemonSet)).ShouldNot(BeNil())
	w.Eventually(fixture.Live(w.Fixture, addonServer, deployment)).ShouldNot(BeNil())
	w.Expect(fixture.Live(w.Fixture, addonServer, generated)()).To(HaveField("Data", HaveKeyWithValue("token", HaveLen(32))))
	token, agents, clusterAgents := generated.Data["token"], daemonSet.Spec.Template.Annotations, deployment.Spec.Template.Annotations

	w.keys("second-api-key")
	w.Eventually(fixture.Live(w.Fixture, addonServer, daemonSet)).ShouldNot(HaveField("Spec.Template.Annotations", agents))
	w.Eventually(fixture.Live(w.Fixture, addonServer, deployment)).ShouldNot(HaveField("Spec.Template.Annotations", clusterAgents))
	w.Expect(fixture.Live(w.Fixture, addonServer, &corev1.Secret{ObjectMeta: w.Meta("$ID-credentials")})()).To(HaveField("Data", HaveKeyWithValue("api-key", []byte("second-api-key"))))
	w.Expect(fixture.Live(w.Fixture, addonServer, generated)()).To(HaveField("Data", HaveKeyWithValue("token", token)))

	before := c.Writes()
	w.Must(w.Hub.Delete(w.Ctx, &corev1.Secret{ObjectMeta: w.Meta("keys")}))
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.CredentialsMissingReason)
	w.Expect(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))()).To(HaveField("Status.Workloads", BeEmpty()), "figures that nothing keeps current are not shown")
	w.Expect(c.Writes()[len(before):]).NotTo(ContainElement(Not(ContainSubstring("inventory"))))

	log, err := os.ReadFile(shared.Manager.Log)
	w.Must(err)
	shown := string(log) + w.Kubectl(w.Hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events,secrets") +
		w.Kubectl(addonServer, "get", "-n", "$ID", "-o=yaml", "daemonsets,deployments,configmaps,events")
	for _, secret := range []string{"first-api-key", "second-api-key", string(token), base64.StdEncoding.EncodeToString(token)} {
		w.Expect(shown).NotTo(ContainSubstring(secret))
	}

	w.keys("second-api-key")
	w.Patch(w.Hub, &v1alpha1.NodeAgent{ObjectMeta: w.Meta("agent")}, `{"spec":{"datadog":{"clusterAgentToken":{"name":"keys","key":"token"}}}}`)
	w.AwaitGone(addonServer, generated)
}

func TestTheExporterFollowsTheAgentsAcceleratedCompute(t *testing.T) {
	w, c := newAddonScenario(t)
	w.Apply(fixture.AddonManifest("DCGMExporter", "$ID", "dcgm", "followAgent: $ID-agent", "removal: {gracePeriod: 1h}"))
	exporter := &v1alpha1.DCGMExporter{ObjectMeta: w.Meta("dcgm")}
	w.AwaitReason(exporter, v1alpha1.NotAcceleratedReason, "slot "+w.ID+"-agent")

	agent := w.Agent("agent", "registry.invalid/agent", "slot: $ID-agent",
		"overrides: [{clusterSelector: {matchLabels: {gpus: some}}, patch: {acceleratedCompute: true}}]")
	w.AwaitReason(agent, v1alpha1.ReadyReason)
	w.Expect(w.Exists(w.Hub, w.ClusterAddon(c))()).To(BeFalse())

	w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"gpus":"some"}}}`)
	w.AwaitReason(exporter, v1alpha1.ReadyReason, "1 of 1")
	w.Expect(fixture.Live(w.Fixture, addonServer, w.DaemonSet())()).To(HaveField("Spec.Template.Annotations", HaveKeyWithValue("ad.datadoghq.com/exporter.checks",
		MatchJSON(`{"dcgm":{"instances":[{"openmetrics_endpoint":"http://%%host%%:9400/metrics"}]}}`))))

	w.Patch(w.Hub, agent, `{"spec":{"suspend":true}}`)
	w.AwaitReason(agent, v1alpha1.SuspendedReason)
	w.Must(w.Hub.Delete(w.Ctx, &v1alpha1.ClusterAddon{ObjectMeta: w.Meta(names.ClusterAddon(c.Name, w.ID+"-agent"))}))
	w.Consistently(fixture.Live(w.Fixture, w.Hub, w.ClusterAddon(c))).Should(HaveField("Spec.Removal", BeNil()), "deleting a ClusterAddon removes nothing")
	w.Patch(w.Hub, agent, `{"spec":{"suspend":false}}`)

	w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"gpus":null}}}`)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.RemovalPendingReason, "will be deleted at")
	w.Patch(w.Hub, exporter, `{"spec":{"removal":{"gracePeriod":"0s"}}}`)
	w.AwaitGone(addonServer, w.DaemonSet())
	w.AwaitReason(exporter, v1alpha1.NotAcceleratedReason)
}
