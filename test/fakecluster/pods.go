package fakecluster

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
)

// The pods of DaemonSets are made up for each list, since a large fleet's would not fit in memory.
// They cannot be read by name or changed, and no watch reports their changes.

// daemonPods returns the DaemonSets' pods that have the filter's namespace and labels.
func (s *store) daemonPods(f filter) []*object {
	hosts := s.list(filter{target: target{resource: nodes}, labels: labels.Everything(), fields: fields.Everything()})

	var found []*object
	for _, daemonSet := range s.objects[daemonSets] {
		progress := daemonSet.roll
		inNamespace := f.namespace == "" || daemonSet.namespace == f.namespace
		if progress == nil || !inNamespace {
			continue
		}
		for i, host := range hosts[:min(len(hosts), progress.nodes)] {
			template := progress.template
			isOld := i >= progress.done+progress.starting()
			if isOld {
				template = progress.oldTemplate
			}
			if f.labels.Matches(template.podLabels()) {
				found = append(found, daemonPod(daemonSet, template, host.name, isOld || i < progress.done))
			}
		}
	}
	return found
}

func (t *podTemplate) podLabels() labels.Set {
	return labels.Merge(t.Labels, labels.Set{"pod-template-generation": t.generation})
}

func daemonPod(daemonSet *object, template *podTemplate, node string, isReady bool) *object {
	name := fmt.Sprintf("%s-%s-%s", daemonSet.name, template.generation, node)
	owner := &metav1.ObjectMeta{Name: daemonSet.name, UID: daemonSet.uid}
	podLabels := template.podLabels()
	spec := template.Spec
	spec.NodeName = node

	// API types always encode.
	metadata, _ := json.Marshal(metav1.ObjectMeta{
		Namespace:       daemonSet.namespace,
		Name:            name,
		Labels:          podLabels,
		Annotations:     template.Annotations,
		OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(owner, daemonSets.groupKind())},
	})
	specText, _ := json.Marshal(spec)
	status, _ := json.Marshal(podStatus(spec, isReady))

	return &object{
		target:  target{resource: pods, namespace: daemonSet.namespace, name: name},
		uid:     daemonSet.uid + types.UID(name),
		version: daemonSet.version,
		created: daemonSet.created,
		status:  `,"status":` + string(status),
		content: &content{
			labels:   podLabels,
			metadata: withoutBraces(metadata),
			rest:     `"apiVersion":"v1","kind":"Pod","spec":` + string(specText),
			nodeName: node,
		},
	}
}

func podStatus(spec corev1.PodSpec, isReady bool) corev1.PodStatus {
	phase := corev1.PodPending
	ready := corev1.ConditionFalse
	state := corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}
	if isReady {
		phase = corev1.PodRunning
		ready = corev1.ConditionTrue
		state = corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	}

	status := corev1.PodStatus{Phase: phase, Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: ready}}}
	for _, container := range spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses,
			corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: isReady, State: state})
	}
	return status
}
