package repair

// This file finds the pods on the incident's Node.

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/remediation/drain"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// Pods names the pods that a Drain or a WaitForPods waits for.
func (a *actuator) Pods(ctx context.Context, selector *metav1.LabelSelector) ([]string, error) {
	a.drainInputs = nil
	if selector != nil {
		return a.selectedPods(ctx, selector)
	}
	return a.podsToDrain(ctx)
}

func (a *actuator) selectedPods(ctx context.Context, selector *metav1.LabelSelector) ([]string, error) {
	pods, err := a.unfinishedPods(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, pod := range pods {
		// On a Node that is not Ready, there may be no kubelet to say that the pod has ended.
		isPastGracePeriod := pod.DeletionTimestamp != nil && pod.DeletionTimestamp.Time.Before(a.hub.Clock.Now())
		isAbandoned := isPastGracePeriod && !a.finding.IsReady()
		if !isAbandoned && selection.Matches(selector, pod.Labels) {
			names = append(names, pod.Namespace+"/"+pod.Name)
		}
	}
	return names, nil
}

func (a *actuator) IsVacated(ctx context.Context) (bool, error) {
	pods, err := a.unfinishedPods(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(pods, isEvictedByOutOfServiceTaint) {
		return false, nil
	}

	workload, err := a.workload.client()
	if err != nil {
		return false, err
	}
	var attachments storagev1.VolumeAttachmentList
	if err := workload.List(ctx, &attachments); err != nil {
		return false, a.workload.failure("list the volume attachments", err)
	}
	hasVolumes := slices.ContainsFunc(attachments.Items, func(attachment storagev1.VolumeAttachment) bool {
		return attachment.Spec.NodeName == a.incident.Spec.NodeName
	})
	return !hasVolumes, nil
}

func isEvictedByOutOfServiceTaint(pod *corev1.Pod) bool {
	outOfService := steps.OutOfServiceTaint()
	return !slices.ContainsFunc(pod.Spec.Tolerations, func(toleration corev1.Toleration) bool {
		return toleration.ToleratesTaint(klog.Background(), &outOfService, false)
	})
}

// unfinishedPods leaves out static pods too, which no API can end.
func (a *actuator) unfinishedPods(ctx context.Context) ([]*corev1.Pod, error) {
	pods, err := a.podsOnNode(ctx)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(pods, func(pod *corev1.Pod) bool { return drain.IsFinished(pod) || drain.IsStatic(pod) }), nil
}

func (a *actuator) podsOnNode(ctx context.Context) ([]*corev1.Pod, error) {
	workload, err := a.workload.client()
	if err != nil {
		return nil, err
	}
	var pods corev1.PodList
	if err := workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": a.incident.Spec.NodeName}); err != nil {
		return nil, a.workload.failure("list the node's pods", err)
	}
	return state.Pointers(pods.Items), nil
}
