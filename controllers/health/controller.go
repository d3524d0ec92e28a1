// Package health evaluates the MachineHealthChecks and the signals of one cluster at a
// time, and opens incidents. In Enforce mode it writes the verdicts in place of Cluster
// API's controller. It asks for no repair, and writes nothing in a workload cluster.
package health

import (
	"context"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/handback"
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
	Hub    *state.Hub
	Events events.EventRecorder
	// Workers is how many Clusters are worked on at a time.
	Workers int
	// Ceiling is the manager's limit on repairs, which no standby exceeds.
	Ceiling budget.Ceiling
	// Timers is set when the controller starts.
	Timers state.Timers
}

// SetupWithManager adds the controllers health and finalizer to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	if err := r.Hub.NewClusterController(mgr, "health", r.Workers, &r.Timers).Complete(r); err != nil {
		return err
	}
	return r.setupIncidentFinalizers(mgr)
}

// pass is one reconcile of one Cluster.
type pass struct {
	hub     *state.Hub
	events  events.EventRecorder
	ceiling budget.Ceiling

	cluster       *clusterv1.Cluster
	clusterPolicy *state.ClusterPolicy
	// enforcesValidPolicy is true if the policy is in Enforce mode and its limits are valid.
	enforcesValidPolicy bool
	view                *state.View
	// findings are the findings of the view's report, sorted by key.
	findings  []*diagnosis.Finding
	incidents *incidents

	// labelErrors maps a finding's key to why its Machine did not get the incident label.
	labelErrors map[string]error
	// gotStandby names the health checks whose standby this pass has created.
	gotStandby sets.Set[string]
}

// Reconcile claims or releases a Cluster's health checks, writes their verdicts,
// opens an incident for each node that has a cause, and keeps the standbys.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	connectionUser := "health/" + request.String()
	work := func(ctx context.Context) (ctrl.Result, error) {
		return r.reconcileCluster(ctx, request, connectionUser)
	}
	forget := func() { r.Hub.Workloads.Release(connectionUser) }
	return r.Hub.Shards.Reconcile(ctx, request.NamespacedName, work, forget)
}

func (r *Reconciler) reconcileCluster(ctx context.Context, request ctrl.Request, connectionUser string) (ctrl.Result, error) {
	clusterPolicy, err := r.Hub.Load(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	if clusterPolicy == nil || clusterPolicy.Cluster.DeletionTimestamp != nil {
		r.Hub.Workloads.Release(connectionUser)
		r.Hub.ReportStale(request.NamespacedName, nil)
		return ctrl.Result{}, nil
	}

	link, err := r.connect(ctx, clusterPolicy, connectionUser)
	if err != nil {
		return ctrl.Result{}, err
	}
	view, err := r.Hub.Evaluate(ctx, clusterPolicy, link)
	if err != nil {
		return ctrl.Result{}, err
	}
	defer view.Schedule(r.Timers)
	r.Hub.ReportStale(request.NamespacedName, view.Stale)

	p, err := r.newPass(ctx, clusterPolicy, view)
	if err != nil {
		return ctrl.Result{}, err
	}
	// A phase that fails does not stop the later phases.
	var errs []error
	for _, phase := range p.phases() {
		errs = append(errs, phase(ctx))
	}
	return reconcile.Finish(ctrl.Result{}, errs...)
}

// connect keeps a connection to a cluster only while its Nodes matter: while the cluster
// has a policy, or has skipped Machines whose recovery must be noticed.
func (r *Reconciler) connect(ctx context.Context, clusterPolicy *state.ClusterPolicy, user string) (state.Link, error) {
	if clusterPolicy.Policy == nil {
		machines, err := r.Hub.Machines(ctx, client.ObjectKeyFromObject(clusterPolicy.Cluster))
		if err != nil || !slices.ContainsFunc(machines, handback.HasOurSkip) {
			r.Hub.Workloads.Release(user)
			return state.Link{}, err
		}
	}
	return r.Hub.Workloads.Connect(clusterPolicy.Cluster, user), nil
}

func (r *Reconciler) newPass(ctx context.Context, clusterPolicy *state.ClusterPolicy, view *state.View) (*pass, error) {
	incidents, err := loadIncidents(ctx, r.Hub, clusterPolicy.Cluster)
	if err != nil {
		return nil, err
	}
	findings := slices.SortedFunc(maps.Values(view.Report.Findings), func(a, b *diagnosis.Finding) int {
		return strings.Compare(a.Key(), b.Key())
	})
	return &pass{
		hub:                 r.Hub,
		events:              r.Events,
		ceiling:             r.Ceiling,
		cluster:             clusterPolicy.Cluster,
		clusterPolicy:       clusterPolicy,
		enforcesValidPolicy: clusterPolicy.Enforcing() && len(budget.Validate(&clusterPolicy.Policy.Spec)) == 0,
		view:                view,
		findings:            findings,
		incidents:           incidents,
		labelErrors:         map[string]error{},
		gotStandby:          sets.New[string](),
	}, nil
}

// phases returns the work of a pass, in order.
func (p *pass) phases() []func(context.Context) error {
	if p.clusterPolicy.IsPaused() {
		return []func(context.Context) error{
			p.withdrawRequests,
			p.reconcileStandbys,
		}
	}
	return []func(context.Context) error{
		p.labelMachines,
		p.withdrawRequests,
		p.reconcileStandbys,
		p.reconcileClaims,
		p.reconcileSkips,
		p.chargeReplacements,
		p.recordFindings,
		p.pruneIncidents,
	}
}
