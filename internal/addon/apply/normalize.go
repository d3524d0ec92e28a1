package apply

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Normalize returns objects as Sync would apply them, in its order, without asking a
// cluster. It changes its argument. A kind that it does not know is taken to be
// namespaced, unless its name suggests otherwise.
func Normalize(slot, target string, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	defined := definedKinds(objects)
	targetKey := Key{Kind: "Namespace", Name: target}
	var usesTarget, definesTarget bool
	for _, object := range objects {
		isNamespaced := !looksClusterWide(object.GetKind())
		if resource, ok := defined[object.GroupVersionKind()]; ok {
			isNamespaced = resource.namespaced
		}
		setNamespace(object, isNamespaced, target)
		usesTarget = usesTarget || object.GetNamespace() == target
		definesTarget = definesTarget || KeyOf(object) == targetKey
	}
	if usesTarget && !definesTarget {
		objects = append(objects, newTargetNamespace(target))
	}

	for _, object := range objects {
		prepare(object, slot)
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return compareKeys(KeyOf(a), KeyOf(b)) })
	return objects
}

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

func looksClusterWide(kind string) bool {
	hasTellingName := strings.HasPrefix(kind, "Cluster") || strings.HasSuffix(kind, "Class") || strings.Contains(kind, "AdmissionPolicy")
	return hasTellingName || slices.Contains(clusterWideKinds, kind)
}
