package preview

// This file finds what a cluster would refuse: with a dry run, or else from the manifests alone.
// Its own messages name fields, and never a value.

import (
	"context"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/builtin"
)

func (s *slotDiff) findRefusals(ctx context.Context) error {
	if s.removal.Policy == v1alpha1.RemovalOrphan {
		return nil
	}
	if s.differ.serverDryRun {
		err := s.dryRun(ctx)
		if err == nil || ctx.Err() != nil {
			return err
		}
		s.addUnknown("The cluster got no dry run, because %s", err)
	}

	for _, object := range slices.Concat(s.after.objects, s.after.hooks) {
		if cause := wrongType(object); cause != "" {
			s.refuse(object, "is invalid: %s", cause)
		}
	}
	// A revision that the cluster has refused says nothing of what the cluster has.
	if !s.hasAppliedItsRevision() || s.before.plan == nil {
		return nil
	}
	existing := indexByKey(s.before.objects)
	for _, object := range s.after.objects {
		if old := existing[apply.KeyOf(object)]; old != nil {
			s.checkImmutableFields(old, object)
		}
	}
	return nil
}

func (s *slotDiff) dryRun(ctx context.Context) error {
	live, err := s.edit.after.ask()
	if err != nil {
		return err
	}
	request, err := s.after.request(s.engineSlot())
	if err != nil {
		return err
	}
	answer, err := live.workload.DryRun(ctx, request)
	if err != nil {
		return err
	}
	s.refused = answer.Refused
	s.recreated = answer.Recreated
	for _, objection := range answer.Unchecked {
		s.addUnknown("%s", objection.Message)
	}
	return nil
}

func (s *slotDiff) refuse(object *unstructured.Unstructured, format string, args ...any) {
	key := apply.KeyOf(object)
	s.refused = append(s.refused, apply.Objection{Key: key, Message: key.String() + " " + fmt.Sprintf(format, args...)})
}

// wrongType says which field of a built-in kind has a value of the wrong type, or returns "".
// It passes unknown fields, which a newer cluster may have.
func wrongType(object *unstructured.Unstructured) string {
	typed, err := builtin.Scheme.New(object.GroupVersionKind())
	if err != nil {
		return ""
	}
	text, err := object.MarshalJSON()
	if err == nil {
		err = utiljson.Unmarshal(text, typed)
	}
	var mismatch *json.UnmarshalTypeError
	switch {
	case err == nil:
		return ""
	case !errors.As(err, &mismatch):
		return "a quantity, a time or a base64 value is malformed"
	}
	given, _, _ := strings.Cut(mismatch.Value, " ") // A number is followed by its value.
	return fmt.Sprintf("%s must be %s, and is of type %s", mismatch.Field, describeType(mismatch.Type), given)
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Int32, reflect.Int64:
		return "an integer"
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "a list"
	default:
		return "a map"
	}
}

// immutableFields are the well-known fields that no update can change.
var immutableFields = map[schema.GroupKind][]string{
	{Kind: "PersistentVolumeClaim"}:                                  {"spec.accessModes", "spec.storageClassName", "spec.volumeMode"},
	{Kind: "Secret"}:                                                 {"type"},
	{Group: "apps", Kind: "DaemonSet"}:                               {"spec.selector"},
	{Group: "apps", Kind: "Deployment"}:                              {"spec.selector"},
	{Group: "apps", Kind: "StatefulSet"}:                             {"spec.selector", "spec.serviceName", "spec.podManagementPolicy", "spec.volumeClaimTemplates"},
	{Group: "batch", Kind: "Job"}:                                    {"spec.selector", "spec.template", "spec.completionMode"},
	{Group: "rbac.authorization.k8s.io", Kind: "ClusterRoleBinding"}: {"roleRef.kind", "roleRef.name"},
	{Group: "rbac.authorization.k8s.io", Kind: "RoleBinding"}:        {"roleRef.kind", "roleRef.name"},
	{Group: "scheduling.k8s.io", Kind: "PriorityClass"}:              {"value"},
	{Group: "storage.k8s.io", Kind: "StorageClass"}:                  {"provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"},
}

// changedImmutableField returns "" if there is none. A field that only one version sets may have its default value.
func changedImmutableField(before, after *unstructured.Unstructured) string {
	kind := after.GroupVersionKind().GroupKind()
	paths := immutableFields[kind]
	isConfig := kind == schema.GroupKind{Kind: "ConfigMap"} || kind == schema.GroupKind{Kind: "Secret"}
	if isConfig && before.Object["immutable"] == true {
		paths = slices.Concat(paths, []string{"data", "binaryData"})
	}
	for _, path := range paths {
		if hasField(before, path) && hasField(after, path) && differAt(before, after, path) {
			return path
		}
	}
	return ""
}

func hasField(object *unstructured.Unstructured, path string) bool {
	_, found, _ := unstructured.NestedFieldNoCopy(object.Object, strings.Split(path, ".")...)
	return found
}

func (s *slotDiff) checkImmutableFields(before, after *unstructured.Unstructured) {
	path := changedImmutableField(before, after)
	if path == "" {
		return
	}
	key := apply.KeyOf(after)
	settings := s.after.plan.Settings
	isSuspended, _, _ := unstructured.NestedBool(before.Object, "spec", "suspend")
	mayBeGone := hasField(before, "spec.ttlSecondsAfterFinished")
	holdsData := key.TakesDataAlong() || !s.removal.DeleteData && apply.ReasonToKeep(before, "") != ""

	switch {
	case settings.Recreate == v1alpha1.RecreateOnImmutableChange && !holdsData:
		s.recreated = append(s.recreated, key)
	case isSuspended || mayBeGone:
		s.addUnknown("%s may be refused, because %s is immutable: --server-dry-run asks the cluster", key, path)
	case holdsData:
		s.refuse(after, "cannot be changed in place, because %s is immutable, and deleting it would destroy data: undo the change", path)
	default:
		s.refuse(after, "cannot be changed in place, because %s is immutable: undo the change, rename it, or set recreate to OnImmutableChange", path)
	}
}
