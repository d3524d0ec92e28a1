package preview

import (
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
)

const masked = "***"

var (
	// identityFields are all that is shown of an object that may have come from a Secret.
	identityFields = [][]string{{"apiVersion"}, {"kind"}, {"metadata", "namespace"}, {"metadata", "name"}}
	// plainSecretFields are the values that are shown of any other Secret. A misspelt stringData is not among them.
	plainSecretFields = append([][]string{{"metadata", "labels"}, {"type"}, {"immutable"}}, identityFields...)
)

// mask hides what may be secret in two versions of an object, and still shows where they
// differ. Either may be nil. Of a confidential object, only the identity and the shape are left.
func mask(before, after *unstructured.Unstructured, confidential bool) {
	wasSecret := before != nil && manifest.IsSecret(before)
	isSecret := after != nil && manifest.IsSecret(after)
	switch {
	case confidential:
		maskExcept(before, after, identityFields, isFieldName)
	case wasSecret || isSecret:
		maskExcept(before, after, plainSecretFields, namesAValue)
	default:
		maskRestartChecksum(before, after)
	}
}

// maskRestartChecksum hides a checksum that may cover a password. In a preview its key is no secret.
func maskRestartChecksum(before, after *unstructured.Unstructured) {
	const key = v1alpha1.RestartChecksumAnnotation
	oldAnnotations := podAnnotations(before)
	newAnnotations := podAnnotations(after)
	oldMask, newMask := maskValues(oldAnnotations[key], newAnnotations[key])
	if before == nil || after == nil {
		oldMask, newMask = masked, masked
	}
	if oldAnnotations[key] != nil {
		oldAnnotations[key] = oldMask
	}
	if newAnnotations[key] != nil {
		newAnnotations[key] = newMask
	}
}

// podAnnotations returns the annotations of a workload's pod template, not a copy. The workload may be nil.
func podAnnotations(workload *unstructured.Unstructured) map[string]any {
	if workload == nil {
		return nil
	}
	value, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "metadata", "annotations")
	annotations, _ := value.(map[string]any)
	return annotations
}

// keyFilter reports whether the key of an entry may be shown.
type keyFilter func(key string, value any) bool

func isFieldName(key string, _ any) bool { return fieldNames().Has(key) }

// namesAValue is false for what a slip makes of a value, as in {password:value} or {password: val,ue}.
func namesAValue(key string, value any) bool {
	isName := len(validation.IsConfigMapKey(key)) == 0 || len(validation.IsQualifiedName(key)) == 0
	return isName && value != nil && value != ""
}

func maskExcept(before, after *unstructured.Unstructured, shown [][]string, mayShow keyFilter) {
	var contents, saved [2]map[string]any
	for i, object := range []*unstructured.Unstructured{before, after} {
		if object != nil {
			contents[i] = object.Object
			saved[i] = map[string]any{}
			copyFields(contents[i], saved[i], shown)
		}
	}
	maskKeys(contents[0], contents[1], mayShow)
	maskValues(contents[0], contents[1])
	for i := range contents {
		copyFields(saved[i], contents[i], shown)
	}
}

func copyFields(from, to map[string]any, paths [][]string) {
	for _, path := range paths {
		value, found, _ := unstructured.NestedFieldNoCopy(from, path...)
		if found {
			_ = unstructured.SetNestedField(to, value, path...) // The field's parents are maps, as they are in from.
		}
	}
}

// maskKeys replaces keys by numbers, in place. A key gets the same number in both versions.
func maskKeys(before, after any, mayShow keyFilter) {
	oldList, _ := before.([]any)
	newList, _ := after.([]any)
	for i := range max(len(oldList), len(newList)) {
		maskKeys(itemAt(oldList, i), itemAt(newList, i), mayShow)
	}
	oldMap, _ := before.(map[string]any)
	newMap, _ := after.(map[string]any)
	if len(oldMap)+len(newMap) == 0 {
		return
	}
	numbers := map[string]string{}
	for _, key := range sets.List(sets.KeySet(oldMap).Union(sets.KeySet(newMap))) {
		if !mayShow(key, oldMap[key]) && !mayShow(key, newMap[key]) {
			numbers[key] = fmt.Sprintf("%s (key %d)", masked, len(numbers)+1)
		}
		maskKeys(oldMap[key], newMap[key], mayShow)
	}
	renameKeys(oldMap, numbers)
	renameKeys(newMap, numbers)
}

func itemAt(list []any, index int) any {
	if index < len(list) {
		return list[index]
	}
	return nil
}

func renameKeys(entries map[string]any, names map[string]string) {
	renamed := map[string]any{}
	for key, name := range names {
		if value, has := entries[key]; has {
			renamed[name] = value
			delete(entries, key)
		}
	}
	maps.Copy(entries, renamed)
}

// maskValues changes maps and lists in place, and returns what takes the place of a scalar.
func maskValues(before, after any) (any, any) {
	oldMap, wasMap := before.(map[string]any)
	newMap, isMap := after.(map[string]any)
	oldList, wasList := before.([]any)
	newList, isList := after.([]any)
	hasParts := wasMap || isMap || wasList || isList
	switch {
	case wasMap && isMap:
		for key := range oldMap {
			if _, kept := newMap[key]; kept {
				oldMap[key], newMap[key] = maskValues(oldMap[key], newMap[key])
			} else {
				oldMap[key] = maskAll(oldMap[key])
			}
		}
		for key := range newMap {
			if _, old := oldMap[key]; !old {
				newMap[key] = maskAll(newMap[key])
			}
		}
	case wasList && isList && len(oldList) == len(newList):
		for i := range oldList {
			oldList[i], newList[i] = maskValues(oldList[i], newList[i])
		}
	case hasParts || reflect.DeepEqual(before, after):
		return maskAll(before), maskAll(after)
	default:
		return masked + " (before)", masked + " (after)"
	}
	return before, after
}

func maskAll(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key := range value {
			value[key] = maskAll(value[key])
		}
	case []any:
		for i := range value {
			value[i] = maskAll(value[i])
		}
	default:
		return masked
	}
	return value
}
