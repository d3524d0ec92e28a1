package healthcheck

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// widget returns an object in its second generation, with further top-level fields.
func widget(t testing.TB, fields string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	text := "---\n{apiVersion: example.com/v1, kind: Widget, metadata: {name: w, generation: 2}, " + fields + "}"
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), &object.Object)).To(Succeed())
	return object
}

func mustCompile(t testing.TB, check v1alpha1.HealthCheck) *Check {
	t.Helper()
	check.APIVersion = "example.com/v1"
	checks := []v1alpha1.HealthCheck{check}
	NewWithT(t).Expect(Validate(checks, field.NewPath("healthChecks"))).To(BeEmpty())
	set, err := Compile(checks)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return set.For(schema.GroupKind{Group: "example.com", Kind: "Widget"})
}

func TestTheFirstTrueExpressionDecides(t *testing.T) {
	check := mustCompile(t, v1alpha1.HealthCheck{InProgress: "status.busy", Failed: "status.broken", Current: "status.state == 'ready'"})
	for status, want := range map[string]Verdict{
		"{busy: true, broken: true, state: ready}":   {Message: "its health check `inProgress: status.busy` is true", Values: "status.busy is true"},
		"{busy: false, broken: true, state: ready}":  {State: Failed, Message: "its health check `failed: status.broken` is true", Values: "status.broken is true"},
		"{busy: false, broken: false, state: ready}": {State: Current},
		"{busy: false, broken: false, state: slow}":  {Message: "its health check `current: status.state == 'ready'` is false", Values: "status.state is slow"},
		"{busy: false, state: ready}":                {Message: "its health check `failed: status.broken` cannot be evaluated: the field broken is not set"},

		"{observedGeneration: 1, busy: false, broken: true}":                 {Message: "its controller has yet to see the change"},
		"{observedGeneration: 2, busy: false, broken: false, state: ready}":  {State: Current},
		"{observedGeneration: 7f, busy: false, broken: false, state: ready}": {State: Current},
	} {
		verdict, _ := check.Evaluate(widget(t, "status: "+status), FullLimit)
		NewWithT(t).Expect(verdict).To(Equal(want), status)
	}
}

func TestUsualExpressionsWorkWithinTheQuickLimit(t *testing.T) {
	object := widget(t, `type: Opaque, data: {token: aGk=}, spec: {replicas: 3}, status: {
		ready: 3, ratio: 0.5, version: 1.4.2, memory: 2Gi, address: 10.0.0.1, url: 'https://example.com/a', at: '2026-01-01T00:00:00Z',
		zones: [a, b], parts: {driver: ready}, digest: 'sha256:`+strings.Repeat("a", 64)+`',
		conditions: [{type: Synced, status: 'True'}, {type: Ready, status: 'True', observedGeneration: 2, message: All is well}]}`)
	for _, text := range []string{
		"status.conditions.filter(c, c.type == 'Ready').all(c, c.observedGeneration == metadata.generation && c.status == 'True')",
		"status.conditions.exists_one(c, c.type == 'Ready') && status.conditions[0].status in ['True', true]",
		"status.conditions.map(c, c.type).join(',').lowerAscii() == 'synced,ready'",
		"has(status.ready) && !has(status.error) && status.ready >= spec.replicas && status.ratio < 1",
		"status.?error.orValue('') == '' && status.parts[?'driver'].hasValue() && status.?ready.optMap(n, n + 1).value() == 4",
		"status.parts.all(name, state, state == 'ready') && status.parts.all(name, status.parts[name] == 'ready')",
		"status.parts.transformMap(name, state, state.size()) == {'driver': 5}",
		"type == 'Opaque' && string(base64.decode(data.token)) == 'hi'",
		"type(status.ready) == int && kind == 'Widget' && (size(status.zones) > 1 ? true : status.error)",
		"sets.contains(status.zones, ['a']) && status.zones.isSorted() && status.zones.sort().distinct().size() == 2",
		"status.digest.matches('^sha256:[a-f0-9]{64}$') && status.version.find('[0-9]+') == '1'",
		"semver(status.version).isGreaterThan(semver('1.4.0')) && quantity(status.memory).isGreaterThan(quantity('1Gi'))",
		"cidr('10.0.0.0/8').containsIP(ip(status.address)) && url(status.url).getHost() == 'example.com'",
		"timestamp(status.at) + duration('1h') > timestamp(status.at) && !format.dns1123Label().validate(metadata.name).hasValue()",
		"'%s/%d'.format([metadata.name, status.ready]) == 'w/3'",
		"// Every replica counts.\nstatus.ready ==\n  3\n",
	} {
		verdict, _ := mustCompile(t, v1alpha1.HealthCheck{Current: text}).Evaluate(object, QuickLimit)
		NewWithT(t).Expect(verdict).To(Equal(Verdict{State: Current}), text)
	}
}

func TestAnErrorIsNeverReadyAndRepeatsNoValue(t *testing.T) {
	object := widget(t, "data: {password: hunter2}, spec: {list: []}")
	for text, why := range map[string]string{
		"has(status.state)":                              "the field status is not set",
		"spec.replicas == 1":                             "the field replicas is not set",
		"spec[data.password]":                            "a key that it looks up is not set",
		"data.password > 1":                              "a field has another type than the expression expects",
		"data.password.all(c, true)":                     "a field has another type than the expression expects",
		"spec.list[0] == 1":                              "a list is shorter than the expression expects",
		"1 / size(spec.list) == 1":                       "it divides by zero",
		"data.password":                                  "it gives string, and must give a boolean",
		"url(data.password).getHost() == ''":             "a function cannot convert or parse the value that it was given",
		"timestamp(data.password).getFullYear() == 2026": "a function cannot convert or parse the value that it was given",
	} {
		verdict, _ := mustCompile(t, v1alpha1.HealthCheck{Current: text}).Evaluate(object, FullLimit)
		NewWithT(t).Expect(verdict).To(Equal(Verdict{Message: "its health check `current: " + text + "` cannot be evaluated: " + why}))
	}
}

