package sandbox

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// HarmfulImage is the part of an image's name that makes BreakNodes fail its node.
const HarmfulImage = "breaks-nodes"

// BreakNodes stands in for a bad network plugin until ctx ends: a node is NotReady
// for as long as it runs a pod with a HarmfulImage, and the pod stays ready.
func BreakNodes(ctx context.Context, workload client.Client) {
	broken := map[string]bool{}
	for ticks := time.Tick(250 * time.Millisecond); ctx.Err() == nil; <-ticks {
		var pods corev1.PodList
		if workload.List(ctx, &pods) != nil {
			continue
		}
		harmed := map[string]bool{}
		for _, pod := range pods.Items {
			if pod.Status.Phase == corev1.PodRunning && slices.ContainsFunc(pod.Spec.Containers, func(c corev1.Container) bool { return strings.Contains(c.Image, HarmfulImage) }) {
				harmed[pod.Spec.NodeName] = true
			}
		}
		for node := range harmed {
			broken[node] = broken[node] || testenv.FailNode(ctx, workload, node) == nil
		}
		for node, is := range broken {
			broken[node] = is && (harmed[node] || testenv.RecoverNode(ctx, workload, node) != nil)
		}
	}
}
