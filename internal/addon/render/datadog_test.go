package render

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// datadogWith returns an example with further fields of spec.datadog.
func datadogWith(settings, key string) string {
	return `{kind: NodeAgent, clusterLabels: {leak: "$(DD_API_KEY)", two: "a b"}, secrets: {s: {api: "` + key + `"}}, spec: {datadog: {apiKey: {name: s, key: api}, ` + settings + `}}}`
}

func TestEveryDatadogFeatureHasAGoldenFileOfItsOwn(t *testing.T) {
	g := NewWithT(t)
	read := func(name string) string {
		text, err := os.ReadFile("testdata/datadog/" + name + ".out.yaml")
		g.Expect(err).NotTo(HaveOccurred())
		return string(text)
	}
	for field := range reflect.TypeFor[v1alpha1.DatadogFeatures]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		g.Expect(read("only-"+name)).To(ContainSubstring("  features:\n  - "+name+"\n  uncovered"), name)
		g.Expect(read("all")).To(ContainSubstring("\n  - " + name + "\n"))
	}
}

func TestDatadogMayListSecretsOnlyWhenAsked(t *testing.T) {
	g := NewWithT(t)
	g.Expect(renderExample(g, datadogWith("features: {clusterChecks: {runners: true}}", "key"))).NotTo(ContainSubstring("- secrets"))
	g.Expect(renderExample(g, datadogWith("features: {kubeStateMetricsCore: {collectSecrets: true}}", "key"))).To(ContainSubstring("resources:\n  - secrets"))
}

func TestVariantsOfAKeyAndOfACheckGiveTheSameObjects(t *testing.T) {
	g := NewWithT(t)
	want, err := renderExample(g, datadogWith(`nodeAgent: {checks: {redisdb: "instances:\n- host: a\n"}}`, "key"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(renderExample(g, datadogWith(`registry: registry.datadoghq.com/, nodeAgent: {checks: {redisdb.yaml: "\uFEFF\r\n---\r\ninstances:\r\n- host: a\r\n\r\n---\r\n"}}`, `\uFEFFkey\r\n`))).To(Equal(want))

	checksums := regexp.MustCompile(`config-checksum: .*`)
	rotated, err := renderExample(g, datadogWith(`nodeAgent: {checks: {redisdb: "instances:\n- host: a\n"}}`, "next"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(checksums.FindAllString(rotated, -1)).To(And(HaveLen(2), Not(ContainElement(BeElementOf(checksums.FindAllString(want, -1))))))
}

func TestATagStaysOneWordOfText(t *testing.T) {
	g := NewWithT(t)
	g.Expect(renderExample(g, datadogWith(`tags: ["a:{{ .Cluster.Labels.leak }}", "{{ if false }}x{{ end }}"]`, "key"))).To(ContainSubstring("value: a:$$(DD_API_KEY)\n"))
	g.Expect(renderExample(g, datadogWith(`tags: [ok, "a:{{ .Cluster.Labels.two }}"]`, "key"))).Error().To(MatchError(ContainSubstring("datadog.tags[1]: it must not hold a space")))
}

func TestUnusableDatadogCredentialsAreReportedWithoutTheirContent(t *testing.T) {
	for text, cause := range map[string]string{
		datadogWith("", " "):           "datadog.apiKey: the key api of Secret s is missing or empty",
		datadogWith("", "hunter2 two"): "without spaces",
		datadogWith("clusterAgentToken: {name: s, key: api}", "hunter2"): "datadog.clusterAgentToken: the key api of Secret s has fewer than 32",
	} {
		g := NewWithT(t)
		g.Expect(renderExample(g, text)).Error().To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))))
	}
}

func TestBadDatadogSettingsNameTheField(t *testing.T) {
	for settings, cause := range map[string]string{
		"site: 'https://app.datadoghq.eu'":                                "spec.datadog.site",
		"tags: ['team:a b']":                                              "spec.datadog.tags[0]",
		"clusterName: '{{ .Cluster'":                                      "spec.datadog.clusterName",
		"clusterName: Prod":                                               "lower-case",
		"tags: ['{{ .Cluster.Title }}']":                                  "can't evaluate field Title",
		"nodeAgent: {checks: {a: 'instance: [{}]'}}":                      "a list of instances",
		"version: 7.50.0":                                                 "7.60 or later",
		"version: 7.70.0, features: {networkMonitoring: {enabled: true}}": "7.81 or later",
		"features: {clusterChecks: {enabled: false}, prometheusScrape: {enabled: true, serviceEndpoints: true}}": "needs clusterChecks",
		"features: {prometheusScrape: {checks: 'a: b'}}":                                                         "prometheusScrape.checks",
		"nodeAgent: {checks: {../up: 'a: b'}}":                                                                   "must be a check's name",
		"nodeAgent: {checks: {a: 'a: b', a.yaml: 'a: b'}}":                                                       "Duplicate",
		"clusterAgent: {checks: {a: 'a: [hunter2'}}":                                                             "clusterAgent.checks[a]",
		"clusterAgent: {checks: {a: 'a: " + strings.Repeat("x", 800<<10) + "'}}":                                 "larger than 768 KiB",
		"clusterChecksRunner: {override: {spec: {containers: [{name: agent}]}}}":                                 "clusterChecksRunner.override.spec.containers[agent].image",
	} {
		g := NewWithT(t)
		_, kind, addon := parseExample(g, datadogWith(settings, ""))
		_, errs := Check(kind, addon, manager)
		g.Expect(errs.ToAggregate()).To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))), cause)
	}
}

func TestAcceleratedComputeFollowsTheOverrides(t *testing.T) {
	g := NewWithT(t)
	snapshot, err := capture(g, `{kind: NodeAgent, spec: {acceleratedCompute: true, datadog: {apiKey: {name: s, key: k}}, overrides: [
		{clusterSelector: {matchLabels: {a: none}}, patch: {acceleratedCompute: false}},
		{clusterSelector: {matchLabels: {a: unset}}, patch: {acceleratedCompute: null}},
		{clusterSelector: {}, patch: {adopt: Always}}]}}`).Decode()
	g.Expect(err).NotTo(HaveOccurred())
	for value, want := range map[string]bool{"other": true, "none": false, "unset": false} {
		g.Expect(AcceleratedCompute(snapshot, &metav1.ObjectMeta{Labels: map[string]string{"a": value}})).To(Equal(want), value)
	}
}
