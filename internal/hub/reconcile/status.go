package reconcile

import (
	"context"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// StatusWriter stores the status of Fleetwright's objects.
type StatusWriter struct {
	Client client.Client
	Events events.EventRecorder
	// Action names the controller's work in its events.
	Action string
}

// StatusUpdate is a status that a reconcile has filled in, apart from its conditions.
type StatusUpdate struct {
	// Before is a copy of Object from before its status was filled in.
	Before runtime.Object
	Object client.Object
	// Conditions points into Object's status, and State is what they are to say.
	Conditions *[]metav1.Condition
	State      condition.State
}

// Write sets the conditions, and stores the status if it has changed. It sends a Warning
// event if the object is stalled for a new reason.
func (w StatusWriter) Write(ctx context.Context, update StatusUpdate) error {
	ready := meta.FindStatusCondition(*update.Conditions, v1alpha1.ReadyCondition)
	isNewReason := ready == nil || ready.Reason != update.State.Reason

	update.State.Set(update.Conditions, update.Object.GetGeneration())
	if equality.Semantic.DeepEqual(update.Before, update.Object) {
		return nil
	}
	if err := w.Client.Status().Update(ctx, update.Object); err != nil {
		return errors.Wrap(client.IgnoreNotFound(err), "writing the status")
	}

	if update.State.Phase == condition.Stalled && isNewReason {
		w.Events.Eventf(update.Object, nil, corev1.EventTypeWarning, update.State.Reason, w.Action, "%s", update.State.Message)
	}
	return nil
}
