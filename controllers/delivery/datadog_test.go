package delivery_test

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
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
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
	"github.com/fleetwright/fleetwright/internal/testenv/inprocess"
)

func TestDatadog(t *testing.T) {
	t.Parallel()

	// One agent goes through the input of every golden file, so each step also has to take away
	// what only the step before it needed.
	t.Run("runs every feature alone and with all the others", func(t *testing.T) {
		f, _ := newTestWithOwnWorkload(t)
		applyKeys(f, "key")
		f.AddNode("plain", "")
		f.AddNode("cos", "cloud.google.com/gke-os-distribution=cos")
		f.ApplyInWorkload("{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: nvidia}, handler: nvidia}")
		asCiliumHasIt := strings.NewReplacer("policys", "policies", "name: v1", "name: v2")
		f.ApplyInWorkload(asCiliumHasIt.Replace(fixture.CRD("CiliumNetworkPolicy", "cilium.io", "")))

		inputs, err := filepath.Glob(filepath.Join(f.Env.Root, "internal", "addon", "render", "testdata", "datadog", "*.in.yaml"))
		f.Must(err)
		f.Expect(len(inputs)).To(BeNumerically(">", 14))
		agent := &v1alpha1.NodeAgent{ObjectMeta: f.Meta("datadog")}
		for _, input := range inputs {
			t.Log(filepath.Base(input))
			var example struct{ Spec map[string]json.RawMessage }
			text := f.ReadFile(input)
			f.Must(yaml.Unmarshal([]byte(text), &example))
			f.Apply(fixture.AddonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: "+string(example.Spec["datadog"])))
			f.Eventually(f.Ready(agent)).Should(HaveField("Reason", BeElementOf(v1alpha1.ReadyReason, v1alpha1.WaitingForConfirmationReason)))
			f.Must(f.Hub.Get(f.Ctx, client.ObjectKeyFromObject(agent), agent))
			f.Annotate(agent, v1alpha1.ConfirmAnnotation, agent.Status.Revision+"/prune")
			f.AwaitReason(agent, v1alpha1.ReadyReason)

			golden := f.ReadFile(strings.Replace(input, ".in.", ".out.", 1))
			hasOwnNodes := strings.Contains(text, "nodes:")
			if !hasOwnNodes {
				delivered := f.Kubectl(f.Workload, "get", "-A", "-l", v1alpha1.SlotLabel, "--no-headers", "-o=custom-columns=:.kind,:.metadata.name",
					"deployments,services,secrets,configmaps,serviceaccounts,roles,rolebindings,"+
						"clusterroles,clusterrolebindings,pdb,networkpolicies,ciliumnetworkpolicies")
				f.Expect(strings.Fields(delivered)).To(ConsistOf(companionsIn(f, golden)))
			}
			onCOS := defaultDaemonSet
			if strings.Contains(golden, "gke-os-distribution") && !strings.Contains(text, "profiles:") {
				onCOS += "-gke-cos"
			}
			awaitLayout(f, map[string]string{"plain": defaultDaemonSet, "cos": onCOS})
		}

		labelNode(f, "plain", `{"eks.amazonaws.com/nodegroup":"a"}`)
		f.Apply(fixture.AddonManifest("NodeAgent", "$ID", "datadog", "slot: datadog", "datadog: {apiKey: {name: keys, key: api}}"))
		f.AwaitReason(agent, v1alpha1.ReadyReason)
		f.Eventually(fixture.Live(f.Fixture, f.Workload, f.ConfigMap("datadog-cluster-agent-checks"))).
			Should(HaveField("Data", HaveKey("kube_scheduler.yaml")))
		for resource, answer := range map[string]string{"secrets": "no\n", "deployments": "yes\n"} {
			out, _ := f.Workload.Kubectl(f.Ctx, nil, "auth", "can-i", "list", resource, "-A",
				"--as=system:serviceaccount:"+f.ID+":datadog-cluster-agent")
			f.Expect(out).To(Equal(answer), resource)
		}

		f.Eventually(f.Metrics).Should(And(
			ContainSubstring(f.Expand(`fleetwright_agent_feature_clusters{agent="datadog",agent_namespace="$ID",feature="apm"} 1`)),
			Not(ContainSubstring(f.Expand(`agent_namespace="$ID",feature="logs"`))),
			ContainSubstring(f.Expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="agent",profile="",state="ready"} 2`)),
			ContainSubstring(f.Expand(`fleetwright_agent_pods{agent="datadog",agent_namespace="$ID",component="cluster-agent",profile="",state="up_to_date"} 1`))))
	})

	t.Run("requires its keys, rotates them and never shows them", func(t *testing.T) {
		f, c := newTestWithCluster(t)
		f.Apply(fixture.AddonManifest("NodeAgent", "$ID", "agent", "datadog: {apiKey: {name: keys, key: api}}"))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "Secret keys does not exist")
		applyKeys(f, "")
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.CredentialsMissingReason, "the key api of Secret keys is missing or empty")
		f.Expect(c.Writes()).To(BeEmpty())

		applyKeys(f, "first-api-key")
		daemonSet := &appsv1.DaemonSet{ObjectMeta: f.Meta("$ID-agent")}
		deployment := &appsv1.Deployment{ObjectMeta: f.Meta("$ID-cluster-agent")}
		generated := &corev1.Secret{ObjectMeta: f.Meta("$ID-token")}
		f.Eventually(fixture.Live(f.Fixture, f.Workload, daemonSet)).ShouldNot(BeNil())
		f.Eventually(fixture.Live(f.Fixture, f.Workload, deployment)).ShouldNot(BeNil())
		f.Expect(fixture.Live(f.Fixture, f.Workload, generated)()).To(HaveField("Data", HaveKeyWithValue("token", HaveLen(32))))
		token := generated.Data["token"]
		agents := daemonSet.Spec.Template.Annotations
		clusterAgents := deployment.Spec.Template.Annotations

		applyKeys(f, "second-api-key")
		f.Eventually(fixture.Live(f.Fixture, f.Workload, daemonSet)).ShouldNot(HaveField("Spec.Template.Annotations", agents))
		f.Eventually(fixture.Live(f.Fixture, f.Workload, deployment)).ShouldNot(HaveField("Spec.Template.Annotations", clusterAgents))
		f.Expect(fixture.Live(f.Fixture, f.Workload, &corev1.Secret{ObjectMeta: f.Meta("$ID-credentials")})()).
			To(HaveField("Data", HaveKeyWithValue("api-key", []byte("second-api-key"))))
		f.Expect(fixture.Live(f.Fixture, f.Workload, generated)()).To(HaveField("Data", HaveKeyWithValue("token", token)))

		before := c.Writes()
		f.Must(f.Hub.Delete(f.Ctx, &corev1.Secret{ObjectMeta: f.Meta("keys")}))
		f.AwaitReason(f.ClusterAddon(c), v1alpha1.CredentialsMissingReason)
		f.Expect(fixture.Live(f.Fixture, f.Hub, f.ClusterAddon(c))()).
			To(HaveField("Status.Workloads", BeEmpty()), "figures that nothing keeps current are not shown")
		f.Expect(c.Writes()[len(before):]).NotTo(ContainElement(Not(ContainSubstring("inventory"))))

		shown := f.Log() + f.Kubectl(f.Hub, "get", "-n", "$ID", "-o=yaml", "fleetwright,events,secrets") +
			f.Kubectl(f.Workload, "get", "-n", "$ID", "-o=yaml", "daemonsets,deployments,configmaps,events")
		for _, secret := range []string{"first-api-key", "second-api-key", string(token), base64.StdEncoding.EncodeToString(token)} {
			f.Expect(shown).NotTo(ContainSubstring(secret))
		}

		applyKeys(f, "second-api-key")
		f.Patch(f.Hub, &v1alpha1.NodeAgent{ObjectMeta: f.Meta("agent")}, `{"spec":{"datadog":{"clusterAgentToken":{"name":"keys","key":"token"}}}}`)
		f.AwaitGone(f.Workload, generated)
	})
}

func applyKeys(f *inprocess.Test, apiKey string) {
	f.T.Helper()
	f.Apply(fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {namespace: $ID, name: keys}
stringData: {api: %q, token: %s, .dockerconfigjson: '{}'}`, apiKey, strings.Repeat("t", 32)))
}

// companionsIn returns the kind and the name of each object in a golden file, except for DaemonSets.
func companionsIn(f *inprocess.Test, golden string) []string {
	var words []string
	for document := range strings.SplitSeq(golden, "\n---\n") {
		var object metav1.PartialObjectMetadata
		f.Must(yaml.Unmarshal([]byte(document), &object))
		if object.Kind != "" && object.Kind != "DaemonSet" {
			words = append(words, object.Kind, object.Name)
		}
	}
	return words
}
