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

// objectLocation says which object of a source an error is about.
type objectLocation struct {
	source v1alpha1.SourceReference
	// object is the kind and the name or, if the source is a Secret, the object's number.
	object string
	// confidential is true if the object is a Secret, or came from a Secret.
	confidential bool
}

func locate(source v1alpha1.SourceReference, index int, object *unstructured.Unstructured) objectLocation {
	if source.Kind == v1alpha1.SourceSecret {
		return objectLocation{source: source, object: fmt.Sprint("object ", index+1), confidential: true}
	}
	return objectLocation{
		source:       source,
		object:       fmt.Sprintf("%.63s %.253s", object.GetKind(), object.GetName()),
		confidential: manifest.IsSecret(object),
	}
}

// wrap adds the location to an error, which may be nil. It withholds a cause that may quote a Secret.
func (l objectLocation) wrap(err error) error {
	var failed *template.Error
	if l.confidential && errors.As(err, &failed) {
		err = errors.New("a template fails; its field and the cause are withheld because they would quote a Secret")
		if failed.OverLimit {
			err = failed.Cause
		}
	}
	return errors.Wrapf(err, "%s: %s", l.source, l.object)
}

// eachObject visits a fresh copy of every object of a source that is to be delivered.
func eachObject(sources addon.Sources, source v1alpha1.SourceReference, visit func(objectLocation, *unstructured.Unstructured) error) error {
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
		location := locate(source, i, object)
		if err := visit(location, object); err != nil {
			return location.wrap(err)
		}
	}
	return nil
}

// objectIdentity identifies an object in a cluster.
type objectIdentity struct {
	kind      schema.GroupKind
	namespace string
	name      string
}

// definition is one occurrence of an object in a source.
type definition struct {
	// id is the same for all definitions of one object. It is cheaper to compare than an objectIdentity.
	id       int
	location objectLocation
}

// CheckSources finds broken templates, and objects that a cluster would get twice.
// It decodes each source once, however many variants name it.
func (*renderer) CheckSources(sources addon.Sources, variants []addon.Renderer) error {
	templated := map[v1alpha1.SourceReference]bool{}
	for _, variant := range variants {
		bundle, _ := variant.(*renderer)
		for _, source := range bundle.Sources {
			reference := source.Reference()
			templated[reference] = templated[reference] || bundle.hasTemplates(source)
		}
	}

	check := sourceCheck{
		sources:   sources,
		templated: templated,
		checker:   template.NewChecker(),
		ids:       map[objectIdentity]int{},
		defined:   map[v1alpha1.SourceReference][]definition{},
	}

	for _, variant := range variants {
		if err := check.checkVariant(variant.Needs().Sources); err != nil {
			return err
		}
	}
	return nil
}

// sourceCheck keeps the results for each source, so that all variants share them.
type sourceCheck struct {
	sources   addon.Sources
	templated map[v1alpha1.SourceReference]bool
	checker   template.Checker
	ids       map[objectIdentity]int
	defined   map[v1alpha1.SourceReference][]definition
}

// checkVariant checks the sources that one cluster would get together.
func (c sourceCheck) checkVariant(together []v1alpha1.SourceReference) error {
	seen := map[int]v1alpha1.SourceReference{}
	for _, source := range together {
		definitions, err := c.checkSource(source)
		if err != nil {
			return err
		}
		for _, object := range definitions {
			if first, twice := seen[object.id]; twice {
				return object.location.wrap(errors.Errorf("it is already defined in %s", first))
			}
			seen[object.id] = source
		}
	}
	return nil
}

// checkSource checks a source's templates, and returns the objects that it defines.
func (c sourceCheck) checkSource(source v1alpha1.SourceReference) ([]definition, error) {
	if definitions, checked := c.defined[source]; checked {
		return definitions, nil
	}

	var definitions []definition
	err := eachObject(c.sources, source, func(location objectLocation, object *unstructured.Unstructured) error {
		identity := objectIdentity{
			kind:      object.GroupVersionKind().GroupKind(),
			namespace: object.GetNamespace(),
			name:      object.GetName(),
		}
		if _, known := c.ids[identity]; !known {
			c.ids[identity] = len(c.ids)
		}
		definitions = append(definitions, definition{id: c.ids[identity], location: location})
		if !c.templated[source] {
			return nil
		}
		return c.checker.Object(object.Object)
	})

	c.defined[source] = definitions
	return definitions, err
}
