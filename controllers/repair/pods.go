package repair

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/oversight"
	"github.com/fleetwright/fleetwright/internal/remedy"
	"github.com/fleetwright/fleetwright/internal/selection"
	"github.com/fleetwright/fleetwright/remote"
)

// unfinishedPods leaves out static pods too, which no API can end.
func (w *world) unfinishedPods(ctx context.Context) ([]*corev1.Pod, error) {
	workload, err := w.workloadClient()
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	err = workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": w.incident.Spec.NodeName})
	if err != nil {
		return nil, w.inWorkload("list the node's pods", err)
	}
	return slices.DeleteFunc(oversight.Pointers(pods.Items), func(pod *corev1.Pod) bool {
		return pod.Status.Phase == corev1.PodSucceeded || pod.Status.Phase == corev1.PodFailed || metav1.HasAnnotation(pod.ObjectMeta, corev1.MirrorPodAnnotationKey)
	}), nil
}

// asks reports whether a pod has Cluster API's drain label with this value.
func asks(pod *corev1.Pod, behaviour string) bool {
	return strings.EqualFold(pod.Labels[clusterv1.PodDrainLabel], behaviour)
}

func (w *world) Pods(ctx context.Context, selector *metav1.LabelSelector) (names []string, err error) {
	if w.listed, err = w.unfinishedPods(ctx); err != nil {
		return nil, err
	}
	w.listed = slices.DeleteFunc(w.listed, func(pod *corev1.Pod) bool {
		// No kubelet is there to say that it has ended.
		if pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(w.Clock.Now()) && !w.finding.IsReady() {
			return true
		} else if selector != nil {
			return !selection.Matches(selector, pod.Labels)
		}
		owner := metav1.GetControllerOfNoCopy(pod)
		return owner != nil && owner.Kind == "DaemonSet" || asks(pod, "skip")
	})
	for _, pod := range w.listed {
		names = append(names, pod.Namespace+"/"+pod.Name)
	}
	return names, nil
}

// Evict works on the pods that Pods has just found.
func (w *world) Evict(ctx context.Context) (blocked string, _ error) {
	for _, pod := range w.listed {
		if pod.DeletionTimestamp != nil || asks(pod, "wait-completed") {
			continue
		}
		err := w.Workload.Evict(ctx, pod)
		switch {
		case remote.IsLinkError(err):
			return "", w.inWorkload("evict a pod", err)
		case err != nil && !apierrors.IsNotFound(err) && !apierrors.IsConflict(err) && blocked == "":
			blocked = fmt.Sprintf("Pod %s/%s blocks the drain: %s", pod.Namespace, pod.Name, refusal(err))
		}
	}
	return blocked, nil
}

// refusal prefers the cause, which names the disruption budget.
func refusal(err error) string {
	if cause, found := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); found {
		return cause.Message
	}
	return remote.Explain(err)
}

func (w *world) IsVacated(ctx context.Context) (bool, error) {
	pods, err := w.unfinishedPods(ctx)
	if err != nil || slices.ContainsFunc(pods, isFreedByFence) {
		return false, err
	}
	workload, err := w.workloadClient()
	if err != nil {
		return false, err
	}
	var attachments storagev1.VolumeAttachmentList
	err = workload.List(ctx, &attachments)
	if err != nil {
		return false, w.inWorkload("list the volume attachments", err)
	}
	return !slices.ContainsFunc(attachments.Items, func(a storagev1.VolumeAttachment) bool { return a.Spec.NodeName == w.incident.Spec.NodeName }), nil
}

func isFreedByFence(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.Tolerations, func(t corev1.Toleration) bool { return t.ToleratesTaint(klog.Background(), new(remedy.Fence()), false) })
}
