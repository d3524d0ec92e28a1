package preview

import (
	"reflect"
	"strings"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
)

// fieldNames returns the names of all fields of Kubernetes' own kinds. They give no secret away.
var fieldNames = sync.OnceValue(func() sets.Set[string] {
	names := sets.New[string]()
	visited := sets.New[reflect.Type]()
	var visit func(reflect.Type)
	visit = func(t reflect.Type) {
		if visited.Has(t) {
			return
		}
		visited.Insert(t)
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			visit(t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
				names.Insert(name)
				visit(field.Type)
			}
		default:
		}
	}
	visit(reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]())
	for _, t := range scheme.Scheme.AllKnownTypes() {
		visit(t)
	}
	return names
})
