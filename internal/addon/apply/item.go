package apply

// This file turns the requested objects into the items of a pass.

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/addon/healthcheck"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// need is the write that an object needs.
type need int

const (
	needsNothing need = iota
	// needsChange is for an object that is new, or whose desired state has changed.
	needsChange
	// needsAdoption is for an object that exists and is not the slot's.
	needsAdoption
	// needsRepair is for an object that somebody else changed or deleted.
	needsRepair
)

// cause tells apart the problems that the rest of a pass acts on.
type cause int

const (
	causeOther cause = iota
	// causeObjectExists means that the object is in the way and may not be adopted.
	causeObjectExists
	// causeKindNotServed means that the cluster does not serve the object's kind in its version.
	causeKindNotServed
	// causeRepairBackoff means that somebody keeps undoing the object's repair.
	causeRepairBackoff
	// causeNotReady means that the pass waits for Kubernetes to act on the object.
	causeNotReady
)

// problem is why an object is not applied or not ready.
type problem struct {
	condition.State
	cause cause
	// unready is set in place of a message, for an object that exists and is not ready.
	unready *item
}

// item is one desired object on its way through a pass.
type item struct {
	key Key
	// desired is shared with other passes: do not change it.
	desired  *unstructured.Unstructured
	digest   string
	ignored  []fieldref.Pointer
	resource resource
	// served is false while the object waits for a CRD.
	served bool
	// optional marks an implied namespace, which is left alone if somebody else created it.
	optional bool
	// precedesHooks marks a pull secret of a chart.
	precedesHooks bool
	// followsHooks marks a CRD among a chart's templates. As under Helm, it is changed only once the pre hooks have passed.
	followsHooks bool
	// inherited is the object in the manifest of a Helm release that the slot takes over, or nil.
	inherited *unstructured.Unstructured

	// isAbsent is true if a list has shown that the object does not exist.
	isAbsent bool
	// observed is nil if the object does not exist.
	observed *observation
	// live is set only if the object was read in this pass.
	live    *unstructured.Unstructured
	need    need
	problem *problem
	// skipped is true for an optional namespace that is left alone.
	skipped bool
	// verified is true if the object is right though the inventory does not say so yet.
	verified bool
	// check is the add-on's health check for the object, or nil. Its verdict is in health.
	check  *healthcheck.Check
	health *healthcheck.Verdict
	// state is the last word on the object's readiness.
	state readiness.State
	// job is the outcome of a Job that deletes itself.
	job readiness.JobOutcome

	// attempted is true once a write has been sent. Then written is true, or writeErr is set.
	attempted bool
	written   bool
	writeErr  error
	// content is the hash of the object's values after the write.
	content string
	// resetsReplicas is true if spec.replicas goes back to its default once the add-on stops setting it.
	resetsReplicas bool
}

func (i *item) stage() stage {
	if isTokenSecret(i.desired) {
		return stageTokens
	}
	if i.precedesHooks {
		return stagePullSecrets
	}
	if i.followsHooks && i.live != nil {
		return stageConfig
	}
	return i.key.stage()
}

func (i *item) fail(why cause, state condition.State) { i.problem = &problem{State: state, cause: why} }

func (i *item) hasFailed(why cause) bool { return i.problem != nil && i.problem.cause == why }

// makeItems makes an item of each object, in the order of applying.
func (p *pass) makeItems(objects []*unstructured.Unstructured) error {
	servesAll := func(apis *servedAPIs) bool {
		for _, object := range objects {
			if _, ok := apis.exactVersion(object.GroupVersionKind()); !ok {
				return false
			}
		}
		return true
	}
	if err := p.discover(servesAll); err != nil {
		return err
	}

	defined := definedKinds(objects)
	var desired []*unstructured.Unstructured
	for _, object := range objects {
		i, err := p.addItem(object, defined, p.prepareShared)
		if err != nil {
			return err
		}
		desired = append(desired, i.desired)
	}
	if err := p.addImpliedNamespaces(p.withHookNamespaces(desired)); err != nil {
		return err
	}
	slices.SortFunc(p.items, func(a, b *item) int { return compareKeys(a.key, b.key) })
	return p.followHealthChecks()
}

// preparer is prepareShared or prepareCopy.
type preparer func(placedObject) (*preparedObject, error)

