package apply

// This file lets passes share the work of making a render's objects ready to apply.

import (
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/internal/addon/fieldref"
	"github.com/fleetwright/fleetwright/internal/common/jsontree"
)

// Prepared remembers what passes have worked out for the objects of one render. Requests in any
// cluster may share it, if they have the same objects, slot, settings and extras. The zero value
// is ready to use.
type Prepared struct {
	// Model, if set, is of another render with the same slot, settings and shared CRDs. Its work
	// is used for the objects that both renders point to.
	Model *Prepared
	// objects maps a placedObject to its *preparedObject.
	objects sync.Map
}

// scope says whether a cluster keeps a kind's objects in namespaces.
type scope int

const (
	scopeUnknown scope = iota
	scopeNamespace
	scopeCluster
)

func (r resource) scope() scope {
	if r.namespaced {
		return scopeNamespace
	}
	return scopeCluster
}

// placedObject has all that a prepared object depends on, apart from what its requests have in common.
type placedObject struct {
	rendered *unstructured.Unstructured
	scope    scope
}

// preparedObject is an object as it is applied. It is shared: do not change it.
type preparedObject struct {
	key     Key
	desired *unstructured.Unstructured
	digest  string
	ignored []fieldref.Pointer
}

// find returns nil if the object has not been prepared.
func (p *Prepared) find(object placedObject) *preparedObject {
	stored, _ := p.objects.Load(object)
	prepared, isKnown := stored.(*preparedObject)
	if !isKnown && p.Model != nil {
		return p.Model.find(object)
	}
	return prepared
}

// prepareShared is prepareCopy for one of the request's objects.
func (p *pass) prepareShared(object placedObject) (*preparedObject, error) {
	shared := p.request.Prepared
	if shared == nil {
		return p.prepareCopy(object)
	}
	if known := shared.find(object); known != nil {
		return known, nil
	}

	prepared, err := p.prepareCopy(object)
	if err != nil {
		return nil, err
	}
	prepared.desired.Object, _ = jsontree.Share(prepared.desired.Object, object.rendered.Object)
	shared.objects.Store(object, prepared)
	return prepared, nil
}

func (p *pass) prepareCopy(object placedObject) (*preparedObject, error) {
	desired := object.rendered.DeepCopy()
	if object.scope != scopeUnknown {
		setNamespace(desired, object.scope == scopeNamespace, p.request.Settings.TargetNamespace)
	}
	prepare(desired, p.slot.Name)

	key := KeyOf(desired)
	ignored := slices.Concat(ignoredFields(key, p.request.Settings.Ignore), injectedFields(desired), p.keptFields(key))
	digest, err := digestOf(desired, ignored)
	return &preparedObject{key: key, desired: desired, digest: digest, ignored: ignored}, err
}
