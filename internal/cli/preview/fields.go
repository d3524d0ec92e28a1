package preview

// This file names the fields in which two objects differ. It quotes no value.

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
)

// changedFields compares two versions of a file. A list counts as one field.
func changedFields(path string, before, after any) []string {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	hasFields := (wasMap || before == nil) && (isMap || after == nil)
	if !hasFields {
		if reflect.DeepEqual(before, after) {
			return nil
		}
		return []string{path}
	}
	var paths []string
	for _, key := range sets.List(sets.KeySet(oldMap).Union(sets.KeySet(newMap))) {
		paths = append(paths, changedFields(path+"."+key, oldMap[key], newMap[key])...)
	}
	return paths
}

// unmetFields returns the desired fields that a live object has otherwise. It may have more, such as defaults.
func unmetFields(path string, desired, live any) []string {
	switch desired := desired.(type) {
	case map[string]any:
		liveMap, _ := live.(map[string]any)
		var paths []string
		for _, key := range slices.Sorted(maps.Keys(desired)) {
			paths = append(paths, unmetFields(path+"."+key, desired[key], liveMap[key])...)
		}
		return paths
	case []any:
		liveList, _ := live.([]any)
		if hasItems(liveList, desired) {
			return nil
		}
	default:
		if isSameValue(desired, live) {
			return nil
		}
	}
	return []string{path}
}

// hasItems finds items with a name anywhere in the live list, and any others in their places.
func hasItems(live, desired []any) bool {
	for i, item := range desired {
		meetsItem := func(other any) bool { return len(unmetFields("", item, other)) == 0 }
		fields, _ := item.(map[string]any)
		isNamed := fields["name"] != nil
		isInPlace := len(live) == len(desired) && meetsItem(live[i])
		isElsewhere := isNamed && slices.ContainsFunc(live, meetsItem)
		if !isInPlace && !isElsewhere {
			return false
		}
	}
	return true
}

// isSameValue allows for a server that leaves out zero values, and that spells quantities in its own way.
func isSameValue(desired, live any) bool {
	if desired == nil || live == nil {
		return desired == nil || reflect.ValueOf(desired).IsZero()
	}
	if reflect.DeepEqual(desired, live) {
		return true
	}
	stored, isText := live.(string)
	quantity, err := resource.ParseQuantity(fmt.Sprint(desired))
	return isText && err == nil && quantity.String() == stored
}
