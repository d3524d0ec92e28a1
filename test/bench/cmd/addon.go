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
	"sigs.k8s.io/yaml"
)

// This file has the add-on that is timed.

const (
	configMapsInAddon = 16
	daemonSetsInAddon = 4
	objectsInAddon    = configMapsInAddon + daemonSetsInAddon

	namespace = metav1.NamespaceDefault

	// Every timed object has its add-on's version in this label. An update changes all objects, and their pods.
	versionLabel  = "version"
	firstVersion  = 1
	secondVersion = 2
)

var (
	configMapResource = corev1.SchemeGroupVersion.WithResource("configmaps")
	daemonSetResource = appsv1.SchemeGroupVersion.WithResource("daemonsets")
)

const configMapManifest = `apiVersion: v1
kind: ConfigMap
metadata: {namespace: default, name: %[1]s, labels: {bench: timed, version: "%[2]d"}}
data: {value: %[3]s%[2]d}
`

const daemonSetManifest = `apiVersion: apps/v1
kind: DaemonSet
metadata: {namespace: default, name: %[1]s, labels: {bench: timed, version: "%[2]d"}}
spec:
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: agent, image: "registry.invalid/agent:%[2]d"}]}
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

func (a addon) documents(version int) []string {
	var documents []string
	for i := range configMapsInAddon {
		documents = append(documents, fmt.Sprintf(configMapManifest, a.objectName(i), version, strings.Repeat("x", 199)))
	}
	for i := configMapsInAddon; i < objectsInAddon; i++ {
		documents = append(documents, fmt.Sprintf(daemonSetManifest, a.objectName(i), version))
	}
	return documents
}

func (a addon) objects() []*unstructured.Unstructured {
	var objects []*unstructured.Unstructured
	for _, document := range a.documents(firstVersion) {
		objects = append(objects, mustParse(document))
	}
	return objects
}

func (a addon) manifests(version int) string {
	return strings.Join(a.documents(version), "---\n")
}

// source returns a ConfigMap for the hub, with the add-on's manifests.
func (a addon) source(version int) *unstructured.Unstructured {
	source := mustParse(fmt.Sprintf(`{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s}}`, a))
	source.Object["data"] = map[string]any{"objects.yaml": a.manifests(version)}
	return source
}

// mustParse parses one of this program's own manifests.
func mustParse(text string) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(text), object); err != nil {
		panic(err)
	}
	return object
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
