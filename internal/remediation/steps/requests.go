package steps

// This file has the steps that ask somebody else: Replace and External.

import (
	"context"
	"errors"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// replace may ask again, since a Machine can be deleted only once.
func (c *stepper) replace(ctx context.Context) (Wait, error) {
	step, machine := c.spec.RunningStep(), c.finding.Machine
	answer := conditions.Get(machine, clusterv1.MachineOwnerRemediatedCondition)
	switch {
	case step.ActedAt == nil:
		if err := c.commit(ctx); err != nil {
			return Wait{}, err
		}
	// This owner repairs in place, and that has not helped.
	case answer != nil && answer.Status == metav1.ConditionTrue && answer.LastTransitionTime.Unix() >= step.ActedAt.Unix():
		return Wait{}, errDone
	}
	if answer == nil || answer.Status == metav1.ConditionTrue || !conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition) {
		if err := c.confirm(ctx); err != nil {
			return Wait{}, err
		}
		if err := c.world.AskOwner(ctx); err != nil {
			return Wait{}, err
		}
	}
	wait := waitFor(v1alpha1.WaitingForOwnerReason, "Waiting for the Machine's owner to replace it")
	if owner := metav1.GetControllerOfNoCopy(machine); owner != nil {
		wait.Message = fmt.Sprintf("Waiting for %s %s to replace the Machine", owner.Kind, owner.Name)
	}
	if answer != nil && answer.Status == metav1.ConditionFalse && answer.Reason != clusterv1.MachineOwnerRemediatedWaitingForRemediationReason {
		wait.Message += fmt.Sprintf(". It says %s: %s", answer.Reason, answer.Message)
	}
	return wait, nil
}

// ownersAnswer is what the Machine's owner has made of a request.
type ownersAnswer int

const (
	// answerPending is no answer, a deferral or an error.
	answerPending ownersAnswer = iota
	answerRefused
	// answerAccepted is any other reason: the owner is at work.
	answerAccepted
)

// ownersAnswer goes by MachineSet's reasons, which KubeadmControlPlane shares.
func (c *stepper) ownersAnswer() ownersAnswer {
	answer := conditions.Get(c.finding.Machine, clusterv1.MachineOwnerRemediatedCondition)
	if answer == nil || answer.Status != metav1.ConditionFalse {
		return answerPending
	}
	switch answer.Reason {
	case clusterv1.MachineSetMachineCannotBeRemediatedReason:
		return answerRefused
	case clusterv1.MachineOwnerRemediatedWaitingForRemediationReason, clusterv1.MachineSetMachineRemediationDeferredReason, clusterv1.InternalErrorReason:
		return answerPending
	}
	return answerAccepted
}

// external never makes its request twice: one that is gone may have been carried out.
func (c *stepper) external(ctx context.Context, template v1alpha1.TemplateReference) (Wait, error) {
	step := c.spec.RunningStep()
	if step.ActedAt == nil {
		if err := c.world.CheckRequest(ctx, template); err != nil {
			return Wait{}, err
		}
		if err := c.commit(ctx); err != nil {
			return Wait{}, err
		}
		var failure Failure
		if err := c.world.MakeRequest(ctx, template); errors.As(err, &failure) {
			step.Message = condition.Clip(failure.Error())
		} else if err != nil {
			return Wait{}, err
		}
	}
	// Nothing watches requests, whose kinds are not known in advance.
	switch exists, err := c.world.FollowRequest(ctx, template); {
	case err != nil || exists:
		return c.after(waitFor(v1alpha1.WaitingForRemediatorReason, "Waiting for the request made from %s %s to repair the node", template.Kind, template.Name), time.Minute), err
	case step.Message != "":
		return waitFor(v1alpha1.ExternalRequestFailedReason, "The request is not made twice: %s", step.Message), nil
	}
	return waitFor(v1alpha1.WaitingForRecoveryReason, "The request is gone, and is not made twice: waiting for the node to recover"), nil
}

// deleteRequests tells the remediators of steps that have ended to stop.
func (c *stepper) deleteRequests(ctx context.Context) error {
	for _, step := range c.spec.Steps {
		if step.Template != nil && step.ActedAt != nil && step.EndedAt != nil && !c.observing() {
			if err := c.world.DeleteRequest(ctx, *step.Template); err != nil {
				return err
			}
		}
	}
	return nil
}
