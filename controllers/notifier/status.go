package notifier

import (
	"context"
	"errors"
	"net/http"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/egress"
	"github.com/fleetwright/fleetwright/internal/hub/notify"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// failureOf returns nil if the receiver has accepted a message. It quotes nothing of the answer,
// which could repeat the address.
func failureOf(response egress.Response, err error) *condition.State {
	const keeps = "Fleetwright keeps the messages, and tries again"
	var refused *egress.RefusedError
	code := response.StatusCode
	isTemporary := code >= http.StatusInternalServerError || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout

	switch {
	case errors.As(err, &refused):
		return new(condition.Stalled.Because(v1alpha1.AddressRefusedReason, "The receiver is not called because %s", refused))
	case err != nil:
		return new(condition.Progressing.Because(v1alpha1.ReceiverFailingReason, "The receiver gets no message because %s. %s", egress.Explain(err), keeps))
	case code >= http.StatusOK && code < http.StatusMultipleChoices:
		return nil
	case isTemporary:
		return new(condition.Progressing.Because(v1alpha1.ReceiverFailingReason, "The receiver answers with status %d. %s", code, keeps))
	}
	return new(condition.Stalled.Because(v1alpha1.MessageRejectedReason,
		"The receiver answers with status %d: check spec.format, and the Secret's address and token. %s", code, keeps))
}

// stateOf returns what the conditions of a Notifier with a usable Secret are to say.
func stateOf(notifier *v1alpha1.Notifier, record *v1alpha1.NotifierRecordSpec, last progress) condition.State {
	previous, _ := condition.Get(notifier.Status.Conditions, notifier.Status.ObservedGeneration)
	wasFailing := previous.Reason == v1alpha1.AddressRefusedReason || previous.Reason == v1alpha1.ReceiverFailingReason || previous.Reason == v1alpha1.MessageRejectedReason
	isSending := len(notify.Sending(record)) > 0
	hasTried := last.messageID != ""

	switch {
	case isSending && last.failure != nil:
		return *last.failure
	case isSending && !hasTried && wasFailing:
		// A restart of the manager is no sign that the receiver is back.
		return previous
	case record.LastSentAt == nil:
		return condition.Ready.Because(v1alpha1.ReadyReason, "No message has been sent yet")
	}
	return condition.Ready.Because(v1alpha1.ReadyReason, "The receiver accepted the last message")
}

// writeStatus leaves the counts as they are if record is nil.
func (r *Reconciler) writeStatus(ctx context.Context, notifier *v1alpha1.Notifier, record *v1alpha1.NotifierRecordSpec, state condition.State) error {
	before := notifier.DeepCopy()
	status := &notifier.Status
	status.ObservedGeneration = notifier.Generation
	if record != nil {
		status.Pending = notify.Pending(record)
		status.LastSentAt = record.LastSentAt
	}
	writer := reconcile.StatusWriter{Client: r.Client, Events: r.Events, Action: "Notify"}
	return writer.Write(ctx, reconcile.StatusUpdate{Before: before, Object: notifier, Conditions: &status.Conditions, State: state})
}
