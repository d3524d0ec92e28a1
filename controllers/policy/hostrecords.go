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

// +kubebuilder:rbac:groups=fleetwright.dev,resources=hostrecords,verbs=get;list;watch;update;delete
// +kubebuilder:rbac:groups=metal3.io,resources=baremetalhosts,verbs=get;list;patch

// bareMetalHostResync is how soon a BareMetalHost that has lost its mark gets it again.
// Nothing watches BareMetalHosts, since Metal3 need not be installed.
const bareMetalHostResync = 5 * time.Minute

// hostReconciler tells Metal3 of a quarantine. It also deletes expired HostRecords, since no Cluster owns them.
type hostReconciler struct {
	hub *state.Hub
}

func (r *hostReconciler) setupWithManager(mgr ctrl.Manager) error {
	return ctrl.NewControllerManagedBy(mgr).
		Named("hosts").
		For(&v1alpha1.HostRecord{}).
		Complete(ctrlreconcile.AsReconciler(r.hub.Client, r))
}

func (r *hostReconciler) Reconcile(ctx context.Context, record *v1alpha1.HostRecord) (ctrl.Result, error) {
	if record.Spec.BareMetalHost != "" {
		return r.markBareMetalHost(ctx, record)
	}

	expiry := hostrecord.Expiry(record)
	if expiry.IsZero() {
		return ctrl.Result{}, nil
	}
	expiresIn := expiry.Sub(r.hub.Clock.Now())
	if expiresIn > 0 {
		return ctrl.Result{RequeueAfter: expiresIn}, nil
	}
	err := r.hub.Client.Delete(ctx, record, client.Preconditions{ResourceVersion: &record.ResourceVersion})
	return ctrl.Result{}, errors.Wrap(client.IgnoreNotFound(err), "deleting the record")
}

// markBareMetalHost marks the host as unhealthy during a quarantine. Afterwards it removes the
// mark, and then the host's name from the record.
func (r *hostReconciler) markBareMetalHost(ctx context.Context, record *v1alpha1.HostRecord) (ctrl.Result, error) {
	isQuarantined := record.Spec.QuarantinedAt != nil
	host := client.ObjectKey{Namespace: record.Namespace, Name: record.Spec.BareMetalHost}
	if err := metal3.SetUnhealthy(ctx, r.hub.Client, r.hub.Live, host, isQuarantined); err != nil {
		return reconcile.Finish(ctrl.Result{}, err)
	}
	if isQuarantined {
		return ctrl.Result{RequeueAfter: bareMetalHostResync}, nil
	}

	record.Spec.BareMetalHost = ""
	err := r.hub.Client.Update(ctx, record)
	return reconcile.Finish(ctrl.Result{}, errors.Wrap(client.IgnoreNotFound(err), "updating the record"))
}
