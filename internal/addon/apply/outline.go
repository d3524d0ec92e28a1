package apply

// A workload's status changes with every pod, and each change brings the whole object.
// This file decodes a workload without its pod template, which is most of it.

import (
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/remote/informer"
)

var workloadResources = sets.New(
	appsv1.Resource("daemonsets"),
	appsv1.Resource("deployments"),
	appsv1.Resource("statefulsets"),
)

// outline is a workload without its pod template.
type outline struct {
	metav1.PartialObjectMetadata
	spec, status map[string]any
	// whole is the workload's JSON.
	whole []byte
}

func decodeOutline(whole []byte) (*outline, error) {
	var members struct {
		metav1.TypeMeta
		Metadata metav1.ObjectMeta `json:"metadata"`
		Spec     struct {
			Template struct{}       `json:"template"`
			Others   jsontext.Value `json:",inline"`
		} `json:"spec"`
		Status jsontext.Value `json:"status"`
	}
	if err := informer.UnmarshalJSON(whole, &members); err != nil {
		return nil, errors.WithStack(err)
	}

	o := &outline{whole: whole}
	o.TypeMeta = members.TypeMeta
	o.ObjectMeta = members.Metadata
	if err := decodeFields(members.Spec.Others, &o.spec); err != nil {
		return nil, err
	}
	if err := decodeFields(members.Status, &o.status); err != nil {
		return nil, err
	}
	return o, nil
}

// decodeFields gives whole numbers the type that they have in an unstructured object. The text may be absent.
func decodeFields(text jsontext.Value, fields *map[string]any) error {
	if len(text) == 0 {
		return nil
	}
	return errors.WithStack(json.Unmarshal(text, fields))
}

// decodeOutlines decodes a page of a list of workloads.
func decodeOutlines(page []byte) (*metav1.List, error) {
	var members struct {
		metav1.TypeMeta
		Metadata metav1.ListMeta  `json:"metadata"`
		Items    []jsontext.Value `json:"items"`
	}
	if err := informer.UnmarshalJSON(page, &members); err != nil {
		return nil, errors.WithStack(err)
	}

	list := &metav1.List{ListMeta: members.Metadata}
	for _, item := range members.Items {
		o, err := decodeOutline(item)
		if err != nil {
			return nil, err
		}
		// The items of a list do not name their kind.
		o.APIVersion = members.APIVersion
		o.Kind = strings.TrimSuffix(members.Kind, "List")
		list.Items = append(list.Items, runtime.RawExtension{Object: o})
	}
	return list, nil
}

// observeOutline gives the same observation as observe gives for the whole workload.
func (h *healthChecks) observeOutline(o *outline) *observation {
	object := &unstructured.Unstructured{}
	hasCheck := h.setOf(o.Labels[v1alpha1.SlotLabel]).For(o.GroupVersionKind().GroupKind()) != nil
	if hasCheck {
		_ = json.Unmarshal(o.whole, &object.Object) // decodeOutline has read the same text.
		object.SetGroupVersionKind(o.GroupVersionKind())
		return h.observe(object)
	}

	object.Object = map[string]any{"spec": o.spec, "status": o.status}
	object.SetGroupVersionKind(o.GroupVersionKind())
	object.SetNamespace(o.Namespace)
	object.SetName(o.Name)
	object.SetUID(o.UID)
	object.SetGeneration(o.Generation)
	object.SetLabels(o.Labels)
	object.SetAnnotations(o.Annotations)
	object.SetDeletionTimestamp(o.DeletionTimestamp)

	observed := observeMetadata(o)
	observed.status = readiness.Of(object)
	return observed
}
