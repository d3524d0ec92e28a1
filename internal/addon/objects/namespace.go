package objects

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// The label, and its value, by which Pod Security Admission allows privileged pods in a Namespace.
const (
	EnforceLabel    = "pod-security.kubernetes.io/enforce"
	PrivilegedLevel = "privileged"
)

// PodSecurityLabels set the level of each mode of Pod Security Admission.
var PodSecurityLabels = []string{EnforceLabel, "pod-security.kubernetes.io/audit", "pod-security.kubernetes.io/warn"}

// Namespace returns a Namespace. Its labels may be nil.
func Namespace(name string, labels map[string]string) *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{}
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(name)
	namespace.SetLabels(labels)
	return namespace
}
