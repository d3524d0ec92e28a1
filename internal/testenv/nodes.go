package testenv

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// FailedLabel keeps the simulated kubelet from making a Node or a pod ready again.
const FailedLabel = "sandbox.fleetwright.dev/failed"

// MergePatch returns a JSON merge patch, formatted as by fmt.Sprintf.
func MergePatch(format string, args ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, args...))
}

// FailNode turns a Node NotReady, and keeps it so.
func FailNode(ctx context.Context, workload client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := workload.Patch(ctx, node, MergePatch(`{"metadata":{"labels":{%q:"true"}}}`, FailedLabel)); err != nil {
		return err
	}
	return SetNodeCondition(ctx, workload, name, corev1.NodeCondition{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionFalse,
		Reason:             "KubeletNotReady",
		Message:            "Failed on request",
		LastTransitionTime: metav1.Now(),
	})
}

// RecoverNode undoes FailNode.
func RecoverNode(ctx context.Context, workload client.Client, name string) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	if err := workload.Patch(ctx, node, MergePatch(`{"metadata":{"labels":{%q:null}}}`, FailedLabel)); err != nil {
		return err
	}
	return SetNodeCondition(ctx, workload, name, corev1.NodeCondition{
		Type:               corev1.NodeReady,
		Status:             corev1.ConditionTrue,
		Reason:             "KubeletReady",
		LastTransitionTime: metav1.Now(),
	})
}

// SetNodeCondition writes one condition of a Node, and leaves its other conditions.
func SetNodeCondition(ctx context.Context, workload client.Client, name string, condition corev1.NodeCondition) error {
	node := &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := client.StrategicMergeFrom(node.DeepCopy())
	condition.LastHeartbeatTime = metav1.Now()
	node.Status.Conditions = []corev1.NodeCondition{condition}
	return workload.Status().Patch(ctx, node, patch)
}

// FailPods turns the pods on a Node unready and keeps them so, as if its kubelet had died.
func FailPods(ctx context.Context, workload client.Client, node string) error {
	var pods corev1.PodList
	if err := workload.List(ctx, &pods, client.MatchingFields{"spec.nodeName": node}); err != nil {
		return err
	}
	for i := range pods.Items {
		if err := FailPod(ctx, workload, &pods.Items[i]); err != nil {
			return err
		}
	}
	return nil
}

// FailPod turns a pod unready, and keeps it so.
func FailPod(ctx context.Context, workload client.Client, pod *corev1.Pod) error {
	const unready = `{"metadata":{"labels":{"` + FailedLabel + `":"true"}},"status":{"conditions":[{"type":"Ready","status":"False"}]}}`
	return workload.Status().Patch(ctx, pod, client.RawPatch(types.StrategicMergePatchType, []byte(unready)))
}
