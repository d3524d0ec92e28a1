package apply

// This file says which objects a rollback could not bring back.

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// ReasonToKeep says why an object of a slot holds data, as far as the object
// itself shows, or returns "". It also takes one that has yet to be applied.
func ReasonToKeep(object *unstructured.Unstructured, slot string) string {
	key := KeyOf(object)
	isLive := object.GetUID() != ""
	switch {
	case key.isStorage():
		return "it holds data"
	case keepMark(object) != "":
		return "it is marked " + keepMark(object)
	case key.is("apps", "StatefulSet") && deletesClaims(object, "whenDeleted"):
		return "its volume claims would be deleted with it"
	// Kubernetes fills a token Secret in again, and deleting one revokes it.
	case key.isSecret() && isLive && !isTokenSecret(object) && len(foreignKeys(object, slot)) > 0:
		return "it has keys that Fleetwright did not write"
	}
	return ""
}

// keepMark returns the annotation or label with which an object asks not to be deleted, or "".
func keepMark(object metav1.Object) string {
	const helm, flux, argoCD = "helm.sh/resource-policy", "kustomize.toolkit.fluxcd.io/prune", "argocd.argoproj.io/sync-options"
	says := func(value string, words ...string) bool {
		return slices.Contains(words, strings.ToLower(strings.TrimSpace(value)))
	}
	for _, marks := range []map[string]string{object.GetAnnotations(), object.GetLabels()} {
		keep, hasKeep := marks[v1alpha1.KeepAnnotation]
		stopsArgoCD := slices.ContainsFunc(strings.Split(marks[argoCD], ","), func(option string) bool {
			return says(option, "prune=false", "delete=false", "prune=confirm", "delete=confirm")
		})
		switch {
		case hasKeep && !says(keep, "false"):
			return v1alpha1.KeepAnnotation
		case says(marks[helm], "keep"):
			return helm
		case says(marks[flux], "disabled"):
			return flux
		case stopsArgoCD:
			return argoCD
		}
	}
	return ""
}

// deletesClaims reports whether a StatefulSet has claims, and deletes them whenDeleted or whenScaled.
func deletesClaims(statefulSet *unstructured.Unstructured, when string) bool {
	found, _, _ := unstructured.NestedFieldNoCopy(statefulSet.Object, "spec", "volumeClaimTemplates")
	templates, _ := found.([]any)
	policy := stringAt(statefulSet, "spec", "persistentVolumeClaimRetentionPolicy", when)
	return len(templates) > 0 && policy == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}

// foreignKeys returns the keys of a live Secret that are not the slot's alone.
func foreignKeys(secret *unstructured.Unstructured, slot string) []string {
	owned := newOwnership(nil, names.FieldManager(slot), secret.GetManagedFields())
	data, _ := secret.Object["data"].(map[string]any)
	var keys []string
	for key := range data {
		path := fieldpath.MakePathOrDie("data", key)
		owners := len(filter(owned.fields, func(fields *fieldpath.Set) bool { return fields.Has(path) }))
		if !owned.ours.Has(path) || owners > 1 {
			keys = append(keys, key)
		}
	}
	return keys
}

// dependents knows what the garbage collector would delete some objects along with.
type dependents struct {
	pass *pass
	// Each value names one of the objects that would go.
	byOwner     map[types.UID]Key
	byKind      map[schema.GroupKind]Key
	byNamespace map[string]Key
}

func (p *pass) newDependents() *dependents {
	return &dependents{pass: p, byOwner: map[types.UID]Key{}, byKind: map[schema.GroupKind]Key{}, byNamespace: map[string]Key{}}
}

// add notes an object's namespace, its kind, and its owners with theirs in turn.
func (d *dependents) add(ctx context.Context, key Key, object metav1.Object) error {
	d.byKind[key.groupKind()], d.byNamespace[key.Namespace] = key, key
	return d.addOwners(ctx, object, key)
}

func (d *dependents) addOwners(ctx context.Context, object metav1.Object, dependent Key) error {
	for _, reference := range object.GetOwnerReferences() {
		if _, known := d.byOwner[reference.UID]; known {
			continue
		}
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
		d.byOwner[reference.UID], d.byKind[kind] = dependent, dependent
		resource, served := d.pass.apis.anyVersion(kind)
		// A pod's ephemeral claim is scratch space, and goes at every update of its workload.
		if !served || kind == (schema.GroupKind{Kind: "Pod"}) {
			continue
		}
		key := Key{Name: reference.Name}
		if resource.namespaced {
			key.Namespace = object.GetNamespace()
		}
		if resource.namespaced && key.Namespace == "" {
			continue // The garbage collector ignores such a reference.
		}
		owner, err := d.pass.cluster.get(ctx, resource, key)
		if err == nil && owner != nil && owner.GetUID() == reference.UID {
			err = d.addOwners(ctx, owner, dependent)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *dependents) reasonToKeep(object *unstructured.Unstructured) string {
	dependent, found := d.byOwner[object.GetUID()]
	switch key := KeyOf(object); {
	case found:
	case key.isNamespace():
		dependent, found = d.byNamespace[key.Name]
	case key.isCRD():
		dependent, found = d.byKind[definedKind(object)]
	}
	if !found {
		return ""
	}
	return fmt.Sprintf("%s would be deleted with it", dependent)
}

// markableKinds are searched for keep marks: an operator puts what it generates there.
var markableKinds = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}

// storageIndex has the cluster's claims, volumes and snapshots, and its marked Secrets
// and ConfigMaps, whoever made them. It lists a namespace when it is first asked about it.
type storageIndex struct {
	*dependents
	listed []string
}

func (p *pass) newStorageIndex() *storageIndex { return &storageIndex{dependents: p.newDependents()} }

// reasonToKeep says why deleting a live object would destroy data, or returns "".
func (s *storageIndex) reasonToKeep(ctx context.Context, object *unstructured.Unstructured, slot string) (string, error) {
	if reason := ReasonToKeep(object, slot); reason != "" {
		return reason, nil
	}
	// A namespaced object can own only within its namespace.
	if err := s.list(ctx, object.GetNamespace()); err != nil {
		return "", err
	}
	return s.dependents.reasonToKeep(object), nil
}

func (s *storageIndex) list(ctx context.Context, namespace string) error {
	if slices.Contains(s.listed, namespace) || slices.Contains(s.listed, metav1.NamespaceAll) {
		return nil
	}
	s.listed = append(s.listed, namespace)
	for _, kind := range slices.Concat(storageKinds, markableKinds) {
		err := s.pass.list(ctx, kind, namespace, "", func(key Key, object metav1.Object) error {
			if !key.isStorage() && keepMark(object) == "" {
				return nil
			}
			return s.add(ctx, key, object)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
