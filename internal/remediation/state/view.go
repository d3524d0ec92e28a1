package state

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// View is the health of a Cluster's nodes at one time. It also collects when to look again.
type View struct {
	Now time.Time
	// Workload is nil until the control plane is initialised, and while the cluster cannot be reached.
	Workload Workload
	// Stale is nil if the Node data is fresh. Otherwise, Report has no verdicts and knows no Node.
	Stale  *StaleReason
	Report *diagnosis.Report

	hub        *Hub
	cluster    client.ObjectKey
	collectors collectorLeases
	wakeAt     time.Time
}

// Evaluate judges a Cluster's nodes.
func (h *Hub) Evaluate(ctx context.Context, c *ClusterPolicy, link Link) (*View, error) {
	now := h.Clock.Now()
	view := &View{
		Now:        now,
		Workload:   link.Workload,
		Stale:      c.StaleReason(link, now),
		hub:        h,
		cluster:    client.ObjectKeyFromObject(c.Cluster),
		collectors: collectorLeases{workload: link.Workload, now: now},
		wakeAt:     c.RightsRecheckAt,
	}
	isFresh := view.Stale == nil

	var getNode func(name string) *corev1.Node
	if isFresh && link.Workload != nil {
		getNode = link.Workload.Nodes().Get
	}
	subjects, err := h.Subjects(ctx, view.cluster, getNode)
	if err != nil {
		return nil, err
	}

	input := diagnosis.Input{Cluster: c.Cluster, Now: now, Subjects: subjects}
	if isFresh && c.Policy != nil {
		input.Rules = c.Policy.Spec.Rules
		input.Checks = slices.DeleteFunc(slices.Clone(c.Checks), func(check *clusterv1.MachineHealthCheck) bool {
			return capi.ClaimStateOf(check) == capi.PausedByOthers
		})
		input.WhyUntrusted = func(node *corev1.Node, conditionType corev1.NodeConditionType) string {
			return view.collectors.whyUntrusted(ctx, node, conditionType)
		}
		input.Quarantined, err = h.quarantinedHosts(ctx, c.Cluster.Namespace)
		if err != nil {
			return nil, err
		}
	}
	view.Report = diagnosis.Diagnose(input)
	return view, nil
}

// EvaluateLive judges a subject again, by its Node as the API server has it. The cache can be
// a moment behind, and has not seen a Node that has only just joined.
func (v *View) EvaluateLive(ctx context.Context, subject diagnosis.Subject) (*diagnosis.Finding, error) {
	subject, err := v.withLiveNode(ctx, subject)
	if err != nil {
		return nil, err
	}
	return v.Report.Rediagnose(subject, v.hub.Clock.Now()), nil
}

// LiveCauseKeys returns the Keys of what EvaluateLive would return, at a cost that does not grow with the cluster.
func (v *View) LiveCauseKeys(ctx context.Context, subject diagnosis.Subject) ([]string, error) {
	subject, err := v.withLiveNode(ctx, subject)
	if err != nil {
		return nil, err
	}
	return v.Report.CauseKeys(subject, v.hub.Clock.Now()), nil
}

func (v *View) withLiveNode(ctx context.Context, subject diagnosis.Subject) (diagnosis.Subject, error) {
	if v.Workload == nil || subject.NodeName == "" {
		return subject, nil
	}
	node, err := v.Workload.Nodes().GetLive(ctx, subject.NodeName)
	subject.Node = node
	subject.NodeGone = node == nil
	return subject, err
}

// WakeAt asks for another reconcile no later than this time. It ignores the zero time.
func (v *View) WakeAt(at time.Time) {
	v.wakeAt = mhc.Earliest(v.wakeAt, at)
}

// Schedule sets a timer for when something next falls due. A reconciler's result would not do:
// it is dropped beside an error, and one Machine's error must not stop the other Machines' timers.
func (v *View) Schedule(timers Timers) {
	v.WakeAt(v.Report.Deadline)
	if v.Stale != nil {
		v.WakeAt(v.Stale.Until)
	}
	if v.collectors.wasRead {
		v.WakeAt(v.Now.Add(leasePollInterval))
	}
	if !v.wakeAt.IsZero() {
		timers.AddAfter(ctrl.Request{NamespacedName: v.cluster}, v.hub.DelayUntil(v.wakeAt))
	}
}
