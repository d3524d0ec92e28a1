package template

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
)

// Error reports that a template in an object failed. Its field and its cause may quote the object.
type Error struct {
	Field string
	Cause error
	// OverLimit is true if the cause is a limit on all templates together. Such a cause quotes nothing.
	OverLimit bool
}

func (e *Error) Error() string { return e.Field + ": " + e.Cause.Error() }

// walker replaces the templates in an object's strings and keys.
type walker struct {
	expand func(string) (any, error)
	// path has the keys and indexes that lead to the current value. They are formatted only for an error.
	path []any
}

// walk replaces, in place, each string and key that holds a template with the result of expand.
func walk(object map[string]any, expand func(string) (any, error)) error {
	w := walker{expand: expand}
	_, err := w.expandValue(object)
	return err
}

func (w *walker) expandValue(value any) (any, error) {
	switch typed := value.(type) {
	case string:
		if !strings.Contains(typed, "{{") {
			return value, nil
		}
		expanded, err := w.expand(typed)
		if err != nil {
			return nil, w.fail("", err)
		}
		return expanded, nil
	case []any:
		for i, item := range typed {
			expanded, err := w.expandChild(i, item)
			if err != nil {
				return nil, err
			}
			typed[i] = expanded
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(typed)) {
			expanded, err := w.expandChild(key, typed[key])
			if err != nil {
				return nil, err
			}
			typed[key] = expanded
			if err := w.expandKey(typed, key); err != nil {
				return nil, err
			}
		}
	}

	return value, nil
}

func (w *walker) expandChild(step, value any) (any, error) {
	w.path = append(w.path, step)
	expanded, err := w.expandValue(value)
	w.path = w.path[:len(w.path)-1]
	return expanded, err
}

func (w *walker) expandKey(object map[string]any, key string) error {
	if !strings.Contains(key, "{{") {
		return nil
	}

	result, err := w.expand(key)
	if err != nil {
		return w.fail("a key of ", err)
	}
	expanded, isText := result.(string)
	if !isText {
		return w.fail("a key of ", errors.New("a key is text, so it cannot be made by int, bool or list"))
	}

	_, taken := object[expanded]
	if taken && expanded != key {
		return w.fail("a key of ", errors.New("it expands to another key of the same map"))
	}

	value := object[key]
	delete(object, key)
	object[expanded] = value
	return nil
}

// fail returns an Error for the current path.
func (w *walker) fail(prefix string, cause error) error {
	var path strings.Builder
	for _, step := range w.path {
		if index, isIndex := step.(int); isIndex {
			fmt.Fprintf(&path, "[%d]", index)
		} else {
			fmt.Fprintf(&path, ".%s", step)
		}
	}
	field := shorten(strings.TrimPrefix(path.String(), "."))
	return &Error{Field: prefix + field, Cause: cause, OverLimit: errors.As(cause, new(limitError))}
}

// shorten keeps both ends of a text that is too long for a message.
func shorten(text string) string {
	const kept = 200
	if len(text) <= 2*kept {
		return text
	}
	return strings.ToValidUTF8(text[:kept]+"..."+text[len(text)-kept:], "")
}
