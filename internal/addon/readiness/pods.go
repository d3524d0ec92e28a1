package readiness

// This file finds a workload's pods, and reads their status.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// Pod is what is kept of a DaemonSet's pod, to explain why the DaemonSet is not ready.
type Pod struct {
	namespace          string
	name               string
	node               string
	image              string
	created            time.Time
	templateGeneration string
	// isStarting is true while the pod is scheduled and pending.
	isStarting bool
	// failure says why a container keeps failing, or is empty.
	failure string
}

// DaemonSetPodOf returns nil for any object but a DaemonSet's pod.
func DaemonSetPodOf(object *unstructured.Unstructured) *Pod {
	if object.GetAPIVersion() != "v1" || object.GetKind() != "Pod" {
		return nil
	}
	templateGeneration := object.GetLabels()[templateGenerationLabel]
	if templateGeneration == "" || metav1.GetControllerOfNoCopy(object) == nil {
		return nil
	}
	var pod corev1.Pod
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &pod); err != nil {
		return nil
	}

	result := &Pod{
		namespace:          pod.Namespace,
		name:               pod.Name,
		node:               pod.Spec.NodeName,
		image:              DescribePod(&pod, Redactor{}).Image,
		created:            pod.CreationTimestamp.Time,
		templateGeneration: templateGeneration,
	}
	if pod.DeletionTimestamp != nil {
		return result
	}
	result.isStarting = pod.Spec.NodeName != "" && pod.Status.Phase == corev1.PodPending
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		result.failure = cmp.Or(result.failure, failureOf(container))
	}
	return result
}

// failureOf says why a container keeps failing, or returns "".
func failureOf(container corev1.ContainerStatus) string {
	if container.Ready {
		return ""
	}

	waiting := container.State.Waiting
	if waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			// The kubelet's own message changes at every retry.
			return fmt.Sprintf("the image %s cannot be pulled: check its name, images.mirrors and images.pullSecrets", container.Image)
		case "CreateContainerError", "CreateContainerConfigError":
			return waiting.Message
		}
	}

	// A node's reboot ends every container with code 255 and the reason Unknown. That is no failure.
	ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	if ended == nil || ended.ExitCode == 0 || ended.Reason == "Unknown" {
		return ""
	}
	message := strings.Join(strings.Fields(ended.Message), " ")
	return cmp.Or(message, fmt.Sprintf("%s, with exit code %d", ended.Reason, ended.ExitCode))
}

// MayHaveStuckPods reports whether an object is a StatefulSet whose rolling update may be stuck.
func (s Status) MayHaveStuckPods() bool {
	isStatefulSet := s.Workload != nil && s.Workload.Pods.Kind == statefulSetKind
	return isStatefulSet && s.State != Ready && s.Workload.isObserved && !s.Workload.updatesOnDelete
}

// StuckPods returns the outdated pods that hold up a StatefulSet's rolling update. A StatefulSet
// replaces no pod while any is not ready, not even the pod that a bad revision made. Kubernetes
// leaves it to a person to delete that pod. live must have just been read.
func (c *Checker) StuckPods(ctx context.Context, statefulSet Object, live *unstructured.Unstructured) ([]corev1.Pod, error) {
	if !isObserved(live) {
		return nil, nil
	}
	pods, err := c.podsOf(ctx, statefulSet)
	if err != nil {
		return nil, err
	}

	wantedRevision := stringAt(live, "status", "updateRevision")
	partition := integerAt(live, "spec", "updateStrategy", "rollingUpdate", "partition")
	var stuck []corev1.Pod
	for _, pod := range pods {
		index, _ := strconv.ParseInt(pod.Labels[appsv1.PodIndexLabel], 10, 64)
		isOutdated := pod.Labels[appsv1.StatefulSetRevisionLabel] != wantedRevision && index >= partition
		if isOutdated && !isPodReady(pod) && pod.DeletionTimestamp == nil {
			stuck = append(stuck, pod)
		}
	}
	return stuck, nil
}

// podsOf lists a workload's pods.
func (c *Checker) podsOf(ctx context.Context, object Object) ([]corev1.Pod, error) {
	var pods []corev1.Pod
	err := c.visitPods(ctx, object, func(pod *corev1.Pod) { pods = append(pods, *pod) })
	return pods, err
}

// hasPod reports whether a pod is the workload's. A pod that a Deployment has already replaced is not.
func (w *Workload) hasPod(pod corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(&pod)
	if owner == nil {
		return false
	}
	if w.Pods.Kind != deploymentKind {
		return owner.UID == w.uid
	}
	hasEnded := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	isReplaced := hasEnded || pod.DeletionTimestamp != nil
	return owner.Kind == "ReplicaSet" && strings.HasPrefix(owner.Name, w.Pods.Name+"-") && !isReplaced
}

// nodeOf returns a pod's node. A DaemonSet's pod names it in its affinity even before it is scheduled.
func nodeOf(pod corev1.Pod) string {
	if pod.Spec.NodeName != "" {
		return pod.Spec.NodeName
	}
	affinity := pod.Spec.Affinity
	if affinity == nil || affinity.NodeAffinity == nil {
		return ""
	}
	required := affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	if required == nil {
		return ""
	}
	for _, term := range required.NodeSelectorTerms {
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && len(field.Values) == 1 {
				return field.Values[0]
			}
		}
	}
	return ""
}

func isPodReady(pod corev1.Pod) bool {
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			return c.Status == corev1.ConditionTrue && pod.DeletionTimestamp == nil
		}
	}
	return false
}
