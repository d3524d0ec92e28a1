package health

// This file keeps a Remediation that somebody deletes from leaving a node behind, or freeing budget.

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=remediations,verbs=patch

// incidentFinalizer keeps the finalizer on a Remediation under Enforce while it is open, and while
// it counts against maxPerHour. The repair controller ends one that is deleted while it is open, unless its Machine is being replaced.
type incidentFinalizer struct{ *state.Hub }

// IncidentFinalizers returns the reconciler of Remediations' finalizers.
func (r *Reconciler) IncidentFinalizers() ctrlreconcile.Reconciler {
	return ctrlreconcile.AsReconciler(r.Client, incidentFinalizer{r.Hub})
}

func (r *Reconciler) setupIncidentFinalizers(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("finalizer").
		WithOptions(controller.Options{MaxConcurrentReconciles: 4}).
		For(&v1alpha1.Remediation{}).Complete(r.IncidentFinalizers())
}

func (f incidentFinalizer) Reconcile(ctx context.Context, incident *v1alpha1.Remediation) (ctrl.Result, error) {
	isOpen := incident.Spec.EndedAt == nil
	neededFor := budget.CountsUntil(incident).Sub(f.Clock.Now())
	if !isOpen && incident.DeletionTimestamp == nil {
		// A write now would cross with that of the condition which says how the incident ended.
		neededFor = max(neededFor, incident.Spec.EndedAt.Add(explainedWithin).Sub(f.Clock.Now()))
	}
	isNeeded := incident.Spec.Mode == v1alpha1.ModeEnforce && !reconcile.IsMoving(incident) && (isOpen || neededFor > 0)
	switch {
	case !isNeeded:
		return reconcile.Finish(ctrl.Result{}, reconcile.SetFinalizer(ctx, f.Client, incident, false))
	case incident.DeletionTimestamp == nil && isOpen:
		return reconcile.Finish(ctrl.Result{}, reconcile.SetFinalizer(ctx, f.Client, incident, true))
	case incident.DeletionTimestamp == nil:
		return reconcile.Finish(ctrl.Result{RequeueAfter: neededFor}, reconcile.SetFinalizer(ctx, f.Client, incident, true))
	case isOpen && !incident.Spec.IsReplacing(), !controllerutil.ContainsFinalizer(incident, v1alpha1.Finalizer):
		return ctrl.Result{}, nil
	}
	if err := f.keepCopy(ctx, incident); err != nil {
		return ctrl.Result{}, err
	}
	return reconcile.Finish(ctrl.Result{}, reconcile.SetFinalizer(ctx, f.Client, incident, false))
}

// keepCopy leaves an incident in the ledger under another name, so that its deletion need not wait
// for a replacement or for an hour. The incidents of a Cluster or a namespace that is being deleted go with it.
func (f incidentFinalizer) keepCopy(ctx context.Context, incident *v1alpha1.Remediation) error {
	var cluster clusterv1.Cluster
	if err := f.Live.Get(ctx, client.ObjectKey{Namespace: incident.Namespace, Name: incident.Spec.ClusterName}, &cluster); err != nil {
		return errors.Wrap(client.IgnoreNotFound(err), "reading the Cluster")
	}
	if cluster.DeletionTimestamp != nil || reconcile.IsLeftOver(incident, &cluster) {
		return nil
	}
	kept := &v1alpha1.Remediation{Spec: incident.Spec, ObjectMeta: metav1.ObjectMeta{
		Namespace: incident.Namespace, Name: names.KeptRemediation(incident.Spec.Subject(), string(incident.UID)),
		Labels: incident.Labels, OwnerReferences: incident.OwnerReferences, Finalizers: []string{v1alpha1.Finalizer},
	}}
	err := f.Client.Create(ctx, kept)
	if apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause) {
		return nil
	}
	return errors.Wrap(client.IgnoreAlreadyExists(err), "keeping a copy for the budget")
}
