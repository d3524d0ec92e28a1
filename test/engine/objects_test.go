package engine

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// testObject is an object that comes in variants 1 to 3. They differ in their values, and in which fields they have.
type testObject struct {
	manifest func(variant int) string
	// content are the fields that must be exactly as the manifest has them.
	content [][]string
	// drift is a merge patch with which somebody else changes it.
	drift string
	// protected is true if the object holds data from the start.
	protected bool
}

// dataKeys returns the data of a ConfigMap or a Secret. Variant 3 has one more key.
func dataKeys(variant int, value string) string {
	if variant == 3 {
		return fmt.Sprintf("{value: %[1]s, extra: %[1]s}", value)
	}
	return fmt.Sprintf("{value: %s}", value)
}

func configMap(metadata string) func(int) string {
	return func(variant int) string {
		data := dataKeys(variant, fmt.Sprint("v", variant))
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: %s}", metadata, data)
	}
}

// withVariant returns manifests that have their variant in the place of %d.
func withVariant(format string) func(int) string {
	return func(variant int) string { return fmt.Sprintf(format, variant) }
}

// testObjects are by name, and span three stages.
var testObjects = map[string]testObject{
	"first": {
		manifest: configMap(""),
		content:  [][]string{{"data"}},
		drift:    `{"data":{"value":"drifted"}}`,
	},
	"second": {
		manifest: configMap(""),
		content:  [][]string{{"data"}},
		drift:    `{"data":{"value":null}}`,
	},
	"kept": {
		manifest:  configMap("annotations: {helm.sh/resource-policy: keep}"),
		content:   [][]string{{"data"}},
		drift:     `{"data":{"value":"drifted"}}`,
		protected: true,
	},
	"secret": {
		manifest: func(variant int) string {
			return "{apiVersion: v1, kind: Secret, metadata: {}, data: " + dataKeys(variant, fmt.Sprint("dmF", variant)) + "}"
		},
		content: [][]string{{"data", "value"}, {"data", "extra"}},
		drift:   `{"data":{"generated":"c2VjcmV0"}}`,
	},
	"claim": {
		manifest: withVariant(`{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {labels: {value: v%d}},
			spec: {storageClassName: lazy, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}`),
		content:   [][]string{{"metadata", "labels", "value"}},
		drift:     `{"metadata":{"labels":{"value":"drifted"}}}`,
		protected: true,
	},
	"service": {
		manifest: withVariant(`{apiVersion: v1, kind: Service, metadata: {},
			spec: {clusterIP: None, ports: [{name: http, protocol: TCP, port: 8%d, targetPort: 80}]}}`),
		content: [][]string{{"spec", "ports"}},
		drift:   `{"spec":{"ports":[{"name":"http","port":9000}]}}`,
	},
	"cron": {
		manifest: withVariant(`{apiVersion: batch/v1, kind: CronJob, metadata: {}, spec: {schedule: '%d * * * *',
			jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: registry.invalid/c}]}}}}}}`),
		content: [][]string{{"spec", "schedule"}, {"spec", "jobTemplate", "spec", "template", "spec", "nodeSelector"}},
		drift:   `{"spec":{"jobTemplate":{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}}}`,
	},
	"lease": {
		manifest: withVariant("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {}, spec: {holderIdentity: v%d}}"),
		content:  [][]string{{"spec"}},
		drift:    `{"spec":{"holderIdentity":"drifted"}}`,
	},
}

var objectNames = slices.Sorted(maps.Keys(testObjects))

func objectOf(namespace, name string, variant int) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(testObjects[name].manifest(variant)), object); err != nil {
		panic(err)
	}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// absent is the variant of an object that a revision does not have.
const absent = 0

// revision has the variant of each of its objects.
type revision map[string]int

func (r revision) id() string { return fmt.Sprint(map[string]int(r)) }

// with returns a copy in which an object has the given variant.
func (r revision) with(name string, variant int) revision {
	changed := revision{}
	maps.Copy(changed, r)
	changed[name] = variant
	if variant == absent {
		delete(changed, name)
	}
	return changed
}
