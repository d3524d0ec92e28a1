package apply

// This file reads the fields of unstructured objects. A field that is missing, or has
// another type, reads as zero.

import (
	"maps"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

func integerAt(object *unstructured.Unstructured, path ...string) int64 {
	value, _, _ := unstructured.NestedInt64(object.Object, path...)
	return value
}

func stringAt(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

// listAt returns the object's own list, and not a copy.
func listAt(object *unstructured.Unstructured, path ...string) []any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	list, _ := value.([]any)
	return list
}

// body returns an object without its type, its metadata and its status.
func body(object *unstructured.Unstructured) map[string]any {
	fields := maps.Clone(object.Object)
	for _, name := range []string{"apiVersion", "kind", "metadata", "status"} {
		delete(fields, name)
	}
	return fields
}
