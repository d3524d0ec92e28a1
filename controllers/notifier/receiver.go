package notifier

import (
	"context"
	"fmt"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// receiver is where a Notifier's messages go.
type receiver struct {
	endpoint egress.Endpoint
	// version changes with the Secret, and with the Notifier's spec.
	version string
	// unusable says what is wrong with the Secret, or is nil.
	unusable *condition.State
}

// readReceiver reads the Notifier's Secret, and has clusterctl move carry it.
func (r *Reconciler) readReceiver(ctx context.Context, notifier *v1alpha1.Notifier) (receiver, error) {
	key := client.ObjectKey{Namespace: notifier.Namespace, Name: notifier.Spec.SecretRef.Name}
	var data map[string][]byte
	secret, err := r.Data.Metadata(ctx, v1alpha1.SourceSecret, key)
	if err == nil {
		data, err = r.Data.Data(ctx, v1alpha1.SourceSecret, key)
	}
	if err == nil {
		err = reconcile.LabelForMove(ctx, r.Client, secret)
	}
	if apierrors.IsNotFound(err) {
		return unusable("Secret %s does not exist: create it with the key %s", key.Name, egress.AddressKey), nil
	}
	if err != nil {
		return receiver{}, errors.Wrapf(err, "reading and labelling Secret %s", key.Name)
	}

	endpoint, invalid := egress.ParseEndpoint(data)
	switch {
	case invalid != nil:
		return unusable("Correct Secret %s: %s", key.Name, invalid), nil
	case notifier.Spec.Format == v1alpha1.FormatJSON && !endpoint.Signs():
		return unusable("Correct Secret %s: the format JSON needs a signing key in the key %s", key.Name, egress.TokenKey), nil
	}
	return receiver{endpoint: endpoint, version: fmt.Sprintf("%d/%s", notifier.Generation, secret.ResourceVersion)}, nil
}

func unusable(format string, args ...any) receiver {
	return receiver{unusable: new(condition.Stalled.Because(v1alpha1.CredentialsMissingReason, format, args...))}
}
