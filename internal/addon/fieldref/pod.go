package fieldref

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// PodSpec returns the pod spec inside a workload, not a copy, and a pointer to it.
// It goes by the object's shape, so it also works for custom workload kinds.
func PodSpec(object *unstructured.Unstructured) (map[string]any, Pointer) {
	places := []Pointer{{"spec", "template", "spec"}, {"spec", "jobTemplate", "spec", "template", "spec"}}
	if object.GetAPIVersion() == "v1" && object.GetKind() == "Pod" {
		places = []Pointer{{"spec"}}
	}
	for _, place := range places {
		found, _, _ := unstructured.NestedFieldNoCopy(object.Object, place...)
		pod, _ := found.(map[string]any)
		if pod["containers"] != nil {
			return pod, place
		}
	}
	return nil, nil
}

// Containers returns the containers of a pod spec, with its init containers first.
func Containers(pod map[string]any) []map[string]any {
	var containers []map[string]any
	for _, name := range []string{"initContainers", "containers"} {
		list, _ := pod[name].([]any)
		for _, item := range list {
			if container, ok := item.(map[string]any); ok {
				containers = append(containers, container)
			}
		}
	}
	return containers
}

// ConfigReference names a ConfigMap or a Secret in a pod's namespace.
type ConfigReference struct{ Kind, Name string }

// configPlace is a field that names an object of a kind.
type configPlace struct {
	kind string
	// holder points to the map that has the field.
	holder Pointer
	field  string
}

var (
	configPlacesInPod = []configPlace{
		{"ConfigMap", Pointer{"volumes", "*", "configMap"}, "name"},
		{"ConfigMap", Pointer{"volumes", "*", "projected", "sources", "*", "configMap"}, "name"},
		{"Secret", Pointer{"volumes", "*", "secret"}, "secretName"},
		{"Secret", Pointer{"volumes", "*", "projected", "sources", "*", "secret"}, "name"},
	}
	configPlacesInContainer = []configPlace{
		{"ConfigMap", Pointer{"env", "*", "valueFrom", "configMapKeyRef"}, "name"},
		{"ConfigMap", Pointer{"envFrom", "*", "configMapRef"}, "name"},
		{"Secret", Pointer{"env", "*", "valueFrom", "secretKeyRef"}, "name"},
		{"Secret", Pointer{"envFrom", "*", "secretRef"}, "name"},
	}
)

// ConfigReferences returns the ConfigMaps and Secrets from which a pod spec takes files or
// variables. The order is stable, and a reference may be repeated.
func ConfigReferences(pod map[string]any) []ConfigReference {
	references := referencesAt(configPlacesInPod, pod)
	for _, container := range Containers(pod) {
		references = append(references, referencesAt(configPlacesInContainer, container)...)
	}
	return references
}

func referencesAt(places []configPlace, parent map[string]any) []ConfigReference {
	var references []ConfigReference
	for _, place := range places {
		for _, holder := range place.holder.Maps(parent) {
			if name, isText := holder[place.field].(string); isText {
				references = append(references, ConfigReference{Kind: place.kind, Name: name})
			}
		}
	}
	return references
}
