package readiness

// This file reads the failures that Kubernetes reports only in events.

import (
	"context"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
)

const failedCreateReason = "FailedCreate"

// refusedPod matches the name of a refused pod, which is another at each attempt.
var refusedPod = regexp.MustCompile(`\b(pods|Pod) "[^"]*" is`)

// withoutPodName keeps of a FailedCreate message what is the same for each attempt.
func withoutPodName(message string) string {
	return refusedPod.ReplaceAllString(strings.TrimPrefix(message, "Error creating: "), "the pod is")
}

// events returns the matching events, newest first.
func (c *Checker) events(ctx context.Context, namespace string, selector fields.Set) ([]corev1.Event, error) {
	list, err := c.core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector.String(), Limit: 100})
	if err != nil {
		return nil, errors.Wrapf(err, "reading the events in namespace %s", namespace)
	}
	for i, event := range list.Items {
		list.Items[i].Message = strings.TrimPrefix(event.Message, "(combined from similar events): ")
	}
	slices.SortFunc(list.Items, func(a, b corev1.Event) int { return lastSeen(b).Compare(lastSeen(a)) })
	return list.Items, nil
}

func lastSeen(event corev1.Event) time.Time {
	if event.LastTimestamp.IsZero() {
		return event.EventTime.Time
	}
	return event.LastTimestamp.Time
}
