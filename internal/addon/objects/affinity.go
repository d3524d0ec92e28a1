package objects

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// RequireNodes restricts a pod to the nodes that meet a requirement, in addition to the affinity that it has.
func RequireNodes(pod *corev1.PodSpec, requirement corev1.NodeSelectorRequirement) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.NodeAffinity = cmp.Or(pod.Affinity.NodeAffinity, &corev1.NodeAffinity{})
	affinity := pod.Affinity.NodeAffinity
	required := cmp.Or(affinity.RequiredDuringSchedulingIgnoredDuringExecution, &corev1.NodeSelector{})
	affinity.RequiredDuringSchedulingIgnoredDuringExecution = required

	if len(required.NodeSelectorTerms) == 0 {
		required.NodeSelectorTerms = []corev1.NodeSelectorTerm{{
			MatchExpressions: []corev1.NodeSelectorRequirement{requirement},
		}}
		return
	}

	for i := range required.NodeSelectorTerms {
		term := &required.NodeSelectorTerms[i]
		// An empty term matches no node, and adding the requirement would make it match some.
		isEmpty := len(term.MatchExpressions)+len(term.MatchFields) == 0
		if !isEmpty {
			term.MatchExpressions = append(term.MatchExpressions, requirement)
		}
	}
}

// AvoidWindows keeps a pod off Windows nodes. A node without the label kubernetes.io/os still qualifies.
func AvoidWindows(pod *corev1.PodSpec) {
	RequireNodes(pod, corev1.NodeSelectorRequirement{
		Key:      corev1.LabelOSStable,
		Operator: corev1.NodeSelectorOpNotIn,
		Values:   []string{"windows"},
	})
}

// ExcludeNodes keeps a pod from being scheduled to a node that has another pod with these
// labels. The other pod counts in any namespace, and even while it terminates.
func ExcludeNodes(pod *corev1.PodSpec, labels map[string]string) {
	pod.Affinity = cmp.Or(pod.Affinity, &corev1.Affinity{})
	pod.Affinity.PodAntiAffinity = cmp.Or(pod.Affinity.PodAntiAffinity, &corev1.PodAntiAffinity{})
	anti := pod.Affinity.PodAntiAffinity
	anti.RequiredDuringSchedulingIgnoredDuringExecution = append(anti.RequiredDuringSchedulingIgnoredDuringExecution, corev1.PodAffinityTerm{
		LabelSelector:     &metav1.LabelSelector{MatchLabels: labels},
		NamespaceSelector: &metav1.LabelSelector{},
		TopologyKey:       corev1.LabelHostname,
	})
}
