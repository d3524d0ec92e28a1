package apply

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

// Normalize returns objects as Sync would apply them, in its order, without asking a
// cluster. It changes its argument. A kind that it does not know is taken to be
// namespaced, unless its name suggests otherwise.
func Normalize(slot, target string, objects []*unstructured.Unstructured) []*unstructured.Unstructured {
	defined := definedKinds(objects)
	for _, object := range objects {
		isNamespaced := !manifest.LooksClusterWide(object.GetKind())
		if resource, ok := defined[object.GroupVersionKind()]; ok {
			isNamespaced = resource.namespaced
		}
		setNamespace(object, isNamespaced, target)
	}
	objects = append(objects, impliedNamespaces(objects)...)

	for _, object := range objects {
		prepare(object, slot)
	}
	slices.SortStableFunc(objects, func(a, b *unstructured.Unstructured) int { return compareKeys(KeyOf(a), KeyOf(b)) })
	return objects
}
