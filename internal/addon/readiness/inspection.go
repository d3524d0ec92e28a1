package readiness

// This file reads the pods of an object that is not ready, and picks the pod to name.

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pkg/errors"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime"
)

const podPageSize = 500

// inspection is what a read of an object's pods has found. Its zero value is nothing.
type inspection struct {
	object   string
	severity Severity
	// pod and cause are empty if no pod is named.
	pod     string
	cause   string
	message string
}

// wordWithDigit matches times, counts, ports and IDs, which differ each time that the same thing goes wrong.
var wordWithDigit = regexp.MustCompile(`\w*\d\w*`)

func (i inspection) hasSameCause(other inspection) bool {
	isSameText := wordWithDigit.ReplaceAllString(i.message, "") == wordWithDigit.ReplaceAllString(other.message, "")
	return i.object == other.object && i.pod == other.pod && i.cause == other.cause && isSameText
}

// inspectAll returns the worst that it finds. It keeps the earlier words for as long as they are true.
func (c *Checker) inspectAll(ctx context.Context, question PodQuestion, objects []Object, earlier inspection) inspection {
	var worst inspection
	for index, object := range objects {
		found, err := c.inspect(ctx, question, object, earlier.pod)
		// A Job deletes its pods when it fails for their restarts or its deadline.
		hasLostItsPods := found.message == "" && object.Status.Job == JobFailed
		switch {
		case (err != nil || hasLostItsPods) && earlier.object == object.Name:
			found = earlier
		case err != nil:
			// That must not hide what the object says of itself.
			reason := cmp.Or(string(apierrors.ReasonForError(err)), "no answer")
			found = inspection{severity: Recovered, message: fmt.Sprintf("The pods of %s could not be read (%s)", object.Name, reason)}
		case index > 0 && found.pod != "":
			found.message = "In " + object.Name + ", " + found.message
		}
		found.object = object.Name

		if found.severity > worst.severity {
			worst = found
		}
		if worst.severity == Failing {
			break
		}
	}
	if worst.hasSameCause(earlier) {
		return earlier
	}
	return worst
}

func (c *Checker) inspect(ctx context.Context, question PodQuestion, object Object, earlierPod string) (inspection, error) {
	redactor := question.Redactor()
	workload := object.Status.Workload
	if workload != nil && workload.createFailure != "" {
		return cannotCreate(object, redactor.Quote(workload.createFailure)), nil
	}

	var best suspect
	var count int32
	var hasCurrentPod bool
	images := imagesOf(object.Desired)
	err := c.visitPods(ctx, object, func(pod *corev1.Pod) {
		severity := examinePod(pod).severity
		isEarlier := pod.Name == earlierPod
		if severity == Recovered && isEarlier {
			// It is between two crashes.
			severity = Failing
		}
		candidate := suspect{
			pod:       pod,
			severity:  severity,
			isCurrent: object.isCurrent(pod, images),
			isExcused: question.DownNodes.Has(nodeOf(*pod)),
			isEarlier: isEarlier,
		}
		count++
		hasCurrentPod = hasCurrentPod || candidate.isCurrent
		if severity >= Waiting && (best.pod == nil || candidate.outranks(best)) {
			best = candidate
		}
	})
	if err != nil {
		return inspection{}, err
	}

	// An event outlives its cause, so it counts only while pods are missing.
	lacksPods := !hasCurrentPod || workload != nil && count < workload.Pods.Desired
	hasFailingPod := best.severity == Failing && best.isCurrent && !best.isExcused
	reportsInEvents := object.kind() != podKind.Kind && object.kind() != deploymentKind
	if lacksPods && !hasFailingPod && reportsInEvents {
		selector := fields.Set{"involvedObject.uid": string(object.UID), "reason": failedCreateReason}
		events, err := c.events(ctx, object.Desired.GetNamespace(), selector)
		if err != nil {
			return inspection{}, err
		}
		if len(events) > 0 {
			return cannotCreate(object, redactor.Quote(withoutPodName(events[0].Message))), nil
		}
	}
	if best.pod == nil {
		return inspection{}, nil
	}
	return c.describeSuspect(ctx, best, redactor), nil
}

func cannotCreate(object Object, why string) inspection {
	return inspection{severity: Failing, message: fmt.Sprintf("%s cannot create its pods (%s): %s", object.Name, failedCreateReason, why)}
}

