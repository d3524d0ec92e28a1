package collector

// This file cuts down what the collector caches, which is most of its memory.

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/lru"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

var recentTexts = lru.New(1024)

// shared returns one copy of a text that most nodes have in common.
func shared(text string) string {
	found, _ := recentTexts.Get(text)
	if first, seen := found.(string); seen {
		return first
	}
	recentTexts.Add(text, text)
	return text
}

func trimConfig(object any) (any, error) {
	if config, ok := object.(*v1alpha1.NodeMetricsConfig); ok {
		config.ManagedFields = nil
		for _, q := range []quantity{inletTemp, deltaP} {
			if source := q.in(config); source != nil {
				source.TLS.CABundle = shared(source.TLS.CABundle)
			}
		}
	}
	return object, nil
}

func trimNode(memoryKey string) toolscache.TransformFunc {
	return func(object any) (any, error) {
		node, ok := object.(*corev1.Node)
		if !ok {
			return object, nil
		}
		trimmed := &corev1.Node{ObjectMeta: metav1.ObjectMeta{
			Name: node.Name, UID: node.UID, ResourceVersion: node.ResourceVersion, CreationTimestamp: node.CreationTimestamp,
			Labels: make(map[string]string, len(node.Labels)),
		}}
		for key, value := range node.Labels {
			trimmed.Labels[shared(key)] = shared(value)
		}
		if memory, has := node.Annotations[memoryKey]; has {
			trimmed.Annotations = map[string]string{memoryKey: memory}
		}
		trimmed.Status.NodeInfo.BootID = node.Status.NodeInfo.BootID
		for _, condition := range node.Status.Conditions {
			if slices.Contains([]corev1.NodeConditionType{corev1.NodeReady, v1alpha1.GPUFaultCondition, v1alpha1.InletOverheatCondition}, condition.Type) {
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
			Namespace: pod.Namespace, Name: pod.Name, ResourceVersion: pod.ResourceVersion, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp,
		},
		Spec: corev1.PodSpec{NodeName: pod.Spec.NodeName}, Status: corev1.PodStatus{Phase: pod.Status.Phase, PodIP: pod.Status.PodIP},
	}, nil
}

// trimSecret keeps nothing of the namespace's other Secrets but their names.
func trimSecret(object any) (any, error) {
	secret, ok := object.(*corev1.Secret)
	if !ok {
		return object, nil
	}
	return &corev1.Secret{
		ObjectMeta: metav1.ObjectMeta{Namespace: secret.Namespace, Name: secret.Name, ResourceVersion: secret.ResourceVersion},
		Data: map[string][]byte{
			corev1.BasicAuthUsernameKey: secret.Data[corev1.BasicAuthUsernameKey], corev1.BasicAuthPasswordKey: secret.Data[corev1.BasicAuthPasswordKey],
		},
	}, nil
}
