package apply

// This file says which objects hold data that a rollback could not bring back.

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
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// ReasonToKeep says why an object of a slot holds data, as far as the object itself shows,
// or returns "". It also takes an object that has yet to be applied.
func ReasonToKeep(object *unstructured.Unstructured, slot string) string {
	key := KeyOf(object)
	mark := keepMark(object)
	isLive := object.GetUID() != ""
	// Kubernetes fills a token Secret in again, and deleting it is how the token is revoked.
	mayHaveForeignKeys := key.isSecret() && isLive && !isTokenSecret(object)

	switch {
	case key.isStorage():
		return "it holds data"
	case mark != "":
		return "it is marked " + mark
	case key.is("apps", "StatefulSet") && deletesClaims(object, whenDeleted):
		return "its volume claims would be deleted with it"
	case mayHaveForeignKeys && len(foreignKeys(object, slot)) > 0:
		return "it has keys that Fleetwright did not write"
	}
	return ""
}

// The annotations or labels with which other tools keep an object.
const (
	helmKeepMark   = "helm.sh/resource-policy"
	fluxKeepMark   = "kustomize.toolkit.fluxcd.io/prune"
	argoCDKeepMark = "argocd.argoproj.io/sync-options"
)

// keepMark returns the annotation or label with which an object asks not to be deleted, or "".
func keepMark(object metav1.Object) string {
	stopsArgoCD := func(option string) bool {
		return isOneOf(option, "prune=false", "delete=false", "prune=confirm", "delete=confirm")
	}
	for _, marks := range []map[string]string{object.GetAnnotations(), object.GetLabels()} {
		keep, hasKeep := marks[v1alpha1.KeepAnnotation]
		switch {
		case hasKeep && !isOneOf(keep, "false"):
			return v1alpha1.KeepAnnotation
		case isOneOf(marks[helmKeepMark], "keep"):
			return helmKeepMark
		case isOneOf(marks[fluxKeepMark], "disabled"):
			return fluxKeepMark
		case slices.ContainsFunc(strings.Split(marks[argoCDKeepMark], ","), stopsArgoCD):
			return argoCDKeepMark
		}
	}
	return ""
}

// isOneOf ignores the case of a value, and spaces around it.
func isOneOf(value string, words ...string) bool {
	return slices.Contains(words, strings.ToLower(strings.TrimSpace(value)))
}

// The fields of a StatefulSet's persistentVolumeClaimRetentionPolicy.
const (
	whenDeleted = "whenDeleted"
	whenScaled  = "whenScaled"
)

// deletesClaims reports whether a StatefulSet has claims, and deletes them whenDeleted or whenScaled.
func deletesClaims(statefulSet *unstructured.Unstructured, when string) bool {
	hasClaims := len(listAt(statefulSet, "spec", "volumeClaimTemplates")) > 0
	policy := stringAt(statefulSet, "spec", "persistentVolumeClaimRetentionPolicy", when)
	return hasClaims && policy == string(appsv1.DeletePersistentVolumeClaimRetentionPolicyType)
}

// foreignKeys returns the keys of a live Secret that are not the slot's alone.
func foreignKeys(secret *unstructured.Unstructured, slot string) []string {
	owned := newOwnership(nil, names.FieldManager(slot), secret.GetManagedFields())
	data, _ := secret.Object["data"].(map[string]any)

	var keys []string
	for key := range data {
		path := fieldpath.MakePathOrDie("data", key)
		owners := filter(owned.fields, func(fields *fieldpath.Set) bool { return fields.Has(path) })
		if !owned.ours.Has(path) || len(owners) > 1 {
			keys = append(keys, key)
		}
	}
	return keys
}

// dependents has objects that must be kept, and knows which deletions would take them along.
type dependents struct {
	pass *pass
	// Each value names one of the objects that would go with an owner, a CRD or a Namespace.
	byOwner     map[types.UID]Key
	byKind      map[schema.GroupKind]Key
	byNamespace map[string]Key
}

func (p *pass) newDependents() *dependents {
	return &dependents{
		pass:        p,
		byOwner:     map[types.UID]Key{},
		byKind:      map[schema.GroupKind]Key{},
		byNamespace: map[string]Key{},
	}
}

