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

// StateOfIncident returns an incident's one condition, which is empty at first.
func StateOfIncident(incident *v1alpha1.Remediation) metav1.Condition {
	if state := meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition); state != nil {
		return *state
	}
	return metav1.Condition{}
}

func conditionFor(incident *v1alpha1.Remediation, reason, message string) metav1.Condition {
	status := metav1.ConditionTrue
	if incident.Spec.EndedAt != nil {
		status = metav1.ConditionFalse
	} else if incident.Spec.Mode == v1alpha1.ModeObserve {
		message = "Only observing. " + message
	}
	return metav1.Condition{Type: v1alpha1.ProgressingCondition, Status: status, Reason: reason, Message: condition.Clip(message)}
}

// IsExplained reports whether Explain would write nothing.
func IsExplained(incident *v1alpha1.Remediation, reason, message string) bool {
	has, wanted := StateOfIncident(incident), conditionFor(incident, reason, message)
	return has.Status == wanted.Status && has.Reason == reason && has.Message == wanted.Message
}

// Explain writes what an incident waits for, or how it ended. It does not change its argument.
func (h *Hub) Explain(ctx context.Context, incident *v1alpha1.Remediation, reason, message string) error {
	if IsExplained(incident, reason, message) {
		return nil
	}
	incident = incident.DeepCopy()
	meta.SetStatusCondition(&incident.Status.Conditions, conditionFor(incident, reason, message))
	return errors.Wrapf(client.IgnoreNotFound(h.Client.Status().Update(ctx, incident)), "writing the status of Remediation %s", incident.Name)
}
