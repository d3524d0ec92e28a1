// Package health evaluates the MachineHealthChecks and the signals of the clusters
// that a RemediationPolicy selects, and opens incidents. In Enforce mode it takes
// the place of Cluster API's controller for the verdicts. It asks for no repair, and
// writes nothing in a workload cluster.
package health

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediationpolicies,verbs=get;list;watch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=get;list;watch;create;delete
// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=get;list;watch
// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations/status,verbs=update
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks;machines,verbs=get;list;watch;patch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinepools,verbs=get;list;watch
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks/status;machines/status,verbs=patch

// Only standbys are ever deleted. A claim may have to set an owner too, for which
// hubs that enforce OwnerReferencesPermissionEnforcement ask for this right.
// +kubebuilder:rbac:groups=cluster.x-k8s.io,resources=machinehealthchecks,verbs=delete

// Reconciler reconciles the health of one Cluster at a time.
type Reconciler struct {
	*state.Hub
	Events events.EventRecorder
	// Workers is how many Clusters are worked on at a time.
	Workers int
	// Ceiling is admission's, which no standby exceeds.
	Ceiling budget.Ceiling
	// Timers is set when the controller starts.
	Timers state.Timers
}

// SetupWithManager starts the controllers for Clusters and incidents' finalizers with mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return errors.Join(r.Controller(mgr, "health", r.Workers, &r.Timers).Complete(r), r.setupIncidentFinalizers(mgr))
}

// pass is one reconcile of one Cluster.
type pass struct {
	*Reconciler
	*state.View
	incidents *incidents
	// findings are the Report's, by key.
	findings []*diagnosis.Finding
	// labelErrors has, by key, why Machines did not get the incident label.
	labelErrors map[string]error
	// createdStandbys has the names of the health checks that this pass has given one.
	createdStandbys []string
}

// Reconcile claims or releases a Cluster's health checks, writes their verdicts,
// opens an incident for each node that has a cause, and keeps the standbys.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	user := "health/" + request.String()
	charge, err := r.Load(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if charge == nil || charge.Cluster.DeletionTimestamp != nil {
		r.Workloads.Release(user)
		return ctrl.Result{}, nil
	}
	link, err := r.connect(ctx, charge, user)
	if err != nil {
		return ctrl.Result{}, err
	}
	p := &pass{Reconciler: r, labelErrors: map[string]error{}}
	if p.View, err = r.Evaluate(ctx, charge, link); err != nil {
		return ctrl.Result{}, err
	}
	defer p.Schedule(r.Timers)
	if p.incidents, err = r.incidentsOf(ctx, charge); err != nil {
		return ctrl.Result{}, err
	}
	p.findings = slices.SortedFunc(maps.Values(p.Report.Findings), func(a, b *diagnosis.Finding) int { return strings.Compare(a.Key(), b.Key()) })
	steps := []func(context.Context) error{
		p.labelMachines, p.withdrawRequests, p.settleStandbys, p.settleClaims, p.settleSkips, p.chargeReplacements, p.evaluate, p.pruneIncidents,
	}
	if p.isPaused() {
		steps = []func(context.Context) error{p.withdrawRequests, p.settleStandbys}
	}
	errs := make([]error, len(steps))
	for i, step := range steps {
		errs[i] = step(ctx)
	}
	return reconcile.Finish(ctrl.Result{}, errs...)
}

// connect keeps a connection to a cluster only while its Nodes matter.
func (r *Reconciler) connect(ctx context.Context, charge *state.ClusterPolicy, user string) (_ state.Link, err error) {
	needsNodes := charge.Policy != nil
	if !needsNodes {
		needsNodes, err = r.hasSkippedMachines(ctx, client.ObjectKeyFromObject(charge.Cluster))
	}
	if !needsNodes {
		r.Workloads.Release(user)
		return state.Link{}, err
	}
	return r.Workloads.Connect(charge.Cluster, user), nil
}
