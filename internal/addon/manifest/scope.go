package manifest

import (
	"slices"
	"strings"
)

// clusterWideKinds are the well-known kinds without namespaces whose names do not show it.
var clusterWideKinds = []string{
	"APIService",
	"CSIDriver",
	"CustomResourceDefinition",
	"FlowSchema",
	"MutatingWebhookConfiguration",
	"Namespace",
	"Node",
	"PersistentVolume",
	"PriorityLevelConfiguration",
	"SecurityContextConstraints",
	"ValidatingWebhookConfiguration",
}

// LooksClusterWide guesses from its name that a kind has no namespaces, for when no cluster can be asked.
func LooksClusterWide(kind string) bool {
	hasTellingName := strings.HasPrefix(kind, "Cluster") || strings.HasSuffix(kind, "Class") || strings.Contains(kind, "AdmissionPolicy")
	return hasTellingName || slices.Contains(clusterWideKinds, kind)
}
