package repair

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
	"github.com/fleetwright/fleetwright/remote"
)

func (p *pass) workloadClient() (client.Client, error) {
	if p.cutOff != nil {
		return nil, p.cutOff
	}
	if p.Workload == nil {
		return nil, steps.Failure{Reason: v1alpha1.ClusterUnreachableReason, Message: "The cluster is not connected"}
	}
	return p.Workload.Client()
}

// inWorkload turns a failed request to the cluster into something that the incident shows.
func (p *pass) inWorkload(doing string, err error) error {
	if err == nil {
		return nil
	} else if apierrors.IsConflict(err) {
		return steps.ErrStale
	}
	failure := steps.Failure{Reason: v1alpha1.StepFailingReason, Message: fmt.Sprintf("Cannot %s: %s", doing, remote.Explain(err))}
	if remote.IsLinkError(err) {
		p.cutOff = failure
	}
	return failure
}

// changeNode patches the live Node under optimistic lock, if it exists and the change is one.
func (w *world) changeNode(ctx context.Context, doing string, change func(*corev1.Node)) (changed bool, _ error) {
	workload, err := w.workloadClient()
	if err != nil {
		return false, err
	}
	node := &corev1.Node{}
	if err := workload.Get(ctx, client.ObjectKey{Name: w.incident.Spec.NodeName}, node); err != nil {
		return false, w.inWorkload(doing, client.IgnoreNotFound(err))
	}
	before, patch := node.DeepCopy(), reconcile.OptimisticPatch(node)
	change(node)
	if equality.Semantic.DeepEqual(before, node) {
		return false, nil
	}
	err = workload.Patch(ctx, node, patch)
	return err == nil, w.inWorkload(doing, client.IgnoreNotFound(err))
}

func (w *world) Cordon(ctx context.Context) error {
	changed, err := w.changeNode(ctx, "cordon the Node", func(node *corev1.Node) {
		if !node.Spec.Unschedulable || metav1.HasAnnotation(node.ObjectMeta, v1alpha1.CordonedAnnotation) {
			node.Spec.Unschedulable = true
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.CordonedAnnotation, w.incident.Name)
		}
	})
	if changed {
		w.did(ctx, "Cordoned", "Cordoned the Node")
	}
	return err
}

func (w *world) Lift(ctx context.Context) error {
	changed, err := w.changeNode(ctx, "uncordon the Node", func(node *corev1.Node) {
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, steps.IsFence)
		if metav1.HasAnnotation(node.ObjectMeta, v1alpha1.CordonedAnnotation) {
			node.Spec.Unschedulable = false
			delete(node.Annotations, v1alpha1.CordonedAnnotation)
		}
	})
	if changed {
		w.did(ctx, "Uncordoned", "Lifted the cordon")
	}
	return err
}

func (w *world) Fence(ctx context.Context, fenced bool) error {
	if w.incident.Spec.NodeName == "" {
		return nil
	}
	changed, err := w.changeNode(ctx, "change the Node's taints", func(node *corev1.Node) {
		if fence := steps.Fence(); !fenced {
			node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, steps.IsFence)
		} else if !slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&fence) }) {
			node.Spec.Taints = append(node.Spec.Taints, fence)
		}
	})
	if changed && fenced {
		w.did(ctx, "OutOfService", "The host is off, so its Node has the out-of-service taint")
	}
	return err
}

// StepAside never takes away the only manager: none would be left to finish the repair.
func (w *world) StepAside(ctx context.Context) error {
	if w.NodeName == "" || w.NodeName != w.incident.Spec.NodeName {
		return nil
	}
	system, err := reconcile.GetNamespace(ctx, w.Client, metav1.NamespaceSystem)
	if err != nil || w.Workload == nil || system.UID != w.Workload.Identity() {
		return err
	}
	workload, err := w.workloadClient()
	if err != nil {
		return err
	}
	var managers corev1.PodList
	err = workload.List(ctx, &managers, client.InNamespace(w.ManagerNamespace), client.MatchingLabels{"app.kubernetes.io/name": "fleetwright"})
	if err != nil {
		return w.inWorkload("list the manager's pods", err)
	}
	waiting := "The manager runs on this node, and no replica is ready on another: start one there"
	if slices.ContainsFunc(managers.Items, func(pod corev1.Pod) bool { return pod.Spec.NodeName != w.NodeName && isReady(&pod) }) {
		waiting = "The manager runs on this node, and is giving way to another replica"
		w.did(ctx, "Resigned", waiting)
		w.Resign()
	}
	return steps.Failure{Reason: v1alpha1.ManagerOnNodeReason, Message: waiting}
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
	})
}
