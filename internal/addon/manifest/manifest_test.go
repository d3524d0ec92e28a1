package manifest

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	configMapYAML = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\ndata:\n  script: |\n    one\n    ---\n    two\n"
	serviceYAML   = "apiVersion: v1\nkind: Service\nmetadata:\n  name: b\n"
	bothYAML      = configMapYAML + "---\n" + serviceYAML
)

func parse(text string) ([]json.RawMessage, error) {
	parsed, err := new(Parser).Parse(map[string][]byte{"all.yaml": []byte(text)}, false)
	return parsed.Objects, err
}

func zipped(text string) string {
	var data bytes.Buffer
	writer, _ := gzip.NewWriterLevel(&data, gzip.BestSpeed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return data.String()
}

func TestOrdinaryVariantsGiveTheSameObjects(t *testing.T) {
	g := NewWithT(t)
	want, err := parse(bothYAML)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(want).To(HaveLen(2))
	g.Expect(want[0]).To(ContainSubstring(`one\n---\ntwo\n`))
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(bothYAML)
	g.Expect(err).NotTo(HaveOccurred())

	tests := map[string]string{
		"CRLF":            strings.ReplaceAll(bothYAML, "\n", "\r\n"),
		"BOM":             "\uFEFF" + bothYAML,
		"joined BOMs":     "\uFEFF" + configMapYAML + "\uFEFF---\n" + serviceYAML,
		"UTF-16":          utf16,
		"gzip":            zipped("\uFEFF" + bothYAML),
		"empty documents": "\n\n---\n# only a comment\n---\n" + configMapYAML + "--- # next\n---\n" + serviceYAML + "\n \n---",
		"end markers":     "%YAML 1.1\n---\n" + configMapYAML + "...\n" + serviceYAML + "...\n",
		"no last newline": strings.TrimSuffix(bothYAML, "\n"),
		"JSON List":       "{\n\t\"apiVersion\": \"v1\",\n\t\"kind\": \"List\",\n\t\"items\": [" + string(want[0]) + "," + string(want[1]) + "]\n}",
		"odd preambles":   "...\n\t\n# caf\xe9\n" + configMapYAML + "... # end\n\t# next\n" + serviceYAML + "---\n\t\n",
		"JSON from Helm":  "---\n# Source: a\n" + string(want[0]) + "\n\t" + string(want[1]) + "\n\t\n",
		"YAML 1.2":        "%YAML 1.2\n---\n" + configMapYAML + "...\n%YAML 1.2\n---\n" + serviceYAML,
		"JSON documents":  "---\n" + string(want[0]) + "\n--- " + string(want[1]),
		"JSON on a line":  string(want[0]) + " " + string(want[1]),
		"JSON stream":     string(want[0]) + "\n" + string(want[1]) + "\n",
	}

	for name, text := range tests {
		g.Expect(parse(text)).To(Equal(want), name)
	}

	keys := map[string][]byte{
		"2":     []byte(serviceYAML),
		"1":     []byte(configMapYAML),
		"empty": nil,
	}

	g.Expect(new(Parser).Parse(keys, false)).To(Equal(Parsed{Objects: want, Keys: []string{"1", "2"}}))
}

func TestAMergedKeyMayBeOverriddenButNoKeyRepeated(t *testing.T) {
	const merging = "apiVersion: v1\nkind: K\nbase: &base {name: a, namespace: ns}\nmetadata: {<<: *base, name: b}\n"
	g := NewWithT(t)
	g.Expect(parse(merging)).To(ConsistOf(ContainSubstring(`"metadata":{"name":"b","namespace":"ns"}`)))
	g.Expect(parse(merging + serviceYAML)).Error().To(MatchError(ContainSubstring("already set")))
}

func TestJSONMayEscapeASlash(t *testing.T) {
	NewWithT(t).Expect(parse(`{"apiVersion":"apps\/v1","kind":"K","metadata":{"name":"a\\/"}}`)).
		To(ConsistOf(MatchJSON(`{"apiVersion":"apps/v1","kind":"K","metadata":{"name":"a\\/"}}`)))
}

func TestBadInputNamesThePlaceAndTheCause(t *testing.T) {
	causes := map[string]string{
		"":                                 "holds no objects",
		bothYAML + "\tspec: {}\n":          "key all.yaml: line 15",
		serviceYAML + "kind: Pod\n":        "line 5: the key at column 1 is already set at line 2",
		serviceYAML + "---\n\nkind: Pod\n": "document at line 7: apiVersion is missing",
		"  " + strings.ReplaceAll(serviceYAML, "\n", "\n  ") + "\nspec: {}": "text follows its object",
		"just some text":                                     "not a Kubernetes object",
		serviceYAML + "  labels: {version: 1.0}":             "metadata.labels[version] is not a string",
		serviceYAML + "  namespace: 42":                      "metadata.namespace is not a string",
		serviceYAML + "x: {{ .Cluster.Name }}":               "inside a quoted string",
		"{apiVersion: v1, kind: List, items: [{kind: Pod}]}": "items[0]: apiVersion",
		"{apiVersion: v1, kind: Pod, metadata: {name: a}}\n{apiVersion: v1, kind: Pod, metadata: {name: b}}": "---",
		bothYAML + "  labels:\n    a: b\n   c: d\n":                                                          "line 16: did not find expected key",
		serviceYAML + "a: &a 1\n---\nb: *a":                                                                  "line 7: an alias names an anchor of another document",
		serviceYAML + "a: .inf":                                                                              "line 5: a number is out of range",
		zipped(bothYAML)[:20]:                                                                                "gzip data is damaged",
		configMapYAML + "  caf\xe9: x":                                                                       "UTF-8",
	}

	for text, cause := range causes {
		NewWithT(t).Expect(parse(text)).Error().To(MatchError(ContainSubstring(cause)), text)
	}
}

// The JSON is part of a revision's ID, so a change to it would roll out every bundle again.
func TestValuesAreReadAsKubectlReadsThem(t *testing.T) {
	tests := []string{
		`[yes, No, on, OFF, y, n, "yes", 'no', !!str on, !!bool yes, true, ~, null, "", "null"]`,
		`[0755, 0o755, 0x1F, 0b11, 1_000, +1, -0, 08, 1e3, 1.0, 1.10, .5, -0.0, 1e21, 1e-7, 1e999, 1:30, 1.2.3, !!float 1]`,
		`[9223372036854775807, 18446744073709551615, 99999999999999999999999]`,
		`[2001-12-14, 2001-12-14T21:59:43.10-05:00, !!timestamp 2001-1-2]`,
		`[!!binary aGk=, !!binary /v8=, !custom 1, <<, =, "<a>&\u2028"]`,
		`{on: a, 1: b, 0x10: c, 1.50: d, 2001-12-14: e, "<<": f, "": g}`,
		`[&a {a: 1, b: 1}, &b {b: 2, c: 2}, {<<: *a, a: 3}, {a: 3, <<: *a}, {<<: [*a, *b]}, &c {<<: {d: 4}}, {<<: *c}, &k key, {*k : *k}]`,
		">-\n  folded\n  text\n\n  # kept\n",
		"|+\n  kept\n\n",
	}

	for _, value := range tests {
		g := NewWithT(t)
		text := serviceYAML + "spec: " + value
		var object map[string]any
		g.Expect(utilyaml.Unmarshal([]byte(text), &object)).To(Succeed())
		want, err := json.Marshal(object)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(parse(text)).To(ConsistOf(BeEquivalentTo(want)), string(want))
	}
}

func TestAConfigKeepsItsTextWithoutMarkers(t *testing.T) {
	wanted := map[string]string{
		"a: 1": "a: 1\n",
		"\n# head\n--- # start\n\na: 1 # b\r\n\n": "a: 1 # b\n",
		"  a: 1\n# foot\n...\n---\n":              "  a: 1\n# foot\n",
		" {\"a\": 1} \n":                          "{\"a\": 1}\n",
	}
	for text, want := range wanted {
		g := NewWithT(t)
		clean, parsed, err := ParseConfig(text)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(clean).To(Equal(want))
		g.Expect(parsed).To(MatchJSON(`{"a":1}`))
	}
	NewWithT(t).Expect(ParseConfig("a: 1\n---\nb: 1")).Error().To(MatchError(ContainSubstring("holds 2")))
}

func TestErrorsQuoteNothingOfASecret(t *testing.T) {
	const secret = "apiVersion: v1, kind: Secret, metadata: {name: a}, "
	badFields := []string{
		"stringData: {password:hunter2}", "data: {password:hunter2}", "stringData: {password hunter2}",
		"stringData: {a: *hunter2}", "stringData: {a: !!int hunter2}", "stringData: {a: !!binary hunter2!}", "stringData: {a: !hunter2!b c}",
		"stringData: {hunter2: a, hunter2: b}", "stringData: {hunter2: 1}", "stringData: {{hunter2}: a}", "stringData: {a: {hunter2}}",
		"stringData: hunter2", "stringData: {<<: hunter2}", "stringData: &hunter2 {a: *hunter2}", `stringData: {a: "\hunter2"}`, "stringData: {a: @hunter2}",
	}

	for _, body := range badFields {
		for _, text := range []string{"{" + secret + body + "}", "kind: List\nitems:\n- {" + secret + body + "}"} {
			NewWithT(t).Expect(parse(text)).Error().To(MatchError(And(ContainSubstring("line"), Not(ContainSubstring("unter")))), text)
		}
	}

	textsFromASecret := []string{
		"a: !!int hunter2",
		"hunter2: 1\nhunter2: 2",
		"a: *hunter2",
		"{hunter2}: 1",
		"hunter2",
		serviceYAML + "  labels: {hunter2: 1}",
		configMapYAML + "  a:hunter2: b",
	}

	for _, text := range textsFromASecret {
		_, err := new(Parser).Parse(map[string][]byte{"key": []byte(text)}, true)
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring("line"), Not(ContainSubstring("hunter2")))))
	}
}
