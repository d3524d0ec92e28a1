package repair

// This file keeps the manager from disrupting the Node on which it runs.

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/steps"
)

// ownManager is the manager that runs this controller.
type ownManager struct {
	// nodeName is empty if the manager runs on no Node.
	nodeName string
	resign   func()
}

// StepAside never stops the only manager, since no manager would be left to finish the repair.
func (a *actuator) StepAside(ctx context.Context) error {
	isOwnNode, err := a.isOwnNode(ctx)
	if err != nil || !isOwnNode {
		return err
	}
	hasOtherReplica, err := a.hasReadyReplicaElsewhere(ctx)
	if err != nil {
		return err
	}
	if !hasOtherReplica {
		return steps.Failure{
			Reason:  v1alpha1.ManagerOnNodeReason,
			Message: "The manager runs on this node, and no replica is ready on another: start one there",
		}
	}

	const message = "The manager runs on this node, and is giving way to another replica"
	a.recordAction(ctx, "Resigned", message)
	a.manager.resign()
	return steps.Failure{Reason: v1alpha1.ManagerOnNodeReason, Message: message}
}

// isOwnNode reports whether the incident's Node has the name of the manager's Node, and its cluster is the hub itself.
func (a *actuator) isOwnNode(ctx context.Context) (bool, error) {
	if a.manager.nodeName == "" || a.manager.nodeName != a.incident.Spec.NodeName {
		return false, nil
	}
	hubSystem, err := reconcile.GetNamespace(ctx, a.hub.Client, metav1.NamespaceSystem)
	if err != nil {
		return false, err
	}
	connection := a.workload.connection
	return connection != nil && connection.Identity() == hubSystem.UID, nil
}

func (a *actuator) hasReadyReplicaElsewhere(ctx context.Context) (bool, error) {
	workload, err := a.workload.client()
	if err != nil {
		return false, err
	}
	var replicas corev1.PodList
	err = workload.List(ctx, &replicas, client.InNamespace(a.hub.ManagerNamespace), client.MatchingLabels{"app.kubernetes.io/name": "fleetwright"})
	if err != nil {
		return false, a.workload.failure("list the manager's pods", err)
	}
	return slices.ContainsFunc(replicas.Items, func(pod corev1.Pod) bool {
		return pod.Spec.NodeName != a.manager.nodeName && isReady(&pod)
	}), nil
}

func isReady(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && slices.ContainsFunc(pod.Status.Conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue
	})
}
