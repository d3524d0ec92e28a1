package collector

// This file cuts down what the collector caches, which is most of its memory.

import (
	"slices"
	"unique"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// intern returns a shared copy of a string that most nodes have in common.
func intern(text string) string {
	return unique.Make(text).Value()
}

func trimConfig(object any) (any, error) {
	config, ok := object.(*v1alpha1.NodeMetricsConfig)
	if !ok {
		return object, nil
	}

	config.ManagedFields = nil
	for _, q := range quantities {
		source := sourceOf(config, q)
		if source != nil {
			source.TLS.CABundle = intern(source.TLS.CABundle)
		}
	}
	return config, nil
}

// trimNode keeps a Node's labels, its boot ID, the annotation memoryKey and the conditions that collectors read.
func trimNode(memoryKey string) toolscache.TransformFunc {
	keptConditions := []corev1.NodeConditionType{corev1.NodeReady, v1alpha1.GPUFaultCondition, v1alpha1.InletOverheatCondition}
	return func(object any) (any, error) {
		node, ok := object.(*corev1.Node)
		if !ok {
			return object, nil
		}

		trimmed := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name:              node.Name,
			UID:               node.UID,
			ResourceVersion:   node.ResourceVersion,
			CreationTimestamp: node.CreationTimestamp,
			Labels:            make(map[string]string, len(node.Labels)),
		}}
		for key, value := range node.Labels {
			trimmed.Labels[intern(key)] = intern(value)
		}
		if memory, ok := node.Annotations[memoryKey]; ok {
			trimmed.Annotations = map[string]string{memoryKey: memory}
		}

		trimmed.Status.NodeInfo.BootID = node.Status.NodeInfo.BootID
		for _, condition := range node.Status.Conditions {
			if slices.Contains(keptConditions, condition.Type) {
				condition.LastHeartbeatTime = metav1.Time{}
				trimmed.Status.Conditions = append(trimmed.Status.Conditions, condition)
			}
		}
		return trimmed, nil
	}
}

func trimPod(object any) (any, error) {
	pod, ok := object.(*corev1.Pod)
	if !ok {
		return object, nil
	}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:         pod.Namespace,
			Name:              pod.Name,
			ResourceVersion:   pod.ResourceVersion,
			CreationTimestamp: pod.CreationTimestamp,
			DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec:   corev1.PodSpec{NodeName: pod.Spec.NodeName},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP},
	}, nil
}

// trimSecret keeps only the user name and password, so the namespace's other Secrets leave only their names.
func trimSecret(object any) (any, error) {
	secret, ok := object.(*corev1.Secret)
	if !ok {
		return object, nil
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, ResourceVersion: secret.ResourceVersion},
		Data: map[string][]byte{
			corev1.BasicAuthUsernameKey: secret.Data[corev1.BasicAuthUsernameKey],
			corev1.BasicAuthPasswordKey: secret.Data[corev1.BasicAuthPasswordKey],
		},
	}, nil
}
