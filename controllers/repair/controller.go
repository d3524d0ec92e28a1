// Package repair carries out the steps that the budget has admitted, one cluster at a time,
// and ends incidents. It cordons, drains and power-cycles nodes, and asks owners and
// remediators for repairs. It never deletes a Machine.
package repair

import (
	"context"

	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/metrics"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=create;update
// +kubebuilder:rbac:groups=fleetwright.dev,resources=bmcsets,verbs=list;watch

// Reconciler works on the open incidents of one Cluster at a time.
type Reconciler struct {
	Hub      *state.Hub
	Events   events.EventRecorder
	Counters metrics.Counters
	// Workers is how many Clusters are worked on at a time.
	Workers int
	// Timers is set when the controller starts.
	Timers state.Timers
	// BMCs turn hosts off and on.
	BMCs BMCs
	// NodeName is the hub's Node on which this manager runs, or is empty.
	NodeName string
	// Resign stops the manager, so that another replica can repair that Node.
	Resign func()
}

// SetupWithManager adds the controller repair to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	return r.Hub.NewClusterController(mgr, "repair", r.Workers, &r.Timers).Complete(r)
}

// Reconcile takes each open incident as far as it can go now.
func (r *Reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	work := func(ctx context.Context) (ctrl.Result, error) { return r.reconcileCluster(ctx, request) }
	forget := func() { r.Hub.Workloads.Release(connectionUser(request.NamespacedName)) }
	return r.Hub.Shards.Reconcile(ctx, request.NamespacedName, work, forget)
}

func connectionUser(cluster client.ObjectKey) string { return "repair/" + cluster.String() }

func (r *Reconciler) reconcileCluster(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	clusterPolicy, err := r.Hub.Load(ctx, request.NamespacedName)
	if err != nil {
		return ctrl.Result{}, err
	}
	orphansErr := r.endOrphans(ctx, request.NamespacedName, clusterPolicy)
	incidentsErr := r.reconcileIncidents(ctx, request.NamespacedName, clusterPolicy)
	return reconcile.Finish(ctrl.Result{}, orphansErr, incidentsErr)
}

// reconcileIncidents advances a Cluster's own incidents. clusterPolicy is nil if the Cluster is gone.
func (r *Reconciler) reconcileIncidents(ctx context.Context, cluster client.ObjectKey, clusterPolicy *state.ClusterPolicy) error {
	if clusterPolicy == nil || len(clusterPolicy.OpenIncidents) == 0 {
		r.Hub.Workloads.Release(connectionUser(cluster))
		return nil
	}
	// Incidents bear on each other, so no incident is advanced until the cache shows all earlier writes.
	for _, incident := range clusterPolicy.OpenIncidents {
		if err := r.Hub.Client.CheckCurrent(ctx, incident); err != nil {
			return err
		}
	}

	link := r.Hub.Workloads.Connect(clusterPolicy.Cluster, connectionUser(cluster))
	view, err := r.Hub.Evaluate(ctx, clusterPolicy, link)
	if err != nil {
		return err
	}
	if view.Stale.IsConnecting() {
		return nil // The connection brings another reconcile.
	}
	defer view.Schedule(r.Timers)

	p := r.newPass(clusterPolicy, view)
	p.replacements, err = r.knownReplacements(ctx, cluster)
	if err != nil {
		return err
	}
	p.awaitsIncidents = hasFaultWithoutIncident(clusterPolicy, view.Report)
	return p.advanceAll(ctx)
}

// knownReplacements names the Machines that an incident has already recorded as its replacement.
func (r *Reconciler) knownReplacements(ctx context.Context, cluster client.ObjectKey) (map[string]bool, error) {
	incidents, err := r.Hub.Incidents(ctx, cluster)
	if err != nil {
		return nil, err
	}
	machines := map[string]bool{}
	for _, incident := range incidents {
		if incident.Spec.Replacement != nil {
			machines[incident.Spec.Replacement.MachineName] = true
		}
	}
	return machines, nil
}

// hasFaultWithoutIncident reports whether the health controller is about to open another incident.
func hasFaultWithoutIncident(clusterPolicy *state.ClusterPolicy, report *diagnosis.Report) bool {
	withIncident := sets.New[string]()
	for _, incident := range clusterPolicy.OpenIncidents {
		withIncident.Insert(incident.Spec.Subject())
	}
	for key, finding := range report.Findings {
		hasFault := len(finding.Causes) > 0 && !finding.IsDeleting()
		if hasFault && !withIncident.Has(key) && clusterPolicy.ContestedCheck(finding) == "" {
			return true
		}
	}
	return false
}
