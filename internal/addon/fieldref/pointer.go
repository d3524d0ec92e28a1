// Package fieldref finds fields in unstructured objects: by the pointers that
// users write, and by the paths in managedFields.
package fieldref

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const wildcard = "*"

// Pointer is a JSON pointer in which a list item may also be chosen by its
// name, and * stands for every item or key.
type Pointer []string

// Parse reads a pointer to a field that an add-on leaves to other controllers.
func Parse(text string) (Pointer, error) {
	path, isAbsolute := strings.CutPrefix(strings.TrimSuffix(text, "/"), "/")
	pointer := Pointer(strings.Split(path, "/"))
	if !isAbsolute || slices.Contains(pointer, "") {
		return nil, errors.New("must be a JSON pointer such as /spec/replicas, with ~1 for a slash in a key")
	}

	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for i := range pointer {
		pointer[i] = unescape.Replace(pointer[i])
	}
	if pointer.coversIdentity() {
		return nil, errors.New("must not cover the object's kind, name or namespace")
	}
	return pointer, nil
}

// coversIdentity reports whether the pointer covers the object's kind, or any
// metadata other than labels, annotations and finalizers.
func (p Pointer) coversIdentity() bool {
	switch p[0] {
	case "apiVersion", "kind", wildcard:
		return true
	case "metadata":
		return len(p) == 1 || !slices.Contains([]string{"labels", "annotations", "finalizers"}, p[1])
	}
	return false
}

// Covers reports whether a managed field is at or below the pointer.
// An index in the pointer refers to a position in object's list.
func (p Pointer) Covers(path fieldpath.Path, object map[string]any) bool {
	if len(path) < len(p) {
		return false
	}
	var node any = object
	for i, segment := range p {
		child, index := childAt(node, path[i])
		if !segmentMatches(segment, path[i], index, child) {
			return false
		}
		node = child
	}
	return true
}

// segmentMatches reports whether a pointer's segment selects a path element. For a list
// item, index and item say where the object has it. The index is -1 if the object lacks it.
func segmentMatches(segment string, element fieldpath.PathElement, index int, item any) bool {
	switch {
	case segment == wildcard:
		return true
	case element.FieldName != nil:
		return *element.FieldName == segment
	case keyedByName(element, segment):
		return true
	}
	return index >= 0 && selectsItem(segment, index, item)
}

// Keep makes desired equal to live at the pointer, so that applying desired
// leaves that field as it is.
func (p Pointer) Keep(desired, live map[string]any) { p.keep(desired, live) }

// keep returns the value to use in place of desired, or nil to leave the field out.
func (p Pointer) keep(desired, live any) any {
	if len(p) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	switch desired := desired.(type) {
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		p.keepInMap(desired, liveMap)
	case []any:
		liveList, _ := live.([]any)
		return p.keepInList(desired, liveList)
	}
	return desired
}

func (p Pointer) keepInMap(desired, live map[string]any) {
	keys := []string{p[0]}
	if p[0] == wildcard {
		keys = slices.Collect(maps.Keys(desired))
	}
	for _, key := range keys {
		if _, ok := desired[key]; !ok {
			continue
		}
		desired[key] = p[1:].keep(desired[key], live[key])
		if desired[key] == nil {
			delete(desired, key)
		}
	}
}

func (p Pointer) keepInList(desired, live []any) []any {
	kept := desired[:0]
	for i, item := range desired {
		if p[0] == wildcard || selectsItem(p[0], i, item) {
			liveItem := findLiveItem(live, i, item)
			// A new item has no live fields to keep, so it starts as written.
			pointsAtWholeItem := len(p) == 1
			if liveItem != nil || pointsAtWholeItem {
				item = p[1:].keep(item, liveItem)
			}
		}
		if item != nil {
			kept = append(kept, item)
		}
	}
	return kept
}

// selectsItem reports whether a segment is the index or the name of a list item.
func selectsItem(segment string, index int, item any) bool {
	return segment == strconv.Itoa(index) || segment == nameOf(item)
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// findLiveItem finds an item in the live list by its name or, if it has no name, by its index.
func findLiveItem(live []any, index int, item any) any {
	name := nameOf(item)
	if name != "" {
		index = slices.IndexFunc(live, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(live) {
		return nil
	}
	return live[index]
}

// Maps returns the maps that the pointer leads to in object. They are not copies.
func (p Pointer) Maps(object map[string]any) []map[string]any {
	if object == nil {
		return nil
	}
	if len(p) == 0 {
		return []map[string]any{object}
	}

	switch child := object[p[0]].(type) {
	case map[string]any:
		return p[1:].Maps(child)
	case []any:
		var found []map[string]any
		for i, item := range child {
			fields, _ := item.(map[string]any)
			selected := len(p) > 1 && (p[1] == wildcard || selectsItem(p[1], i, item))
			if selected {
				found = append(found, p[2:].Maps(fields)...)
			}
		}
		return found
	}
	return nil
}
