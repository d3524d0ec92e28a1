package pods

import (
	"cmp"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// Crash is a container that has ended since the baseline.
type Crash struct {
	Pod       *corev1.Pod
	Container corev1.ContainerStatus
}

// Crashes returns a Crash for each pod that has one, in the order of the pods' names. A pod that
// was made after the baseline has no old restarts, so each of its restarts counts.
func Crashes(baseline *v1alpha1.RestartBaseline, pods []corev1.Pod, nodes []*corev1.Node) []Crash {
	watched := watchedNodes(baseline, nodes)
	var crashes []Crash
	for i := range pods {
		pod := &pods[i]
		if !watched.Has(pod.Spec.NodeName) || isLeaving(pod) {
			continue
		}
		for _, container := range containersOf(pod) {
			allowed := cmp.Or(baseline.Restarts[containerKey(pod, container.Name)], baseline.OtherRestarts)
			if countEnds(container) > allowed && !hasEndedHarmlessly(pod, container) {
				crashes = append(crashes, Crash{Pod: pod, Container: container})
				break
			}
		}
	}
	slices.SortFunc(crashes, func(a, b Crash) int { return cmp.Compare(a.Pod.Name, b.Pod.Name) })
	return crashes
}

// Describe names the pod, its node, the image and the container's own error.
func (c Crash) Describe(redactor readiness.Redactor) string {
	// The report must be about this container's end, whatever else is wrong with the pod.
	ended := corev1.ContainerStatus{Name: c.Container.Name, State: corev1.ContainerState{Terminated: lastEnd(c.Container)}}
	hasError := ended.State.Terminated != nil && ended.State.Terminated.ExitCode != 0
	pod := *c.Pod
	pod.Status = corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{ended}}
	if hasError {
		return readiness.DescribePod(&pod, redactor).String()
	}

	pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	report := readiness.DescribePod(&pod, redactor)
	report.Cause = "has restarted"
	if end := lastEnd(c.Container); end != nil {
		report.Cause = fmt.Sprintf("exited with code 0 (%s), and is not meant to end", cmp.Or(end.Reason, "Completed"))
	}
	return report.String()
}

func containersOf(pod *corev1.Pod) []corev1.ContainerStatus {
	return slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses)
}

// countEnds counts how often a container has ended. The kubelet counts a restart only once the
// container runs again, which can be minutes after the crash.
func countEnds(container corev1.ContainerStatus) int32 {
	awaitsRestart := container.State.Waiting != nil && container.LastTerminationState.Terminated != nil
	hasCrashed := container.State.Terminated != nil && container.State.Terminated.ExitCode != 0
	if awaitsRestart || hasCrashed {
		return container.RestartCount + 1
	}
	return container.RestartCount
}

// lastEnd returns how a container last ended, or nil. For an init container that has succeeded,
// that is the attempt before.
func lastEnd(container corev1.ContainerStatus) *corev1.ContainerStateTerminated {
	current := container.State.Terminated
	if current != nil && current.ExitCode != 0 {
		return current
	}
	return cmp.Or(container.LastTerminationState.Terminated, current)
}

// hasEndedHarmlessly is true after a node's reboot, which ends each container with the reason
// Unknown, and runs the init containers again.
func hasEndedHarmlessly(pod *corev1.Pod, container corev1.ContainerStatus) bool {
	end := lastEnd(container)
	if end != nil && end.Reason == "Unknown" {
		return true
	}
	runsOnce := slices.ContainsFunc(pod.Spec.InitContainers, func(c corev1.Container) bool {
		return c.Name == container.Name && c.RestartPolicy == nil
	})
	return runsOnce && (end == nil || end.ExitCode == 0)
}

// isLeaving reports whether a pod is being deleted, evicted or shut down with its node.
func isLeaving(pod *corev1.Pod) bool {
	isDisrupted := slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.DisruptionTarget && c.Status == corev1.ConditionTrue
	})
	hasEnded := pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
	return pod.DeletionTimestamp != nil || isDisrupted || hasEnded
}
