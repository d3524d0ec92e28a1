package manifest

import (
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// IsSecret reports whether an object's kind is Secret, in upper or lower case.
func IsSecret(object *unstructured.Unstructured) bool {
	return strings.EqualFold(object.GetKind(), "Secret")
}

// check refuses mistakes that would otherwise be dropped silently, or fail in every cluster.
// Its errors name no key of a Secret, or of an object that came from a Secret.
func check(object *unstructured.Unstructured, fromSecret bool) error {
	for _, path := range [][]string{{"apiVersion"}, {"kind"}, {"metadata", "name"}} {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		text, _ := value.(string)
		if text == "" {
			return errors.Errorf("%s is missing or is not a string", strings.Join(path, "."))
		}
	}

	if _, err := schema.ParseGroupVersion(object.GetAPIVersion()); err != nil {
		return errors.New("apiVersion is not a version, or a group and a version")
	}

	namespace, _, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "namespace")
	if _, ok := namespace.(string); !ok && namespace != nil {
		return errors.New("metadata.namespace is not a string: put it in quotes")
	}

	confidential := fromSecret || IsSecret(object)
	stringMaps := [][]string{{"metadata", "labels"}, {"metadata", "annotations"}}
	if hasData(object) {
		stringMaps = append(stringMaps, []string{"data"}, []string{"stringData"})
	}

	for _, path := range stringMaps {
		if err := checkStringMap(object, path, confidential); err != nil {
			return err
		}
	}

	if confidential {
		return CheckDataKeys(object, true)
	}

	return nil
}

// CheckRendered checks an object that a template or a patch has changed.
func CheckRendered(object *unstructured.Unstructured, fromSecret bool) error {
	if err := check(object, fromSecret); err != nil {
		return err
	}
	if fromSecret || IsSecret(object) {
		return CheckDataKeys(object, false)
	}
	return nil
}

// hasData reports whether an object is a Secret or a ConfigMap.
func hasData(object *unstructured.Unstructured) bool {
	return object.GetAPIVersion() == "v1" && (object.GetKind() == "Secret" || object.GetKind() == "ConfigMap")
}

// checkStringMap checks that the map at path holds only strings. It replaces null with "", as the API server does.
func checkStringMap(object *unstructured.Unstructured, path []string, confidential bool) error {
	name := strings.Join(path, ".")
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	entries, ok := value.(map[string]any)
	if !ok && value != nil {
		return errors.Errorf("%s is not a map", name)
	}

	var badKeys []string
	for key, value := range entries {
		switch value.(type) {
		case string:
		case nil:
			entries[key] = ""
		default:
			badKeys = append(badKeys, key)
		}
	}

	switch {
	case len(badKeys) == 0:
		return nil
	case confidential:
		return errors.Errorf("a value in %s is not a string: put it in quotes", name)
	}

	return errors.Errorf("%s[%.253s] is not a string: put it in quotes", name, slices.Min(badKeys))
}

// CheckDataKeys refuses an invalid key of a Secret or a ConfigMap, without quoting the key. The API
// server would quote it, and such a key often holds a value, as in {password:value}.
func CheckDataKeys(object *unstructured.Unstructured, allowTemplates bool) error {
	if !hasData(object) {
		return nil
	}
	for _, field := range []string{"data", "stringData"} {
		entries, _ := object.Object[field].(map[string]any)
		for key := range entries {
			isTemplate := allowTemplates && strings.Contains(key, "{{")
			if !isTemplate && len(validation.IsConfigMapKey(key)) > 0 {
				return errors.Errorf("a key in %s is not valid: use only letters, digits, '-', '_' and '.', and put a space after the colon", field)
			}
		}
	}
	return nil
}
