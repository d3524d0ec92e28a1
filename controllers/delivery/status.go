package delivery

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/apply"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// maxEventsPerPass keeps a large prune from flooding the hub.
const maxEventsPerPass = 10

func (p *pass) writeStatus(ctx context.Context, result outcome) error {
	reported, _ := condition.Get(p.clusterAddon.Status.Conditions, p.clusterAddon.Generation)
	if result.Phase == 0 || result.Provisional && reported.Reason == v1alpha1.PodsFailingReason {
		return nil
	}
	before := p.clusterAddon.DeepCopy()
	status := &p.clusterAddon.Status
	status.WaitingFor = waitingFor(result)
	status.ObservedGeneration, status.Nodes = p.clusterAddon.Generation, p.nodes
	if p.nodes != nil || p.clusterAddon.Spec.Change == nil {
		status.Sickness = p.sickness
	}
	p.noteInventory(result)
	if result.Objects > 0 {
		status.Workloads, status.Agent = result.Workloads, p.agent
	} else if result.Phase != condition.Progressing {
		// The cluster was not looked at, and may not be for long.
		status.Workloads, status.Agent = nil, nil
	}
	p.noteRevision(result)
	if p.link.Connection != nil {
		status.LastSeen = nil
	} else if !p.link.LastSeen.IsZero() {
		status.LastSeen = new(metav1.NewTime(p.link.LastSeen).Rfc3339Copy())
	}
	writer := reconcile.StatusWriter{Client: p.Client, Events: p.Events, Action: "Deliver"}
	return writer.Write(ctx, reconcile.StatusUpdate{
		Before:     before,
		Object:     p.clusterAddon,
		Conditions: &status.Conditions,
		State:      withRetained(result.State, status),
	})
}

// waitingFor tells rollout, in a typed field, what a pass waits for.
func waitingFor(result outcome) v1alpha1.DeliveryWait {
	switch result.Reason {
	case v1alpha1.ConnectingReason:
		return v1alpha1.WaitingForFirstConnection
	case v1alpha1.WaitingForControlPlaneReason:
		return v1alpha1.WaitingForControlPlane
	case v1alpha1.ClusterUnreachableReason, v1alpha1.CredentialsRejectedReason, v1alpha1.NodesStaleReason,
		v1alpha1.KubeconfigMissingReason, v1alpha1.KubeconfigRefusedReason:
		return v1alpha1.WaitingForCluster
	case v1alpha1.OwnedElsewhereReason:
		return v1alpha1.WaitingForOwnership
	case v1alpha1.ClusterAheadReason:
		return v1alpha1.WaitingForCatchUp
	case v1alpha1.WaitingForConfirmationReason:
		return v1alpha1.WaitingForPruneConfirmation
	}
	return ""
}

// noteInventory copies what a pass found in the cluster. A pass that did not get that far leaves it as it is.
func (p *pass) noteInventory(result outcome) {
	status := &p.clusterAddon.Status
	if !result.ContestedAt.IsZero() {
		status.ContestedAt = new(metav1.NewMicroTime(result.ContestedAt))
	}
	if !result.Loaded {
		return
	}
	status.ContestedAt, status.ServerID = nil, p.link.Connection.Identity()
	status.AwaitedConfirmation = result.AwaitedConfirmation
	status.Retained = result.Retained[:min(len(result.Retained), v1alpha1.MaxRetainedObjects)]
	status.RetainedCount = int32(len(result.Retained)) //nolint:gosec // They fit in one Secret.
	status.ExcusedNodes = result.ExcusedNodes[:min(len(result.ExcusedNodes), v1alpha1.MaxExcusedNodes)]
}

// noteRevision says which revision the cluster holds, and whether it holds parts of another.
func (p *pass) noteRevision(result outcome) {
	spec, status := &p.clusterAddon.Spec, &p.clusterAddon.Status
	if result.Applied {
		status.AppliedRevision, status.Objects = spec.Revision, result.Objects
	}
	isUnfinished := result.Touched || result.Applied && result.Phase != condition.Ready
	switch {
	case result.Complete || result.Phase == condition.Ready:
		status.PendingRevision = ""
	case isUnfinished && spec.Removal == nil:
		status.PendingRevision = spec.Revision
	}
	switch {
	case spec.Removal == nil:
		status.CompletedRemoval = nil
	case result.Reason == v1alpha1.RetainedReason:
		status.CompletedRemoval = &spec.Removal.DecidedAt
		status.AppliedRevision, status.Objects = "", 0
	}
}

// withRetained names the retained objects in the message of a slot that is Ready.
func withRetained(state condition.State, status *v1alpha1.ClusterAddonStatus) condition.State {
	if state.Phase != condition.Ready || len(status.Retained) == 0 {
		return state
	}
	return state.Phase.Because(state.Reason, "%s. %s", state.Message, status.DescribeRetained())
}

func (p *pass) announce(ctx context.Context, notices []apply.Notice) {
	for i, notice := range notices {
		ctrl.LoggerFrom(ctx).Info(notice.Message, "reason", notice.Reason)
		if notice.Reason == apply.DriftRepaired {
			p.Counters.DriftRepairs.WithLabelValues(p.clusterAddon.Spec.Addon.Kind).Inc()
		}
		if i >= maxEventsPerPass {
			continue
		}
		severity := corev1.EventTypeNormal
		if notice.Warning {
			severity = corev1.EventTypeWarning
		}
		p.Events.Eventf(p.clusterAddon, &notice.Object, severity, notice.Reason, "Deliver", "%s", condition.Clip(notice.Message))
	}
}
