package readiness

// This file keeps a node that was already down from holding a workload up.

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
)

// lacksOnlyPodsOn reports whether a workload lacks only pods on nodes that are down. If so,
// it returns the nodes of those pods.
func (c *Checker) lacksOnlyPodsOn(ctx context.Context, object Object, downNodes sets.Set[string]) ([]string, bool, error) {
	workload := object.Status.Workload
	if !workload.mayLackOnlyPodsOn(len(downNodes)) {
		return nil, false, nil
	}
	pods, err := c.podsOf(ctx, object)
	if err != nil {
		return nil, false, err
	}

	mustBeUpToDate := workload.isDaemonSet() && !workload.updatesOnDelete
	var working int
	var excused []string
	for _, pod := range pods {
		node := nodeOf(pod)
		isOutdated := mustBeUpToDate && pod.Labels[templateGenerationLabel] != workload.templateGeneration
		switch {
		case downNodes.Has(node):
			excused = append(excused, node)
		case isOutdated || !isPodReady(pod):
			return nil, false, nil
		default:
			working++
		}
	}

	// A DaemonSet has nothing to do on the other nodes. Any other workload without a working pod is down.
	works := working > 0 || workload.isDaemonSet()
	hasAllPods := working+len(excused) == int(workload.Pods.Desired)
	if !works || !hasAllPods || workload.available < working {
		return nil, false, nil
	}
	return excused, true, nil
}

// mayLackOnlyPodsOn goes by the workload's counts, which rule most cases out without a request.
func (w *Workload) mayLackOnlyPodsOn(downNodes int) bool {
	if !w.isObserved || downNodes == 0 {
		return false
	}
	outdated := int(w.Pods.Desired - w.Pods.UpToDate)
	if w.updatesOnDelete {
		outdated = 0
	}
	if w.isDaemonSet() {
		unavailable := int(w.Pods.Desired) - w.available
		return max(outdated, unavailable) <= downNodes
	}
	return outdated <= 0
}
