package readiness

// This file says why a DaemonSet is not ready. Kubernetes reports some failures only in events.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const (
	// minEventWait is how long a wait must last before events are read. No cache serves them.
	minEventWait = 10 * time.Second
	// maxEventPoll is the longest time between two reads of events.
	maxEventPoll = time.Minute
)

// Diagnosis is what was found out about a DaemonSet.
type Diagnosis struct {
	// Message is a sentence for users, or empty if nothing was found.
	Message string
	// RetryAfter is set if events should be read again then, since no watch reports them.
	RetryAfter time.Duration
}

// IsUnreadyDaemonSet reports whether DiagnoseFailingPods applies to an object.
func (s Status) IsUnreadyDaemonSet() bool {
	return s.Workload != nil && s.Workload.isDaemonSet() && s.State != Ready
}

// DiagnoseMissingPods says why the pods of a slot's DaemonSet are refused, as they are for a
// missing RuntimeClass. It looks at the first of the objects that lacks pods.
func (c *Checker) DiagnoseMissingPods(ctx context.Context, slot string, objects []Object, now time.Time) (Diagnosis, error) {
	index := slices.IndexFunc(objects, func(object Object) bool {
		return object.Status.Workload != nil && object.Status.Workload.lacksPods
	})
	if index < 0 {
		c.Forget(slot)
		return Diagnosis{}, nil
	}
	daemonSet := objects[index]
	pods := daemonSet.Status.Workload.Pods

	waited := now.Sub(c.startWait(slot, now))
	diagnosis := Diagnosis{RetryAfter: eventPoll(waited)}
	if waited < minEventWait {
		return diagnosis, nil
	}
	messages, err := c.eventMessages(ctx, pods.Namespace, pods.Name, "FailedCreate")
	if len(messages) > 0 {
		diagnosis.Message = fmt.Sprintf("Waiting for %s to make its pods. Its last failure: %s", daemonSet.Name, daemonSet.quote(messages[0]))
	}
	return diagnosis, err
}

// startWait returns since when a slot has waited for pods, which is now for a new wait.
func (c *Checker) startWait(slot string, now time.Time) time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if since, ok := c.lackingPodsSince[slot]; ok {
		return since
	}
	c.lackingPodsSince[slot] = now
	return now
}

// Forget ends a slot's wait for missing pods.
func (c *Checker) Forget(slot string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.lackingPodsSince, slot)
}

// DiagnoseFailingPods says why a DaemonSet's pods fail, if they do. Pods from its earlier
// templates are left out.
func (c *Checker) DiagnoseFailingPods(ctx context.Context, daemonSet Object, pods []Pod, now time.Time) (Diagnosis, error) {
	var failing, starting []Pod
	for _, pod := range pods {
		switch {
		case pod.templateGeneration != daemonSet.Status.Workload.templateGeneration:
		case pod.failure != "":
			failing = append(failing, pod)
		case pod.isStarting:
			starting = append(starting, pod)
		}
	}

	if len(failing) > 0 {
		first := slices.MinFunc(failing, compareByNode)
		return Diagnosis{Message: describeFailure(daemonSet, len(failing), first.node, first.failure)}, nil
	}
	if len(starting) > 0 {
		return c.diagnoseMounts(ctx, daemonSet, slices.MinFunc(starting, compareByAge), now)
	}
	return Diagnosis{}, nil
}

// diagnoseMounts finds out whether the kubelet cannot set up one of a pod's directories on the node.
func (c *Checker) diagnoseMounts(ctx context.Context, daemonSet Object, pod Pod, now time.Time) (Diagnosis, error) {
	waited := now.Sub(pod.created)
	diagnosis := Diagnosis{RetryAfter: eventPoll(waited)}
	if waited < minEventWait {
		return diagnosis, nil
	}
	messages, err := c.eventMessages(ctx, pod.namespace, pod.name, "FailedMount")
	for _, message := range messages {
		if strings.Contains(message, "mkdir") || strings.Contains(message, "hostPath") {
			diagnosis.Message = describeFailure(daemonSet, 1, pod.node, message)
			break
		}
	}
	return diagnosis, err
}

func describeFailure(daemonSet Object, failingPods int, node, failure string) string {
	desired := daemonSet.Status.Workload.Pods.Desired
	return fmt.Sprintf("%s fails on %d of %d nodes. On %s: %s", daemonSet.Name, failingPods, desired, node, failure)
}

func compareByNode(a, b Pod) int { return cmp.Compare(a.node, b.node) }

// compareByAge puts the oldest pod first.
func compareByAge(a, b Pod) int { return cmp.Or(a.created.Compare(b.created), compareByNode(a, b)) }

// eventPoll returns the time until events are read again, which grows with the wait.
func eventPoll(waited time.Duration) time.Duration {
	return min(max(waited, minEventWait), maxEventPoll)
}

// eventMessages returns the messages of an object's events of one reason, newest first.
func (c *Checker) eventMessages(ctx context.Context, namespace, name, reason string) ([]string, error) {
	selector := fields.Set{"involvedObject.name": name, "reason": reason}.String()
	events, err := c.core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: 100})
	if err != nil {
		return nil, errors.Wrapf(err, "reading the events of %s/%s", namespace, name)
	}

	slices.SortFunc(events.Items, func(a, b corev1.Event) int { return b.LastTimestamp.Compare(a.LastTimestamp.Time) })
	var messages []string
	for _, event := range events.Items {
		messages = append(messages, event.Message)
	}
	return messages, nil
}
