package state

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// IncidentStatus is what an open incident waits for, or how an incident ended.
type IncidentStatus struct {
	Reason  string
	Message string
	HeldBy  v1alpha1.SharedHold
}

// IncidentCondition returns an incident's Progressing condition, which is empty at first. The condition is
// for people: controllers decide by the incident's spec and by HeldBy.
func IncidentCondition(incident *v1alpha1.Remediation) metav1.Condition {
	progressing := meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition)
	if progressing == nil {
		return metav1.Condition{}
	}
	return *progressing
}

// HeldBy returns what holds an incident together with other incidents, or "".
func HeldBy(incident *v1alpha1.Remediation) v1alpha1.SharedHold {
	if incident.Status.HeldBy != "" {
		return incident.Status.HeldBy
	}
	// A status that an earlier release stored has only the reason. To miss a breaker
	// after an upgrade would unpause the standbys in the middle of a mass failure.
	switch IncidentCondition(incident).Reason {
	case v1alpha1.BreakerOpenReason:
		return v1alpha1.HeldByBreaker
	case v1alpha1.ReplacementsStoppedReason:
		return v1alpha1.HeldByFailedReplacements
	}
	return ""
}

// IsStoredIn reports whether an incident has this status already.
func (s IncidentStatus) IsStoredIn(incident *v1alpha1.Remediation) bool {
	stored := IncidentCondition(incident)
	wanted := s.conditionFor(incident)
	hasCondition := stored.Status == wanted.Status && stored.Reason == wanted.Reason && stored.Message == wanted.Message
	return hasCondition && HeldBy(incident) == s.HeldBy
}

func (s IncidentStatus) conditionFor(incident *v1alpha1.Remediation) metav1.Condition {
	status := metav1.ConditionTrue
	message := s.Message
	if incident.Spec.EndedAt != nil {
		status = metav1.ConditionFalse
	} else if incident.Spec.Mode == v1alpha1.ModeObserve {
		message = "Only observing. " + message
	}
	return metav1.Condition{
		Type:    v1alpha1.ProgressingCondition,
		Status:  status,
		Reason:  s.Reason,
		Message: condition.Clip(message),
	}
}

// WriteIncidentStatus stores an incident's status if it has changed. It does not change its argument.
func (h *Hub) WriteIncidentStatus(ctx context.Context, incident *v1alpha1.Remediation, status IncidentStatus) error {
	if status.IsStoredIn(incident) {
		return nil
	}
	progressing := status.conditionFor(incident)
	progressing.LastTransitionTime = metav1.NewTime(h.Clock.Now())

	updated := incident.DeepCopy()
	updated.Status.HeldBy = status.HeldBy
	meta.SetStatusCondition(&updated.Status.Conditions, progressing)
	err := h.Client.Status().Update(ctx, updated)
	return errors.Wrapf(client.IgnoreNotFound(err), "writing the status of Remediation %s", incident.Name)
}