func TestAHeartbeatIsLeftOutOfTheValues(t *testing.T) {
	check := mustCompile(t, v1alpha1.HealthCheck{Current: "has(status.seenAt) && status.nodes.ready == spec.nodes"})
	verdict, _ := check.Evaluate(widget(t, "spec: {nodes: 3}, status: {seenAt: '2026-01-01T00:00:00Z', nodes: {ready: 1}}"), FullLimit)
	NewWithT(t).Expect(verdict.Values).To(Equal("status.nodes.ready is 1"))
}

func TestACheckIsChosenByGroupAndKind(t *testing.T) {
	g := NewWithT(t)
	set, err := Compile([]v1alpha1.HealthCheck{
		{APIVersion: "example.com/v1", Current: "false"},
		{APIVersion: "example.com/v2", Kind: "Widget", Current: "true"},
		{APIVersion: "v1", Current: "true"},
	})
	g.Expect(err).NotTo(HaveOccurred())
	stateFor := func(kind string) State {
		verdict, _ := set.For(schema.GroupKind{Group: "example.com", Kind: kind}).Evaluate(widget(t, "spec: {}"), FullLimit)
		return verdict.State
	}

	g.Expect(stateFor("Widget")).To(Equal(Current))
	g.Expect(stateFor("Gadget")).To(Equal(InProgress))
	g.Expect(set.For(schema.GroupKind{Group: "example.org", Kind: "Widget"})).To(BeNil())
	g.Expect(set.For(namespaceKind)).To(BeNil())
}

func TestAnExpressionIsCompiledOnce(t *testing.T) {
	check := v1alpha1.HealthCheck{Current: "status.once"}
	NewWithT(t).Expect(mustCompile(t, check).rules[0].expression).To(BeIdenticalTo(mustCompile(t, check).rules[0].expression))
}

// largeWidget has 2,000 nodes and 200 kB of text.
func largeWidget(t testing.TB) *unstructured.Unstructured {
	t.Helper()
	nodes := strings.Repeat("{ready: true}, ", 2000)
	return widget(t, fmt.Sprintf("spec: {text: %s, pattern: '(%s){1000}'}, status: {nodes: [%s]}", strings.Repeat("a", 200_000), strings.Repeat("a?", 500), nodes))
}

// costly are expressions that would run for long, or use much memory.
var costly = map[string]string{
	"nested loops":     "status.nodes.all(a, status.nodes.all(b, status.nodes.all(c, true)))",
	"a doubled string": "[spec.text]" + strings.Repeat(".map(s, s + s)", 20) + ".size() > 0",
	"a doubled list":   "[status.nodes]" + strings.Repeat(".map(l, l + l)", 20) + ".all(l, 1 in l)",
	"a doubled tree":   "[1]" + strings.Repeat(".map(l, [l, l, l, l])", 20) + ".all(l, l == l)",
	"a doubled type":   "[1]" + strings.Repeat(".map(k, {k: {k: k}})", 20) + " == [] || spec.text.replace('', 'a') == ''",
	"a conditional":    "(has(spec.text) ? spec.text : '').replace('', has(spec.text) ? spec.text : '') != ''",
	"an optional":      "spec.?text.orValue('').replace('', spec.?text.orValue('')) != ''",
	"an index":         "[spec.text][0].replace('', spec['text']) != ''",
	"a bound value":    "spec.?text.optMap(s, s.replace('', s)).hasValue()",
	"a replacement":    "spec.text.replace('', spec.text) != ''",
	"a large pattern":  "'a'.matches(spec.pattern)",
	"a large quantity": "quantity('1e999999999').isGreaterThan(quantity('1'))",
}

func TestACostlyExpressionIsStopped(t *testing.T) {
	object := largeWidget(t)
	for name, text := range costly {
		t.Run(name, func(t *testing.T) {
			verdict, _ := mustCompile(t, v1alpha1.HealthCheck{Current: text}).Evaluate(object, FullLimit)
			NewWithT(t).Expect(verdict).To(And(
				HaveField("State", InProgress), HaveField("OverLimit", true), HaveField("Message", ContainSubstring("more than the limit of 50000"))))
		})
	}
}

func TestALongListNeedsTheFullLimit(t *testing.T) {
	g := NewWithT(t)
	check := mustCompile(t, v1alpha1.HealthCheck{Current: "status.nodes.all(node, node.ready == true)"})

	quick, _ := check.Evaluate(largeWidget(t), QuickLimit)
	full, cost := check.Evaluate(largeWidget(t), FullLimit)

	g.Expect(quick.OverLimit).To(BeTrue())
	g.Expect(full).To(Equal(Verdict{State: Current}))
	g.Expect(cost).To(BeNumerically(">", QuickLimit))
}

func BenchmarkCostly(b *testing.B) {
	object := largeWidget(b)
	for name, text := range costly {
		check := mustCompile(b, v1alpha1.HealthCheck{Current: text})
		for _, limit := range []Limit{QuickLimit, FullLimit} {
			b.Run(fmt.Sprint(name, "/", limit), func(b *testing.B) {
				for b.Loop() {
					check.Evaluate(object, limit)
				}
			})
		}
	}
}

func BenchmarkCompile(b *testing.B) {
	for b.Loop() {
		if _, err := compile("status.conditions.exists(c, c.type == 'Ready' && c.status == 'True')"); err != nil {
			b.Fatal(err)
		}
	}
}
