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

// Parse reads a pointer that may be left to others.
func Parse(text string) (Pointer, error) {
	path, ok := strings.CutPrefix(strings.TrimSuffix(text, "/"), "/")
	pointer := Pointer(strings.Split(path, "/"))
	if !ok || slices.Contains(pointer, "") {
		return nil, errors.New("must be a JSON pointer such as /spec/replicas, with ~1 for a slash in a key")
	}
	unescape := strings.NewReplacer("~1", "/", "~0", "~")
	for i := range pointer {
		pointer[i] = unescape.Replace(pointer[i])
	}
	identity := slices.Contains([]string{"apiVersion", "kind", wildcard}, pointer[0]) ||
		pointer[0] == "metadata" && (len(pointer) == 1 || !slices.Contains([]string{"labels", "annotations", "finalizers"}, pointer[1]))
	if identity {
		return nil, errors.New("must not cover the object's kind, name or namespace")
	}
	return pointer, nil
}

// Covers reports whether a managed field is at or below the pointer. Indexes
// count in object.
func (p Pointer) Covers(path fieldpath.Path, object map[string]any) bool {
	if len(path) < len(p) {
		return false
	}
	var node any = object
	for i, segment := range p {
		element := path[i]
		next, index := step(node, element)
		node = next
		switch {
		case segment == wildcard:
		case element.FieldName != nil:
			if *element.FieldName != segment {
				return false
			}
		case !keyedByName(element, segment) && (index < 0 || !chooses(segment, index, next)):
			return false
		}
	}
	return true
}

// Keep makes desired equal to live at the pointer, so that applying desired
// leaves that field as it is.
func (p Pointer) Keep(desired, live map[string]any) { p.keep(desired, live) }

// keep returns the value to use in place of desired. Nil stands for none.
func (p Pointer) keep(desired, live any) any {
	if len(p) == 0 {
		return runtime.DeepCopyJSONValue(live)
	}
	switch desired := desired.(type) {
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		keys := []string{p[0]}
		if p[0] == wildcard {
			keys = slices.Collect(maps.Keys(desired))
		}
		for _, key := range keys {
			if _, has := desired[key]; !has {
				continue
			}
			if desired[key] = p[1:].keep(desired[key], liveMap[key]); desired[key] == nil {
				delete(desired, key)
			}
		}
	case []any:
		liveList, _ := live.([]any)
		kept := desired[:0]
		for i, item := range desired {
			if p[0] == wildcard || chooses(p[0], i, item) {
				// A new item has no live value to keep, and starts as written.
				if counterpart := counterpart(liveList, i, item); counterpart != nil || len(p) == 1 {
					item = p[1:].keep(item, counterpart)
				}
			}
			if item != nil {
				kept = append(kept, item)
			}
		}
		return kept
	}
	return desired
}

func chooses(segment string, index int, item any) bool {
	return segment == strconv.Itoa(index) || segment == nameOf(item)
}

func nameOf(item any) string {
	fields, _ := item.(map[string]any)
	name, _ := fields["name"].(string)
	return name
}

// counterpart finds an item in the live list by its name, or else by its place.
func counterpart(live []any, index int, item any) any {
	if name := nameOf(item); name != "" {
		index = slices.IndexFunc(live, func(other any) bool { return nameOf(other) == name })
	}
	if index < 0 || index >= len(live) {
		return nil
	}
	return live[index]
}

// Maps returns the maps that the pointer leads to in object, and no copies.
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
			if len(p) > 1 && (p[1] == wildcard || chooses(p[1], i, item)) {
				found = append(found, p[2:].Maps(fields)...)
			}
		}
		return found
	}
	return nil
}
