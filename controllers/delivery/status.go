package delivery

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

const (
	eventAction = "Deliver"
	// maxEventsPerPass keeps a large prune from flooding the hub.
	maxEventsPerPass = 10
)

// reportedState returns what the status says of the current generation, if it says anything.
func (p *pass) reportedState() (condition.State, bool) {
	return condition.Get(p.clusterAddon.Status.Conditions, p.clusterAddon.Generation)
}

// report writes the status, or returns for how long it has put that off.
func (p *pass) report(ctx context.Context, result outcome) (time.Duration, error) {
	// A report of failing pods stands until the pods have been listed again.
	reported, _ := p.reportedState()
	wouldHideFailingPods := result.Provisional && reported.Reason == v1alpha1.PodsFailingReason
	if result.Phase == 0 || wouldHideFailingPods {
		return 0, nil
	}

	state := p.setStatus(result)
	if equality.Semantic.DeepEqual(&p.stored.Status, &p.clusterAddon.Status) {
		return 0, nil
	}
	if delay := p.statusDelay(result); delay > 0 {
		return delay, nil
	}
	return 0, p.writeStatus(ctx, state)
}

func (p *pass) writeStatus(ctx context.Context, state condition.State) error {
	r := p.reconciler
	release, err := r.statusWrites.acquire(ctx, p.request.Namespace)
	if err != nil {
		return err
	}
	defer release()

	// The writer tells a new reason by the stored conditions.
	p.clusterAddon.Status.Conditions = slices.Clone(p.stored.Status.Conditions)
	writer := reconcile.StatusWriter{Client: r.Client, Events: r.Events, Action: eventAction}
	err = writer.Write(ctx, reconcile.StatusUpdate{
		Before:     p.stored,
		Object:     p.clusterAddon,
		Conditions: &p.clusterAddon.Status.Conditions,
		State:      state,
	})
	if err == nil {
		r.paces.set(p.request, pace{writtenAt: r.Clock.Now()})
	}
	return err
}

// setStatus fills the status in, and returns what its conditions say.
func (p *pass) setStatus(result outcome) condition.State {
	status := &p.clusterAddon.Status
	status.ObservedGeneration = p.clusterAddon.Generation
	status.WaitingFor = result.WaitingFor
	status.PendingInputs = p.pending
	if p.runsPods != nil {
		status.RunsPods = *p.runsPods
	}
	p.setReleaseStatus(result)
	p.setNodeStatus()
	p.setInventoryStatus(result)
	p.setWorkloadStatus(result)
	p.setRevisionStatus(result)
	p.setPruneAt(result)
	p.setLastSeen()

	state := withRetained(result.State, status)
	state.Set(&status.Conditions, p.clusterAddon.Generation)
	return state
}

// setReleaseStatus keeps the last word on a release until the slot holds something else.
func (p *pass) setReleaseStatus(result outcome) {
	if p.release != nil || result.Applied || result.OnlyRetainedRemain {
		p.clusterAddon.Status.Release = p.release
	}
}

// setNodeStatus keeps the log of unhealthy nodes during a change, even if this pass did not see the Nodes.
func (p *pass) setNodeStatus() {
	status := &p.clusterAddon.Status
	status.Nodes = p.nodes
	if p.nodes != nil || p.clusterAddon.Spec.Change == nil {
		status.Sickness = p.sickness
	}
}

// setInventoryStatus copies what a pass found in the cluster. A pass that did not read the
// inventory leaves these fields as they are.
func (p *pass) setInventoryStatus(result outcome) {
	status := &p.clusterAddon.Status
	if !result.ContestedAt.IsZero() {
		status.ContestedAt = new(metav1.NewMicroTime(result.ContestedAt))
	}
	// A chart can ask for a confirmation before the inventory is read.
	if result.Loaded || result.Phase == condition.Stalled {
		status.AwaitedConfirmation = result.AwaitedConfirmation
	}
	if !result.Loaded {
		return
	}

	status.ContestedAt = nil
	status.ServerID = p.link.Connection.Identity()
	status.Retained = result.Retained[:min(len(result.Retained), v1alpha1.MaxRetainedObjects)]
	status.RetainedCount = int32(len(result.Retained)) //nolint:gosec // They fit in one Secret.
	status.ExcusedNodes = result.ExcusedNodes[:min(len(result.ExcusedNodes), v1alpha1.MaxExcusedNodes)]
}

func (p *pass) setWorkloadStatus(result outcome) {
	status := &p.clusterAddon.Status
	switch {
	case result.Objects > 0:
		status.Workloads = result.Workloads
		status.Agent = p.agent
	case result.Phase != condition.Progressing:
		// The cluster was not looked at, and may not be for a long time.
		status.Workloads = nil
		status.Agent = nil
	}
}

// setRevisionStatus says which revision the cluster holds, and whether it holds parts of another.
func (p *pass) setRevisionStatus(result outcome) {
	spec := &p.clusterAddon.Spec
	status := &p.clusterAddon.Status
	if result.Applied {
		status.AppliedRevision = spec.Revision
		status.Objects = result.Objects
	}

	isReady := result.Phase == condition.Ready
	switch {
	case result.Complete || isReady:
		status.PendingRevision = ""
	case (result.Touched || result.Applied) && spec.Removal == nil:
		status.PendingRevision = spec.Revision
	}

	switch {
	case spec.Removal == nil:
		status.CompletedRemoval = nil
	case result.OnlyRetainedRemain:
		status.CompletedRemoval = &spec.Removal.DecidedAt
		status.AppliedRevision = ""
		status.Objects = 0
	}
}

// setPruneAt keeps the time of a deletion for as long as the change is watched.
func (p *pass) setPruneAt(result outcome) {
	status := &p.clusterAddon.Status
	isCalledOff := result.Phase == condition.Ready && status.PruneAt != nil && status.PruneAt.After(p.reconciler.Clock.Now())
	switch {
	case !result.PruneAt.IsZero():
		status.PruneAt = new(metav1.NewTime(result.PruneAt).Rfc3339Copy())
	case isCalledOff || p.clusterAddon.Spec.Change == nil:
		status.PruneAt = nil
	}
}

func (p *pass) setLastSeen() {
	status := &p.clusterAddon.Status
	switch {
	case p.link.Connection != nil:
		status.LastSeen = nil
	case !p.link.LastSeen.IsZero():
		status.LastSeen = new(metav1.NewTime(p.link.LastSeen).Rfc3339Copy())
	}
}

// withRetained names the retained objects in the message of a slot that is Ready.
func withRetained(state condition.State, status *v1alpha1.ClusterAddonStatus) condition.State {
	if state.Phase != condition.Ready || len(status.Retained) == 0 {
		return state
	}
	return state.Phase.Because(state.Reason, "%s. %s", state.Message, status.DescribeRetained())
}

// recordEvents logs and counts all notices, and sends the first few as events.
func (p *pass) recordEvents(ctx context.Context, notices []apply.Notice) {
	for i, notice := range notices {
		ctrl.LoggerFrom(ctx).Info(notice.Message, "reason", notice.Reason)
		if notice.IsDriftRepair {
			p.reconciler.Counters.DriftRepairs.WithLabelValues(p.clusterAddon.Spec.Addon.Kind).Inc()
		}
		if i >= maxEventsPerPass {
			continue
		}
		severity := corev1.EventTypeNormal
		if notice.Warning {
			severity = corev1.EventTypeWarning
		}
		p.reconciler.Events.Eventf(p.clusterAddon, &notice.Object, severity, notice.Reason, eventAction, "%s", condition.Clip(notice.Message))
	}
}
