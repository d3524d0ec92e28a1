package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestMetricsAreServedOnlyToThoseAuthorised(t *testing.T) {
	w, c := newAddonScenario(t)
	w.AwaitReason(w.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)
	scrape := func(config *rest.Config) func() (string, error) {
		config.Host = shared.Manager.MetricsURL
		return func() (string, error) { return testenv.Get(w.Ctx, config, "/metrics") }
	}
	w.Expect(scrape(rest.AnonymousClientConfig(w.Hub.Config))()).Error().To(MatchError(ContainSubstring("401")))
	w.Expect(scrape(w.account("stranger"))()).Error().To(MatchError(ContainSubstring("403")))

	metrics := scrape(w.metricsReader())
	w.Eventually(metrics).Should(ContainSubstring(w.Expand(`fleetwright_cluster_connected{cluster="one",cluster_namespace="$ID"} 1`)))

	w.Must(w.Hub.Delete(w.Ctx, c.Cluster))
	w.Eventually(metrics).ShouldNot(Or(ContainSubstring(w.Expand(`cluster_namespace="$ID"`)), ContainSubstring(strings.TrimPrefix(c.Link.Config.Host, "https://"))))
}

func TestTheManagerLogsJSON(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	log, err := os.ReadFile(shared.Manager.Log)
	g.Expect(err).NotTo(HaveOccurred())
	lines := strings.Split(string(log), "\n")
	g.Expect(len(lines)).To(BeNumerically(">", 10))
	for _, line := range lines[:len(lines)-1] {
		g.Expect(json.Valid([]byte(line))).To(BeTrue(), line)
	}
}

// The timeout is an hour, so the hung clusters hold whatever they get for the
// whole test: the others converge only if they wait for none of it.
func TestClustersThatHangDelayNoOther(t *testing.T) {
	const total, hung, addonsPerHungCluster = 100, 20, 4
	w, server := newPrivateScenario(t)
	w.Must(w.sandbox.Manager.Start(w.Ctx, "--workload-timeout=1h", "--delivery-workers=4"))
	clusters := make([]cluster, total)
	for i := range clusters {
		clusters[i] = w.newCluster(fmt.Sprint("c", i), server, true)
	}
	// All share one API server, so each needs slots and objects of its own.
	deliver := func(c cluster, name string) {
		w.Bundle(name, fixture.ConfigMaps("1", name), "slot: "+name, "clusterSelector: {matchLabels: {name: "+c.Name+"}}")
	}
	for i, c := range clusters {
		w.initialize(c)
		w.Patch(w.Hub, c.Cluster, `{"metadata":{"labels":{"name":"`+c.Name+`"}}}`)
		if i < hung {
			deliver(c, c.Name)
		}
	}

	// Half hang while connected, with more work than there are workers, and
	// half hang while being dialled.
	for i, c := range clusters[:hung] {
		w.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: w.Meta(c.Name)}, v1alpha1.ReadyReason)
		c.Link.SetFault(testenv.Hang)
		seen := len(c.Link.Requests())
		if i%2 == 0 {
			config := rest.CopyConfig(c.Link.Config)
			config.Host += "/moved"
			w.SetKubeconfig(c, testenv.Kubeconfig(config))
		}
		for n := range addonsPerHungCluster + 1 {
			deliver(c, fmt.Sprint(c.Name, "-", n))
		}
		w.Eventually(c.Link.Requests).ShouldNot(HaveLen(seen))
	}

	for _, c := range clusters[hung:] {
		deliver(c, c.Name)
	}
	for _, c := range clusters[hung:] {
		w.AwaitReason(&v1alpha1.ManifestBundle{ObjectMeta: w.Meta(c.Name)}, v1alpha1.ReadyReason)
	}
	for _, c := range clusters[:hung] {
		w.Expect(w.Ready(&v1alpha1.ClusterAddon{ObjectMeta: w.Meta(names.ClusterAddon(c.Name, c.Name+"-0"))})()).NotTo(HaveField("Status", metav1.ConditionTrue))
	}
}

func TestUninstallingRemovesNothing(t *testing.T) {
	w, server := newPrivateScenario(t)
	c := w.addonCluster(server)
	w.AwaitReason(w.Bundle("app", fixture.ConfigMaps("1", "a"), "removal: {policy: Delete, gracePeriod: 0s}"), v1alpha1.ReadyReason)
	w.Apply(fixture.AddonManifest("ManifestBundle", v1alpha1.DefaultManagerNamespace, "platform", "namespaceSelector: {}", "sources: [{kind: ConfigMap, name: platform}]", "slot: contested"))
	w.Apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleetwright-system, name: platform}, data: {all: %q}}", fixture.ConfigMaps("1", "platform")))
	w.Eventually(w.Exists(server, w.ConfigMap("platform"))).Should(BeTrue())
	runnerUp := w.Agent("tenant", "registry.invalid/tenant", "slot: contested", fixture.DeleteAtOnce)
	w.AwaitReason(runnerUp, v1alpha1.SupersededReason)
	agent := w.Agent("profiled", "registry.invalid/agent", "slot: profiled")
	w.Profile("pool", "profiled", "a: b")
	w.Eventually(w.Exists(server, &appsv1.DaemonSet{ObjectMeta: w.Meta("profiled-pool")})).Should(BeTrue())

	w.Kubectl(w.Hub, "delete", "crd", "agentprofiles.fleetwright.dev")
	w.AwaitReason(agent, v1alpha1.InvalidProfileReason, "going with their CRD")
	definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "manifestbundles.fleetwright.dev"}}
	w.Must(w.Hub.Delete(w.Ctx, definition))

	w.AwaitGone(w.Hub, definition)
	w.AwaitReason(w.ClusterAddon(c), v1alpha1.AddonMissingReason)
	w.AwaitReason(runnerUp, v1alpha1.SupersededReason, "is missing")
	w.Expect(w.Exists(server, w.ConfigMap("a"))()).To(BeTrue())
	w.ExpectNoDeletion(c)
}
