package repair

// This file cordons and taints the incident's Node.

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

func (a *actuator) Cordon(ctx context.Context) error {
	changed, err := a.patchNode(ctx, "cordon the Node", func(node *corev1.Node) {
		isCordonedByOthers := node.Spec.Unschedulable && !metav1.HasAnnotation(node.ObjectMeta, v1alpha1.CordonedAnnotation)
		if isCordonedByOthers {
			return
		}
		node.Spec.Unschedulable = true
		metav1.SetMetaDataAnnotation(&node.ObjectMeta, v1alpha1.CordonedAnnotation, a.incident.Name)
	})
	if changed {
		a.recordAction(ctx, "Cordoned", "Cordoned the Node")
	}
	return err
}

func (a *actuator) Lift(ctx context.Context) error {
	changed, err := a.patchNode(ctx, "uncordon the Node", func(node *corev1.Node) {
		removeOutOfServiceTaint(node)
		if metav1.HasAnnotation(node.ObjectMeta, v1alpha1.CordonedAnnotation) {
			node.Spec.Unschedulable = false
			delete(node.Annotations, v1alpha1.CordonedAnnotation)
		}
	})
	if changed {
		a.recordAction(ctx, "Uncordoned", "Lifted the cordon")
	}
	return err
}

func (a *actuator) Fence(ctx context.Context, fenced bool) error {
	if a.incident.Spec.NodeName == "" {
		return nil
	}
	change := removeOutOfServiceTaint
	if fenced {
		change = addOutOfServiceTaint
	}
	changed, err := a.patchNode(ctx, "change the Node's taints", change)
	if changed && fenced {
		a.recordAction(ctx, "OutOfService", "The host is off, so its Node has the out-of-service taint")
	}
	return err
}

// addOutOfServiceTaint leaves a Node alone that has the taint from anybody.
func addOutOfServiceTaint(node *corev1.Node) {
	outOfService := steps.OutOfServiceTaint()
	hasTaint := slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.MatchTaint(&outOfService) })
	if !hasTaint {
		node.Spec.Taints = append(node.Spec.Taints, outOfService)
	}
}

// removeOutOfServiceTaint removes only Fleetwright's own taint.
func removeOutOfServiceTaint(node *corev1.Node) {
	node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, steps.IsOutOfServiceTaint)
}

// patchNode reads the Node, changes it, and patches it under optimistic lock. It reports whether
// it wrote anything. A Node that is gone is no error.
func (a *actuator) patchNode(ctx context.Context, action string, change func(*corev1.Node)) (bool, error) {
	workload, err := a.workload.client()
	if err != nil {
		return false, err
	}
	node := &corev1.Node{}
	if err := workload.Get(ctx, client.ObjectKey{Name: a.incident.Spec.NodeName}, node); err != nil {
		return false, a.workload.failure(action, client.IgnoreNotFound(err))
	}

	changed := node.DeepCopy()
	change(changed)
	if equality.Semantic.DeepEqual(node, changed) {
		return false, nil
	}
	if err := workload.Patch(ctx, changed, reconcile.OptimisticPatch(node)); err != nil {
		return false, a.workload.failure(action, client.IgnoreNotFound(err))
	}
	return true, nil
}
