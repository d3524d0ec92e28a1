package agent

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// cover notes which of a DaemonSet's nodes its pod cannot run on, and how many
// it surely can.
func (l *layout) cover(daemonSet string, pod *corev1.PodSpec, nodes []*corev1.Node) {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *pod})
	for _, node := range nodes {
		taints := untolerated(pod, node)
		lasting := slices.IndexFunc(taints, isLasting)
		switch matches, _ := affinity.Match(node); {
		case !matches:
			l.noteUncovered(node, "The pod's nodeSelector or affinity excludes it")
		case lasting >= 0:
			l.noteUncovered(node, "The pod does not tolerate "+taints[lasting].ToString())
		case len(taints) == 0:
			l.minPods[daemonSet]++
		}
	}
}

func untolerated(pod *corev1.PodSpec, node *corev1.Node) []corev1.Taint {
	return slices.DeleteFunc(slices.Clone(node.Spec.Taints), func(taint corev1.Taint) bool {
		return taint.Effect == corev1.TaintEffectPreferNoSchedule || slices.ContainsFunc(pod.Tolerations, func(toleration corev1.Toleration) bool {
			return toleration.ToleratesTaint(logr.Discard(), &taint, true)
		})
	})
}

// isLasting is false for the taints that come and go with a node's condition, its
// start or its end. They say nothing of the agent's settings.
func isLasting(taint corev1.Taint) bool {
	return !slices.ContainsFunc([]string{
		"node.kubernetes.io/", "node.cloudprovider.kubernetes.io/", "node.cluster.x-k8s.io/", "ToBeDeletedByClusterAutoscaler", "karpenter.sh/",
	}, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}

func (l *layout) noteUncovered(node *corev1.Node, cause string) {
	if l.uncovered.Count++; len(l.uncovered.Nodes) < v1alpha1.MaxUncoveredNodes {
		l.uncovered.Nodes = append(l.uncovered.Nodes, v1alpha1.UncoveredNode{Name: node.Name, Cause: cause})
	}
}
