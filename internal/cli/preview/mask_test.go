package preview

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// maskedDiff returns the diff of an object of a kind whose further fields change.
func maskedDiff(g Gomega, kind, before, after string, confidential bool) string {
	var objects [2]*unstructured.Unstructured
	for i, fields := range []string{before, after} {
		if fields != "" {
			objects[i] = &unstructured.Unstructured{}
			g.Expect(yaml.Unmarshal([]byte("{apiVersion: v1, kind: "+kind+", "+fields+"}"), objects[i])).To(Succeed())
		}
	}
	mask(objects[0], objects[1], confidential)
	change, err := describe("object", objects[0], objects[1])
	g.Expect(err).NotTo(HaveOccurred())
	return change.Diff
}

func TestMaskingHidesWhatASlipPutsOutsideASecretsData(t *testing.T) {
	for _, fields := range []string{
		"data: {password:hunter2}",
		"data: {password: a,hunter2}",
		"stringdata: {password: hunter2}",
		"password:hunter2",
		"metadata: {annotations: {example.com/original: hunter2}}",
	} {
		g := NewWithT(t)
		g.Expect(maskedDiff(g, "Secret", "", fields, false)).To(And(ContainSubstring("kind: Secret"), Not(ContainSubstring("hunter2"))))
		g.Expect(maskedDiff(g, "Secret", fields, "type: Opaque", false)).To(And(ContainSubstring("+type: Opaque"), Not(ContainSubstring("hunter2"))))
	}
}

func TestAMaskedSecretShowsWhichKeyChanged(t *testing.T) {
	g := NewWithT(t)
	g.Expect(maskedDiff(g, "Secret", "data: {a: b, token: c}", "data: {a: b, token: d}", false)).
		To(ContainSubstring("   a: '***'\n-  token: '*** (before)'\n+  token: '*** (after)'"))
}

func TestAConfidentialObjectShowsOnlyItsIdentityAndKubernetesFieldNames(t *testing.T) {
	g := NewWithT(t)
	const before = "metadata: {name: web}, spec: {containers: [{hunter2: a}]}"
	const after = "metadata: {name: web}, spec: {containers: [{hunter2: b}, {token:hunter2}]}"
	g.Expect(maskedDiff(g, "Pod", before, after, true)).To(And(
		ContainSubstring("containers:"), ContainSubstring("+  - '*** (key 1)'"), Not(ContainSubstring("hunter2"))))
	g.Expect(maskedDiff(g, "Pod", before, before, true)).To(BeEmpty())
	g.Expect(maskedDiff(g, "Pod", "", after, true)).To(ContainSubstring("name: web"))
	g.Expect(maskedDiff(g, "Pod", "data: {hunter2: a}", "data: {hunter3: a}", true)).To(And(ContainSubstring("(key 2)"), Not(ContainSubstring("hunter"))))
}

func TestErrorsAboutASecretInAFileQuoteNothing(t *testing.T) {
	for fields, cause := range map[string]string{
		"password:hunter2":               "a field is unknown",
		"immutable: hunter2":             "wrong type",
		"items: [hunter2]":               "a field is unknown",
		"data: {password: hunter2!}":     "not base64",
		"stringData: {password:hunter2}": "a key in stringData is not valid",
	} {
		text := "{apiVersion: v1, kind: Secret, metadata: {name: a}, " + fields + "}"
		NewWithT(t).Expect(NewFiles(validation.Specs{}, "default").Add(t.Context(), "file", []byte(text))).
			To(MatchError(And(ContainSubstring(cause), Not(ContainSubstring("hunter2")))), fields)
	}
}
