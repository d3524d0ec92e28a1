package preview

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/aymanbagabas/go-udiff"
	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
)

// Action is what would happen to an object.
type Action string

// The actions. An object that is orphaned stays, and is no longer looked after.
// One that is retained stays because it holds data.
const (
	Create Action = "Create"
	Update Action = "Update"
	Delete Action = "Delete"
	Orphan Action = "Orphan"
	Retain Action = "Retain"
)

// Change is that of one object.
type Change struct {
	Object string `json:"object"`
	Action Action `json:"action"`
	// Diff is unified, with secrets masked. It is empty for Orphan, for Retain, and for the deletion of a retained object.
	Diff string `json:"diff,omitempty"`
}

// compare masks its arguments.
func compare(before, after rendered, removal v1alpha1.Removal) ([]Change, error) {
	changes, left := []Change{}, map[apply.Key]*unstructured.Unstructured{}
	add := func(from, to *unstructured.Unstructured) error {
		mask(from, to, before.confidential || after.confidential)
		change, err := describe(apply.KeyOf(cmp.Or(to, from)).String(), from, to)
		if change.Diff != "" {
			changes = append(changes, change)
		}
		return err
	}
	for _, object := range before.objects {
		left[apply.KeyOf(object)] = object
	}
	for _, object := range after.objects {
		key := apply.KeyOf(object)
		if err := add(left[key], object); err != nil {
			return nil, err
		}
		delete(left, key)
	}
	for _, object := range before.objects {
		switch key := apply.KeyOf(object); {
		case left[key] == nil:
		case removal.Policy == v1alpha1.RemovalOrphan || key.IsSpared(removal.DeletionScope):
			changes = append(changes, Change{Object: key.String(), Action: Orphan})
		case !removal.DeleteData && apply.ReasonToKeep(object, "") != "":
			changes = append(changes, Change{Object: key.String(), Action: Retain})
		default:
			if err := add(object, nil); err != nil {
				return nil, err
			}
		}
	}
	return changes, nil
}

// compareSpecs takes nil for an object that is new.
func compareSpecs(ref v1alpha1.AddonReference, before, after client.Object) (Change, error) {
	var specs [2]*unstructured.Unstructured
	for i, object := range []client.Object{before, after} {
		if object == nil {
			continue
		}
		content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
		if err != nil {
			return Change{}, errors.WithStack(err)
		}
		specs[i] = &unstructured.Unstructured{Object: map[string]any{"spec": content["spec"]}}
		// Ours steer a rollout.
		annotations := maps.Clone(object.GetAnnotations())
		if maps.DeleteFunc(annotations, func(key, _ string) bool { return !strings.HasPrefix(key, v1alpha1.GroupVersion.Group+"/") }); len(annotations) > 0 {
			specs[i].SetAnnotations(annotations)
		}
	}
	return describe(ref.String(), specs[0], specs[1])
}

func describe(name string, before, after *unstructured.Unstructured) (Change, error) {
	var texts [2][]byte
	for i, object := range []*unstructured.Unstructured{before, after} {
		var err error
		if object != nil {
			if texts[i], err = yaml.Marshal(object.Object); err != nil {
				return Change{}, errors.WithStack(err)
			}
		}
	}
	change, from, to := Change{Object: name, Action: Update}, name, name
	if before == nil {
		change.Action, from = Create, "/dev/null"
	} else if after == nil {
		change.Action, to = Delete, "/dev/null"
	}
	change.Diff = udiff.Unified(from, to, string(texts[0]), string(texts[1]))
	return change, nil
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
