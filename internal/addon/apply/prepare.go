package apply

// This file takes out of a desired object what server-side apply would make the slot
// own, though it says nothing or is for others to fill in.

import (
	"encoding/base64"
	"encoding/pem"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
)

// prepare changes an object into what is applied for a slot.
func prepare(object *unstructured.Unstructured, slot string) {
	key := KeyOf(object)
	if key.isBuiltIn() {
		dropNulls(object.Object)
	}
	if key.isNamespace() {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", v1alpha1.CreatedNamespaceAnnotation)
	}
	dropEmptyCollections(object)
	for _, holder := range caHolders(object) {
		bundle, _ := holder[caBundleField].(string)
		if !isPEM(bundle) {
			delete(holder, caBundleField)
		}
	}
	setSlotLabels(object, slot)
}

// setSlotLabels marks an object as a slot's. Slots share Namespaces, so a Namespace names no slot.
func setSlotLabels(object *unstructured.Unstructured, slot string) {
	merged := labels.Merge(object.GetLabels(), labels.Set{v1alpha1.ManagedLabel: "true", v1alpha1.SlotLabel: slot})
	if KeyOf(object).isNamespace() {
		delete(merged, v1alpha1.SlotLabel)
	}
	object.SetLabels(merged)
}

// slotOf returns the slot that an object's label names, or "".
func slotOf(object *unstructured.Unstructured) string { return object.GetLabels()[v1alpha1.SlotLabel] }

func dropNulls(node any) {
	switch node := node.(type) {
	case map[string]any:
		for name, child := range node {
			if child == nil {
				delete(node, name)
			}
			dropNulls(child)
		}
	case []any:
		for _, child := range node {
			dropNulls(child)
		}
	}
}

// dropEmptyCollections drops the empty maps and lists that others often add to.
// The server does not store them, so the first addition would look like drift.
func dropEmptyCollections(object *unstructured.Unstructured) {
	paths := [][]string{{"metadata", "annotations"}, {"metadata", "finalizers"}}
	if KeyOf(object).isBuiltIn() {
		paths = append(paths,
			[]string{"data"},
			[]string{"binaryData"},
			[]string{"secrets"},
			[]string{"imagePullSecrets"},
			[]string{"spec", "template", "metadata", "annotations"},
		)
	}
	for _, path := range paths {
		value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
		if isNullOrEmpty(value) {
			unstructured.RemoveNestedField(object.Object, path...)
		}
	}
}

func isNullOrEmpty(value any) bool {
	switch value := value.(type) {
	case map[string]any:
		return len(value) == 0
	case []any:
		return len(value) == 0
	}
	return value == nil
}

const caBundleField = "caBundle"

// caBundlePointer returns where a kind has the CA of a webhook or an aggregated API, or nil.
func caBundlePointer(key Key) fieldref.Pointer {
	switch {
	case key.isCRD():
		return fieldref.Pointer{"spec", "conversion", "webhook", "clientConfig", caBundleField}
	case key.is("apiregistration.k8s.io", "APIService"):
		return fieldref.Pointer{"spec", caBundleField}
	case key.is("admissionregistration.k8s.io", "ValidatingWebhookConfiguration"),
		key.is("admissionregistration.k8s.io", "MutatingWebhookConfiguration"):
		return fieldref.Pointer{"webhooks", "*", "clientConfig", caBundleField}
	}
	return nil
}

// caHolders returns the maps in an object that can have a caBundle.
func caHolders(object *unstructured.Unstructured) []map[string]any {
	pointer := caBundlePointer(KeyOf(object))
	if pointer == nil {
		return nil
	}
	return pointer[:len(pointer)-1].Maps(object.Object)
}

// isPEM tells a certificate from a placeholder such as Cg==.
func isPEM(encoded string) bool {
	text, _ := base64.StdEncoding.DecodeString(encoded)
	block, _ := pem.Decode(text)
	return block != nil
}

// injectorAnnotations ask cert-manager or OpenShift to write an object's caBundle.
var injectorAnnotations = []string{
	"cert-manager.io/inject-ca-from",
	"cert-manager.io/inject-ca-from-secret",
	"cert-manager.io/inject-apiserver-ca",
	"service.beta.openshift.io/inject-cabundle",
}

// injectedFields returns the caBundle of an object that has a CA of its own and
// also asks for an injector. That CA is written only when the object is created.
func injectedFields(object *unstructured.Unstructured) []fieldref.Pointer {
	hasCA := slices.ContainsFunc(caHolders(object), func(holder map[string]any) bool { return holder[caBundleField] != nil })
	hasInjector := slices.ContainsFunc(injectorAnnotations, func(name string) bool { return object.GetAnnotations()[name] != "" })
	if hasCA && hasInjector {
		return []fieldref.Pointer{caBundlePointer(KeyOf(object))}
	}
	return nil
}

func isTokenSecret(object *unstructured.Unstructured) bool {
	return KeyOf(object).isSecret() && stringAt(object, "type") == string(corev1.SecretTypeServiceAccountToken)
}
