package webhooks

// kubectl apply drops each null from what it sends, unless it is told --server-side. In a patch a
// null removes a field, so the patch would then do less than it says. kubectl's own copy of the
// file, in an annotation, still has the null.

import (
	"encoding/json"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"
)

// patchList is the patches of a spec, or of an override.
type patchList struct {
	Patches []any `json:"patches"`
}

// patchedObject is what the check reads of an add-on.
type patchedObject struct {
	metav1.ObjectMeta `json:"metadata"`
	Spec              struct {
		patchList
		Overrides []struct {
			Patch patchList `json:"patch"`
		} `json:"overrides"`
	} `json:"spec"`
}

// decodePatches returns an empty object for what is no add-on.
func decodePatches(text []byte) patchedObject {
	var object patchedObject
	_ = json.Unmarshal(text, &object) // The spec's own check reports what is malformed.
	return object
}

// refuseDroppedNulls is for a request by kubectl apply. It passes any other.
func refuseDroppedNulls(request admission.Request) field.ErrorList {
	sent := decodePatches(request.Object.Raw)
	file := sent.Annotations[corev1.LastAppliedConfigAnnotation]
	if file == decodePatches(request.OldObject.Raw).Annotations[corev1.LastAppliedConfigAnnotation] {
		return nil
	}

	written := decodePatches([]byte(file))
	spec := field.NewPath("spec")
	errs := findDroppedNulls(written.Spec.Patches, sent.Spec.Patches, spec.Child("patches"))
	for i := range min(len(written.Spec.Overrides), len(sent.Spec.Overrides)) {
		path := spec.Child("overrides").Index(i).Child("patch", "patches")
		errs = append(errs, findDroppedNulls(written.Spec.Overrides[i].Patch.Patches, sent.Spec.Overrides[i].Patch.Patches, path)...)
	}
	return errs
}

// findDroppedNulls compares the merge patches of two lists, and reports the first null that each has lost.
func findDroppedNulls(written, sent []any, path *field.Path) field.ErrorList {
	var errs field.ErrorList
	for i := range min(len(written), len(sent)) {
		writtenPatch, _ := written[i].(map[string]any)
		sentPatch, _ := sent[i].(map[string]any)
		if dropped := firstDroppedNull(writtenPatch["patch"], sentPatch["patch"], path.Index(i).Child("patch")); dropped != nil {
			errs = append(errs, field.Forbidden(dropped, "kubectl apply has dropped this null: apply with --server-side, or use jsonPatch with the op remove"))
		}
	}
	return errs
}

func firstDroppedNull(written, sent any, path *field.Path) *field.Path {
	switch written := written.(type) {
	case []any:
		items, _ := sent.([]any)
		for i := range min(len(written), len(items)) {
			if dropped := firstDroppedNull(written[i], items[i], path.Index(i)); dropped != nil {
				return dropped
			}
		}
	case map[string]any:
		fields, _ := sent.(map[string]any)
		for _, name := range slices.Sorted(maps.Keys(written)) {
			value, wasSent := fields[name]
			if written[name] == nil && !wasSent {
				return path.Child(name)
			}
			if dropped := firstDroppedNull(written[name], value, path.Child(name)); dropped != nil {
				return dropped
			}
		}
	}
	return nil
}
