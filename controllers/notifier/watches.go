package notifier

import (
	"context"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/priority"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
)

// workers only talk to the hub.
const workers = 8

// SetupWithManager adds the controller notifier to mgr.
func (r *Reconciler) SetupWithManager(mgr ctrl.Manager) error {
	r.sender = newSender(r.Egress, r.Clock)
	concerned := r.debouncer.Handler(r.notifiersOf)

	builder := ctrl.NewControllerManagedBy(mgr).
		Named("notifier").
		WithOptions(priority.Workers[ctrl.Request](workers)).
		For(&v1alpha1.Notifier{}).
		Watches(&v1alpha1.NotifierRecord{}, &handler.EnqueueRequestForObject{}).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), r.secrets.Handler(v1alpha1.SourceSecret)).
		Watches(&v1alpha1.Remediation{}, concerned).
		WatchesRawSource(r.sender.source())
	for _, kind := range r.Directory.Kinds {
		builder = builder.Watches(kind.New(), concerned)
	}
	return builder.Complete(r)
}

// notifiersOf returns the Notifiers that report on an add-on or an incident.
func (r *Reconciler) notifiersOf(ctx context.Context, object client.Object) []ctrl.Request {
	namespaces := []string{object.GetNamespace()}
	if incident, ok := object.(*v1alpha1.Remediation); ok && incident.Spec.Policy.Namespace != incident.Namespace {
		namespaces = append(namespaces, incident.Spec.Policy.Namespace)
	}

	var requests []ctrl.Request
	for _, namespace := range namespaces {
		var notifiers v1alpha1.NotifierList
		if err := r.Client.List(ctx, &notifiers, client.InNamespace(namespace), client.UnsafeDisableDeepCopy); err != nil {
			ctrl.LoggerFrom(ctx).Error(err, "Cannot list Notifiers", "namespace", namespace)
		}
		for i := range notifiers.Items {
			requests = append(requests, requestFor(&notifiers.Items[i]))
		}
	}
	return requests
}
