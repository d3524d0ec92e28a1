package apply

// This file keeps a node that was down already from holding a DaemonSet up.

import (
	"context"

	"github.com/pkg/errors"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
)

// daemonSetState is what is kept of a DaemonSet besides its pod counts.
type daemonSetState struct {
	observed, onDelete bool
	available          int
}

func observeDaemonSet(object *unstructured.Unstructured) *daemonSetState {
	return &daemonSetState{observed: isObserved(object), onDelete: updatesOnDelete(object), available: int(integerAt(object, "status", "numberAvailable"))}
}

// isReadyButForDownNodes reports whether a DaemonSet lacks only pods on the
// request's DownNodes. If so, it adds those nodes to excused.
func (p *pass) isReadyButForDownNodes(ctx context.Context, i *item, excused sets.Set[string]) (bool, error) {
	state, desired := i.seen.daemonSet, int(i.seen.workload.Desired)
	good := state.available
	if !state.onDelete {
		good = min(good, int(i.seen.workload.UpToDate))
	}
	// The counts rule most cases out without a request.
	if !state.observed || len(p.request.DownNodes) == 0 || desired-good > len(p.request.DownNodes) {
		return false, nil
	}
	pods, err := p.podsOf(ctx, i)
	if err != nil {
		return false, err
	}
	up, down := sets.New[string](), sets.New[string]()
	for _, pod := range pods {
		isCurrent := state.onDelete || pod.Labels[templateGenerationLabel] == i.seen.template
		switch node := nodeOf(pod); {
		case p.request.DownNodes.Has(node):
			down.Insert(node)
		case isCurrent && isPodReady(pod):
			up.Insert(node)
		default:
			return false, nil
		}
	}
	if len(up)+len(down) < desired || state.available < len(up) {
		return false, nil
	}
	excused.Insert(down.UnsortedList()...)
	return true, nil
}

func (p *pass) podsOf(ctx context.Context, i *item) ([]corev1.Pod, error) {
	var daemonSet appsv1.DaemonSet
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(i.desired.Object, &daemonSet); err != nil {
		return nil, nil //nolint:nilerr // The cluster refuses such a DaemonSet, and says why.
	}
	list, err := p.cluster.core.Pods(i.key.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(daemonSet.Spec.Selector)})
	if err != nil {
		return nil, errors.Wrapf(err, "listing the pods of %s", i.key)
	}
	return filter(list.Items, func(pod corev1.Pod) bool {
		owner := metav1.GetControllerOfNoCopy(&pod)
		return owner != nil && owner.UID == i.seen.uid
	}), nil
}

// nodeOf returns the node that a DaemonSet's pod is for, even before it is scheduled.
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
