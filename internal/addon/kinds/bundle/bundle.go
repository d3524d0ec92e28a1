// Package bundle renders a ManifestBundle: plain manifests from ConfigMaps and Secrets.
package bundle

import (
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

// maxSources bounds the sources that one cluster gets.
const maxSources = 100

// Kind describes ManifestBundle.
func Kind() addon.Kind {
	return addon.Kind{
		Name:          "ManifestBundle",
		New:           func() v1alpha1.Addon { return &v1alpha1.ManifestBundle{} },
		NewList:       func() runtime.Object { return &v1alpha1.ManifestBundleList{} },
		NewRenderer:   func() addon.Renderer { return &renderer{} },
		RenderVersion: 1,
		Removal:       v1alpha1.RemovalOrphan,
	}
}

type renderer struct {
	v1alpha1.ManifestBundleSettings
}

func (*renderer) Default() {}

func (r *renderer) Validate(path *field.Path) field.ErrorList {
	var errs field.ErrorList
	if len(r.Sources) == 0 {
		errs = append(errs, field.Required(path.Child("sources"), "name at least one ConfigMap or Secret"))
	}

	// The CRD has this limit too, but an override does not pass through the CRD.
	if len(r.Sources) > maxSources {
		return field.ErrorList{field.TooMany(path.Child("sources"), len(r.Sources), maxSources)}
	}

	kinds := []v1alpha1.SourceKind{v1alpha1.SourceConfigMap, v1alpha1.SourceSecret}
	for i, source := range r.Sources {
		sourcePath := path.Child("sources").Index(i)
		if !slices.Contains(kinds, source.Kind) {
			errs = append(errs, field.NotSupported(sourcePath.Child("kind"), source.Kind, kinds))
		}
		errs = append(errs, addon.ValidateName(source.Name, sourcePath.Child("name"))...)
		if slices.Contains(r.Sources[:i], source) {
			errs = append(errs, field.Duplicate(sourcePath, source.String()))
		}
	}
	return errs
}

func (r *renderer) Needs() addon.Needs { return addon.Needs{Sources: r.Sources, View: r.Template} }

func (r *renderer) Render(in addon.Input) (addon.Output, error) {
	var objects []runtime.Object
	expander := template.New(in.View)
	add := func(location objectLocation, object *unstructured.Unstructured) error {
		if r.Template {
			if err := expander.Object(object.Object); err != nil {
				return err
			}
		}
		// Check again after expansion, since a template may have made a hook annotation or an invalid key.
		// A revision from an older release may also hold an invalid key.
		if isSkippedHook(object) {
			return nil
		}
		objects = append(objects, object)
		if location.confidential {
			return manifest.CheckDataKeys(object, false)
		}
		return nil
	}

	for _, source := range r.Sources {
		if err := eachObject(in.Sources, source, add); err != nil {
			return addon.Output{}, err
		}
	}

	return addon.Output{Objects: objects}, nil
}
