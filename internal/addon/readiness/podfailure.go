package readiness

// This file says what is wrong with one pod.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Severity orders what can be wrong with a pod.
type Severity int

const (
	// Healthy is for a pod that is ready or has succeeded, and has never crashed.
	Healthy Severity = iota
	// Recovered is for a pod that works now, and has a container that has crashed before.
	Recovered
	// Waiting is for a pod that is not ready, and reports no error.
	Waiting
	// Failing is for a pod that reports an error.
	Failing
)

// PodReport is what a pod says of itself. It has no counts and no times, so it stays the same
// while a container crashes and restarts.
type PodReport struct {
	Severity Severity
	Pod      string
	// Node is empty if the pod has none yet.
	Node      string
	Container string
	Image     string
	// Cause is in Kubernetes' words, such as "exited with code 137 (OOMKilled)".
	Cause string
	// Detail is free text, such as a termination message. It is clipped and redacted.
	Detail string
}

// String returns a sentence without its full stop, such as
// "Pod agent-x on node a, container agent (image agent:2), exited with code 1 (Error): no device".
func (r PodReport) String() string {
	text := "Pod " + r.Pod
	if r.Node != "" {
		text += " on node " + r.Node
	}
	if r.Container != "" {
		text += fmt.Sprintf(", container %s (image %s),", r.Container, r.Image)
	}
	text += " " + r.Cause
	if r.Detail != "" {
		text += ": " + r.Detail
	}
	return text
}

// DescribePod reports on a pod's worst container, or on the pod if no container has started.
func DescribePod(pod *corev1.Pod, redactor Redactor) PodReport {
	found := examinePod(pod)
	report := PodReport{Severity: found.severity, Pod: pod.Name, Node: nodeOf(*pod), Cause: found.cause}

	containers := slices.Concat(pod.Spec.Containers, pod.Spec.InitContainers)
	if len(containers) > 0 {
		index := slices.IndexFunc(containers, func(c corev1.Container) bool { return c.Name == found.container })
		container := containers[max(index, 0)]
		report.Container = container.Name
		report.Image = redactor.image(container.Image)
	}

	if found.isOutput {
		report.Detail = redactor.quoteOutput(pod, found.detail)
	} else {
		report.Detail = redactor.Quote(found.detail)
	}
	return report
}

// finding is a PodReport before it is redacted.
type finding struct {
	severity  Severity
	container string
	cause     string
	detail    string
	// isOutput is true if detail can hold whatever the container has read.
	isOutput bool
}

func examinePod(pod *corev1.Pod) finding {
	worst := finding{cause: "is ready"}
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		found := examineContainer(container)
		found.container = container.Name
		if found.severity > worst.severity {
			worst = found
		}
	}

	scheduled := podCondition(pod, corev1.PodScheduled)
	switch {
	case pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "":
		// The kubelet has evicted or refused the pod, which explains how its containers ended.
		return finding{severity: Failing, cause: "has failed (" + pod.Status.Reason + ")", detail: pod.Status.Message}
	case worst.severity == Failing:
		return worst
	case pod.Status.Phase == corev1.PodFailed:
		return finding{severity: Failing, cause: "has failed", detail: pod.Status.Message}
	case pod.DeletionTimestamp != nil:
		return finding{severity: Waiting, cause: "is being deleted"}
	case scheduled.Status == corev1.ConditionFalse:
		// The rest is about preemption, and says nothing of the cause.
		why, _, _ := strings.Cut(scheduled.Message, " preemption:")
		return finding{severity: Failing, cause: "cannot be scheduled", detail: cmp.Or(why, scheduled.Reason)}
	case worst.severity == Waiting || isPodReady(*pod) || pod.Status.Phase == corev1.PodSucceeded:
		return worst
	case pod.Status.Phase == corev1.PodRunning:
		return finding{severity: Waiting, cause: "is not ready: check its node and its readiness gates"}
	}
	return finding{severity: Waiting, cause: "has not started"}
}

func examineContainer(container corev1.ContainerStatus) finding {
	waiting := container.State.Waiting
	if waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff":
			// The kubelet goes back and forth between the two, and its message changes with them.
			return finding{severity: Failing, cause: "cannot pull its image (ImagePullBackOff): check the name, images.mirrors and images.pullSecrets"}
		case "", "ContainerCreating", "PodInitializing", "CrashLoopBackOff", "RunContainerError":
			// The last termination says more, if there is one.
		default:
			isFromRuntime := waiting.Reason != "CreateContainerConfigError"
			return finding{severity: Failing, cause: "cannot start (" + waiting.Reason + ")", detail: waiting.Message, isOutput: isFromRuntime}
		}
	}

	ended := cmp.Or(container.State.Terminated, container.LastTerminationState.Terminated)
	// A node's reboot ends every container with code 255 and the reason Unknown. That is no failure.
	hasCrashed := ended != nil && ended.ExitCode != 0 && ended.Reason != "Unknown"
	keepsExiting := ended != nil && ended.ExitCode == 0 && container.RestartCount > 0 && !container.Ready
	switch {
	case hasCrashed && container.Ready:
		return exitFinding(Recovered, ended)
	case hasCrashed || keepsExiting:
		return exitFinding(Failing, ended)
	case container.Ready || container.State.Terminated != nil:
		return finding{}
	case waiting == nil:
		return finding{severity: Waiting, cause: "is running and is not ready"}
	case waiting.Reason == "CrashLoopBackOff" || waiting.Reason == "RunContainerError":
		return finding{severity: Failing, cause: "keeps failing (CrashLoopBackOff)"}
	}
	return finding{severity: Waiting, cause: "has not started"}
}

func exitFinding(severity Severity, ended *corev1.ContainerStateTerminated) finding {
	cause := fmt.Sprintf("exited with code %d (%s)", ended.ExitCode, cmp.Or(ended.Reason, "Error"))
	return finding{severity: severity, cause: cause, detail: ended.Message, isOutput: true}
}

// podCondition returns the zero condition if the pod does not report the type.
func podCondition(pod *corev1.Pod, name corev1.PodConditionType) corev1.PodCondition {
	for _, c := range pod.Status.Conditions {
		if c.Type == name {
			return c
		}
	}
	return corev1.PodCondition{}
}
