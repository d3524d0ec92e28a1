package testenv

import (
	"bytes"
	"context"
	"io"

	"github.com/pkg/errors"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const crdKind = "CustomResourceDefinition"

// ApplyManifest applies YAML documents in order, as ApplyObject does.
func (a *APIServer) ApplyManifest(ctx context.Context, manifest []byte) error {
	objects, err := Decode(manifest)
	if err != nil {
		return err
	}
	for _, object := range objects {
		if err := a.ApplyObject(ctx, object); err != nil {
			return err
		}
	}
	return nil
}

// ApplyObject uses server-side apply, which refuses unknown fields. For a CRD, it waits until the
// new kind is served.
func (a *APIServer) ApplyObject(ctx context.Context, object *unstructured.Unstructured) error {
	err := a.Apply(ctx, client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("sandbox"), client.ForceOwnership)
	if err != nil {
		return errors.Wrapf(err, "applying %s %s", object.GetKind(), object.GetName())
	}
	if object.GetKind() == crdKind {
		return a.awaitServed(ctx, object)
	}
	return nil
}

func (a *APIServer) awaitServed(ctx context.Context, object *unstructured.Unstructured) error {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return err
	}
	// The mapper looks for a new version of a group that it knows only if the version is named.
	version, err := apihelpers.GetCRDStorageVersion(&crd)
	if err != nil {
		return err
	}

	kind := schema.GroupKind{Group: crd.Spec.Group, Kind: crd.Spec.Names.Kind}
	return Await(ctx, "CRD "+crd.Name, func(context.Context) error {
		_, err := a.RESTMapper().RESTMapping(kind, version)
		return err
	})
}

// Decode returns the objects of a YAML stream.
func Decode(manifest []byte) ([]*unstructured.Unstructured, error) {
	var objects []*unstructured.Unstructured
	decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(manifest))
	for {
		var document runtime.RawExtension
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}

		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(document.Raw); err != nil {
			return nil, err
		}
		objects = append(objects, object)
	}
}
