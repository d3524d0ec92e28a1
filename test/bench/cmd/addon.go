package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// This file has the add-on that is timed, and the ways to deliver it.

const (
	configMapsInAddon = 16
	daemonSetsInAddon = 4
	objectsInAddon    = configMapsInAddon + daemonSetsInAddon

	namespace = metav1.NamespaceDefault
)

var (
	configMapResource = corev1.SchemeGroupVersion.WithResource("configmaps")
	daemonSetResource = appsv1.SchemeGroupVersion.WithResource("daemonsets")
)

const configMapManifest = `apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: %s, labels: {bench: timed}}
data: {value: %s}
`

const daemonSetManifest = `apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: default, name: %[1]s, labels: {bench: timed}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: agent, image: registry.invalid/agent}]}
`

// addon is the name of an add-on. The names of its objects start with it.
type addon string

func (b *bench) newAddon() addon {
	b.addonCount++
	return addon(fmt.Sprint("run", b.addonCount))
}

func (a addon) objectPrefix() string {
	return string(a) + "-"
}

func (a addon) objectName(index int) string {
	return a.objectPrefix() + strconv.Itoa(index)
}

// resourceOf returns the resource of an add-on's object. The ConfigMaps come first.
func resourceOf(index int) schema.GroupVersionResource {
	if index < configMapsInAddon {
		return configMapResource
	}
	return daemonSetResource
}

func (a addon) documents() []string {
	var documents []string
	for i := range configMapsInAddon {
		documents = append(documents, fmt.Sprintf(configMapManifest, a.objectName(i), strings.Repeat("x", 200)))
	}
	for i := configMapsInAddon; i < objectsInAddon; i++ {
		documents = append(documents, fmt.Sprintf(daemonSetManifest, a.objectName(i)))
	}
	return documents
}

func (a addon) objects() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, document := range a.documents() {
		objects = append(objects, mustParse(document))
	}
	return objects
}

// storeSource puts the add-on's manifests in a ConfigMap on the hub.
func (a addon) storeSource(ctx context.Context, hub client.Client) error {
	return hub.Create(ctx, &corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: string(a)},
		Data:       map[string]string{"objects.yaml": strings.Join(a.documents(), "---\n")},
	})
}

// mustParse parses one of this program's own manifests.
func mustParse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		panic(err)
	}
	return object
}

// contender is a way to deliver an add-on.
type contender int

const (
	// plainClient applies the objects directly. Its time is the floor for the others.
	plainClient contender = iota
	fleetwright
	// resourceSetApplyOnce is ClusterResourceSet's default strategy, and the faster of the two.
	resourceSetApplyOnce
	// resourceSetReconcile also delivers later changes.
	resourceSetReconcile
)

const bundleManifest = `
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  sources: [{kind: ConfigMap, name: %[1]s}]
`

const resourceSetManifest = `
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  resources: [{kind: ConfigMap, name: %[1]s}]
  strategy: %[2]s
`

// hubObject returns the object that makes the contender deliver an add-on. The plain client has none.
func (c contender) hubObject(a addon) *unstructured.Unstructured {
	switch c {
	case fleetwright:
		return mustParse(fmt.Sprintf(bundleManifest, a))
	case resourceSetApplyOnce:
		return mustParse(fmt.Sprintf(resourceSetManifest, a, "ApplyOnce"))
	case resourceSetReconcile:
		return mustParse(fmt.Sprintf(resourceSetManifest, a, "Reconcile"))
	default:
		return nil
	}
}

// applyDirectly works on all clusters at once, and applies one object after another in each.
func applyDirectly(ctx context.Context, clusters []dynamic.Interface, objects []*unstructured.Unstructured) error {
	options := metav1.ApplyOptions{FieldManager: "floor"}

	var group errgroup.Group
	for _, cluster := range clusters {
		group.Go(func() error {
			for i, object := range objects {
				_, err := cluster.Resource(resourceOf(i)).Namespace(namespace).Apply(ctx, object.GetName(), object, options)
				if err != nil {
					return errors.WithStack(err)
				}
			}
			return nil
		})
	}
	return group.Wait()
}
