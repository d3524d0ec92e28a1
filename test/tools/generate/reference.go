package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/pkg/errors"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

type schema = apiextensionsv1.JSONSchemaProps

// reference is the API's page of the manual.
type reference struct {
	page []byte
	// described has where each large field was first described, by its schema.
	described map[string]string
}

func writeReference(path string, crdPatterns ...string) error {
	r := &reference{described: map[string]string{}}
	r.page = []byte("# API reference\n\nAll kinds are namespaced, in `fleetwright.dev/v1alpha1`. `make generate` writes this page from the CRDs.\n" +
		"A field in bold is required. One that several kinds share is described under the first.\n")
	for _, pattern := range crdPatterns {
		files, _ := filepath.Glob(pattern) // The patterns are constant.
		for _, file := range files {
			if err := r.addKind(file); err != nil {
				return errors.Wrap(err, file)
			}
		}
	}
	return os.WriteFile(path, r.page, 0o600)
}

func (r *reference) addKind(crdFile string) error {
	text, err := os.ReadFile(crdFile)
	if err != nil {
		return err
	}
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(text, &crd); err != nil {
		return err
	}

	kind := crd.Spec.Names.Kind
	root := *crd.Spec.Versions[0].Schema.OpenAPIV3Schema
	maps.DeleteFunc(root.Properties, func(name string, _ schema) bool { return name != "spec" && name != "status" })
	r.page = fmt.Appendf(r.page, "\n## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n", kind, inline(root.Description))
	r.fields(kind, "", root)
	return nil
}

// fields adds a row for each field of an object, and for the fields inside them.
func (r *reference) fields(kind, parent string, object schema) {
	for _, name := range slices.Sorted(maps.Keys(object.Properties)) {
		field := object.Properties[name]
		path := parent + name
		label := "`" + path + "`"
		if slices.Contains(object.Required, name) {
			label = "**" + label + "**"
		}
		inner := field
		if field.Items != nil {
			inner = *field.Items.Schema
			path += "[]"
		}

		builtIn := builtInType(name, inner)
		meaning := inline(field.Description)
		content, _ := json.Marshal(inner.Properties) // It came from JSON.
		first, repeated := r.described[string(content)]
		if repeated && builtIn == "" {
			meaning += " Its fields are as in " + first + "."
		}
		r.page = fmt.Appendf(r.page, "| %s | %s | %s |\n", label, typeOf(field, builtIn), meaning)
		if builtIn == "" && !repeated {
			if len(inner.Properties) > 2 {
				r.described[string(content)] = fmt.Sprintf("[%s](#%s), `%s`", kind, strings.ToLower(kind), path)
			}
			r.fields(kind, path+".", inner)
		}
	}
}

// builtInTypes are types of Kubernetes, by a property that only that type has.
var builtInTypes = map[string]string{
	"matchLabels":        "LabelSelector",
	"lastTransitionTime": "Condition",
	"tolerationSeconds":  "Toleration",
	"requests":           "ResourceRequirements",
	"rollingUpdate":      "update strategy",
	"valueFrom":          "EnvVar",

	"requiredDuringSchedulingIgnoredDuringExecution": "NodeAffinity",
}

// builtInType returns the name of a field's type if Kubernetes' own reference describes it, or else "".
func builtInType(name string, s schema) string {
	for property, typeName := range builtInTypes {
		if _, ok := s.Properties[property]; ok {
			return typeName
		}
	}
	_, hasContainers := s.Properties["spec"].Properties["containers"]
	if hasContainers && name == "template" {
		return "PodTemplateSpec"
	}
	return ""
}

func typeOf(s schema, builtIn string) string {
	switch {
	case s.Items != nil:
		return "list of " + typeOf(*s.Items.Schema, builtIn)
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return "map of " + typeOf(*s.AdditionalProperties.Schema, "")
	case builtIn != "":
		return builtIn
	case s.XIntOrString:
		return "integer or string"
	case len(s.Enum) > 0:
		var values []string
		for _, value := range s.Enum {
			values = append(values, "`"+strings.Trim(string(value.Raw), `"`)+"`")
		}
		return strings.Join(values, ", ")
	}
	return cmp.Or(s.Type, "any JSON")
}

func inline(text string) string {
	return strings.NewReplacer("|", `\|`, "<", `\<`, "*", `\*`).Replace(strings.Join(strings.Fields(text), " "))
}
