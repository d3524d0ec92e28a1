// Package pods finds the pods that have crashed or restarted since a baseline. It is pure, and
// reads no timestamp: the clocks of nodes cannot be compared with the hub's.
package pods

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const hashBytes = 4

type hash = [hashBytes]byte

func hashOf(text string) hash {
	sum := sha256.Sum256([]byte(text))
	return hash(sum[:hashBytes])
}

// nodeHash tells a node from a replacement of the same name.
func nodeHash(node *corev1.Node) hash {
	return hashOf(node.Name + "/" + string(node.UID))
}

func containerKey(pod *corev1.Pod, container string) string {
	sum := hashOf(string(pod.UID) + "/" + container)
	return hex.EncodeToString(sum[:])
}

// NewBaseline records the nodes that are Ready and not excused, and the restarts so far.
func NewBaseline(pods []corev1.Pod, nodes []*corev1.Node, excusedNodes []string, now time.Time) *v1alpha1.RestartBaseline {
	baseline := &v1alpha1.RestartBaseline{TakenAt: metav1.NewTime(now).Rfc3339Copy()}
	for _, node := range nodes {
		hasRoom := len(baseline.Nodes) < v1alpha1.MaxBaselineNodes*hashBytes
		if hasRoom && isReady(node) && !slices.Contains(excusedNodes, node.Name) {
			sum := nodeHash(node)
			baseline.Nodes = append(baseline.Nodes, sum[:]...)
		}
	}

	counts := map[string]int32{}
	for i := range pods {
		pod := &pods[i]
		for _, container := range containersOf(pod) {
			ends := countEnds(container)
			if ends > 0 {
				counts[containerKey(pod, container.Name)] = ends
			}
		}
	}

	// The lowest counts are left out, so that otherRestarts hides as little as it can.
	highestFirst := slices.SortedFunc(maps.Keys(counts), func(a, b string) int { return cmp.Compare(counts[b], counts[a]) })
	for _, key := range highestFirst[min(len(counts), v1alpha1.MaxBaselineContainers):] {
		baseline.OtherRestarts = max(baseline.OtherRestarts, counts[key])
		delete(counts, key)
	}
	baseline.Restarts = counts
	return baseline
}

// watchedNodes names the nodes that are in the baseline, and still exist.
func watchedNodes(baseline *v1alpha1.RestartBaseline, nodes []*corev1.Node) sets.Set[string] {
	known := sets.New[hash]()
	for rest := baseline.Nodes; len(rest) >= hashBytes; rest = rest[hashBytes:] {
		known.Insert(hash(rest))
	}
	watched := sets.New[string]()
	for _, node := range nodes {
		if known.Has(nodeHash(node)) {
			watched.Insert(node.Name)
		}
	}
	return watched
}

func isReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
}
