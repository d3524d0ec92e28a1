package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// Normalize returns objects as Sync would apply them, in its order, without asking a
// cluster. It changes its argument. hasNamespace decides for each object whose CRD is not among the objects.
func Normalize(slot, target string, objects []*unstructured.Unstructured, hasNamespace func(*unstructured.Unstructured) bool) []*unstructured.Unstructured {
	defined := definedKinds(objects)
	for _, object := range objects {
		if resource, isDefined := defined[object.GroupVersionKind()]; isDefined {
			setNamespace(object, resource.namespaced, target)
		} else {
			setNamespace(object, hasNamespace(object), target)
		}
	}
	objects = append(objects, impliedNamespaces(objects)...)

	for _, object := range objects {
		prepare(object, slot)
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return compareKeys(KeyOf(a), KeyOf(b)) })
	return objects
}

// KeepIgnored gives desired the values that an existing object has in the fields that Sync leaves to others.
func KeepIgnored(desired, existing *unstructured.Unstructured, rules []v1alpha1.IgnoreRule) {
	for _, pointer := range slices.Concat(ignoredFields(KeyOf(desired), rules), injectedFields(desired)) {
		pointer.Keep(desired.Object, existing.Object)
	}
}
