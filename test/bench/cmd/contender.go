package main

import (
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// contender is a way to deliver an add-on.
type contender struct {
	name string
	// objects is how many each cluster gets.
	objects int
	// isFleetwright is set if the manager does the work.
	isFleetwright bool
	// meters are the contender's own programs, beside the fleet's.
	meters []meter

	// source is put on the hub before the clock starts. It may be nil.
	source func(addon) (*unstructured.Unstructured, error)
	// requests are the objects on the hub that start the delivery. The plain client has none.
	requests func(addon) []*unstructured.Unstructured
	// update is applied to the hub to deliver the second version. Only Fleetwright has it.
	update func(addon) *unstructured.Unstructured
	// reportsIn is the resource on the hub that has the contender's condition Ready, if it has one.
	reportsIn schema.GroupVersionResource
}

const bundleManifest = `
apiVersion: fleetwright.dev/v1alpha1
kind: ManifestBundle
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  sources: [{kind: ConfigMap, name: %[1]s}]
`

// settleField follows the spec of an add-on. The rest of its rollout is left to the defaults.
const settleField = "  rollout: {settle: %s}\n"

const resourceSetManifest = `
apiVersion: addons.cluster.x-k8s.io/v1beta2
kind: ClusterResourceSet
metadata: {namespace: default, name: %[1]s}
spec:
  clusterSelector: {matchLabels: {bench: timed}}
  resources: [{kind: ConfigMap, name: %[1]s}]
  strategy: %[2]s
`

// plainClient applies the objects directly. Its time is the floor for the others.
func plainClient() contender {
	return contender{name: "The floor", objects: objectsInAddon}
}

func configMapSource(a addon) (*unstructured.Unstructured, error) {
	return a.source(firstVersion), nil
}

func oneRequest(manifest string) []*unstructured.Unstructured {
	return []*unstructured.Unstructured{mustParse(manifest)}
}

func (b *bench) bundle() contender {
	return contender{
		name:          "Fleetwright",
		objects:       objectsInAddon,
		isFleetwright: true,
		source:        configMapSource,
		requests: func(a addon) []*unstructured.Unstructured {
			return oneRequest(fmt.Sprintf(bundleManifest, a) + fmt.Sprintf(settleField, b.settle))
		},
		update:    func(a addon) *unstructured.Unstructured { return a.source(secondVersion) },
		reportsIn: v1alpha1.GroupVersion.WithResource("manifestbundles"),
	}
}

// resourceSet is faster with its default strategy, ApplyOnce. Reconcile also delivers later changes.
func resourceSet(name, strategy string) contender {
	return contender{
		name:    name,
		objects: objectsInAddon,
		source:  configMapSource,
		requests: func(a addon) []*unstructured.Unstructured {
			return oneRequest(fmt.Sprintf(resourceSetManifest, a, strategy))
		},
	}
}
