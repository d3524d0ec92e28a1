package policy

import (
	"context"
	"time"

	"github.com/pkg/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	ctrlreconcile "sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/hostrecord"
	"github.com/fleetwright/fleetwright/internal/remediation/metal3"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=get;list;watch;delete
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=get;list;patch

// remarkAfter is how soon a BareMetalHost that has lost its mark gets it again. Nothing watches them, since Metal3 need not be installed.
const remarkAfter = 5 * time.Minute

// hostReconciler tells Metal3 of a quarantine, and deletes the records that no window needs, since no Cluster owns them.
type hostReconciler struct{ *state.Hub }

func (r *Reconciler) setupHostRecords(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).Named("hosts").For(&v1alpha1.HostRecord{}).Complete(ctrlreconcile.AsReconciler(r.Client, hostReconciler{r.Hub}))
}

func (h hostReconciler) Reconcile(ctx context.Context, record *v1alpha1.HostRecord) (ctrl.Result, error) {
	if record.Spec.BareMetalHost != "" {
		return h.markBareMetalHost(ctx, record)
	}
	expiry := hostrecord.Expiry(record)
	if expiry.IsZero() {
		return ctrl.Result{}, nil
	}
	if left := expiry.Sub(h.Clock.Now()); left > 0 {
		return ctrl.Result{RequeueAfter: left}, nil
	}
	err := h.Client.Delete(ctx, record, client.Preconditions{ResourceVersion: &record.ResourceVersion})
	return ctrl.Result{}, errors.Wrap(client.IgnoreNotFound(err), "deleting the record")
}

func (h hostReconciler) markBareMetalHost(ctx context.Context, record *v1alpha1.HostRecord) (ctrl.Result, error) {
	quarantined := record.Spec.QuarantinedAt != nil
	err := metal3.SetUnhealthy(ctx, h.Client, h.Live, client.ObjectKey{Namespace: record.Namespace, Name: record.Spec.BareMetalHost}, quarantined)
	if err != nil || quarantined {
		return reconcile.Finish(ctrl.Result{RequeueAfter: remarkAfter}, err)
	}
	record.Spec.BareMetalHost = ""
	return reconcile.Finish(ctrl.Result{}, errors.Wrap(client.IgnoreNotFound(h.Client.Update(ctx, record)), "updating the record"))
}