func (p *pass) addItem(object *unstructured.Unstructured, defined map[schema.GroupVersionKind]resource, prepareObject preparer) (*item, error) {
	i := &item{desired: object}
	placed := placedObject{rendered: object}
	isScopeKnown := p.findResource(i, defined)
	if isScopeKnown {
		placed.scope = i.resource.scope()
	}
	prepared, err := prepareObject(placed)
	if err != nil {
		return nil, err
	}
	i.key = prepared.key
	i.desired = prepared.desired
	i.digest = prepared.digest
	i.ignored = prepared.ignored

	if p.byKey[i.key] != nil {
		return nil, stop(condition.Stalled.Because(v1alpha1.RenderFailedReason, "%s is defined twice: remove one", i.key))
	}
	inventorySecret := Key{Kind: "Secret", Namespace: inventoryNamespace, Name: names.Inventory(p.slot.Name)}
	if i.key == inventorySecret {
		return nil, stop(condition.Stalled.Because(v1alpha1.RenderFailedReason, "%s is this add-on's inventory: rename it", i.key))
	}

	i.followsHooks = p.slot.Hooks != nil && i.key.isCRD() && !p.isSharedCRD(i.key)
	i.precedesHooks = p.slot.Hooks != nil && isPullSecret(i.key, p.slot.Name)
	p.items = append(p.items, i)
	p.byKey[i.key] = i
	return i, nil
}

// digestOf identifies what is desired of an object. Inventories store it, so the form of the JSON must not change.
func digestOf(object *unstructured.Unstructured, ignored []fieldref.Pointer) (string, error) {
	text, err := json.Marshal(struct {
		Object  *unstructured.Unstructured
		Ignored []fieldref.Pointer
	}{object, ignored})
	return digest(text), errors.WithStack(err)
}

// findResource sets where an item's kind is served, or will be once the add-on's own CRDs are
// applied. It reports whether it is known if the kind has namespaces.
func (p *pass) findResource(i *item, defined map[schema.GroupVersionKind]resource) bool {
	kind := i.desired.GroupVersionKind()
	i.resource, i.served = p.apis.exactVersion(kind)
	if i.served {
		return true
	}
	if resource, ok := defined[kind]; ok {
		i.resource = resource
		return true
	}

	// The other objects go ahead, because an operator among them may create the CRD.
	i.fail(causeKindNotServed, condition.Progressing.Because(v1alpha1.WaitingForAPIReason,
		"Waiting for the cluster to serve %s in %s: install its CRD, or correct the apiVersion and kind", kind.Kind, kind.GroupVersion()))
	otherVersion, isServed := p.apis.anyVersion(kind.GroupKind())
	i.resource = otherVersion
	return isServed
}

// setNamespace puts a namespaced object that names no namespace in the target namespace.
func setNamespace(object *unstructured.Unstructured, namespaced bool, target string) {
	if namespaced {
		object.SetNamespace(cmp.Or(object.GetNamespace(), target))
	} else {
		object.SetNamespace("")
	}
}

// ignoredFields returns the paths of the rules that match an object.
func ignoredFields(key Key, rules []v1alpha1.IgnoreRule) []fieldref.Pointer {
	matches := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	var pointers []fieldref.Pointer
	for _, rule := range rules {
		isMatch := matches(rule.Kind, key.Kind) && matches(rule.Namespace, key.Namespace) && matches(rule.Name, key.Name)
		if !isMatch {
			continue
		}
		for _, path := range rule.Paths {
			pointer, err := fieldref.Parse(path)
			if err == nil {
				pointers = append(pointers, pointer)
			}
		}
	}
	return pointers
}

// definedKinds returns the kinds that the CRDs among objects will serve.
func definedKinds(objects []*unstructured.Unstructured) map[schema.GroupVersionKind]resource {
	defined := map[schema.GroupVersionKind]resource{}
	for _, crd := range objects {
		if !KeyOf(crd).isCRD() {
			continue
		}
		plural := stringAt(crd, "spec", "names", "plural")
		isNamespaced := stringAt(crd, "spec", "scope") == "Namespaced"
		for _, element := range listAt(crd, "spec", "versions") {
			version, _ := element.(map[string]any)
			if version["served"] != true {
				continue
			}
			name, _ := version["name"].(string)
			kind := definedKind(crd).WithVersion(name)
			defined[kind] = resource{kind.GroupVersion().WithResource(plural), isNamespaced}
		}
	}
	return defined
}

func definedKind(crd *unstructured.Unstructured) schema.GroupKind {
	return schema.GroupKind{Group: stringAt(crd, "spec", "group"), Kind: stringAt(crd, "spec", "names", "kind")}
}
