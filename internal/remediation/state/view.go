package state

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/clock"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/mhc"
)

// View is a Cluster at one time.
type View struct {
	*ClusterPolicy
	Now time.Time
	// Workload is nil until the control plane is initialised, and while it cannot be reached.
	Workload Workload
	// Blind is nil if there may be verdicts. Otherwise, Report has none and knows no Node.
	Blind  *StaleReason
	Report *diagnosis.Report

	clock      clock.PassiveClock
	collectors collectors
	wakeAt     time.Time
}

// Load returns who is in charge of a Cluster, or nil if it is gone, or is going to another hub.
func (h *Hub) Load(ctx context.Context, key client.ObjectKey) (*ClusterPolicy, error) {
	var cluster clusterv1.Cluster
	if err := h.Client.Get(ctx, key, &cluster); err != nil || reconcile.IsMoving(&cluster) {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	policies, err := h.Policies(ctx, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	c, err := h.chargeOf(ctx, &cluster, policies)
	if err != nil {
		return nil, err
	}
	return c, h.CheckRights(ctx, c)
}

// Evaluate judges a Cluster's nodes.
func (h *Hub) Evaluate(ctx context.Context, c *ClusterPolicy, link Link) (*View, error) {
	now, key := h.Clock.Now(), client.ObjectKeyFromObject(c.Cluster)
	v := &View{ClusterPolicy: c, Now: now, clock: h.Clock, Workload: link.Workload, Blind: c.StaleReason(link, now), collectors: collectors{workload: link.Workload, now: now}}
	var machines clusterv1.MachineList
	var pools clusterv1.MachinePoolList
	var quarantined v1alpha1.HostRecordList
	if err := cmp.Or(h.ListOf(ctx, key, &machines), h.ListOf(ctx, key, &pools), h.listBy(ctx, key.Namespace, quarantineIndex, "true", &quarantined)); err != nil {
		return nil, err
	}
	in := diagnosis.Input{Cluster: c.Cluster, Now: now, Quarantined: sets.New[string]()}
	var node func(string) *corev1.Node
	if v.Blind == nil && link.Workload != nil {
		node = link.Workload.Nodes().Get
	}
	in.Subjects = diagnosis.SubjectsOf(Pointers(machines.Items), Pointers(pools.Items), node)
	if v.Blind == nil && c.Policy != nil {
		in.Rules = c.Policy.Spec.Rules
		in.Checks = slices.DeleteFunc(slices.Clone(c.Checks), func(check *clusterv1.MachineHealthCheck) bool { return capi.ClaimStateOf(check) == capi.PausedByOthers })
		in.Doubt = func(node *corev1.Node, kind corev1.NodeConditionType) string {
			return v.collectors.doubt(ctx, node, kind)
		}
		for _, record := range quarantined.Items {
			in.Quarantined.Insert(record.Spec.HostID)
		}
	}
	v.Report = diagnosis.Diagnose(in)
	return v, nil
}

// Wake asks for another look at a time, which may be zero.
func (v *View) Wake(at time.Time) { v.wakeAt = mhc.Earliest(v.wakeAt, at) }

// Schedule has a queue come back when something next falls due. A reconciler's result
// would not do: it is dropped beside an error, and one Machine's must not stop the others' timers.
func (v *View) Schedule(timers Timers) {
	v.Wake(v.Report.Deadline)
	v.Wake(v.RightsRecheckAt)
	if v.Blind != nil {
		v.Wake(v.Blind.Until)
	}
	if v.collectors.read {
		v.Wake(v.Now.Add(recheckLeases))
	}
	if !v.wakeAt.IsZero() {
		// A timer fires strictly after its deadline.
		timers.AddAfter(ctrl.Request{NamespacedName: client.ObjectKeyFromObject(v.Cluster)}, max(0, v.wakeAt.Sub(v.clock.Now()))+time.Millisecond)
	}
}

// Contest names a health check of the Machine that stock may still be running, or is empty.
func (v *View) Contest(f *diagnosis.Finding) string {
	if i := slices.IndexFunc(f.Checks, func(check *clusterv1.MachineHealthCheck) bool {
		return capi.ClaimStateOf(check) != capi.Claimed || v.Barred[check.Name] != ""
	}); i >= 0 && v.Enforcing() {
		return f.Checks[i].Name
	}
	return ""
}

// IsLeftToClusterAPI reports whether a barred health check has the Machine, and has been handed back.
func (v *View) IsLeftToClusterAPI(f *diagnosis.Finding) bool {
	return f.Machine != nil && slices.ContainsFunc(v.Checks, func(check *clusterv1.MachineHealthCheck) bool {
		return v.Barred[check.Name] != "" && capi.ClaimStateOf(check) == capi.Unclaimed && mhc.Selects(check, f.Machine)
	})
}

// OnLiveNode judges a subject again. A cache can be a moment behind, and has not
// seen a Node that has only just joined.
func (v *View) OnLiveNode(ctx context.Context, subject diagnosis.Subject) (_ *diagnosis.Finding, err error) {
	if v.Workload != nil && subject.NodeName != "" {
		if subject.Node, err = v.Workload.Nodes().GetLive(ctx, subject.NodeName); err != nil {
			return nil, err
		}
		subject.NodeGone = subject.Node == nil
	}
	return v.Report.With(subject, v.clock.Now()), nil
}

// HostRecord returns that of a host in a namespace, or nil.
func HostRecord(ctx context.Context, reader client.Reader, namespace, hostID string) (*v1alpha1.HostRecordSpec, error) {
	var record v1alpha1.HostRecord
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: names.HostRecord(hostID)}, &record)
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return &record.Spec, errors.Wrap(err, "reading the host's record")
}
