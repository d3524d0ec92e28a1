package gate

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

func parseRollout(t *testing.T, text string) *v1alpha1.Rollout {
	t.Helper()
	rollout := &v1alpha1.Rollout{}
	NewWithT(t).Expect(yaml.UnmarshalStrict([]byte(text), rollout)).To(Succeed())
	return rollout
}

func TestValidate(t *testing.T) {
	const pod = "template: {spec: {containers: [{name: a, image: b}]}}"
	job := func(spec string) string { return "gates: [{name: a, job: {spec: {" + spec + "}}}]" }
	prometheus := func(fields string) string { return "gates: [{name: a, prometheus: {" + fields + "}}]" }
	atURL := func(url string) string { return prometheus("query: up, min: '1', url: '" + url + "'") }
	bounded := func(bounds string) string { return prometheus("query: up, url: 'https://p.invalid', " + bounds) }
	behind := func(service string) string {
		return prometheus("query: up, min: '1', service: {port: 1, " + service + "}")
	}

	for _, c := range []struct{ name, rollout, problem string }{
		{"no gates", "{}", ""},
		{"a built-in name", "gates: [{name: settle, nodeConditions: [A]}]", "gates[0].name"},
		{"conditions", "{nodeConditions: [KernelDeadlock], gates: [{name: a, nodeConditions: [example.com/GPU]}]}", ""},
		{"Ready for all nodes", "nodeConditions: [Ready]", "rollout.nodeConditions[0]"},
		{"ready in a gate", "gates: [{name: a, nodeConditions: [A, ready]}]", "gates[0].nodeConditions[1]"},
		{"a condition with a value", "nodeConditions: ['A=True']", "rollout.nodeConditions[0]"},
		{"a bad Secret name", "gates: [{name: a, webhook: {secretRef: {name: a/b}}}]", "webhook.secretRef.name"},

		{"equal bounds", bounded("min: '1', max: '1e0'"), ""},
		{"a percentage", bounded("max: '1%'"), "prometheus.max"},
		{"NaN", bounded("min: 'NaN'"), "prometheus.min"},
		{"infinity", bounded("max: '+Inf'"), "prometheus.max"},
		{"crossed bounds", bounded("min: '2', max: '1'"), "must not be above max"},
		{"a URL with a prefix", atURL("http://p.invalid:9090/prometheus/"), ""},
		{"a URL without a scheme", atURL("p.invalid:9090"), "must be a URL"},
		{"a URL with a password", atURL("https://me:hunter2@p.invalid"), "must have no credentials"},
		{"a URL with a query", atURL("https://p.invalid?token=hunter2"), "must have no query"},
		{"the URL of the API", atURL("https://p.invalid/api/v1/query"), "must end before"},
		{"a Service with a prefix", behind("namespace: a, name: b, path: /select/0/prometheus"), ""},
		{"a path that leaves the proxy", behind("namespace: a, name: b, path: /../../secrets"), "service.path"},
		{"a name that leaves the proxy", behind("namespace: a, name: ../b"), "service.name"},
		{"an unknown placeholder", prometheus(`url: 'https://p.invalid', min: '1', query: 'up{a="{{ .Node }}"}'`), "prometheus.query"},

		{"a Job", job(pod), ""},
		{"a mistyped field", job("backofLimit: 1, " + pod), `unknown field "backofLimit"`},
		{"a field of the wrong type", job("backoffLimit: many, " + pod), "backoffLimit"},
		{"no containers", job("template: {}"), "template.spec.containers"},
		{"no image", job("template: {spec: {containers: [{name: a}]}}"), "containers[0].image"},
		{"a pod that always restarts", job("template: {spec: {restartPolicy: Always, containers: [{name: a, image: b}]}}"), "restartPolicy"},
		{"a suspended Job", job("suspend: true, " + pod), "spec.suspend"},
		{"no completions", job("completions: 0, " + pod), "spec.completions"},
		{"no deadline", job("activeDeadlineSeconds: 0, " + pod), "spec.activeDeadlineSeconds"},
		{"a Job that stays for a week", job("ttlSecondsAfterFinished: 604800, " + pod), "spec.ttlSecondsAfterFinished"},
		{"a slot's label", job("template: {metadata: {labels: {fleetwright.dev/slot: a}}, spec: {containers: [{name: a, image: b}]}}"), "reserved"},
		{"a huge Job", job("managedBy: " + strings.Repeat("a", maxJobSpecBytes)), "Too long"},
	} {
		t.Run(c.name, func(t *testing.T) {
			g := NewWithT(t)
			errs := Validate(parseRollout(t, c.rollout), field.NewPath("rollout"))
			if c.problem == "" {
				g.Expect(errs).To(BeEmpty())
				return
			}
			g.Expect(errs).To(ConsistOf(MatchError(ContainSubstring(c.problem))))
			g.Expect(errs[0].Error()).NotTo(ContainSubstring("hunter2"))
		})
	}
}

func TestSecrets(t *testing.T) {
	rollout := parseRollout(t, `gates:
- {name: a, webhook: {secretRef: {name: hook}}}
- {name: b, webhook: {secretRef: {name: hook}}}
- {name: c, prometheus: {query: up, secretRef: {name: bearer}}}
- {name: d, prometheus: {query: up}}`)
	NewWithT(t).Expect(Secrets(rollout)).To(Equal([]string{"bearer", "hook"}))
}
