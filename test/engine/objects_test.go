package engine

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// specimen is an object that comes in variants 1 to 3. They differ in their values, and in which fields they have.
type specimen struct {
	manifest func(variant int) string
	// content are the fields that must be exactly as the manifest has them.
	content [][]string
	// drift is a merge patch with which somebody else changes it.
	drift string
	// protected objects hold data from the start.
	protected bool
}

func keys(variant int, value string) string {
	if variant == 3 {
		return fmt.Sprintf("{value: %[1]s, extra: %[1]s}", value)
	}
	return fmt.Sprintf("{value: %s}", value)
}

func configMap(marks string) func(int) string {
	return func(variant int) string {
		return fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {%s}, data: %s}", marks, keys(variant, fmt.Sprint("v", variant)))
	}
}

// specimens are by name, and span three stages.
var specimens = map[string]specimen{
	"first":  {manifest: configMap(""), content: [][]string{{"data"}}, drift: `{"data":{"value":"drifted"}}`},
	"second": {manifest: configMap(""), content: [][]string{{"data"}}, drift: `{"data":{"value":null}}`},
	"kept":   {manifest: configMap("annotations: {helm.sh/resource-policy: keep}"), content: [][]string{{"data"}}, drift: `{"data":{"value":"drifted"}}`, protected: true},
	"secret": {
		manifest: func(variant int) string {
			return "{apiVersion: v1, kind: Secret, metadata: {}, data: " + keys(variant, fmt.Sprint("dmF", variant)) + "}"
		},
		content: [][]string{{"data", "value"}, {"data", "extra"}}, drift: `{"data":{"generated":"c2VjcmV0"}}`,
	},
	"claim": {
		manifest: func(variant int) string {
			return fmt.Sprintf("{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {labels: {value: v%d}}, spec: {storageClassName: lazy, accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}", variant)
		},
		content: [][]string{{"metadata", "labels", "value"}}, drift: `{"metadata":{"labels":{"value":"drifted"}}}`, protected: true,
	},
	"service": {
		manifest: func(variant int) string {
			return fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {}, spec: {clusterIP: None, ports: [{name: http, protocol: TCP, port: 8%d, targetPort: 80}]}}", variant)
		},
		content: [][]string{{"spec", "ports"}}, drift: `{"spec":{"ports":[{"name":"http","port":9000}]}}`,
	},
	"cron": {
		manifest: func(variant int) string {
			return fmt.Sprintf("{apiVersion: batch/v1, kind: CronJob, metadata: {}, spec: {schedule: '%d * * * *', jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: registry.invalid/c}]}}}}}}", variant)
		},
		content: [][]string{{"spec", "schedule"}, {"spec", "jobTemplate", "spec", "template", "spec", "nodeSelector"}},
		drift:   `{"spec":{"jobTemplate":{"spec":{"template":{"spec":{"nodeSelector":{"no":"where"}}}}}}}`,
	},
	"lease": {
		manifest: func(variant int) string {
			return fmt.Sprintf("{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {}, spec: {holderIdentity: v%d}}", variant)
		},
		content: [][]string{{"spec"}}, drift: `{"spec":{"holderIdentity":"drifted"}}`,
	},
}

var specimenNames = slices.Sorted(maps.Keys(specimens))

func objectOf(namespace, name string, variant int) *unstructured.Unstructured {
	object := &unstructured.Unstructured{}
	if err := yaml.Unmarshal([]byte(specimens[name].manifest(variant)), object); err != nil {
		panic(err)
	}
	object.SetNamespace(namespace)
	object.SetName(name)
	return object
}

// revision has the variant of each of its objects.
type revision map[string]int

func (r revision) id() string { return fmt.Sprint(map[string]int(r)) }

// with returns a copy in which an object has a variant, or is absent for 0.
func (r revision) with(name string, variant int) revision {
	changed := revision{}
	maps.Copy(changed, r)
	changed[name] = variant
	if variant == 0 {
		delete(changed, name)
	}
	return changed
}
