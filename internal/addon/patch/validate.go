package patch

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/addon/template"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// Validate checks the patches at path, as far as that needs neither objects nor a cluster.
func Validate(patches []v1alpha1.Patch, path *field.Path) field.ErrorList {
	if len(patches) > v1alpha1.MaxPatches {
		return field.ErrorList{field.TooMany(path, len(patches), v1alpha1.MaxPatches)}
	}
	var errs field.ErrorList
	for i, patch := range patches {
		errs = append(errs, validatePatch(patch, path.Index(i))...)
	}
	if len(errs) > 0 {
		return errs
	}
	return validateTemplates(patches, path)
}

func validatePatch(patch v1alpha1.Patch, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if selector := patch.Target.LabelSelector; selector != nil {
		errs = selection.ValidateSelector(selector, path.Child("target", "labelSelector"))
	}

	text, _ := json.Marshal(patch) // It was decoded from JSON.
	hasMerge := patch.Patch != nil
	hasOperations := len(patch.JSONPatch) > 0
	switch {
	case !hasMerge && !hasOperations:
		errs = append(errs, field.Required(path.Child(mergeField), "set patch or jsonPatch"))
	case hasMerge && hasOperations:
		errs = append(errs, field.Forbidden(path.Child(jsonField), "a patch has either patch or jsonPatch: make two patches of it"))
	case len(text) > objects.MaxPatchBytes:
		errs = append(errs, field.Forbidden(path, fmt.Sprintf("it is larger than %d KiB", objects.MaxPatchBytes>>10)))
	case hasMerge && json.Unmarshal(patch.Patch.Raw, new(map[string]json.RawMessage)) != nil:
		errs = append(errs, field.Invalid(path.Child(mergeField), field.OmitValueType{}, "must be a map, and not text or a list"))
	case len(patch.JSONPatch) > v1alpha1.MaxPatchOperations:
		errs = append(errs, field.TooMany(path.Child(jsonField), len(patch.JSONPatch), v1alpha1.MaxPatchOperations))
	default:
		for i, operation := range patch.JSONPatch {
			errs = append(errs, validateOperation(operation, path.Child(jsonField).Index(i))...)
		}
	}
	return errs
}

func validateOperation(operation v1alpha1.JSONPatchOperation, path *field.Path) field.ErrorList {
	errs := addon.OneOf(path.Child("op"), operation.Op, "add", "remove", "replace", "move", "copy", "test")
	errs = append(errs, validatePointer(operation.Path, path.Child("path"))...)

	readsField := operation.Op == "move" || operation.Op == "copy"
	if readsField {
		errs = append(errs, validatePointer(operation.From, path.Child("from"))...)
	}
	needsValue := slices.Contains([]string{"add", "replace", "test"}, operation.Op)
	if needsValue && operation.Value == nil {
		errs = append(errs, field.Required(path.Child("value"), operation.Op+" needs a value"))
	}
	return errs
}

func validatePointer(pointer string, path *field.Path) field.ErrorList {
	if strings.HasPrefix(pointer, "/") {
		return nil
	}
	return field.ErrorList{field.Invalid(path, pointer, "must be a JSON pointer, such as /spec/replicas")}
}

// validateTemplates checks all patches together, so that they share the limits of one setting.
func validateTemplates(patches []v1alpha1.Patch, path *field.Path) field.ErrorList {
	checker := template.NewSettingChecker()
	for i, patch := range patches {
		if !patch.Template {
			continue
		}
		content, err := contentOf(patch)
		if err == nil {
			err = checker.Object(content)
		}
		if err != nil {
			return field.ErrorList{field.Invalid(path.Index(i), field.OmitValueType{}, err.Error())}
		}
	}
	return nil
}
