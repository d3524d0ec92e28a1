package healthcheck

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// maxTotalLength bounds the time that compiling one list of checks takes.
const maxTotalLength = 16_384

// Validate checks what can be known without an object. It repeats the CRDs' rules, because
// an override does not pass through them.
func Validate(checks []v1alpha1.HealthCheck, path *field.Path) field.ErrorList {
	if len(checks) > v1alpha1.MaxHealthChecks {
		return field.ErrorList{field.TooMany(path, len(checks), v1alpha1.MaxHealthChecks)}
	}

	if length := totalLength(checks); length > maxTotalLength {
		detail := fmt.Sprintf("the expressions have %d characters in all, and may have %d", length, maxTotalLength)
		return field.ErrorList{field.Invalid(path, field.OmitValueType{}, detail)}
	}

	var errs field.ErrorList
	seen := sets.New[schema.GroupKind]()
	for i, check := range checks {
		kindErrs := validateKind(check, path.Index(i))
		errs = append(errs, kindErrs...)
		kind := kindOf(check)
		if len(kindErrs) == 0 && seen.Has(kind) {
			errs = append(errs, field.Duplicate(path.Index(i), strings.TrimPrefix(kind.String(), ".")))
		}
		seen.Insert(kind)

		for _, source := range sourcesOf(check) {
			errs = append(errs, validateExpression(source.text, path.Index(i).Child(source.field))...)
		}
	}
	return errs
}

func totalLength(checks []v1alpha1.HealthCheck) int {
	length := 0
	for _, check := range checks {
		length += utf8.RuneCountInString(check.InProgress + check.Failed + check.Current)
	}
	return length
}

func validateKind(check v1alpha1.HealthCheck, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if !isAPIVersion(check.APIVersion) {
		errs = append(errs, field.Invalid(path.Child("apiVersion"), check.APIVersion, "must be a group and a version, such as nvidia.com/v1, or v1"))
	}
	isKind := len(validation.IsDNS1035Label(strings.ToLower(check.Kind))) == 0
	if check.Kind != "" && !isKind {
		errs = append(errs, field.Invalid(path.Child("kind"), check.Kind, "must be a kind, such as ClusterPolicy"))
	}
	if kindOf(check) == namespaceKind {
		errs = append(errs, field.Invalid(path.Child("kind"), check.Kind, "cannot have a check, because add-ons share Namespaces"))
	}
	return errs
}

func isAPIVersion(text string) bool {
	group, version, hasGroup := strings.Cut(text, "/")
	if !hasGroup {
		// A group without its version, such as "apps", would be taken for a version of the core group.
		return text == "v1"
	}
	return len(validation.IsDNS1123Subdomain(group)) == 0 && len(validation.IsDNS1035Label(version)) == 0
}

func validateExpression(text string, path *field.Path) field.ErrorList {
	if strings.TrimSpace(text) == "" {
		return field.ErrorList{field.Required(path, "must be a CEL expression, such as status.state == 'ready'")}
	}
	if utf8.RuneCountInString(text) > v1alpha1.MaxHealthCheckExpression {
		return field.ErrorList{field.TooLongCharacters(path, text, v1alpha1.MaxHealthCheckExpression)}
	}
	if _, err := compileCached(text); err != nil {
		return field.ErrorList{field.Invalid(path, summarize(text), err.Error())}
	}
	return nil
}

// Budget bounds the expressions of a spec and all its overrides, each of which must be compiled.
// The zero value is ready to use.
type Budget struct {
	seen   sets.Set[string]
	length int
}

// Spend counts the expressions that it has not seen, and fails once they are too many.
func (b *Budget) Spend(checks []v1alpha1.HealthCheck, path *field.Path) *field.Error {
	const limit = 2 * maxTotalLength
	if b.seen == nil {
		b.seen = sets.New[string]()
	}
	for _, check := range checks {
		for _, source := range sourcesOf(check) {
			if !b.seen.Has(source.text) {
				b.seen.Insert(source.text)
				b.length += utf8.RuneCountInString(source.text)
			}
			if b.length > limit {
				return field.Forbidden(path, fmt.Sprintf("the different expressions in all overrides have more than %d characters: split the add-on", limit))
			}
		}
	}
	return nil
}
