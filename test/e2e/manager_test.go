package e2e

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

func TestMetricsAreServedOnlyToThoseAuthorised(t *testing.T) {
	f, c := newAddonScenario(t)
	f.AwaitReason(f.Bundle("app", fixture.ConfigMaps("1", "a")), v1alpha1.ReadyReason)
	scrape := func(config *rest.Config) func() (string, error) {
		config.Host = shared.Manager.MetricsURL
		return func() (string, error) { return testenv.Get(f.Ctx, config, "/metrics") }
	}
	f.Expect(scrape(rest.AnonymousClientConfig(f.Hub.Config))()).Error().To(MatchError(ContainSubstring("401")))
	f.Expect(scrape(f.ServiceAccount("stranger"))()).Error().To(MatchError(ContainSubstring("403")))

	metrics := scrape(f.metricsReader())
	f.Eventually(metrics).Should(ContainSubstring(f.Expand(`fleetwright_cluster_connected{cluster="one",cluster_namespace="$ID"} 1`)))

	f.Must(f.Hub.Delete(f.Ctx, c.Cluster))
	f.Eventually(metrics).ShouldNot(Or(
		ContainSubstring(f.Expand(`cluster_namespace="$ID"`)),
		ContainSubstring(strings.TrimPrefix(c.Link.Config.Host, "https://")),
	))
}

func TestTheManagersLeasesDoNotQueueBehindItsOtherRequests(t *testing.T) {
	t.Parallel()
	metrics := func() (string, error) { return testenv.Get(t.Context(), shared.Hub.Config, "/metrics") }
	const dispatched = `apiserver_flowcontrol_dispatched_requests_total{flow_schema="fleetwright-leases",priority_level="leader-election"}`
	NewWithT(t).Eventually(metrics, time.Minute, time.Second).Should(ContainSubstring(dispatched))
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
