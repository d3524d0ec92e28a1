package apply

// This file adds the Namespaces that a slot's objects are in, and that the add-on does not define.

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/objects"
)

// systemNamespaces are created by every API server.
var systemNamespaces = []string{metav1.NamespaceDefault, metav1.NamespaceSystem, metav1.NamespacePublic, corev1.NamespaceNodeLease}

// impliedNamespaces returns the Namespaces that the objects need and do not define. Only the
// default target allows privileged pods.
func impliedNamespaces(desired []*unstructured.Unstructured) []*unstructured.Unstructured {
	used := sets.New[string]()
	provided := sets.New(systemNamespaces...)
	for _, object := range desired {
		key := KeyOf(object)
		if key.isNamespace() {
			provided.Insert(key.Name)
		}
		if key.Namespace != "" {
			used.Insert(key.Namespace)
		}
	}

	var implied []*unstructured.Unstructured
	for _, name := range sets.List(used.Difference(provided)) {
		if name == v1alpha1.DefaultTargetNamespace {
			implied = append(implied, privilegedNamespace(name))
		} else {
			implied = append(implied, objects.Namespace(name, nil))
		}
	}
	return implied
}

func privilegedNamespace(name string) *unstructured.Unstructured {
	return objects.Namespace(name, map[string]string{objects.EnforceLabel: objects.PrivilegedLevel})
}

// addImpliedNamespaces is for objects that have become items, and so have their namespaces.
func (p *pass) addImpliedNamespaces(desired []*unstructured.Unstructured) error {
	for _, namespace := range impliedNamespaces(desired) {
		i, err := p.addItem(namespace, nil, p.prepareCopy)
		if err != nil {
			return err
		}
		i.optional = namespace.GetName() != v1alpha1.DefaultTargetNamespace
	}
	return nil
}

// keepPrivileges leaves the label on each implied namespace that the inventory records as created
// with it. Running pods would hide the loss from every gate, until one had to be replaced.
func (p *pass) keepPrivileges() error {
	for _, i := range p.items {
		if !i.optional {
			continue
		}
		privileged := privilegedNamespace(i.key.Name)
		prepare(privileged, p.slot.Name)
		privilegedDigest, err := digestOf(privileged, i.ignored)
		if err != nil {
			return err
		}
		if p.inventory.entries[i.key].Digest == privilegedDigest {
			i.desired = privileged
			i.digest = privilegedDigest
		}
	}
	return nil
}
