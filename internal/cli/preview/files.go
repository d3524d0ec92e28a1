// Package preview says what clusters would get from some files, before those are applied. It
// chooses winners, captures revisions, gathers facts and renders with the controllers' own code.
package preview

import (
	"cmp"
	"context"
	"encoding/base64"
	stderrors "errors"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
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

// Files are the objects in some files, admitted as the hub would admit them.
type Files struct {
	specs validation.Specs
	// defaultNamespace is for objects that name none.
	defaultNamespace string
	// schemas caches the compiled CRDs, by kind.
	schemas map[string]*validation.Schema

	objects objects
	// written has the add-ons, the ConfigMaps, the Clusters and the Namespaces as the files have them, without defaults.
	written    map[v1alpha1.AddonReference]*unstructured.Unstructured
	inputs     map[inputs.Source]content
	clusters   map[client.ObjectKey]*clusterv1.Cluster
	namespaces map[string]*corev1.Namespace
	machines   []clusterv1.Machine
	nodes      []*corev1.Node
	crds       sets.Set[string]
	// apis are what those CRDs serve.
	apis sets.Set[string]
	// isNamespaced has the scope of each kind that those CRDs define.
	isNamespaced map[schema.GroupKind]bool
	localCharts  map[string]localChart
	// foundCharts has the folder of each chart that no flag has named, and brokenCharts the error of those that cannot be read.
	foundCharts  map[string]string
	brokenCharts map[string]error

	// encrypted Secrets are not among the inputs.
	encrypted   map[inputs.Source]*unstructured.Unstructured
	definitions map[v1alpha1.AddonReference]definition
	// conflicts has a message for each object with two definitions that differ.
	conflicts map[v1alpha1.AddonReference]string
}

// NewFiles returns an empty set of files.
func NewFiles(specs validation.Specs, defaultNamespace string) *Files {
	return &Files{
		specs:            specs,
		defaultNamespace: defaultNamespace,
		schemas:          map[string]*validation.Schema{},
		objects:          objects{},
		written:          map[v1alpha1.AddonReference]*unstructured.Unstructured{},
		isNamespaced:     map[schema.GroupKind]bool{},
		inputs:           map[inputs.Source]content{},
		clusters:         map[client.ObjectKey]*clusterv1.Cluster{},
		namespaces:       map[string]*corev1.Namespace{},
		crds:             sets.New[string](),
		apis:             sets.New[string](),
		localCharts:      map[string]localChart{},
		foundCharts:      map[string]string{},
		brokenCharts:     map[string]error{},
		encrypted:        map[inputs.Source]*unstructured.Unstructured{},
		definitions:      map[v1alpha1.AddonReference]definition{},
		conflicts:        map[v1alpha1.AddonReference]string{},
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
		object.SetNamespace(cmp.Or(object.GetNamespace(), f.defaultNamespace))
		f.noteDefinition(name, object)
		errs = append(errs, errors.Wrapf(f.add(ctx, object), "%s: %s %s", name, object.GetKind(), object.GetName()))
	}
	return stderrors.Join(errs...)
}

// add keeps an object if it can affect a render, and ignores any other.
func (f *Files) add(ctx context.Context, object *unstructured.Unstructured) error {
	key := client.ObjectKeyFromObject(object)
	kind := object.GroupVersionKind()
	var err error
	switch kind.GroupKind() {
	case schema.GroupKind{Kind: "ConfigMap"}:
		var configMap corev1.ConfigMap
		err = convertStrictly(object, &configMap)
		f.inputs[inputs.Source{Kind: v1alpha1.SourceConfigMap, ObjectKey: key}] = configMapContent(&configMap)
		f.written[referenceTo(kind.Kind, key)] = object
	case schema.GroupKind{Kind: "Secret"}:
		if isEncrypted(object) {
			f.encrypted[inputs.Source{Kind: v1alpha1.SourceSecret, ObjectKey: key}] = object
			return nil
		}
		var secret corev1.Secret
		err = convertSecret(object, &secret)
		f.inputs[inputs.Source{Kind: v1alpha1.SourceSecret, ObjectKey: key}] = secretContent(&secret)
	case schema.GroupKind{Kind: "Namespace"}:
		f.namespaces[key.Name] = newNamespace(key.Name, object.GetLabels())
		f.namespaces[key.Name].Annotations = object.GetAnnotations()
		written := object.DeepCopy()
		written.SetNamespace("")
		f.written[v1alpha1.AddonReference{Kind: namespaceKind, Name: key.Name}] = written
	case schema.GroupKind{Kind: "Node"}:
		var node corev1.Node
		err = convert(object, &node)
		f.nodes = append(f.nodes, &node)
	case schema.GroupKind{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}:
		f.crds.Insert(key.Name)
		f.apis.Insert(manifest.DefinedAPIs(object)...)
		defined, isNamespaced := scopeDefinedBy(object)
		f.isNamespaced[defined] = isNamespaced
	case schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: clusterv1.ClusterKind}:
		var cluster clusterv1.Cluster
		err = convert(object, &cluster)
		f.clusters[key] = &cluster
		f.written[referenceTo(kind.Kind, key)] = object
	case schema.GroupKind{Group: clusterv1.GroupVersion.Group, Kind: "Machine"}:
		var machine clusterv1.Machine
		err = convert(object, &machine)
		f.machines = append(f.machines, machine)
	default:
		// A slip in the apiVersion or in the kind must not have the object ignored.
		namesFleetwright := strings.HasPrefix(kind.Group, "fleetwright") || strings.HasPrefix(kind.Version, "fleetwright")
		if namesFleetwright || f.specs.New(kind.Kind) != nil {
			err = f.addOwnKind(ctx, object)
		}
	}
	return err
}

