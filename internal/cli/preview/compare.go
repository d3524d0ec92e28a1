package preview

import (
	"cmp"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/addon/chart/release"
)

// compare returns the changes to one slot's objects. It masks the objects in place.
func compare(before, after rendered, removal v1alpha1.Removal) ([]Change, error) {
	changes := []Change{}
	addDiff := func(from, to *unstructured.Unstructured) error {
		key := apply.KeyOf(cmp.Or(to, from))
		restarts := replacesPods(from, to)
		onlyResumes := restarts && !differAt(from, to, "spec.template")
		losesClaims := scalesClaimsAway(from, to)
		maskVersions(before, after, from, to)
		change, err := describe(key.String(), from, to)
		change.key = key
		change.Restarts = restarts
		if onlyResumes {
			change.Reason = "those that still have an older template"
		}
		if change.Diff != "" {
			changes = append(changes, change)
		}
		if losesClaims {
			claims := "Each lost replica's volume claim in " + key.String()
			changes = append(changes, Change{Object: claims, Action: Delete, Reason: "whenScaled is Delete"})
		}
		return err
	}

	unmatched := indexByKey(before.objects)
	for _, object := range after.objects {
		key := apply.KeyOf(object)
		if err := addDiff(unmatched[key], object); err != nil {
			return nil, err
		}
		delete(unmatched, key)
	}

	for _, object := range before.objects {
		key := apply.KeyOf(object)
		if unmatched[key] == nil {
			continue
		}
		fate := before.fateOf(object, removal)
		switch {
		case fate.IsLeftAlone:
			changes = append(changes, Change{key: key, Object: key.String(), Action: Orphan})
		case fate.ReasonToKeep != "":
			changes = append(changes, Change{key: key, Object: key.String(), Action: Retain, Reason: fate.ReasonToKeep})
		default:
			if err := addDiff(object, nil); err != nil {
				return nil, err
			}
		}
	}
	return append(changes, hooksToRun(before, after, removal)...), nil
}

// fateOf says what becomes of an object that leaves the slot. Unless the cluster has said, the manifest decides.
func (r rendered) fateOf(object *unstructured.Unstructured, removal v1alpha1.Removal) apply.Fate {
	key := apply.KeyOf(object)
	if removal.Policy == v1alpha1.RemovalOrphan || key.IsSpared(removal.DeletionScope) {
		return apply.Fate{IsLeftAlone: true}
	}
	if fate, isKnown := r.fates[key]; isKnown {
		return fate
	}
	if removal.DeleteData {
		return apply.Fate{}
	}
	return apply.Fate{ReasonToKeep: apply.ReasonToKeep(object, "")}
}

// rollsOut reports whether Kubernetes replaces a workload's pods when its template changes.
func rollsOut(workload *unstructured.Unstructured) bool {
	kind := workload.GroupVersionKind()
	hasPods := kind.Group == appsv1.GroupName && slices.Contains([]string{"Deployment", "DaemonSet", "StatefulSet"}, kind.Kind)
	strategy, _, _ := unstructured.NestedString(workload.Object, "spec", "updateStrategy", "type")
	isPaused, _, _ := unstructured.NestedBool(workload.Object, "spec", "paused")
	return hasPods && !isPaused && strategy != string(appsv1.OnDeleteDaemonSetStrategyType)
}

// replacesPods reports whether Kubernetes answers an update by replacing a workload's pods. Either version may be nil.
func replacesPods(before, after *unstructured.Unstructured) bool {
	if before == nil || after == nil || !rollsOut(after) {
		return false
	}
	return differAt(before, after, "spec.template") || resumesRollout(before, after)
}

// resumesRollout reports whether an update lets pods follow their template that were kept from it.
func resumesRollout(before, after *unstructured.Unstructured) bool {
	partition := func(workload *unstructured.Unstructured) int64 {
		value, _, _ := unstructured.NestedInt64(workload.Object, "spec", "updateStrategy", "rollingUpdate", "partition")
		return value
	}
	return !rollsOut(before) || partition(after) < partition(before)
}

