// Package health evaluates the MachineHealthChecks and the signals of the clusters
// that a RemediationPolicy selects, and opens incidents. In Enforce mode it takes
// the place of Cluster API's controller for the verdicts. It asks for no repair, and
// writes nothing in a workload cluster.
package health

import (
	"context"
	"errors"
	"sync"

	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/internal/lifecycle"
	"github.com/fleetwright/fleetwright/internal/oversight"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies/status;remediations/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks;machines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks/status;machines/status,verbs=patch

// No health check is ever deleted. But a claim may have to set its owner, and
// hubs that enforce OwnerReferencesPermissionEnforcement ask for this right then.
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=delete

// Reconciler reconciles the health of one Cluster at a time.
type Reconciler struct {
	*oversight.Hub
	Events events.EventRecorder
	// Workers is how many Clusters are worked on at a time.
	Workers int
	// Timers is set when the controller starts.
	Timers oversight.Timers

	// claiming is held to read while a claim is made, and to write while a policy
	// is let go, so that no claim can slip in behind a policy that is gone.
	claiming sync.RWMutex
	// pacer is for policies.
	pacer lifecycle.Pacer[reconcile.Request]
}

// SetupWithManager starts the controllers for Clusters, policies and hosts' records with mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return errors.Join(r.Controller(mgr, "health", r.Workers, &r.Timers).Complete(r), r.setupPolicies(mgr), r.setupHostRecords(mgr))
}

// pass is one reconcile of one Cluster.
type pass struct {
	*Reconciler
	*oversight.View
	incidents *incidents
}

// Reconcile claims or releases a Cluster's health checks, writes their verdicts,
// and opens an incident for each node that has a cause.
func (r *Reconciler) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	user := "health/" + request.String()
	charge, err := r.Enter(ctx, request.NamespacedName)
	if err != nil {
		return reconcile.Result{}, err
	}
	var link oversight.Link
	if charge != nil && charge.Policy != nil {
		link = r.Workloads.Connect(charge.Cluster, user)
	} else if r.Workloads.Release(user); charge == nil {
		return reconcile.Result{}, nil
	}
	p := &pass{Reconciler: r}
	if p.View, err = r.Look(ctx, charge, link); err != nil {
		return reconcile.Result{}, err
	}
	defer p.Schedule(r.Timers)
	if p.incidents, err = r.incidentsOf(ctx, charge); err != nil {
		return reconcile.Result{}, err
	}
	if p.isPaused() {
		return lifecycle.Finish(reconcile.Result{}, p.withdrawRequests(ctx))
	}
	return lifecycle.Finish(reconcile.Result{}, p.withdrawRequests(ctx), p.settleClaims(ctx), p.evaluate(ctx), p.pruneIncidents(ctx))
}
