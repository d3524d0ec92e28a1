//go:build promtool

package monitoring

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

func promtool(t *testing.T, files map[string][]byte, args ...string) {
	g := NewWithT(t)
	dir := t.TempDir()
	for name, content := range files {
		g.Expect(os.WriteFile(filepath.Join(dir, name), content, 0o600)).To(Succeed())
	}
	root, err := checkout.Root()
	g.Expect(err).NotTo(HaveOccurred())
	command := exec.CommandContext(t.Context(), checkout.Tool(root, "promtool"), args...)
	command.Dir = dir
	out, err := command.CombinedOutput()
	g.Expect(err).NotTo(HaveOccurred(), "%s", out)
}

func TestEachAlertFiresWhenItShould(t *testing.T) {
	g := NewWithT(t)
	text := read(t, "../../config/prometheus/rules.yaml")
	cases := read(t, "alerts.yaml")

	var rule struct{ Spec json.RawMessage }
	g.Expect(yaml.Unmarshal(text, &rule)).To(Succeed())
	promtool(t, map[string][]byte{"rules.yaml": rule.Spec, "alerts.yaml": cases}, "test", "rules", "alerts.yaml")

	alerts := regexp.MustCompile(`alert: (\w+)`).FindAllSubmatch(text, -1)
	for _, alert := range alerts {
		g.Expect(string(cases)).To(ContainSubstring("- alertname: %s\n", alert[1]), "no case in alerts.yaml makes the alert fire")
		g.Expect(string(read(t, "../../docs/runbook.md"))).To(ContainSubstring("`%s`", alert[1]))
	}
}

func TestTheDashboardsQueriesParse(t *testing.T) {
	var dashboard struct {
		Panels []struct{ Targets []struct{ Expr string } }
	}
	g := NewWithT(t)
	g.Expect(json.Unmarshal(read(t, "../../config/grafana/dashboard.json"), &dashboard)).To(Succeed())
	g.Expect(dashboard.Panels).NotTo(BeEmpty())

	rules := []byte("groups:\n- name: dashboard\n  rules:\n")
	for i, panel := range dashboard.Panels {
		rules = fmt.Appendf(rules, "  - {record: panel%d, expr: %q}\n", i, panel.Targets[0].Expr)
	}
	promtool(t, map[string][]byte{"rules.yaml": rules}, "check", "rules", "rules.yaml")
}
