package apply

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// judge sums the items up: the worst problem, else the first that is not ready.
func (p *pass) judge(ctx context.Context) error {
	result := &p.result
	problems := slices.Clone(p.request.Problems)
	var waits []condition.State
	var ready, desired int32
	applied, excused := true, sets.New[string]()
	for _, i := range p.items {
		if i.problem != nil {
			problems = append(problems, *i.problem)
			result.Retry = result.Retry || i.problem.Reason != v1alpha1.FieldContestedReason
		}
		recorded := p.inventory.entries[i.key]
		applied = applied && recorded.Digest == i.digest && !recorded.Pending
		if i.seen == nil {
			if i.job == jobFailed {
				problems = append(problems, condition.Stalled.Because(v1alpha1.ObjectFailedReason, "%s has failed, and has deleted itself since: change it to run it again", i.key))
			}
			continue
		}
		if pods := i.seen.workload; pods != nil {
			ready, desired = ready+pods.Ready, desired+pods.Desired
			if len(result.Workloads) < v1alpha1.MaxWorkloadStatuses {
				result.Workloads = append(result.Workloads, *pods)
			}
		}
		isReady, err := p.isReady(ctx, i, excused)
		switch {
		case err != nil:
			return err
		case i.seen.failed():
			problems = append(problems, condition.Stalled.Because(v1alpha1.ObjectFailedReason, "%s has failed: %s", i.key, p.progressOf(i)))
		case !isReady:
			waits = append(waits, condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason, "Waiting for %s to be ready: %s", i.key, p.progressOf(i)))
		}
	}
	result.Applied, result.ExcusedNodes = applied, sets.List(excused)
	result.Objects = int32(len(p.items)) //nolint:gosec // An add-on has a few thousand objects at most.
	switch all := slices.Concat(problems, waits); {
	case len(all) > 0:
		result.State = slices.MinFunc(all, func(a, b condition.State) int { return int(a.Phase - b.Phase) })
		if len(all) > 1 {
			result.State = result.Phase.Because(result.Reason, "%s (and %d more)", result.Message, len(all)-1)
		}
	case len(result.Workloads) > 0:
		result.State = condition.Ready.Because(v1alpha1.ReadyReason, "All objects are applied, and %d of %d pods are ready", ready, desired)
	default:
		result.State = condition.Ready.Because(v1alpha1.ReadyReason, "All objects are applied and ready")
	}
	if len(excused) > 0 {
		result.State = result.Phase.Because(result.Reason, "%s. Nodes that were down already are excused: %s", result.Message, strings.Join(result.ExcusedNodes, ", "))
	}
	return nil
}

// isReady adds, to an object's own status, what takes other objects to tell.
func (p *pass) isReady(ctx context.Context, i *item, excused sets.Set[string]) (bool, error) {
	switch {
	case i.seen.ready():
		return true, nil
	case i.seen.terminating():
		return false, nil
	case i.seen.rollout != nil:
		return p.isReadyButForDownNodes(ctx, i, excused)
	case i.seen.unboundClass != "":
		return p.waitsForFirstConsumer(ctx, i.seen.unboundClass)
	}
	return false, nil
}

// progressOf says why an object is not ready. For Kubernetes' workloads that is only counts.
func (p *pass) progressOf(i *item) string {
	isStuckUpdate := i.key.Kind == "DaemonSet" && i.seen.workload != nil && i.seen.workload.UpToDate < i.seen.workload.Desired
	if isStuckUpdate && len(p.request.DownNodes) > 0 {
		return i.seen.progress + ". Pods on nodes that are down, such as " + sets.List(p.request.DownNodes)[0] + ", count against its maxUnavailable"
	}
	if i.seen.workload != nil {
		return i.seen.progress
	}
	return p.quote(i, i.seen.progress)
}
