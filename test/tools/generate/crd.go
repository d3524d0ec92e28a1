package main

import (
	"os"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

// trimPodTemplate drops the descriptions inside spec.template. With them the
// CRD is too large for the annotation that kubectl apply writes.
func trimPodTemplate(path string) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.UnmarshalStrict(text, &crd); err != nil {
		return err
	}
	for _, version := range crd.Spec.Versions {
		template := version.Schema.OpenAPIV3Schema.Properties["spec"].Properties["template"]
		dropNestedDescriptions(&template)
	}
	object, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&crd)
	if err != nil {
		return err
	}
	unstructured.RemoveNestedField(object, "status")
	text, err = yaml.Marshal(object)
	if err != nil {
		return err
	}
	return os.WriteFile(path, text, 0o600)
}

func dropNestedDescriptions(schema *apiextensionsv1.JSONSchemaProps) {
	for name, property := range schema.Properties {
		property.Description = ""
		dropNestedDescriptions(&property)
		schema.Properties[name] = property
	}
	if schema.Items != nil && schema.Items.Schema != nil {
		schema.Items.Schema.Description = ""
		dropNestedDescriptions(schema.Items.Schema)
	}
}