// scalesClaimsAway reports whether an update takes replicas from a StatefulSet that deletes their claims. Either version may be nil.
func scalesClaimsAway(before, after *unstructured.Unstructured) bool {
	if before == nil || after == nil || after.GroupVersionKind().GroupKind() != (schema.GroupKind{Group: appsv1.GroupName, Kind: "StatefulSet"}) {
		return false
	}
	var old, edited appsv1.StatefulSet
	if convert(before, &old) != nil || convert(after, &edited) != nil {
		return false // The cluster refuses it.
	}
	policy := ptr.Deref(edited.Spec.PersistentVolumeClaimRetentionPolicy, appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy{})
	deletesClaims := policy.WhenScaled == appsv1.DeletePersistentVolumeClaimRetentionPolicyType && len(edited.Spec.VolumeClaimTemplates) > 0

	oldFirst := ptr.Deref(old.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	first := ptr.Deref(edited.Spec.Ordinals, appsv1.StatefulSetOrdinals{}).Start
	oldCount := ptr.Deref(old.Spec.Replicas, 1)
	count := ptr.Deref(edited.Spec.Replicas, oldCount) // Replicas that leave the add-on keep their value.
	return deletesClaims && oldCount > 0 && (first > oldFirst || first+count < oldFirst+oldCount)
}

// differAt compares one field of two objects. path has dots between the names.
func differAt(before, after *unstructured.Unstructured, path string) bool {
	oldValue, _, _ := unstructured.NestedFieldNoCopy(before.Object, strings.Split(path, ".")...)
	newValue, _, _ := unstructured.NestedFieldNoCopy(after.Object, strings.Split(path, ".")...)
	return !reflect.DeepEqual(oldValue, newValue)
}

func hooksToRun(before, after rendered, removal v1alpha1.Removal) []Change {
	isUpgrade := before.chartChange != "" && after.chartChange != before.chartChange
	if after.isAssumed && isUpgrade {
		return []Change{{Object: "The chart", Action: Upgrade}}
	}
	hooks := after.dueHooks
	isRemoval := after.targetNamespace == ""
	if isRemoval && removal.Policy == v1alpha1.RemovalDelete {
		hooks = release.DeleteHooks(before.hooks)
	}
	var changes []Change
	for _, hook := range hooks {
		changes = append(changes, Change{Object: apply.KeyOf(hook).String(), Action: Run})
	}
	return changes
}

// compareSpecs returns the change to a hub object. Either version may be nil.
func compareSpecs(ref v1alpha1.AddonReference, before, after client.Object) (Change, error) {
	oldSpec, err := specOf(before)
	if err != nil {
		return Change{}, err
	}
	newSpec, err := specOf(after)
	if err != nil {
		return Change{}, err
	}
	name := ref.String()
	if ref.Namespace == "" {
		name = ref.Kind + " " + ref.Name
	}
	return describe(name, oldSpec, newSpec)
}

// specOf returns an object's spec, with Fleetwright's annotations, since they steer a rollout.
// Of a Cluster or a Namespace it returns the labels too, and only what add-ons depend on of the spec.
func specOf(object client.Object) (*unstructured.Unstructured, error) {
	if object == nil {
		return nil, nil
	}
	spec := &unstructured.Unstructured{Object: map[string]any{}}
	switch typed := object.(type) {
	case *clusterv1.Cluster:
		spec.SetLabels(labels.Merge(object.GetLabels(), nil))
		shown, err := shownSpecOf(typed)
		if err != nil {
			return nil, err
		}
		if len(shown) > 0 {
			spec.Object["spec"] = shown
		}
	case *corev1.Namespace:
		spec.SetLabels(labels.Merge(object.GetLabels(), nil))
	default:
		fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return nil, errors.WithStack(err)
		}
		spec.Object["spec"] = fields["spec"]
	}

	annotations := maps.Clone(object.GetAnnotations())
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		isOwn := strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") || strings.HasPrefix(key, v1alpha1.PinAnnotationPrefix)
		return !isOwn && key != clusterv1.PausedAnnotation
	})
	if len(annotations) > 0 {
		spec.SetAnnotations(annotations)
	}
	return spec, nil
}

// describe returns the change from one version of an object to another. Either may be nil.
func describe(name string, before, after *unstructured.Unstructured) (Change, error) {
	oldText, err := toYAML(before)
	if err != nil {
		return Change{}, err
	}
	newText, err := toYAML(after)
	if err != nil {
		return Change{}, err
	}

	const noFile = "/dev/null"
	switch {
	case before == nil:
		return Change{Object: name, Action: Create, Diff: udiff.Unified(noFile, name, oldText, newText)}, nil
	case after == nil:
		return Change{Object: name, Action: Delete, Diff: udiff.Unified(name, noFile, oldText, newText)}, nil
	}
	return Change{Object: name, Action: Update, Diff: udiff.Unified(name, name, oldText, newText)}, nil
}

func toYAML(object *unstructured.Unstructured) (string, error) {
	if object == nil {
		return "", nil
	}
	text, err := yaml.Marshal(object.Object)
	return string(text), errors.WithStack(err)
}

// deletionsOfRetained returns what removal.deleteData would delete of a slot's retained objects.
func deletionsOfRetained(slot *v1alpha1.ClusterAddon, after rendered) []Change {
	var changes []Change
	for _, object := range slot.Status.Retained {
		key := apply.Key{Group: object.Group, Kind: object.Kind, Namespace: object.Namespace, Name: object.Name}
		returns := slices.ContainsFunc(after.objects, func(desired *unstructured.Unstructured) bool { return apply.KeyOf(desired) == key })
		if !returns {
			changes = append(changes, Change{Object: key.String(), Action: Delete})
		}
	}
	return changes
}
