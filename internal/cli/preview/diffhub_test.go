package preview

import (
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

func filesOf(t *testing.T, text string) *Files {
	t.Helper()
	files := NewFiles(validation.Specs{Kinds: kinds.All(""), ManagerNamespace: v1alpha1.DefaultManagerNamespace}, "team")
	NewWithT(t).Expect(files.Add(t.Context(), "fleet.yaml", []byte(text))).To(Succeed())
	return files
}

func objectOf(t *testing.T, text string) *unstructured.Unstructured {
	t.Helper()
	object := &unstructured.Unstructured{}
	NewWithT(t).Expect(yaml.Unmarshal([]byte(text), object)).To(Succeed())
	return object
}

// diffAfterApplying compares a file with a hub to which its earlier version was applied, server-side.
func diffAfterApplying(t *testing.T, earlier, text string) *Diff {
	t.Helper()
	g := NewWithT(t)
	hub := fake.NewClientBuilder().WithScheme(inputs.NewScheme()).WithReturnManagedFields().WithObjects(newNamespace("team", nil)).Build()
	g.Expect(hub.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(objectOf(t, earlier)), client.FieldOwner("gitops"))).To(Succeed())
	diff, err := filesOf(t, text).Diff(t.Context(), hub)
	g.Expect(err).NotTo(HaveOccurred())
	return diff
}

func TestDiffOfClustersAndNamespacesOnAHub(t *testing.T) {
	namespace := func(metadata string) string {
		return "{apiVersion: v1, kind: Namespace, metadata: {name: fleetwright-system, " + metadata + "}}"
	}
	cluster := func(spec string) string {
		return "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {namespace: team, name: a}, spec: {topology: {version: v1.34.0, " + spec + "}}"
	}
	frozen := namespace("annotations: {fleetwright.dev/freeze: all}")
	three := cluster("controlPlane: {replicas: 3}}")

	tests := []struct{ name, before, after, want string }{
		{"a freeze begins", namespace(""), frozen, "+    fleetwright.dev/freeze: all"},
		{"a freeze ends", frozen, namespace(""), "-    fleetwright.dev/freeze: all"},
		{"a freeze stays", frozen, frozen, "nothing would change"},
		{"a label goes", namespace("labels: {a: b, gpu: x}"), namespace("labels: {a: b}"), "-    gpu: x"},
		{"a pause begins", cluster("}"), cluster("}, paused: true"), "+  paused: true"},
		{"a pause is set to false", cluster("}, paused: true"), cluster("}, paused: false"), "no longer held"},
		{"a pause leaves the file", cluster("}, paused: true"), cluster("}"), "no longer held"},
		{"a field changes", three, cluster("controlPlane: {replicas: 5}}"), "spec.topology.controlPlane.replicas"},
		{"a field goes", three, cluster("}"), "spec.topology.controlPlane.replicas"},
		{"a spec stays", three, three, "nothing would change"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			NewWithT(t).Expect(diffAfterApplying(t, tt.before, tt.after).Markdown()).To(ContainSubstring(tt.want))
		})
	}
}

func TestRenderSaysHowToDecryptASecret(t *testing.T) {
	const secret = "{apiVersion: v1, kind: Secret, metadata: {name: keys}, data: {a: 'ENC[x]'}, sops: {version: 3.9.0}}\n---\n"
	const addon = secret + "{apiVersion: fleetwright.dev/v1alpha1, metadata: {name: app}, "
	g := NewWithT(t)

	_, _, err := filesOf(t, addon+"kind: ManifestBundle, spec: {clusterSelector: {}, sources: [{kind: Secret, name: keys}]}}").Render(t.Context(), Target{})
	g.Expect(err).To(MatchError(ContainSubstring("sops decrypt")))
	_, notes, err := filesOf(t, addon+"kind: NodeAgent, spec: {clusterSelector: {}, datadog: {apiKey: {name: keys, key: a}}}}").Render(t.Context(), Target{Version: AssumedVersion})
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(notes).To(ContainElement(ContainSubstring("sops decrypt")))
}
