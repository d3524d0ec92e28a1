package health

// This file keeps the deletion of a Remediation from leaving a node cordoned or off, and from freeing budget.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=patch

// incidentFinalizer keeps the finalizer on a Remediation in Enforce mode while the incident is
// open, and while it counts against maxPerHour.
type incidentFinalizer struct {
	hub *state.Hub
}

// IncidentFinalizers returns the reconciler of Remediations' finalizers.
func (r *Reconciler) IncidentFinalizers() ctrlreconcile.Reconciler {
	return ctrlreconcile.AsReconciler(r.Hub.Client, incidentFinalizer{hub: r.Hub})
}

func (r *Reconciler) setupIncidentFinalizers(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("finalizer").
		WithOptions(priority.Workers[ctrl.Request](4)).
		For(&v1alpha1.Remediation{}).
		Complete(r.IncidentFinalizers())
}

func (f incidentFinalizer) Reconcile(ctx context.Context, incident *v1alpha1.Remediation) (ctrl.Result, error) {
	isOpen := incident.Spec.EndedAt == nil
	neededFor := f.neededAfterEndFor(incident)
	isEnforcedHere := incident.Spec.Mode == v1alpha1.ModeEnforce && !reconcile.IsMoving(incident)
	isNeeded := isEnforcedHere && (isOpen || neededFor > 0)
	if !isNeeded {
		err := reconcile.SetFinalizer(ctx, f.hub.Client, incident, false)
		return reconcile.Finish(ctrl.Result{}, err)
	}
	if incident.DeletionTimestamp != nil {
		return f.reconcileDelete(ctx, incident)
	}

	err := reconcile.SetFinalizer(ctx, f.hub.Client, incident, true)
	return reconcile.Finish(ctrl.Result{RequeueAfter: neededFor}, err)
}

// neededAfterEndFor returns how much longer an ended incident needs its finalizer. It is zero for an open incident.
func (f incidentFinalizer) neededAfterEndFor(incident *v1alpha1.Remediation) time.Duration {
	if incident.Spec.EndedAt == nil {
		return 0
	}
	now := f.hub.Clock.Now()
	countsFor := budget.CountsUntil(incident).Sub(now)
	if incident.DeletionTimestamp != nil {
		return countsFor
	}
	// An earlier write would conflict with the repair controller's write of the final status.
	finalStatusDueIn := incident.Spec.EndedAt.Add(finalStatusDelay).Sub(now)
	return max(countsFor, finalStatusDueIn)
}

// reconcileDelete lets a deleted incident go that the budget still needs, and keeps a copy of it.
func (f incidentFinalizer) reconcileDelete(ctx context.Context, incident *v1alpha1.Remediation) (ctrl.Result, error) {
	// The repair controller ends a deleted incident first, unless its Machine is being replaced.
	awaitsEnd := incident.Spec.EndedAt == nil && !incident.Spec.IsReplacing()
	if awaitsEnd || !controllerutil.ContainsFinalizer(incident, v1alpha1.Finalizer) {
		return ctrl.Result{}, nil
	}

	if err := f.keepCopy(ctx, incident); err != nil {
		return ctrl.Result{}, err
	}
	err := reconcile.SetFinalizer(ctx, f.hub.Client, incident, false)
	return reconcile.Finish(ctrl.Result{}, err)
}

// keepCopy stores an incident under another name, so that its deletion need not wait for a
// replacement or for an hour. The incidents of a Cluster or a namespace that is being deleted get no copy.
func (f incidentFinalizer) keepCopy(ctx context.Context, incident *v1alpha1.Remediation) error {
	clusterKey := incident.ClusterKey()
	var cluster clusterv1.Cluster
	if err := f.hub.Live.Get(ctx, clusterKey, &cluster); err != nil {
		return errors.Wrap(client.IgnoreNotFound(err), "reading the Cluster")
	}
	if cluster.DeletionTimestamp != nil || reconcile.IsLeftOver(incident, &cluster) {
		return nil
	}

	kept := &v1alpha1.Remediation{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       incident.Namespace,
			Name:            names.KeptRemediation(incident.Spec.Subject(), string(incident.UID)),
			Labels:          incident.Labels,
			OwnerReferences: incident.OwnerReferences,
			Finalizers:      []string{v1alpha1.Finalizer},
		},
		Spec: incident.Spec,
	}
	err := f.hub.Client.Create(ctx, kept)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return errors.Wrap(client.IgnoreAlreadyExists(err), "keeping a copy for the budget")
}
