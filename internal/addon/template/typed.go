package template

// This file has the functions int, bool and list. A template whose whole output is the result of
// one of them gives a number, a boolean or a list in place of a string.

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime"
)

// typedResult is a result that keeps its type.
type typedResult interface {
	fmt.Stringer
	// jsonValue returns a value for an unstructured object, which shares nothing with the view.
	jsonValue() any
}

type (
	typedInt  int64
	typedBool bool
	typedList []any
)

func (i typedInt) String() string { return strconv.FormatInt(int64(i), 10) }
func (i typedInt) jsonValue() any { return int64(i) }

func (b typedBool) String() string { return strconv.FormatBool(bool(b)) }
func (b typedBool) jsonValue() any { return bool(b) }

func (l typedList) String() string {
	text, _ := json.Marshal([]any(l)) // It holds only JSON values.
	return string(text)
}

func (l typedList) jsonValue() any { return runtime.DeepCopyJSONValue([]any(l)) }

func (b *budget) toInt(value any) (typedInt, error) {
	text, err := b.trimmedText(value)
	if err != nil {
		return 0, err
	}
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return 0, errors.Errorf("%.63q is not a whole number", text)
	}
	return typedInt(number), nil
}

func (b *budget) toBool(value any) (typedBool, error) {
	text, err := b.trimmedText(value)
	if err != nil {
		return false, err
	}
	truth, err := strconv.ParseBool(text)
	if err != nil {
		return false, errors.Errorf("%.63q is neither true nor false", text)
	}
	return typedBool(truth), nil
}

func (b *budget) trimmedText(value any) (string, error) {
	if _, err := b.chargeArguments(value); err != nil {
		return "", err
	}
	return strings.TrimSpace(fmt.Sprint(value)), nil
}

// toList makes one list of its arguments. An argument that is a list adds its items.
func (b *budget) toList(args ...any) (typedList, error) {
	if _, err := b.chargeArguments(args...); err != nil {
		return nil, err
	}
	list := typedList{}
	for _, arg := range args {
		items, isList := itemsOf(arg)
		if !isList {
			items = []any{arg}
		}
		for _, item := range items {
			value, err := listItem(item)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
	}
	return list, nil
}

// itemsOf returns the items of any list that a template can have.
func itemsOf(value any) (items []any, isList bool) {
	switch list := value.(type) {
	case []any:
		return list, true
	case typedList:
		return list, true
	case []string:
		for _, item := range list {
			items = append(items, item)
		}
		return items, true
	}
	return nil, false
}

// listItem returns a template's value as a JSON value.
func listItem(item any) (any, error) {
	switch item := item.(type) {
	case typedResult:
		return item.jsonValue(), nil
	case int:
		return int64(item), nil
	case string, bool, int64, float64, []any, map[string]any:
		return item, nil
	}
	return nil, errors.New("a list holds only text, numbers, booleans and the values of variables")
}
