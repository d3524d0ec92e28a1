package policy

import (
	"context"

	"github.com/pkg/errors"
	kerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// credentialsLabeller labels the Secrets of BMCSets, so that clusterctl move carries them.
// It has one key, and looks at all BMCSets each time.
type credentialsLabeller struct {
	hub    *state.Hub
	inputs *inputs.Reader
}

func (l *credentialsLabeller) setupWithManager(mgr ctrl.Manager) error {
	inManagerNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []ctrl.Request {
		if object.GetNamespace() != l.hub.ManagerNamespace {
			return nil
		}
		return []ctrl.Request{{}}
	})
	return ctrl.NewControllerManagedBy(mgr).
		Named("bmcset").
		Watches(&v1alpha1.BMCSet{}, inManagerNamespace).
		Watches(inputs.Metadata(v1alpha1.SourceSecret), inManagerNamespace).
		Complete(l)
}

func (l *credentialsLabeller) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var bmcSets v1alpha1.BMCSetList
	if err := l.hub.Client.List(ctx, &bmcSets, client.InNamespace(l.hub.ManagerNamespace), client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, errors.Wrap(err, "listing BMCSets")
	}

	var errs []error
	for name := range secretNames(bmcSets.Items) {
		err := l.labelSecret(ctx, name)
		errs = append(errs, errors.Wrapf(client.IgnoreNotFound(err), "labelling Secret %s for clusterctl move", name))
	}
	return ctrl.Result{}, kerrors.NewAggregate(errs)
}

func (l *credentialsLabeller) labelSecret(ctx context.Context, name string) error {
	key := client.ObjectKey{Namespace: l.hub.ManagerNamespace, Name: name}
	secret, err := l.inputs.Metadata(ctx, v1alpha1.SourceSecret, key)
	if err != nil {
		return err
	}
	return reconcile.LabelForMove(ctx, l.hub.Client, secret)
}

func secretNames(bmcSets []v1alpha1.BMCSet) sets.Set[string] {
	names := sets.New[string]()
	for _, bmcSet := range bmcSets {
		if bmcSet.Spec.BasicAuthSecret != nil {
			names.Insert(bmcSet.Spec.BasicAuthSecret.Name)
		}
		for _, host := range bmcSet.Spec.Hosts {
			if host.BasicAuthSecret != nil {
				names.Insert(host.BasicAuthSecret.Name)
			}
		}
	}
	return names
}
