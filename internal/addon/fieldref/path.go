package fieldref

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Has reports whether object sets a managed field.
func Has(object map[string]any, path fieldpath.Path) bool {
	var node any = object
	for _, element := range path {
		if node, _ = step(node, element); node == nil {
			return false
		}
	}
	return true
}

// Remove deletes a managed field from object, if it is there.
func Remove(object map[string]any, path fieldpath.Path) { without(object, path) }

// without returns node less the field at path.
func without(node any, path fieldpath.Path) any {
	child, index := step(node, path[0])
	if child == nil {
		return node
	}
	switch node := node.(type) {
	case map[string]any:
		if len(path) == 1 {
			delete(node, *path[0].FieldName)
		} else {
			node[*path[0].FieldName] = without(child, path[1:])
		}
	case []any:
		if len(path) == 1 {
			return slices.Delete(node, index, index+1)
		}
		node[index] = without(child, path[1:])
	}
	return node
}

// Extra returns the outermost fields that live has and desired lacks. Known
// has managed fields of live, which tell how the items of its lists are keyed.
func Extra(live, desired map[string]any, known *fieldpath.Set) *fieldpath.Set {
	extra := fieldpath.NewSet()
	addExtra(extra, nil, live, desired, known)
	return extra
}

func addExtra(extra *fieldpath.Set, path fieldpath.Path, live, desired any, known *fieldpath.Set) {
	var elements []fieldpath.PathElement
	switch live := live.(type) {
	case map[string]any:
		for name := range live {
			elements = append(elements, fieldpath.FieldNameElement(name))
		}
	case []any:
		known.Members.Iterate(func(element fieldpath.PathElement) { elements = append(elements, element) })
	}
	for _, element := range elements {
		liveChild, _ := step(live, element)
		desiredChild, _ := step(desired, element)
		childPath := append(path.Copy(), element)
		switch {
		case liveChild == nil:
		case desiredChild == nil:
			extra.Insert(childPath)
		default:
			addExtra(extra, childPath, liveChild, desiredChild, known.WithPrefix(element))
		}
	}
}

// Names returns the field names along a path, without the items of lists.
func Names(path fieldpath.Path) []string {
	var names []string
	for _, element := range path {
		if element.FieldName != nil {
			names = append(names, *element.FieldName)
		}
	}
	return names
}

// step returns the child that a path element names, and its index if node is a list.
func step(node any, element fieldpath.PathElement) (child any, index int) {
	if element.FieldName != nil {
		fields, _ := node.(map[string]any)
		return fields[*element.FieldName], -1
	}
	items, _ := node.([]any)
	index = slices.IndexFunc(items, func(item any) bool {
		if element.Value != nil {
			return value.Equals(*element.Value, value.NewValueInterface(item))
		}
		return element.Key != nil && hasKey(item, *element.Key)
	})
	if index < 0 {
		return nil, -1
	}
	return items[index], index
}

// hasKey lets an item lack some of the key's fields, which the server defaults:
// a port's protocol, for one.
func hasKey(item any, key value.FieldList) bool {
	fields, _ := item.(map[string]any)
	matched := false
	for _, field := range key {
		if own, set := fields[field.Name]; set {
			if !value.Equals(field.Value, value.NewValueInterface(own)) {
				return false
			}
			matched = true
		}
	}
	return matched
}

func keyedByName(element fieldpath.PathElement, name string) bool {
	return element.Key != nil && slices.ContainsFunc(*element.Key, func(field value.Field) bool {
		return field.Name == "name" && field.Value.IsString() && field.Value.AsString() == name
	})
}

// PodSpec returns the pod spec inside a workload, not a copy, and where it is.
// It goes by shape, so it also finds those of custom workload kinds.
func PodSpec(object *unstructured.Unstructured) (map[string]any, Pointer) {
	places := []Pointer{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Pod" {
		places = []Pointer{{"spec"}}
	}
	for _, place := range places {
		found, _, _ := unstructured.NestedFieldNoCopy(object.Object, place...)
		if pod, _ := found.(map[string]any); pod["containers"] != nil {
			return pod, place
		}
	}
	return nil, nil
}

// Containers returns those of a pod's spec, its init containers first.
func Containers(pod map[string]any) (containers []map[string]any) {
	for _, name := range []string{"initContainers", "containers"} {
		list, _ := pod[name].([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				containers = append(containers, container)
			}
		}
	}
	return containers
}
