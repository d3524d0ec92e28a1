package readiness

// This file lists the pods of a workload that is known only by name.

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// ListPods returns the pods of a DaemonSet, a Deployment, a StatefulSet or a Job, in two
// requests. Pods from earlier templates are among them. Only the workload's kind, namespace
// and name are used. If it does not exist, apierrors.IsNotFound accepts the error.
func ListPods(ctx context.Context, clients kubernetes.Interface, workload v1alpha1.WorkloadStatus) ([]corev1.Pod, error) {
	owner, selector, err := readSelector(ctx, clients, workload)
	if err != nil {
		return nil, errors.Wrapf(err, "reading %s %s/%s", workload.Kind, workload.Namespace, workload.Name)
	}
	options := metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(selector)}
	list, err := clients.CoreV1().Pods(workload.Namespace).List(ctx, options)
	if err != nil {
		return nil, errors.Wrapf(err, "listing the pods of %s %s/%s", workload.Kind, workload.Namespace, workload.Name)
	}
	live := &Workload{Pods: workload, uid: owner.GetUID()}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !live.hasPod(pod) }), nil
}

// ListBarePods returns the Pods that a slot has delivered itself, without a workload.
func ListBarePods(ctx context.Context, clients kubernetes.Interface, slot string) ([]corev1.Pod, error) {
	// The API server's cache is fresh enough, and spares etcd a scan of every pod.
	options := metav1.ListOptions{LabelSelector: v1alpha1.ManagedLabel + "=true," + v1alpha1.SlotLabel + "=" + slot, ResourceVersion: "0"}
	list, err := clients.CoreV1().Pods(metav1.NamespaceAll).List(ctx, options)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return metav1.GetControllerOfNoCopy(&pod) != nil }), nil
}

func readSelector(ctx context.Context, clients kubernetes.Interface, workload v1alpha1.WorkloadStatus) (metav1.Object, *metav1.LabelSelector, error) {
	switch workload.Kind {
	case daemonSetKind:
		live, err := clients.AppsV1().DaemonSets(workload.Namespace).Get(ctx, workload.Name, metav1.GetOptions{})
		if err != nil {
			return nil, nil, err
		}
		return live, live.Spec.Selector, nil
	case deploymentKind:
		live, err := clients.AppsV1().Deployments(workload.Namespace).Get(ctx, workload.Name, metav1.GetOptions{})
		if err != nil {
			return nil, nil, err
		}
		return live, live.Spec.Selector, nil
	case statefulSetKind:
		live, err := clients.AppsV1().StatefulSets(workload.Namespace).Get(ctx, workload.Name, metav1.GetOptions{})
		if err != nil {
			return nil, nil, err
		}
		return live, live.Spec.Selector, nil
	case jobKind.Kind:
		live, err := clients.BatchV1().Jobs(workload.Namespace).Get(ctx, workload.Name, metav1.GetOptions{})
		if err != nil {
			return nil, nil, err
		}
		return live, live.Spec.Selector, nil
	}
	return nil, nil, errors.New("this kind has no pods")
}
