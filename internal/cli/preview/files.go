// Package preview says what clusters would get from some files, before those are applied.
package preview

import (
	"cmp"
	"context"
	"encoding/base64"
	stderrors "errors"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/json"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// content is that of a Secret or a ConfigMap.
type content struct {
	labels map[string]string
	values map[string][]byte
}

// Files are the objects in some files, admitted as the hub would admit them.
type Files struct {
	validation.Specs
	// Namespace is for objects that name none.
	Namespace string

	// own are those of Fleetwright's kinds, add-ons or not.
	own        map[v1alpha1.AddonReference]client.Object
	data       map[inputs.Source]content
	clusters   map[client.ObjectKey]*clusterv1.Cluster
	namespaces map[string]*corev1.Namespace
	machines   []clusterv1.Machine
	nodes      []*corev1.Node
	crds       sets.Set[string]
	schemas    map[string]*validation.Schema
}

// NewFiles returns an empty set of files.
func NewFiles(specs validation.Specs, namespace string) *Files {
	return &Files{
		Specs: specs, Namespace: namespace, own: map[v1alpha1.AddonReference]client.Object{}, data: map[inputs.Source]content{},
		clusters: map[client.ObjectKey]*clusterv1.Cluster{}, namespaces: map[string]*corev1.Namespace{}, crds: sets.New[string](), schemas: map[string]*validation.Schema{},
	}
}

// Add reads one file, and reports every object in it that would be refused. Of two objects with one name the later counts.
func (f *Files) Add(ctx context.Context, name string, text []byte) error {
	documents, err := new(manifest.Parser).ParseFile(text)
	errs := []error{errors.Wrap(err, name)}
	for _, document := range documents {
		object := &unstructured.Unstructured{}
		if err := json.UnmarshalCaseSensitivePreserveInts(document, &object.Object); err != nil {
			return errors.Wrap(err, name)
		}
		object.SetNamespace(cmp.Or(object.GetNamespace(), f.Namespace))
		errs = append(errs, errors.Wrapf(f.add(ctx, object), "%s: %s %s", name, object.GetKind(), object.GetName()))
	}
	return stderrors.Join(errs...)
}

func (f *Files) add(ctx context.Context, object *unstructured.Unstructured) (err error) {
	key := client.ObjectKeyFromObject(object)
	switch kind := object.GroupVersionKind(); kind.GroupKind() {
	case schema.GroupKind{Kind: "ConfigMap"}:
		var configMap corev1.ConfigMap
		err = convertStrictly(object, &configMap)
		f.data[inputs.Source{Kind: v1alpha1.SourceConfigMap, ObjectKey: key}] = contentOf(configMap.Labels, configMap.BinaryData, configMap.Data)
	case schema.GroupKind{Kind: "Secret"}:
		var secret corev1.Secret
		err = convertSecret(object, &secret)
		f.data[inputs.Source{Kind: v1alpha1.SourceSecret, ObjectKey: key}] = contentOf(secret.Labels, secret.Data, secret.StringData)
	case schema.GroupKind{Kind: "Namespace"}:
		f.namespaces[key.Name] = newNamespace(key.Name, object.GetLabels())
	case schema.GroupKind{Kind: "Node"}:
		f.nodes = append(f.nodes, &corev1.Node{})
		err = convert(object, f.nodes[len(f.nodes)-1])
	case schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		f.crds.Insert(key.Name)
	case clusterv1.GroupVersion.WithKind(clusterv1.ClusterKind).GroupKind():
		f.clusters[key] = &clusterv1.Cluster{}
		err = convert(object, f.clusters[key])
	case clusterv1.GroupVersion.WithKind("Machine").GroupKind():
		f.machines = append(f.machines, clusterv1.Machine{})
		err = convert(object, &f.machines[len(f.machines)-1])
	default:
		if strings.HasPrefix(kind.Group, "fleetwright") || strings.HasPrefix(kind.Version, "fleetwright") || f.New(kind.Kind) != nil {
			err = f.addOwn(ctx, object)
		}
	}
	return err
}

func (f *Files) addOwn(ctx context.Context, object *unstructured.Unstructured) (err error) {
	kind := object.GetKind()
	typed := f.New(kind)
	if object.GetAPIVersion() != v1alpha1.GroupVersion.String() {
		return errors.Errorf("apiVersion must be %s", v1alpha1.GroupVersion)
	} else if typed == nil {
		return errors.New("kind is none of those that users write on the hub")
	}
	if f.schemas[kind] == nil {
		if f.schemas[kind], err = validation.NewSchema(kind); err != nil {
			return err
		}
	}
	if errs := f.schemas[kind].Admit(ctx, object, nil); len(errs) > 0 {
		return errs.ToAggregate()
	}
	if err := convert(object, typed); err != nil {
		return err
	}
	f.own[v1alpha1.AddonReference{Kind: kind, Namespace: object.GetNamespace(), Name: object.GetName()}] = typed
	if errs := f.Check(kind, typed); len(errs) > 0 {
		return errs.ToAggregate()
	}
	return nil
}

// convert lets a fact have fields of another version. It goes through JSON, whose errors name the field.
func convert(from *unstructured.Unstructured, into client.Object) error {
	text, err := from.MarshalJSON()
	if err == nil {
		err = json.UnmarshalCaseSensitivePreserveInts(text, into)
	}
	return errors.WithStack(err)
}

func convertStrictly(from *unstructured.Unstructured, into client.Object) error {
	text, err := from.MarshalJSON()
	if err != nil {
		return errors.WithStack(err)
	}
	unknown, err := json.UnmarshalStrict(text, into)
	return stderrors.Join(append(unknown, err)...)
}

// convertSecret withholds the decoder's errors, which quote keys and numbers.
func convertSecret(from *unstructured.Unstructured, into *corev1.Secret) error {
	err := convertStrictly(from, into)
	switch {
	case err == nil:
		return nil
	case errors.As(err, new(base64.CorruptInputError)):
		return errors.New("a value in data is not base64: put plain text in stringData")
	}
	return errors.New("a field is unknown or has the wrong type: a Secret has metadata, type, immutable, data and stringData")
}

func contentOf(labels map[string]string, binary map[string][]byte, text map[string]string) content {
	c := content{labels: labels, values: map[string][]byte{}}
	maps.Copy(c.values, binary)
	for key, value := range text {
		c.values[key] = []byte(value)
	}
	return c
}

func newNamespace(name string, labels map[string]string) *corev1.Namespace {
	namespace := &corev1.Namespace{}
	namespace.Name, namespace.Labels = name, map[string]string{}
	maps.Copy(namespace.Labels, labels)
	namespace.Labels[corev1.LabelMetadataName] = name
	return namespace
}

func sortedReferences(objects map[v1alpha1.AddonReference]client.Object) []v1alpha1.AddonReference {
	return slices.SortedFunc(maps.Keys(objects), func(a, b v1alpha1.AddonReference) int { return cmp.Compare(a.String(), b.String()) })
}
