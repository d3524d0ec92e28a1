package template

// This file has the functions that look into maps and lists. Labels and annotations are maps of
// strings, and a Cluster's variables may be any JSON.

import (
	"fmt"

	"github.com/pkg/errors"
)

// entry looks a key up in a map.
func (b *budget) entry(collection any, key string) (value any, has bool, err error) {
	switch entries := collection.(type) {
	case map[string]string:
		value, has = entries[key]
	case map[string]any:
		value, has = entries[key]
	default:
		// That is what get returns for a missing map.
		if collection != "" {
			return nil, false, errors.New("its first argument must be a map")
		}
	}
	return value, has, b.spendBytes(len(key))
}

func (b *budget) hasKey(collection any, key string) (bool, error) {
	_, has, err := b.entry(collection, key)
	return has, err
}

// get returns "" for a missing key.
func (b *budget) get(collection any, key string) (any, error) {
	value, has, err := b.entry(collection, key)
	if !has {
		return "", err
	}
	return value, err
}

// orDefault replaces only what is missing or empty text. It keeps false and 0.
func orDefault(fallback, value any) any {
	if value == nil || value == "" {
		return fallback
	}
	return value
}

// index replaces the built-in function, which returns an empty value for a missing key.
func (b *budget) index(collection, key any) (any, error) {
	switch collection := collection.(type) {
	case map[string]string, map[string]any:
		name, _ := key.(string)
		value, has, err := b.entry(collection, name)
		if !has {
			return nil, errors.Errorf("map has no entry for key %.253q", name)
		}
		return value, err
	case []string:
		return itemAt(collection, key)
	case []any:
		return itemAt(collection, key)
	case typedList:
		return itemAt(collection, key)
	}
	return nil, errors.New("index takes a map or a list")
}

func itemAt[T any](list []T, key any) (any, error) {
	position := int64(-1)
	switch number := key.(type) {
	case int:
		position = int64(number)
	case int64:
		position = number
	case typedInt:
		position = int64(number)
	}
	if position < 0 || position >= int64(len(list)) {
		return nil, errors.Errorf("list of %d has no item %.20s", len(list), fmt.Sprint(key))
	}
	return list[position], nil
}