// add notes an object's namespace, its kind, and its owners with their owners in turn.
func (d *dependents) add(ctx context.Context, key Key, object metav1.Object) error {
	d.byKind[key.groupKind()] = key
	d.byNamespace[key.Namespace] = key
	return d.addOwners(ctx, object, key)
}

func (d *dependents) addOwners(ctx context.Context, object metav1.Object, dependent Key) error {
	for _, reference := range object.GetOwnerReferences() {
		if _, ok := d.byOwner[reference.UID]; ok {
			continue
		}
		kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
		d.byOwner[reference.UID] = dependent
		d.byKind[kind] = dependent

		owner, err := d.readOwner(ctx, kind, object.GetNamespace(), reference.Name)
		if err != nil {
			return err
		}
		if owner == nil || owner.GetUID() != reference.UID {
			continue
		}
		if err := d.addOwners(ctx, owner, dependent); err != nil {
			return err
		}
	}
	return nil
}

// readOwner returns nil for an owner that is gone, or whose own owners do not matter.
func (d *dependents) readOwner(ctx context.Context, kind schema.GroupKind, dependentNamespace, name string) (*unstructured.Unstructured, error) {
	// A pod's ephemeral claim is scratch space, and goes at every update of its workload.
	isPod := kind == schema.GroupKind{Kind: "Pod"}
	resource, isServed := d.pass.apis.anyVersion(kind)
	if !isServed || isPod {
		return nil, nil
	}

	key := Key{Name: name}
	if resource.namespaced {
		if dependentNamespace == "" {
			return nil, nil // The garbage collector ignores such a reference.
		}
		key.Namespace = dependentNamespace
	}
	return d.pass.cluster.get(ctx, resource, key)
}

// reasonToKeep names a dependent that would be deleted with an object, or returns "".
func (d *dependents) reasonToKeep(object *unstructured.Unstructured) string {
	key := KeyOf(object)
	dependent, isFound := d.byOwner[object.GetUID()]
	switch {
	case isFound:
	case key.isNamespace():
		dependent, isFound = d.byNamespace[key.Name]
	case key.isCRD():
		dependent, isFound = d.byKind[definedKind(object)]
	}
	if !isFound {
		return ""
	}
	return fmt.Sprintf("%s would be deleted with it", dependent)
}

// markableKinds are searched for keep marks, because operators put what they generate there.
var markableKinds = []schema.GroupKind{{Kind: "Secret"}, {Kind: "ConfigMap"}}

// dataIndex has the cluster's claims, volumes and snapshots, and its marked Secrets and
// ConfigMaps, whoever made them. It lists a namespace when it is first asked about it.
type dataIndex struct {
	pass             *pass
	dependents       *dependents
	listedNamespaces sets.Set[string]
}

func (p *pass) newDataIndex() *dataIndex {
	return &dataIndex{pass: p, dependents: p.newDependents(), listedNamespaces: sets.New[string]()}
}

// reasonToKeep says why deleting a live object would destroy data, or returns "".
func (d *dataIndex) reasonToKeep(ctx context.Context, object *unstructured.Unstructured) (string, error) {
	reason := ReasonToKeep(object, d.pass.slot.Name)
	if reason != "" {
		return reason, nil
	}
	// A namespaced object can own objects only in its own namespace.
	if err := d.listOnce(ctx, object.GetNamespace()); err != nil {
		return "", err
	}
	return d.dependents.reasonToKeep(object), nil
}

func (d *dataIndex) listOnce(ctx context.Context, namespace string) error {
	if d.listedNamespaces.HasAny(namespace, metav1.NamespaceAll) {
		return nil
	}
	d.listedNamespaces.Insert(namespace)

	addIfData := func(key Key, object metav1.Object) error {
		if !key.isStorage() && keepMark(object) == "" {
			return nil
		}
		return d.dependents.add(ctx, key, object)
	}
	for _, kind := range slices.Concat(storageKinds, markableKinds) {
		if err := d.pass.list(ctx, kind, namespace, "", addIfData); err != nil {
			return err
		}
	}
	return nil
}