func referenceTo(kind string, key client.ObjectKey) v1alpha1.AddonReference {
	return v1alpha1.AddonReference{Kind: kind, Namespace: key.Namespace, Name: key.Name}
}

func (f *Files) addOwnKind(ctx context.Context, object *unstructured.Unstructured) error {
	admitted, err := f.admit(ctx, object.DeepCopy())
	if err != nil {
		return err
	}
	ref := referenceTo(object.GetKind(), client.ObjectKeyFromObject(object))
	f.objects[ref] = admitted
	f.written[ref] = object
	return nil
}

// admit checks an object of Fleetwright's against its CRD and its webhook's rules, and fills in its defaults.
func (f *Files) admit(ctx context.Context, object *unstructured.Unstructured) (client.Object, error) {
	if object.GetAPIVersion() != v1alpha1.GroupVersion.String() {
		return nil, errors.Errorf("apiVersion must be %s", v1alpha1.GroupVersion)
	}
	kind := object.GetKind()
	typed := f.specs.New(kind)
	if typed == nil {
		return nil, errors.New("kind is none of those that users write on the hub")
	}

	if f.schemas[kind] == nil {
		compiled, err := validation.NewSchema(kind)
		if err != nil {
			return nil, err
		}
		f.schemas[kind] = compiled
	}
	if errs := f.schemas[kind].Admit(ctx, object); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	if err := convert(object, typed); err != nil {
		return nil, err
	}
	if errs := f.specs.Check(kind, typed); len(errs) > 0 {
		return nil, errs.ToAggregate()
	}
	return typed, nil
}

// namespacesInUse returns the namespaces of the objects that can change what a cluster gets.
func (f *Files) namespacesInUse() sets.Set[string] {
	namespaces := sets.New[string]()
	for ref := range f.objects {
		namespaces.Insert(ref.Namespace)
	}
	for input := range f.inputs {
		namespaces.Insert(input.Namespace)
	}
	for input := range f.encrypted {
		namespaces.Insert(input.Namespace)
	}
	for key := range f.clusters {
		namespaces.Insert(key.Namespace)
	}
	for name := range f.namespaces {
		namespaces.Insert(name)
	}
	if len(f.localCharts) > 0 {
		namespaces.Insert(f.defaultNamespace)
	}
	return namespaces
}

// convert ignores unknown fields, so a Cluster or a Node may be of another version. It goes through JSON, whose errors name the field.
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

// newNamespace returns a Namespace with the label that the API server gives every Namespace.
func newNamespace(name string, namespaceLabels map[string]string) *corev1.Namespace {
	namespace := &corev1.Namespace{}
	namespace.Name = name
	namespace.Labels = labels.Merge(namespaceLabels, labels.Set{corev1.LabelMetadataName: name})
	return namespace
}
