package apply

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// Normalize returns objects as Sync would apply them, in its order, without asking a
// cluster. It changes its argument. A kind that it does not know is taken to be
// namespaced, unless its name starts with Cluster.
func Normalize(slot, target string, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	defined, used, made := definedKinds(objects), false, false
	for _, object := range objects {
		served, known := defined[object.GroupVersionKind()]
		if known && served.namespaced || !known && !isClusterWide(object.GetKind()) {
			object.SetNamespace(cmp.Or(object.GetNamespace(), target))
		} else {
			object.SetNamespace("")
		}
		used, made = used || object.GetNamespace() == target, made || KeyOf(object) == Key{Kind: "Namespace", Name: target}
	}
	if used && !made {
		objects = append(objects, targetNamespace(target))
	}
	for _, object := range objects {
		prepare(object, slot)
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return compareKeys(KeyOf(a), KeyOf(b)) })
	return objects
}

func isClusterWide(kind string) bool {
	return strings.HasPrefix(kind, "Cluster") || strings.HasSuffix(kind, "Class") || strings.Contains(kind, "AdmissionPolicy") || slices.Contains([]string{
		"APIService", "CSIDriver", "CustomResourceDefinition", "FlowSchema", "MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume",
		"PriorityLevelConfiguration", "SecurityContextConstraints", "ValidatingWebhookConfiguration",
	}, kind)
}
