package apply

// Slots share Namespaces. One that already has what a slot asks of it is not
// written, or every add-on would add a field manager to it and wake all others.

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// namespaceState is what is kept of a Namespace.
type namespaceState struct {
	name                string
	labels, annotations map[string]string
}

func observeNamespace(object *unstructured.Unstructured) *namespaceState {
	return &namespaceState{name: object.GetName(), labels: object.GetLabels(), annotations: object.GetAnnotations()}
}

func isCreatedByFleetwright(namespace *unstructured.Unstructured) bool {
	return namespace.GetAnnotations()[v1alpha1.CreatedNamespaceAnnotation] == "true"
}

// namespaces names those that the slot lists.
func (p *pass) namespaces() sets.Set[string] {
	found := sets.New[string]()
	for _, i := range p.items {
		if i.key.isNamespace() {
			found.Insert(i.key.Name)
		}
	}
	for key := range p.inventory.retained {
		if key.isNamespace() {
			found.Insert(key.Name)
		}
	}
	return found
}

// isNamespaceRight reports whether a Namespace has the desired labels and
// annotations, and can have none that the slot set earlier and must take off.
func (p *pass) isNamespaceRight(i *item, seen *observation, recorded entry) bool {
	wasApplied := slices.ContainsFunc(seen.owners, func(owner metav1.ManagedFieldsEntry) bool { return owner.Manager == names.FieldManager(p.Name) })
	isAsApplied := recorded.Digest == i.digest && (!recorded.isUnsure(p.now()) || p.fingerprint(i, seen) == recorded.Fields)
	return !seen.terminating() && (!wasApplied || isAsApplied) &&
		includes(seen.namespace.labels, i.desired.GetLabels()) && includes(seen.namespace.annotations, i.desired.GetAnnotations())
}

func includes(all, some map[string]string) bool {
	for key, value := range some {
		if actual, has := all[key]; !has || actual != value {
			return false
		}
	}
	return true
}

// markIfCreated marks a Namespace that is being created, and keeps the mark afterwards.
func markIfCreated(object, live *unstructured.Unstructured) {
	if live == nil || isCreatedByFleetwright(live) {
		_ = unstructured.SetNestedField(object.Object, "true", "metadata", "annotations", v1alpha1.CreatedNamespaceAnnotation) // Annotations are a map.
	}
}
