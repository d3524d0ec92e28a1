package apply

// This file finds the failures that Kubernetes reports only in events.

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// eventPatience is how long a wait must last before events are read. No cache serves them.
const eventPatience = 10 * time.Second

// eventsAfterWait returns the messages of an object's events of one reason, newest
// first, once a wait has lasted. It asks for another pass, since no watch will.
func (p *pass) eventsAfterWait(ctx context.Context, since time.Time, namespace, name, reason string) ([]string, error) {
	waited := p.now().Sub(since)
	if p.retryAfter(min(max(waited, eventPatience), time.Minute)); waited < eventPatience {
		return nil, nil
	}
	selector := fields.Set{"involvedObject.name": name, "reason": reason}.String()
	events, err := p.cluster.core.Events(namespace).List(ctx, metav1.ListOptions{FieldSelector: selector, Limit: 100})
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

// withMountFailure returns the pod if the kubelet cannot set up one of its
// directories on the node.
func (p *pass) withMountFailure(ctx context.Context, pod podState) ([]podState, error) {
	messages, err := p.eventsAfterWait(ctx, pod.created, pod.namespace, pod.name, "FailedMount")
	for _, message := range messages {
		if strings.Contains(message, "mkdir") || strings.Contains(message, "hostPath") {
			pod.trouble = message
			return []podState{pod}, nil
		}
	}
	return nil, err
}

// explainMissingPods says why a DaemonSet's pods are refused, as for a RuntimeClass
// that is missing.
func (p *pass) explainMissingPods(ctx context.Context) error {
	at := slices.IndexFunc(p.items, func(i *item) bool { return i.seen != nil && i.seen.lacksPods })
	if at < 0 || p.result.Reason != v1alpha1.ObjectsNotReadyReason {
		p.cluster.lackingSince.Delete(p.Name)
		return nil
	}
	stored, _ := p.cluster.lackingSince.LoadOrStore(p.Name, p.now())
	since, _ := stored.(time.Time)
	i := p.items[at]
	messages, err := p.eventsAfterWait(ctx, since, i.key.Namespace, i.key.Name, "FailedCreate")
	if len(messages) > 0 {
		p.result.State = p.result.Phase.Because(p.result.Reason, "Waiting for %s to make its pods. Its last failure: %s", i.key, p.quote(i, messages[0]))
	}
	return err
}
