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
