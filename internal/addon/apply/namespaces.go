package apply

// Slots share Namespaces. A Namespace that already has what a slot asks of it is not
// written, or every add-on would add a field manager to it and wake all others.

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// namespaceState is what is kept of a Namespace.
type namespaceState struct {
	name        string
	labels      map[string]string
	annotations map[string]string
}

func observeNamespace(object *unstructured.Unstructured) *namespaceState {
	return &namespaceState{name: object.GetName(), labels: object.GetLabels(), annotations: object.GetAnnotations()}
}

func isCreatedByFleetwright(namespace *unstructured.Unstructured) bool {
	return namespace.GetAnnotations()[v1alpha1.CreatedNamespaceAnnotation] == "true"
}

// namespaces names the Namespaces that the slot desires or retains.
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

// isSharedNamespace reports whether the item is a Namespace that is judged by its content,
// and not by who owns its fields.
func (i *item) isSharedNamespace() bool { return i.key.isNamespace() && len(i.ignored) == 0 }

// isNamespaceRight reports whether a Namespace has the desired labels and
// annotations, and can have none that the slot set earlier and must take off.
func (p *pass) isNamespaceRight(i *item, observed *observation, recorded entry) bool {
	if observed.isTerminating() {
		return false
	}

	if wasAppliedBy(p.slot.Name, observed.managedFields) {
		if recorded.Digest != i.digest {
			return false
		}
		hasUnrecordedWrite := recorded.isUnsure(p.now()) && p.fingerprint(i, observed) != recorded.Fields
		if hasUnrecordedWrite {
			return false
		}
	}

	hasLabels := includes(observed.namespace.labels, i.desired.GetLabels())
	return hasLabels && includes(observed.namespace.annotations, i.desired.GetAnnotations())
}

// foreignSecurityLabel returns a live label that privilegedNamespaces would overwrite, and that is
// not the slot's own, or "". Nothing could put it back when the namespace leaves that list.
func (p *pass) foreignSecurityLabel(i *item) string {
	if !i.key.isNamespace() || !slices.Contains(p.request.Settings.PrivilegedNamespaces, i.key.Name) {
		return ""
	}
	for _, label := range objects.PodSecurityLabels {
		level, isSet := i.observed.namespace.labels[label]
		isSlots := slices.ContainsFunc(i.observed.managedFields, func(entry metav1.ManagedFieldsEntry) bool {
			return entry.Manager == names.FieldManager(p.slot.Name) && strings.Contains(entry.FieldsV1.GetRawString(), `"f:`+label+`"`)
		})
		if isSet && level != objects.PrivilegedLevel && !isSlots {
			return label + "=" + level
		}
	}
	return ""
}

func includes(all, some map[string]string) bool {
	for key, value := range some {
		actual, ok := all[key]
		if !ok || actual != value {
			return false
		}
	}
	return true
}

// markIfCreated marks a Namespace that is being created, and keeps the mark afterwards.
func markIfCreated(object, live *unstructured.Unstructured) {
	if live == nil || isCreatedByFleetwright(live) {
		// This cannot fail, because annotations are a map.
		_ = unstructured.SetNestedField(object.Object, "true", "metadata", "annotations", v1alpha1.CreatedNamespaceAnnotation)
	}
}
