package apply

// This file sums the objects up in the result. Package readiness judges each object.

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// summary collects what is known of the objects.
type summary struct {
	problems []problem
	// waits are for the objects that are applied and not yet ready.
	waits        []problem
	excusedNodes sets.Set[string]
	readyPods    int32
	desiredPods  int32
}

// summarize sets the result's state to the worst problem, or else to the first object that is not ready.
func (p *pass) summarize(ctx context.Context) error {
	s := &summary{excusedNodes: sets.New[string]()}
	for _, state := range p.request.Problems {
		s.problems = append(s.problems, problem{State: state})
	}

	isAllApplied := true
	for _, i := range p.items {
		recorded := p.inventory.entries[i.key]
		if recorded.Digest != i.digest || recorded.Pending {
			isAllApplied = false
		}
		if i.problem != nil {
			s.problems = append(s.problems, *i.problem)
			// A repair that is put off has asked for a pass at its own time.
			p.result.Retry = p.result.Retry || i.problem.cause != causeRepairBackoff
		}
		if err := p.addReadiness(ctx, s, i); err != nil {
			return err
		}
	}

	p.result.Applied = isAllApplied
	p.result.Objects = int32(len(p.items)) //nolint:gosec // An add-on has a few thousand objects at most.
	p.result.ExcusedNodes = sets.List(s.excusedNodes)
	p.setState(s)
	return nil
}

func (p *pass) addReadiness(ctx context.Context, s *summary, i *item) error {
	if i.observed == nil {
		if i.job == readiness.JobFailed {
			state := condition.Stalled.Because(v1alpha1.ObjectFailedReason,
				"%s has failed, and has deleted itself since: change it to run it again", i.key)
			s.problems = append(s.problems, problem{State: state})
		}
		return nil
	}

	workload := i.observed.status.Workload
	if workload != nil {
		s.readyPods += workload.Pods.Ready
		s.desiredPods += workload.Pods.Desired
		if len(p.result.Workloads) < v1alpha1.MaxWorkloadStatuses {
			p.result.Workloads = append(p.result.Workloads, workload.Pods)
		}
	}

	verdict, err := p.cluster.readiness.Check(ctx, p.readinessObject(i), p.request.DownNodes)
	if err != nil {
		return err
	}
	s.excusedNodes.Insert(verdict.ExcusedNodes...)
	p.result.Retry = p.result.Retry || verdict.Retry
	switch verdict.State {
	case readiness.Ready:
	case readiness.Failed:
		state := condition.Stalled.Because(v1alpha1.ObjectFailedReason, "%s has failed: %s", i.key, verdict.Message)
		s.problems = append(s.problems, problem{State: state})
	case readiness.InProgress, readiness.Terminating:
		state := condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason, "Waiting for %s to be ready: %s", i.key, verdict.Message)
		s.waits = append(s.waits, problem{State: state, cause: causeNotReady})
	}
	return nil
}

// readinessObject describes an item that exists in the cluster to package readiness.
func (p *pass) readinessObject(i *item) readiness.Object {
	return readiness.Object{
		Name:         i.key.String(),
		Desired:      i.desired,
		Status:       i.observed.status,
		Confidential: p.isConfidential(i),
	}
}

func (p *pass) setState(s *summary) {
	all := slices.Concat(s.problems, s.waits)
	var state condition.State
	switch {
	case len(all) > 0:
		worst := slices.MinFunc(all, func(a, b problem) int { return cmp.Compare(a.Phase, b.Phase) })
		p.waitsForObjects = worst.cause == causeNotReady
		state = worst.State
	case len(p.result.Workloads) > 0:
		state = condition.Ready.Because(v1alpha1.ReadyReason, "All objects are applied, and %d of %d pods are ready", s.readyPods, s.desiredPods)
	default:
		state = condition.Ready.Because(v1alpha1.ReadyReason, "All objects are applied and ready")
	}

	if len(all) > 1 {
		state = state.Phase.Because(state.Reason, "%s (and %d more)", state.Message, len(all)-1)
	}
	if len(s.excusedNodes) > 0 {
		nodes := strings.Join(p.result.ExcusedNodes, ", ")
		state = state.Phase.Because(state.Reason, "%s. Nodes that were down already are excused: %s", state.Message, nodes)
	}
	p.result.State = state
}
