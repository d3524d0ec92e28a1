package compare

// A Secret's values can also be inside a part that is no Secret: in a patch, in a chart's values, or in another object.

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

var (
	// secretText finds a Secret in a string that holds YAML or JSON.
	secretText = regexp.MustCompile(`(?ms)\bkind"?:\s*["']?Secret\b.*\b(data|stringData)"?:|\b(data|stringData)"?:.*\bkind"?:\s*["']?Secret\b`)
	// urlLogin finds the user and the password of a URL.
	urlLogin = regexp.MustCompile(`://[^/\s"']+@`)

	secretFields = []string{"data", "stringData"}
)

// masker hides the secret values on one side of a diff.
type masker struct {
	// side is before or after. It marks a value that the other side does not have.
	side       string
	seen, kept sets.Set[string]
}

// secretsOf returns what a masker would hide. It changes the document.
func secretsOf(document any) sets.Set[string] {
	m := masker{seen: sets.New[string]()}
	m.mask(document)
	return m.seen
}

// hide returns the mask for the value at a key.
func (m masker) hide(key string, value any) string {
	id := fmt.Sprintf("%q %v", key, value)
	m.seen.Insert(id)
	if m.kept.Has(id) {
		return "***"
	}
	return "*** (" + m.side + ")"
}

// mask returns decoded JSON without its secret values. It changes maps and lists in place.
func (m masker) mask(value any) any {
	switch value := value.(type) {
	case string:
		return m.maskText(value)
	case []any:
		for i, item := range value {
			value[i] = m.mask(item)
		}
	case map[string]any:
		if value["kind"] == "Secret" {
			m.maskData(value)
		}
		if mayPatchSecret(value) {
			m.maskPatch(value)
		}
		for key, field := range value {
			value[key] = m.mask(field)
		}
	}
	return value
}

func (m masker) maskText(text string) string {
	if secretText.MatchString(text) {
		return m.hide("", text)
	}
	return urlLogin.ReplaceAllStringFunc(text, func(login string) string { return "://" + m.hide("", login) + "@" })
}

func (m masker) maskData(secret map[string]any) {
	for _, field := range secretFields {
		switch data := secret[field].(type) {
		case nil:
		case map[string]any:
			for key, value := range data {
				data[key] = m.hide(key, value)
			}
		default:
			secret[field] = m.hide(field, data)
		}
	}
}

// mayPatchSecret reports whether a value is a v1alpha1.Patch whose target does not rule out a Secret.
func mayPatchSecret(patch map[string]any) bool {
	target, hasTarget := patch["target"].(map[string]any)
	kind, _ := target["kind"].(string)
	return hasTarget && (kind == "" || strings.EqualFold(kind, "Secret"))
}

func (m masker) maskPatch(patch map[string]any) {
	merge, _ := patch["patch"].(map[string]any)
	// A patch that names its kind is masked as a Secret of its own.
	if merge["kind"] != "Secret" {
		m.maskData(merge)
	}

	operations, _ := patch["jsonPatch"].([]any)
	for _, item := range operations {
		operation, _ := item.(map[string]any)
		path, _ := operation["path"].(string)
		field, _, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
		value, hasValue := operation["value"]
		if hasValue && slices.Contains(secretFields, field) {
			operation["value"] = m.hide(path, value)
		}
	}
}
