package bundle

import (
	"fmt"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// place says which object of a source an error is about.
type place struct {
	source v1alpha1.SourceReference
	// object is the kind and the name or, if the source is a Secret, the object's number.
	object string
	// confidential is true if the object is a Secret, or came from a Secret.
	confidential bool
}

func placeOf(source v1alpha1.SourceReference, index int, object *unstructured.Unstructured) place {
	if source.Kind == v1alpha1.SourceSecret {
		return place{source, fmt.Sprint("object ", index+1), true}
	}
	return place{source, fmt.Sprintf("%.63s %.253s", object.GetKind(), object.GetName()), manifest.IsSecret(object)}
}

// wrap adds the place to an error, which may be nil, and withholds what may quote a Secret.
func (p place) wrap(err error) error {
	var failed *template.Error
	if p.confidential && errors.As(err, &failed) {
		err = errors.New("a template fails; its field and the cause are withheld because they would quote a Secret")
		if failed.OverLimit {
			err = failed.Cause
		}
	}
	return errors.Wrapf(err, "%s: %s", p.source, p.object)
}

// eachObject visits a fresh copy of every object of a source that is to be delivered.
func eachObject(sources addon.Sources, source v1alpha1.SourceReference, visit func(place, *unstructured.Unstructured) error) error {
	if len(sources[source]) == 0 {
		return errors.Errorf("the revision does not hold %s", source)
	}
	for i, text := range sources[source] {
		object := &unstructured.Unstructured{}
		if err := json.Unmarshal(text, &object.Object); err != nil {
			return errors.Errorf("the revision's copy of %s is damaged", source)
		}
		if isSkippedHook(object) {
			continue
		}
		at := placeOf(source, i, object)
		if err := visit(at, object); err != nil {
			return at.wrap(err)
		}
	}
	return nil
}

type identity struct {
	kind            schema.GroupKind
	namespace, name string
}

// definition is an object in a source.
type definition struct {
	// id is the same for all definitions of one object.
	id    int
	place place
}

// CheckSources decodes each source once, however many variants name it.
func (*renderer) CheckSources(sources addon.Sources, variants []addon.Renderer) error {
	templated := map[v1alpha1.SourceReference]bool{}
	for _, variant := range variants {
		needs := variant.Needs()
		for _, source := range needs.Sources {
			templated[source] = templated[source] || needs.View
		}
	}
	check := sourceCheck{sources: sources, templated: templated, checker: template.NewChecker(), ids: map[identity]int{}, defined: map[v1alpha1.SourceReference][]definition{}}
	for _, variant := range variants {
		if err := check.variant(variant.Needs().Sources); err != nil {
			return err
		}
	}
	return nil
}

// sourceCheck remembers what the check of one variant has learned for the next.
type sourceCheck struct {
	sources   addon.Sources
	templated map[v1alpha1.SourceReference]bool
	checker   template.Checker
	ids       map[identity]int
	defined   map[v1alpha1.SourceReference][]definition
}

// variant checks sources that one cluster would get together.
func (c sourceCheck) variant(together []v1alpha1.SourceReference) error {
	seen := map[int]v1alpha1.SourceReference{}
	for _, source := range together {
		definitions, err := c.source(source)
		if err != nil {
			return err
		}
		for _, object := range definitions {
			if first, twice := seen[object.id]; twice {
				return object.place.wrap(errors.Errorf("it is already defined in %s", first))
			}
			seen[object.id] = source
		}
	}
	return nil
}

// source checks a source's templates, and returns the objects that it defines.
func (c sourceCheck) source(source v1alpha1.SourceReference) ([]definition, error) {
	if definitions, checked := c.defined[source]; checked {
		return definitions, nil
	}
	var definitions []definition
	err := eachObject(c.sources, source, func(at place, object *unstructured.Unstructured) error {
		name := identity{object.GroupVersionKind().GroupKind(), object.GetNamespace(), object.GetName()}
		if _, known := c.ids[name]; !known {
			c.ids[name] = len(c.ids)
		}
		definitions = append(definitions, definition{c.ids[name], at})
		if !c.templated[source] {
			return nil
		}
		return c.checker.Object(object.Object)
	})
	c.defined[source] = definitions
	return definitions, err
}
