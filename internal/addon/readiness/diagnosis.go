package readiness

// This file says why a DaemonSet whose pods are watched is not ready.

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/fields"
)

const (
	// minEventWait is how long a wait must last before events are read. No cache serves them.
	minEventWait = 10 * time.Second
	// maxEventPoll is the longest time between two reads of events.
	maxEventPoll = time.Minute
)

// Diagnosis is what was found out about pods.
type Diagnosis struct {
	// Message is a sentence for users, or empty if nothing was found.
	Message string
	// RetryAfter is set if the cluster should be read again then, since no watch will tell.
	RetryAfter time.Duration
}

// IsUnreadyDaemonSet reports whether DiagnoseFailingPods applies to an object.
func (s Status) IsUnreadyDaemonSet() bool {
	return s.Workload != nil && s.Workload.isDaemonSet() && s.State != Ready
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
		return Diagnosis{Message: describeFailure(daemonSet, len(failing), first, first.failure)}, nil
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
	events, err := c.events(ctx, pod.namespace, fields.Set{"involvedObject.name": pod.name, "reason": "FailedMount"})
	for _, event := range events {
		if strings.Contains(event.Message, "mkdir") || strings.Contains(event.Message, "hostPath") {
			diagnosis.Message = describeFailure(daemonSet, 1, pod, event.Message)
			break
		}
	}
	return diagnosis, err
}

func describeFailure(daemonSet Object, failingPods int, pod Pod, failure string) string {
	desired := daemonSet.Status.Workload.Pods.Desired
	return fmt.Sprintf("%s fails on %d of %d nodes. On %s, in Pod %s (image %s): %s",
		daemonSet.Name, failingPods, desired, pod.node, pod.name, pod.image, failure)
}

func compareByNode(a, b Pod) int { return cmp.Compare(a.node, b.node) }

// compareByAge puts the oldest pod first.
func compareByAge(a, b Pod) int { return cmp.Or(a.created.Compare(b.created), compareByNode(a, b)) }

// eventPoll returns the time until events are read again, which grows with the wait.
func eventPoll(waited time.Duration) time.Duration {
	return min(max(waited, minEventWait), maxEventPoll)
}
