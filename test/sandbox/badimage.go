package sandbox

import (
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// HarmfulImage is the part of an image's name that makes BreakNodes fail its node.
const HarmfulImage = "breaks-nodes"

// BreakNodes stands in for a bad network plugin until ctx ends. A node is NotReady for as long as it
// runs a pod with a HarmfulImage, and the pod stays ready. A request that fails is made again in the
// next round.
func BreakNodes(ctx context.Context, workload client.Client) {
	broken := sets.New[string]()
	wait.UntilWithContext(ctx, func(ctx context.Context) {
		harmed, err := nodesWithHarmfulPods(ctx, workload)
		if err != nil {
			return
		}
		for node := range harmed.Difference(broken) {
			if err := testenv.FailNode(ctx, workload, node); err == nil {
				broken.Insert(node)
			}
		}
		for node := range broken.Difference(harmed) {
			if err := testenv.RecoverNode(ctx, workload, node); err == nil {
				broken.Delete(node)
			}
		}
	}, 250*time.Millisecond)
}

func nodesWithHarmfulPods(ctx context.Context, workload client.Client) (sets.Set[string], error) {
	var pods corev1.PodList
	if err := workload.List(ctx, &pods); err != nil {
		return nil, err
	}

	isHarmful := func(container corev1.Container) bool { return strings.Contains(container.Image, HarmfulImage) }
	nodes := sets.New[string]()
	for _, pod := range pods.Items {
		if pod.Status.Phase == corev1.PodRunning && slices.ContainsFunc(pod.Spec.Containers, isHarmful) {
			nodes.Insert(pod.Spec.NodeName)
		}
	}
	return nodes, nil
}
