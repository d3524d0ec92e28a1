// Package bundle renders a ManifestBundle: plain manifests from its sources.
package bundle

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/addon/template"
)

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

func (r *renderer) Needs() addon.Needs {
	var needs addon.Needs
	for _, source := range r.Sources {
		needs.Sources = append(needs.Sources, source.Reference())
		needs.View = needs.View || r.hasTemplates(source)
		if source.Kind.IsRemote() {
			needs.Remote = append(needs.Remote, source)
		}
	}
	return needs
}

func (r *renderer) hasTemplates(source v1alpha1.Source) bool {
	return ptr.Deref(source.Template, r.Template)
}

func (r *renderer) Render(in addon.Input) (addon.Output, error) {
	var objects []runtime.Object
	expander := template.New(in.View)
	for _, source := range r.Sources {
		add := func(location objectLocation, object *unstructured.Unstructured) error {
			if r.hasTemplates(source) {
				if err := expand(expander, location, object); err != nil {
					return err
				}
			}
			// A template may have made a hook annotation.
			if isSkippedHook(object) {
				return nil
			}
			objects = append(objects, object)
			// A revision from an older release may hold an invalid key.
			if location.confidential {
				return manifest.CheckDataKeys(object, false)
			}
			return nil
		}
		if err := eachObject(in.Sources, source.Reference(), add); err != nil {
			return addon.Output{}, err
		}
	}
	return addon.Output{Objects: objects}, nil
}

// expand runs an object's templates, which may make an invalid key, or a number where only text belongs.
func expand(expander *template.Expander, location objectLocation, object *unstructured.Unstructured) error {
	if err := expander.Object(object.Object); err != nil {
		return err
	}
	return manifest.CheckRendered(object, location.confidential)
}
