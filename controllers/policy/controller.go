// Package policy has the parts of repair that see the whole fleet and spend no budget. It
// keeps each RemediationPolicy's status and finalizer, looks after HostRecords, and
// labels what clusterctl move must carry.
package policy

import (
	"context"
	"slices"
	"time"

	"github.com/pkg/errors"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/capi"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies/status,verbs=update

// Reconciler keeps a RemediationPolicy's finalizer and status.
type Reconciler struct {
	Hub    *state.Hub
	Inputs *inputs.Reader
	Events events.EventRecorder

	pacer     reconcile.Debouncer[ctrl.Request]
	deletions deletions
}

// SetupWithManager adds the controllers policy, hosts, bmcset and templates to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.setupPolicies(mgr); err != nil {
		return err
	}
	hosts := &hostReconciler{hub: r.Hub}
	if err := hosts.setupWithManager(mgr); err != nil {
		return err
	}
	credentials := &credentialsLabeller{hub: r.Hub, inputs: r.Inputs}
	if err := credentials.setupWithManager(mgr); err != nil {
		return err
	}
	templates := &templateLabeller{hub: r.Hub, events: r.Events}
	return templates.setupWithManager(mgr)
}

// Reconcile writes how a policy is doing across its clusters. It lets a deleted policy go once
// the health controller has handed all its health checks back.
func (r *Reconciler) Reconcile(ctx context.Context, policy *v1alpha1.RemediationPolicy) (ctrl.Result, error) {
	if reconcile.IsMoving(policy) {
		// The claims move with the health checks.
		err := reconcile.SetFinalizer(ctx, r.Hub.Client, policy, false)
		return reconcile.Finish(ctrl.Result{}, err)
	}
	isDeleted := policy.DeletionTimestamp != nil
	if !isDeleted {
		if err := reconcile.SetFinalizer(ctx, r.Hub.Client, policy, true); err != nil {
			return reconcile.Finish(ctrl.Result{}, err)
		}
	}

	summary, err := r.summarize(ctx, policy)
	if err != nil {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	mayGo := isDeleted && len(summary.releasing) == 0
	if mayGo && !r.Hub.Shards.HoldsAll() {
		now := r.Hub.Clock.Now()
		lateClaimsUntil := r.deletions.lateClaimsUntil(policy.UID, now)
		if now.Before(lateClaimsUntil) {
			return ctrl.Result{RequeueAfter: r.Hub.DelayUntil(lateClaimsUntil)}, nil
		}
	}
	if mayGo {
		err = r.removeFinalizer(ctx, policy)
	} else {
		err = r.writeStatus(ctx, policy, summary)
	}
	if err != nil || summary.wakeAt.IsZero() {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	return ctrl.Result{RequeueAfter: r.Hub.DelayUntil(summary.wakeAt)}, nil
}

// summarize looks at every Cluster that the policy could govern.
func (r *Reconciler) summarize(ctx context.Context, policy *v1alpha1.RemediationPolicy) (*summary, error) {
	startedAt := time.Now()
	clusterPolicies, err := r.Hub.LoadInReach(ctx, policy.Namespace)
	defer func() { r.pacer.Record(requestFor(policy), len(clusterPolicies), time.Since(startedAt)) }()
	if err != nil {
		return nil, err
	}

	summary := newSummary(r.Hub, policy)
	for _, clusterPolicy := range clusterPolicies {
		if err := r.Hub.CheckRights(ctx, clusterPolicy); err != nil {
			return nil, err
		}
		summary.add(clusterPolicy)
	}
	return summary, summary.findBreakers(ctx)
}

func (r *Reconciler) writeStatus(ctx context.Context, policy *v1alpha1.RemediationPolicy, summary *summary) error {
	before := policy.DeepCopy()
	status := &policy.Status
	status.ObservedGeneration = policy.Generation
	status.Clusters = summary.governed.Len()
	status.HealthChecks = summary.healthChecks
	status.ClaimedHealthChecks = summary.claimedHealthChecks
	status.StandbyHealthChecks = summary.standbys
	status.OpenIncidents = summary.openIncidents
	status.OpenBreakers = summary.breakers[:min(len(summary.breakers), v1alpha1.MaxOpenBreakers)]
	status.NotReady = slices.Concat(summary.governed, summary.releasing).Notes()
	status.Superseded = summary.superseded.Notes()
	status.NoStandby = summary.noStandby.Notes()
	status.Warnings = summary.warnings.Notes()

	writer := reconcile.StatusWriter{Client: r.Hub.Client, Events: r.Events, Action: "Govern"}
	return writer.Write(ctx, reconcile.StatusUpdate{
		Before:     before,
		Object:     policy,
		Conditions: &status.Conditions,
		State:      summary.state(),
	})
}

// removeFinalizer lets a policy go, unless the API server still has a claim in its name.
func (r *Reconciler) removeFinalizer(ctx context.Context, policy *v1alpha1.RemediationPolicy) error {
	r.Hub.ClaimLock.Lock()
	defer r.Hub.ClaimLock.Unlock()
	r.pacer.Forget(requestFor(policy))

	var checks clusterv1.MachineHealthCheckList
	if err := r.Hub.Live.List(ctx, &checks, reconcile.ClusterScope(policy.Namespace, r.Hub.ManagerNamespace)); err != nil {
		return errors.Wrap(err, "listing MachineHealthChecks")
	}
	claimant := state.ReferenceTo(policy).String()
	for _, check := range state.Pointers(checks.Items) {
		isClaimed := capi.ClaimantOf(check) == claimant && check.DeletionTimestamp == nil
		cluster := client.ObjectKey{Namespace: check.Namespace, Name: check.Spec.ClusterName}
		if isClaimed && reconcile.ClusterExists(ctx, r.Hub.Client, cluster) {
			return nil
		}
	}
	r.deletions.forget(policy.UID)
	return reconcile.SetFinalizer(ctx, r.Hub.Client, policy, false)
}