// describeSuspect adds the last warning about a pod that reports no error, such as a failed mount or probe.
func (c *Checker) describeSuspect(ctx context.Context, s suspect, redactor Redactor) inspection {
	report := DescribePod(s.pod, redactor)
	if s.severity == Waiting && report.Detail == "" {
		// The pod is worth naming even if its events cannot be read.
		events, _ := c.events(ctx, s.pod.Namespace, fields.Set{"involvedObject.uid": string(s.pod.UID), "type": corev1.EventTypeWarning})
		index := slices.IndexFunc(events, func(event corev1.Event) bool { return event.Reason != "FailedScheduling" })
		if index >= 0 {
			report.Detail = quoteEvent(s.pod, events[index], redactor)
		}
	}
	return inspection{severity: s.severity, pod: report.Pod, cause: report.Cause, message: report.String()}
}

func quoteEvent(pod *corev1.Pod, event corev1.Event, redactor Redactor) string {
	text := event.Reason + ": " + event.Message
	// These come before any container runs. A probe's or a hook's failure has its output.
	isFromSetUp := slices.Contains([]string{"FailedMount", "FailedAttachVolume", "FailedCreatePodSandBox", "NetworkNotReady"}, event.Reason)
	if isFromSetUp {
		return redactor.Quote(text)
	}
	return redactor.quoteOutput(pod, text)
}

// suspect is a pod that does not work.
type suspect struct {
	pod      *corev1.Pod
	severity Severity
	// isCurrent is false for a pod that is known to be from an earlier template.
	isCurrent bool
	isExcused bool
	// isEarlier is true for the pod that was named last time.
	isEarlier bool
}

func (s suspect) outranks(other suspect) bool {
	switch {
	case s.isExcused != other.isExcused:
		return other.isExcused
	case s.isCurrent != other.isCurrent:
		return s.isCurrent
	case s.severity != other.severity:
		return s.severity > other.severity
	case s.isEarlier != other.isEarlier:
		return s.isEarlier
	}
	byAge := s.pod.CreationTimestamp.Compare(other.pod.CreationTimestamp.Time)
	return cmp.Or(byAge, strings.Compare(s.pod.Name, other.pod.Name)) < 0
}

func (o Object) kind() string { return o.Desired.GetKind() }

// isCurrent goes by the images, except for a DaemonSet, whose pods name their template.
func (o Object) isCurrent(pod *corev1.Pod, images []string) bool {
	workload := o.Status.Workload
	if workload == nil {
		return true
	}
	if workload.isDaemonSet() {
		return pod.Labels[templateGenerationLabel] == workload.templateGeneration
	}
	lacksImage := func(image string) bool {
		return !slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return c.Image == image })
	}
	return !slices.ContainsFunc(images, lacksImage)
}

func imagesOf(workload *unstructured.Unstructured) []string {
	found, _, _ := unstructured.NestedFieldNoCopy(workload.Object, "spec", "template", "spec", "containers")
	containers, _ := found.([]any)
	var images []string
	for _, element := range containers {
		container, _ := element.(map[string]any)
		image, _ := container["image"].(string)
		images = append(images, image)
	}
	return images
}

// visitPods lists an object's pods page by page. A Pod is its own pod.
func (c *Checker) visitPods(ctx context.Context, object Object, visit func(*corev1.Pod)) error {
	options := metav1.ListOptions{Limit: podPageSize}
	if object.kind() == podKind.Kind {
		options.FieldSelector = fields.OneTermEqualSelector(metav1.ObjectNameField, object.Desired.GetName()).String()
	} else {
		options.LabelSelector = object.podSelector()
	}

	for {
		page, err := c.core.Pods(object.Desired.GetNamespace()).List(ctx, options)
		if err != nil {
			return errors.Wrapf(err, "listing the pods of %s", object.Name)
		}
		for i := range page.Items {
			if object.hasPod(&page.Items[i]) {
				visit(&page.Items[i])
			}
		}
		if page.Continue == "" {
			return nil
		}
		options.Continue = page.Continue
	}
}

func (o Object) podSelector() string {
	written, hasSelector, _ := unstructured.NestedMap(o.Desired.Object, "spec", "selector")
	if !hasSelector {
		// The API server gives a Job its selector.
		return batchv1.ControllerUidLabel + "=" + string(o.UID)
	}
	var selector metav1.LabelSelector
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector) // The cluster has accepted it.
	return metav1.FormatLabelSelector(&selector)
}

func (o Object) hasPod(pod *corev1.Pod) bool {
	if o.Status.Workload != nil {
		return o.Status.Workload.hasPod(*pod)
	}
	owner := metav1.GetControllerOfNoCopy(pod)
	return pod.UID == o.UID || owner != nil && owner.UID == o.UID
}
