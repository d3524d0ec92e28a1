// Package jsontree saves memory on the content of unstructured objects that nobody changes.
package jsontree

import (
	"maps"
	"reflect"
	"slices"
)

// bytesPerValue is about what a field or an element costs, beside its text.
const bytesPerValue = 96

// Share returns an object that equals object, and is made of like's parts wherever the two are equal.
// It also estimates the memory of the other parts, which is zero if the two are equal. It changes neither argument, and nobody may
// change like or the result afterwards. like may be nil.
func Share(object, like map[string]any) (shared map[string]any, ownBytes int64) {
	if like == nil {
		return object, sizeOf(object)
	}
	result, ownBytes := share(object, like)
	shared, _ = result.(map[string]any)
	return shared, ownBytes
}

func share(value, like any) (any, int64) {
	if isEqual(value, like) {
		return like, 0
	}
	switch value := value.(type) {
	case map[string]any:
		if like, isMap := like.(map[string]any); isMap {
			return shareFields(value, like)
		}
	case []any:
		if like, isList := like.([]any); isList {
			return shareElements(value, like)
		}
	}
	return value, sizeOf(value)
}

func shareFields(fields, like map[string]any) (map[string]any, int64) {
	shared := maps.Clone(fields)
	size := int64(1+len(fields)) * bytesPerValue
	for name, field := range fields {
		var own int64
		shared[name], own = share(field, like[name])
		size += own
	}
	return shared, size
}

func shareElements(elements, like []any) ([]any, int64) {
	const bytesPerElement = 16
	shared := slices.Clone(elements)
	size := bytesPerValue + int64(len(elements))*bytesPerElement
	for i, element := range elements {
		var counterpart any
		if i < len(like) {
			counterpart = like[i]
		}
		var own int64
		shared[i], own = share(element, counterpart)
		size += own
	}
	return shared, size
}

// isEqual answers as reflect.DeepEqual does, which would allocate for each map and list.
func isEqual(a, b any) bool {
	switch a := a.(type) {
	case string:
		return a == b
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && (a == nil) == (b == nil) && maps.EqualFunc(a, b, isEqual)
	case []any:
		b, isList := b.([]any)
		return isList && (a == nil) == (b == nil) && slices.EqualFunc(a, b, isEqual)
	}
	return reflect.DeepEqual(a, b)
}

func sizeOf(value any) int64 {
	size := int64(bytesPerValue)
	switch value := value.(type) {
	case string:
		size += int64(len(value))
	case []any:
		for _, element := range value {
			size += sizeOf(element)
		}
	case map[string]any:
		for _, field := range value {
			size += sizeOf(field)
		}
	}
	return size
}
