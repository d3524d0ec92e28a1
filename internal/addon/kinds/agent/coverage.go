package agent

import (
	"slices"
	"strings"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// recordCoverage records which of a DaemonSet's nodes its pod cannot run on,
// and counts the nodes on which the pod certainly can run.
func (l *layout) recordCoverage(daemonSet string, pod *corev1.PodSpec, nodes []*corev1.Node) {
	affinity := nodeaffinity.GetRequiredNodeAffinity(&corev1.Pod{Spec: *pod})
	for _, node := range nodes {
		matches, _ := affinity.Match(node)
		taints := untoleratedTaints(pod, node)
		permanent := slices.IndexFunc(taints, isPermanent)
		switch {
		case !matches:
			l.noteUncovered(node, "The pod's nodeSelector or affinity excludes it")
		case permanent >= 0:
			l.noteUncovered(node, "The pod does not tolerate "+taints[permanent].ToString())
		case len(taints) == 0:
			l.minPods[daemonSet]++
		}
	}
}

// untoleratedTaints returns the taints that keep a pod off a node.
func untoleratedTaints(pod *corev1.PodSpec, node *corev1.Node) []corev1.Taint {
	var taints []corev1.Taint
	for _, taint := range node.Spec.Taints {
		tolerated := slices.ContainsFunc(pod.Tolerations, func(toleration corev1.Toleration) bool {
			return toleration.ToleratesTaint(logr.Discard(), &taint, true)
		})
		if !tolerated && taint.Effect != corev1.TaintEffectPreferNoSchedule {
			taints = append(taints, taint)
		}
	}
	return taints
}

// temporaryTaintPrefixes match the taints that a node has while it starts, is unhealthy
// or is being removed. Such taints do not point to a mistake in the agent's settings.
var temporaryTaintPrefixes = []string{
	"node.kubernetes.io/",
	"node.cloudprovider.kubernetes.io/",
	"node.cluster.x-k8s.io/",
	"ToBeDeletedByClusterAutoscaler",
	"karpenter.sh/",
}

func isPermanent(taint corev1.Taint) bool {
	return !slices.ContainsFunc(temporaryTaintPrefixes, func(prefix string) bool { return strings.HasPrefix(taint.Key, prefix) })
}

func (l *layout) noteUncovered(node *corev1.Node, cause string) {
	l.uncovered.Count++
	if len(l.uncovered.Nodes) < v1alpha1.MaxUncoveredNodes {
		l.uncovered.Nodes = append(l.uncovered.Nodes, v1alpha1.UncoveredNode{Name: node.Name, Cause: cause})
	}
}
