package objects

import (
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func TestPatchesMergeByName(t *testing.T) {
	const base = `
spec:
  containers:
  - name: a
    image: a
    env:
    - {name: X, value: x}
    - {name: Z, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
  - {name: b, image: b}`

	tests := []struct{ name, patch, want string }{
		{
			name:  "the patch of an absent optional container is dropped",
			patch: `{spec: {containers: [{name: optional, args: [x]}]}}`,
			want:  base,
		},
		{
			name: "a variable changes its source, and a container is deleted",
			patch: `
spec:
  containers:
  - name: a
    env:
    - {name: X, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    - {name: Z, value: z}
  - {name: b, $patch: delete}`,
			want: `
spec:
  containers:
  - name: a
    image: a
    env:
    - {name: X, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
    - {name: Z, value: z}`,
		},
	}

	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			g := NewWithT(t)
			var template, want corev1.PodTemplateSpec
			g.Expect(yaml.UnmarshalStrict([]byte(base), &template)).To(Succeed())
			g.Expect(yaml.UnmarshalStrict([]byte(test.want), &want)).To(Succeed())
			raw, err := yaml.YAMLToJSON([]byte(test.patch))
			g.Expect(err).NotTo(HaveOccurred())
			patch := &runtime.RawExtension{Raw: raw}

			g.Expect(PatchPod(&template, patch, "optional")).To(Equal(&want))
			// The webhook has no pod to patch, and must not mistake a directive such as $patch for a field.
			g.Expect(PatchPod(&corev1.PodTemplateSpec{}, patch)).NotTo(BeNil())
		})
	}
}
