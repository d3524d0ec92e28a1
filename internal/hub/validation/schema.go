package validation

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"

	"github.com/fleetwright/fleetwright/internal/cli/install"
)

// Schema does what the API server does before it calls a webhook, with that server's code: it
// refuses unknown fields, fills in defaults, and checks the CRD's schema and its CEL rules.
type Schema struct {
	structural *schema.Structural
	openAPI    validation.SchemaValidator
	rules      *cel.Validator
}

// NewSchema compiles the schema of one of the CRDs on the hub.
func NewSchema(kind string) (*Schema, error) {
	object, err := install.CRD(kind)
	if err != nil {
		return nil, err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	var properties apiextensions.JSONSchemaProps
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &crd); err != nil {
		return nil, errors.WithStack(err)
	}
	versioned := crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(versioned, &properties, nil); err != nil {
		return nil, errors.WithStack(err)
	}
	s := &Schema{}
	s.structural, err = schema.NewStructural(&properties)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	s.rules = cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
	s.openAPI, _, err = validation.NewSchemaValidator(&properties)
	return s, errors.WithStack(err)
}

// Admit checks a new object, and fills in its defaults.
func (s *Schema) Admit(ctx context.Context, object *unstructured.Unstructured) field.ErrorList {
	delete(object.Object, "status")
	_, _, unknown, err := objectmeta.GetObjectMetaWithOptions(object.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return field.ErrorList{field.Invalid(field.NewPath("metadata"), field.OmitValueType{}, err.Error())}
	}
	pruned := pruning.PruneWithOptions(object.Object, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	unknown = append(unknown, pruned...)
	var errs field.ErrorList
	for _, path := range unknown {
		errs = append(errs, field.Forbidden(field.NewPath(path), "unknown field"))
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(object.Object, s.structural)
	defaulting.Default(object.Object, s.structural)
	delete(object.Object, "status")
	errs = append(errs, apivalidation.ValidateObjectMetaAccessor(object, true, apivalidation.NameIsDNSSubdomain, field.NewPath("metadata"))...)
	errs = append(errs, validation.ValidateCustomResource(nil, object.Object, s.openAPI)...)
	errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object.Object)...)
	// CEL takes the types on trust.
	if len(errs) > 0 {
		return errs
	}
	errs, _ = s.rules.Validate(ctx, nil, s.structural, object.Object, nil, celconfig.RuntimeCELCostBudget)
	return errs
}
