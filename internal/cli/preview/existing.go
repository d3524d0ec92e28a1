package preview

// This file finds the Namespaces and CRDs that are new to a slot, and that the cluster has already.

import (
	"context"
	"maps"
	"slices"

	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
)

func isNamespace(key apply.Key) bool { return key.Group == "" && key.Kind == "Namespace" }

func isDefinition(key apply.Key) bool {
	return isNamespace(key) || key.Group == apiextensionsv1.GroupName && key.Kind == "CustomResourceDefinition"
}

// addExistingDefinitions adds those objects to before, as far as the slot would set their fields.
func (s *slotDiff) addExistingDefinitions(ctx context.Context) {
	known := indexByKey(s.before.objects)
	for _, desired := range s.after.objects {
		key := apply.KeyOf(desired)
		if !isDefinition(key) || known[key] != nil {
			continue
		}
		live, err := s.edit.after.ask()
		if err != nil {
			return // The change says that the object may exist.
		}
		existing, err := s.readDefinition(ctx, live.workload, desired)
		if err != nil {
			s.addUnknown("%s may exist already: %s", key, err)
		}
		if existing != nil {
			s.before.objects = append(s.before.objects, existing)
		}
	}
}

// readDefinition returns nil if the cluster lacks the object.
func (s *slotDiff) readDefinition(ctx context.Context, cluster *apply.Cluster, desired *unstructured.Unstructured) (*unstructured.Unstructured, error) {
	live, err := readLive(ctx, cluster, desired)
	if live == nil || err != nil {
		return nil, err
	}

	existing := desired.DeepCopy()
	isShared := !isNamespace(apply.KeyOf(desired)) && slices.Contains(s.after.extras.SharedCRDs, desired.GetName())
	if isShared && !s.takesOverSharedCRD(live) {
		return existing, nil
	}
	existing.SetLabels(liveValuesOf(desired.GetLabels(), live.GetLabels()))
	existing.SetAnnotations(liveValuesOf(desired.GetAnnotations(), live.GetAnnotations()))
	if isNamespace(apply.KeyOf(desired)) || isShared && s.after.extras.KeepsSharedCRDs {
		return existing, nil
	}

	isSame, err := defineTheSame(desired, live)
	if !isSame {
		existing.Object["spec"] = live.Object["spec"]
	}
	return existing, err
}

// takesOverSharedCRD reports whether delivery would write a CRD from a chart's folder crds that exists already.
func (s *slotDiff) takesOverSharedCRD(live *unstructured.Unstructured) bool {
	if holder := live.GetLabels()[v1alpha1.SlotLabel]; holder != "" {
		return holder == s.slot
	}
	comesWithRelease := s.after.inherited != nil && live.GetAnnotations()[apply.HelmReleaseAnnotation] == ""
	return comesWithRelease || s.after.plan.Settings.Adopt == v1alpha1.AdoptAlways
}

// liveValuesOf returns the live values of the desired labels or annotations. The marks of an owner count as set, since they change nothing else.
func liveValuesOf(desired, live map[string]string) map[string]string {
	marks := []string{v1alpha1.ManagedLabel, v1alpha1.SlotLabel}
	values := maps.Clone(desired)
	for key := range desired {
		value, isSet := live[key]
		switch {
		case slices.Contains(marks, key):
		case isSet:
			values[key] = value
		default:
			delete(values, key)
		}
	}
	return values
}

// defineTheSame compares the specs of two CRDs, with the API server's defaults.
func defineTheSame(a, b *unstructured.Unstructured) (bool, error) {
	var digests []string
	for _, object := range []*unstructured.Unstructured{a, b} {
		var crd apiextensionsv1.CustomResourceDefinition
		if runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd) != nil {
			return false, errors.New("it is not a valid CRD")
		}
		apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(&crd)
		digest, err := digestOfJSON(crd.Spec)
		if err != nil {
			return false, err
		}
		digests = append(digests, digest)
	}
	return digests[0] == digests[1], nil
}
