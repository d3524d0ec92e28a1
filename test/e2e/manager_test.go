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
	"github.com/fleetwright/fleetwright/test/sandbox"
)

func TestMetricsAreServedOnlyToThoseAuthorised(t *testing.T) {
	w, c := newAddonWorld(t)
	w.awaitReady(w.bundle("app", configMaps("1", "a")), v1alpha1.ReadyReason)
	scrape := func(config *rest.Config) func() (string, error) {
		config.Host = shared.Manager.MetricsURL
		return func() (string, error) { return sandbox.Get(w.ctx, config, "/metrics") }
	}
	w.Expect(scrape(rest.AnonymousClientConfig(w.hub.Config))()).Error().To(MatchError(ContainSubstring("401")))
	w.Expect(scrape(w.account("stranger"))()).Error().To(MatchError(ContainSubstring("403")))

	metrics := scrape(w.metricsReader())
	w.Eventually(metrics).Should(ContainSubstring(w.expand(`fleetwright_cluster_connected{cluster="one",cluster_namespace="$ID"} 1`)))

	w.must(w.hub.Delete(w.ctx, c.Cluster))
	w.Eventually(metrics).ShouldNot(Or(ContainSubstring(w.expand(`cluster_namespace="$ID"`)), ContainSubstring(strings.TrimPrefix(c.link.Config.Host, "https://"))))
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
	w, server := newPrivateWorld(t)
	w.must(w.sandbox.Manager.Start(w.ctx, "--workload-timeout=1h", "--delivery-workers=4"))
	clusters := make([]cluster, total)
	for i := range clusters {
		clusters[i] = w.newCluster(fmt.Sprint("c", i), server, true)
	}
	// All share one API server, so each needs slots and objects of its own.
	deliver := func(c cluster, name string) {
		w.bundle(name, configMaps("1", name), "slot: "+name, "clusterSelector: {matchLabels: {name: "+c.Name+"}}")
	}
	for i, c := range clusters {
		w.initialise(c)
		w.patch(w.hub, c.Cluster, `{"metadata":{"labels":{"name":"`+c.Name+`"}}}`)
		if i < hung {
			deliver(c, c.Name)
		}
	}

	// Half hang while connected, with more work than there are workers, and
	// half hang while being dialled.
	for i, c := range clusters[:hung] {
		w.awaitReady(&v1alpha1.ManifestBundle{ObjectMeta: w.meta(c.Name)}, v1alpha1.ReadyReason)
		c.link.SetFault(sandbox.Hang)
		seen := len(c.link.Requests())
		if i%2 == 0 {
			config := rest.CopyConfig(c.link.Config)
			config.Host += "/moved"
			w.setKubeconfig(c, sandbox.Kubeconfig(config))
		}
		for n := range addonsPerHungCluster + 1 {
			deliver(c, fmt.Sprint(c.Name, "-", n))
		}
		w.Eventually(c.link.Requests).ShouldNot(HaveLen(seen))
	}

	for _, c := range clusters[hung:] {
		deliver(c, c.Name)
	}
	for _, c := range clusters[hung:] {
		w.awaitReady(&v1alpha1.ManifestBundle{ObjectMeta: w.meta(c.Name)}, v1alpha1.ReadyReason)
	}
	for _, c := range clusters[:hung] {
		w.Expect(w.ready(&v1alpha1.ClusterAddon{ObjectMeta: w.meta(names.ClusterAddon(c.Name, c.Name+"-0"))})()).NotTo(HaveField("Status", metav1.ConditionTrue))
	}
}

func TestUninstallingRemovesNothing(t *testing.T) {
	w, server := newPrivateWorld(t)
	c := w.addonCluster(server)
	w.awaitReady(w.bundle("app", configMaps("1", "a"), "removal: {policy: Delete, gracePeriod: 0s}"), v1alpha1.ReadyReason)
	w.apply(addonManifest("ManifestBundle", v1alpha1.DefaultManagerNamespace, "platform", "namespaceSelector: {}", "sources: [{kind: ConfigMap, name: platform}]", "slot: contested"))
	w.apply(fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: fleetwright-system, name: platform}, data: {all: %q}}", configMaps("1", "platform")))
	w.Eventually(w.exists(server, w.configMap("platform"))).Should(BeTrue())
	runnerUp := w.agent("tenant", "registry.invalid/tenant", "slot: contested", deleteAtOnce)
	w.awaitReady(runnerUp, v1alpha1.SupersededReason)
	agent := w.agent("profiled", "registry.invalid/agent", "slot: profiled")
	w.profile("pool", "profiled", "a: b")
	w.Eventually(w.exists(server, &appsv1.DaemonSet{ObjectMeta: w.meta("profiled-pool")})).Should(BeTrue())

	w.kubectl(w.hub, "delete", "crd", "agentprofiles.fleetwright.dev")
	w.awaitReady(agent, v1alpha1.InvalidProfileReason, "going with their CRD")
	definition := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: metav1.ObjectMeta{Name: "manifestbundles.fleetwright.dev"}}
	w.must(w.hub.Delete(w.ctx, definition))

	w.awaitGone(w.hub, definition)
	w.awaitReady(w.clusterAddon(c), v1alpha1.AddonMissingReason)
	w.awaitReady(runnerUp, v1alpha1.SupersededReason, "is missing")
	w.Expect(w.exists(server, w.configMap("a"))()).To(BeTrue())
	expectNoDeletion(w, c)
}
