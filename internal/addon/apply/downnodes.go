package apply

// This file keeps a node that was down already from holding a workload up.

import (
	"context"
	"strings"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// rolloutState is what is kept of a workload besides its pod counts.
type rolloutState struct {
	observed, onDelete bool
	available          int
}

func observeRollout(workload *unstructured.Unstructured) *rolloutState {
	available := max(integerAt(workload, "status", "numberAvailable"), integerAt(workload, "status", "availableReplicas"))
	return &rolloutState{observed: isObserved(workload), onDelete: updatesOnDelete(workload), available: int(available)}
}

// isReadyButForDownNodes reports whether a workload lacks only pods on the
// request's DownNodes. If so, it adds those nodes to excused.
func (p *pass) isReadyButForDownNodes(ctx context.Context, i *item, excused sets.Set[string]) (bool, error) {
	if !p.mayLackOnlyDownNodes(i) {
		return false, nil
	}
	pods, err := p.podsOf(ctx, i)
	if err != nil {
		return false, err
	}
	state, isDaemonSet := i.seen.rollout, i.key.Kind == "DaemonSet"
	var up int
	var down []string
	for _, pod := range pods {
		isOutdated := isDaemonSet && !state.onDelete && pod.Labels[templateGenerationLabel] != i.seen.template
		switch node := nodeOf(pod); {
		case p.request.DownNodes.Has(node):
			down = append(down, node)
		case isOutdated || !isPodReady(pod):
			return false, nil
		default:
			up++
		}
	}
	// A DaemonSet has nothing to do on the other nodes. Any other workload with no pod up is down.
	works := up > 0 || isDaemonSet
	if !works || up+len(down) != int(i.seen.workload.Desired) || state.available < up {
		return false, nil
	}
	excused.Insert(down...)
	return true, nil
}

// mayLackOnlyDownNodes goes by the counts, which rule most cases out without a request.
func (p *pass) mayLackOnlyDownNodes(i *item) bool {
	state, pods := i.seen.rollout, i.seen.workload
	outdated := int(pods.Desired - pods.UpToDate)
	if state.onDelete {
		outdated = 0
	}
	switch {
	case !state.observed || len(p.request.DownNodes) == 0:
		return false
	case i.key.Kind == "DaemonSet":
		return max(outdated, int(pods.Desired)-state.available) <= len(p.request.DownNodes)
	}
	return outdated <= 0
}

// podsOf leaves out the pods that a Deployment has already replaced.
func (p *pass) podsOf(ctx context.Context, i *item) ([]corev1.Pod, error) {
	var selector metav1.LabelSelector
	written, _, _ := unstructured.NestedMap(i.desired.Object, "spec", "selector")
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector); err != nil {
		return nil, nil //nolint:nilerr // The cluster refuses such a workload, and says why.
	}
	list, err := p.cluster.core.Pods(i.key.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&selector)})
	if err != nil {
		return nil, errors.Wrapf(err, "listing the pods of %s", i.key)
	}
	return filter(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(&pod)
		if owner != nil && i.key.Kind == "Deployment" {
			isReplaced := pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
			return owner.Kind == "ReplicaSet" && strings.HasPrefix(owner.Name, i.key.Name+"-") && !isReplaced
		}
		return owner != nil && owner.UID == i.seen.uid
	}), nil
}

// nodeOf returns a pod's node. A DaemonSet's pod names it even before it is scheduled.
func nodeOf(pod corev1.Pod) string {
	affinity := pod.Spec.Affinity
	if pod.Spec.NodeName != "" || affinity == nil || affinity.NodeAffinity == nil || affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return pod.Spec.NodeName
	}
	for _, term := range affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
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
