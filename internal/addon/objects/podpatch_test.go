package objects

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func TestPatchesMergeByName(t *testing.T) {
	const base = `{spec: {containers: [{name: a, image: a, env: [{name: X, value: x}, {name: Z, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}]}, {name: b, image: b}]}}`
	for patch, want := range map[string]string{
		`{spec: {containers: [{name: optional, args: [x]}]}}`: base,
		`{spec: {containers: [{name: a, env: [{name: X, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: Z, value: z}]}, {name: b, $patch: delete}]}}`: `
{spec: {containers: [{name: a, image: a, env: [{name: X, valueFrom: {fieldRef: {fieldPath: status.podIP}}}, {name: Z, value: z}]}]}}`,
	} {
		g := NewWithT(t)
		var template, expected corev1.PodTemplateSpec
		g.Expect(yaml.UnmarshalStrict([]byte(base), &template)).To(Succeed())
		g.Expect(yaml.UnmarshalStrict([]byte(want), &expected)).To(Succeed())
		raw, err := yaml.YAMLToJSON([]byte(patch))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(PatchPod(&template, &runtime.RawExtension{Raw: raw}, "optional")).To(Equal(&expected))
		// Admission has no pod to patch, and must not take a directive for a field.
		g.Expect(PatchPod(&corev1.PodTemplateSpec{}, &runtime.RawExtension{Raw: raw})).NotTo(BeNil())
	}
}
