package e2e

import (
	"encoding/json"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/internal/testenv/fixture"
)

var yamlBlock = regexp.MustCompile("(?s)```yaml\n(.*?)```")

// A block that starts with spec is merged into the page's last whole object or, with none, into the README's.
func TestTheHubAdmitsAllYAMLInTheManual(t *testing.T) {
	t.Parallel()
	w := newScenario(t)
	pages, _ := filepath.Glob(filepath.Join(shared.Root, "docs", "*.md"))
	nested, _ := filepath.Glob(filepath.Join(shared.Root, "docs", "*", "*.md"))
	pages = append(pages, nested...)
	fallback, applied := yamlBlock.FindStringSubmatch(w.ReadFile(shared.Root, "README.md"))[1], 0
	for _, page := range append(pages, filepath.Join(shared.Root, "README.md")) {
		whole := fallback
		for _, match := range yamlBlock.FindAllStringSubmatch(w.ReadFile(page), -1) {
			block := match[1]
			switch {
			case strings.HasPrefix(block, "# clusterctl.yaml"):
				w.Must(yaml.UnmarshalStrict([]byte(block), new(json.RawMessage)))
				continue
			case strings.HasPrefix(block, "# kustomization.yaml"):
				dir := t.TempDir()
				base, err := filepath.Rel(dir, filepath.Join(shared.Root, "config", "default"))
				w.Must(err)
				w.WriteFile(dir+"/kustomization.yaml", strings.Replace(block, "path/to/config/default", base, 1))
				w.Expect(w.Kubectl(w.Hub, "kustomize", dir)).NotTo(ContainSubstring("registry.invalid"))
				continue
			case strings.HasPrefix(block, "spec:"):
				block = w.merged(whole, block)
			case strings.HasPrefix(block, "data:"):
				block = w.merged("{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}", block)
			case !strings.Contains(block, "kind: AgentProfile") && !strings.Contains(block, "kind: BMCSet"):
				whole = block
			}
			// A dry run, because the addresses in the manual must never be dialled.
			_, err := w.Hub.Kubectl(w.Ctx, strings.NewReader(block), "apply", "--server-side", "--force-conflicts", "--dry-run=server", "-f-")
			w.Expect(err).NotTo(HaveOccurred(), "%s:\n%s", page, match[1])
			applied++
		}
	}
	w.Expect(applied).To(BeNumerically(">", 15))
}

func (w *scenario) merged(whole, part string) string {
	base, err := yaml.YAMLToJSON([]byte(whole))
	w.Must(err)
	patch, err := yaml.YAMLToJSONStrict([]byte(part))
	w.Must(err)
	merged, err := jsonpatch.MergePatch(base, patch)
	w.Must(err)
	return strings.Replace(string(merged), `"name":"`, `"name":"merged-`, 1)
}

func TestTheAlertsAndTheDashboardUseMetricsThatTheManagerServes(t *testing.T) {
	p := newPool(t, 1)
	p.enforce("rules: [{when: {conditions: [Sick]}, steps: [{action: Cordon}]}]")
	p.Bundle("app", fixture.ConfigMaps("1", "a"), fixture.IgnoreSickNodes)
	p.signal(p.workers()[0], "Sick", corev1.ConditionTrue)
	p.awaitIncident(p.workers()[0], v1alpha1.WaitingForRecoveryReason)
	reader := p.metricsReader()
	scrape := func() (string, error) { return testenv.Get(p.Ctx, reader, "/metrics") }
	p.Eventually(scrape).Should(And(
		ContainSubstring(p.Expand(`fleetwright_incidents_open{mode="Enforce",policy="fleet",policy_namespace="$ID",reason="WaitingForRecovery"} 1`)),
		ContainSubstring(p.Expand(`fleetwright_addon_clusters{addon="app",addon_namespace="$ID",kind="ManifestBundle",state="ready"} 1`)),
		MatchRegexp(`fleetwright_repair_steps_total{action="Cordon",mode="Enforce"} [1-9]`), MatchRegexp(`fleetwright_health_checks_claimed [1-9]`)))
	served, err := scrape()
	p.Must(err)
	for _, name := range regexp.MustCompile(`fleetwright_\w+`).FindAllString(p.ReadFile(shared.Root, "config/prometheus/rules.yaml")+p.ReadFile(shared.Root, "config/grafana/dashboard.json"), -1) {
		// The breaker's test sees that one, which exists only while it is open.
		p.Expect(strings.Contains(served, "# TYPE "+name+" ") || name == "fleetwright_repair_breaker_open").To(BeTrue(), name)
		p.Expect(p.ReadFile(shared.Root, "docs/guides/monitoring.md")).To(ContainSubstring("`" + name + "`"))
	}
}
