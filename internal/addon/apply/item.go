package apply

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// need is the write that an object needs.
type need int

const (
	needsNothing need = iota
	// needsChange is for an object that is new, or whose desired state is.
	needsChange
	needsAdoption
	// needsRepair is for an object that somebody else changed or deleted.
	needsRepair
)

// item is one desired object on its way through a pass.
type item struct {
	key      Key
	desired  *unstructured.Unstructured
	digest   string
	ignored  []fieldref.Pointer
	resource resource
	// served is false while the object waits for a CRD in the same set.
	served bool
	// optional marks a target namespace that is left alone if somebody else made it.
	optional bool

	seen *observation
	// live is set only if the object was read in this pass.
	live    *unstructured.Unstructured
	need    need
	problem *condition.State
	skipped bool
	written bool
	// attempted is true once a write has been sent, and refusal is how it failed.
	attempted bool
	refusal   error
	// verified is true if the object is right though the inventory does not say so yet.
	verified bool
	// content is the hash of the object's values after the write.
	content string
	// resetsReplicas is true if spec.replicas goes back to its default when it leaves.
	resetsReplicas bool
	// job is the outcome of a Job that deletes itself.
	job jobOutcome
}

func (i *item) stage() stage {
	if isTokenSecret(i.desired) {
		return stageTokens
	}
	return i.key.stage()
}

func (i *item) fail(state condition.State) { i.problem = &state }

// resolve makes an item of each object, in the order of applying.
func (p *pass) resolve(objects []*unstructured.Unstructured) (err error) {
	p.apis, err = p.cluster.catalog.get(func(served *apis) bool {
		return !slices.ContainsFunc(objects, func(object *unstructured.Unstructured) bool {
			_, known := served.exact(object.GroupVersionKind())
			return !known
		})
	})
	if err != nil {
		return err
	}
	defined := definedKinds(objects)
	for _, object := range objects {
		if err := p.add(object, defined); err != nil {
			return err
		}
	}
	target := Key{Kind: "Namespace", Name: p.request.Settings.TargetNamespace}
	used := slices.ContainsFunc(p.items, func(i *item) bool { return i.key.Namespace == target.Name })
	if used && p.byKey[target] == nil {
		if err := p.add(targetNamespace(target.Name), nil); err != nil {
			return err
		}
		p.byKey[target].optional = target.Name != v1alpha1.DefaultTargetNamespace
	}
	slices.SortFunc(p.items, func(a, b *item) int { return compareKeys(a.key, b.key) })
	return nil
}

func (p *pass) add(object *unstructured.Unstructured, defined map[schema.GroupVersionKind]resource) error {
	i, kind := &item{desired: object}, object.GroupVersionKind()
	var known bool
	if i.resource, i.served = p.apis.exact(kind); !i.served {
		i.resource, known = defined[kind]
	}
	isScopeKnown := i.served || known
	if !isScopeKnown {
		// The rest goes ahead: an operator in this very set may create the CRD.
		i.fail(condition.Progressing.Because(v1alpha1.WaitingForAPIReason,
			"Waiting for the cluster to serve %s in %s: install its CRD, or correct the apiVersion and kind", kind.Kind, kind.GroupVersion()))
		i.resource, isScopeKnown = p.apis.anyVersion(kind.GroupKind())
	}
	switch {
	case !isScopeKnown:
	case i.resource.namespaced:
		object.SetNamespace(cmp.Or(object.GetNamespace(), p.request.Settings.TargetNamespace))
	default:
		object.SetNamespace("")
	}
	i.key = KeyOf(object)
	if p.byKey[i.key] != nil {
		return stopped{condition.Stalled.Because(v1alpha1.RenderFailedReason, "%s is defined twice: remove one", i.key)}
	}
	if i.key == (Key{Kind: "Secret", Namespace: inventoryNamespace, Name: names.Inventory(p.Name)}) {
		return stopped{condition.Stalled.Because(v1alpha1.RenderFailedReason, "%s is this add-on's inventory: rename it", i.key)}
	}
	prepare(object, p.Name)
	i.ignored = append(ignoredIn(i.key, p.request.Settings.Ignore), injectedFields(object)...)
	text, err := json.Marshal(struct {
		Object  *unstructured.Unstructured
		Ignored []fieldref.Pointer
	}{object, i.ignored})
	i.digest = digest(text)
	p.items, p.byKey[i.key] = append(p.items, i), i
	return errors.WithStack(err)
}

func label(object *unstructured.Unstructured, slot string) {
	own := labels.Merge(object.GetLabels(), labels.Set{v1alpha1.ManagedLabel: "true", v1alpha1.SlotLabel: slot})
	if KeyOf(object).isNamespace() {
		delete(own, v1alpha1.SlotLabel)
	}
	object.SetLabels(own)
}

func ignoredIn(key Key, rules []v1alpha1.IgnoreRule) []fieldref.Pointer {
	var pointers []fieldref.Pointer
	for _, rule := range rules {
		if cmp.Or(rule.Kind, key.Kind) != key.Kind || cmp.Or(rule.Namespace, key.Namespace) != key.Namespace || cmp.Or(rule.Name, key.Name) != key.Name {
			continue
		}
		for _, path := range rule.Paths {
			if pointer, err := fieldref.Parse(path); err == nil {
				pointers = append(pointers, pointer)
			}
		}
	}
	return pointers
}

func targetNamespace(name string) *unstructured.Unstructured {
	namespace := &unstructured.Unstructured{}
	namespace.SetAPIVersion("v1")
	namespace.SetKind("Namespace")
	namespace.SetName(name)
	namespace.SetLabels(map[string]string{"pod-security.kubernetes.io/enforce": "privileged"})
	return namespace
}

// definedKinds returns the kinds that the CRDs among objects will serve.
func definedKinds(objects []*unstructured.Unstructured) map[schema.GroupVersionKind]resource {
	defined := map[schema.GroupVersionKind]resource{}
	for _, crd := range objects {
		if !KeyOf(crd).isCRD() {
			continue
		}
		kind := definedKind(crd)
		plural, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "plural")
		scope, _, _ := unstructured.NestedString(crd.Object, "spec", "scope")
		found, _, _ := unstructured.NestedFieldNoCopy(crd.Object, "spec", "versions")
		versions, _ := found.([]any)
		for _, entry := range versions {
			fields, _ := entry.(map[string]any)
			if name, _ := fields["name"].(string); fields["served"] == true {
				version := kind.WithVersion(name)
				defined[version] = resource{version.GroupVersion().WithResource(plural), scope == "Namespaced"}
			}
		}
	}
	return defined
}

func definedKind(crd *unstructured.Unstructured) schema.GroupKind {
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	kind, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "kind")
	return schema.GroupKind{Group: group, Kind: kind}
}
