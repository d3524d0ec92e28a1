package steps

// This file has the steps that ask another controller to act: Replace and External.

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

// pollRequest is how often a remediation request is read. Nothing watches requests, since their kinds are not known in advance.
const pollRequest = time.Minute

// replace runs a Replace. It may ask the owner more than once, since a Machine can be deleted only once.
func (s *stepper) replace(ctx context.Context) (Wait, error) {
	record := s.spec.RunningStep()
	machine := s.finding.Machine
	remediated := conditions.Get(machine, clusterv1.MachineOwnerRemediatedCondition)
	isOwnerDone := remediated != nil && remediated.Status == metav1.ConditionTrue

	if record.ActedAt == nil {
		if err := s.commit(ctx); err != nil {
			return Wait{}, err
		}
	} else if isOwnerDone && remediated.LastTransitionTime.Unix() >= record.ActedAt.Unix() {
		// This owner repairs Machines in place. It has finished, and that has not helped.
		return Wait{}, errDone
	}

	isMarkedUnhealthy := conditions.IsFalse(machine, clusterv1.MachineHealthCheckSucceededCondition)
	isRequestInPlace := remediated != nil && !isOwnerDone && isMarkedUnhealthy
	if !isRequestInPlace {
		if err := s.confirm(ctx); err != nil {
			return Wait{}, err
		}
		if err := s.env.AskOwner(ctx); err != nil {
			return Wait{}, err
		}
	}
	return waitForOwner(machine, remediated), nil
}

// waitForOwner names the Machine's owner, and quotes its answer from the condition OwnerRemediated, which may be nil.
func waitForOwner(machine *clusterv1.Machine, remediated *metav1.Condition) Wait {
	wait := waitFor(v1alpha1.WaitingForOwnerReason, "Waiting for the Machine's owner to replace it")
	owner := metav1.GetControllerOfNoCopy(machine)
	if owner != nil {
		wait.Message = fmt.Sprintf("Waiting for %s %s to replace the Machine", owner.Kind, owner.Name)
	}

	isRequested := remediated != nil && remediated.Status == metav1.ConditionFalse
	if isRequested && remediated.Reason != clusterv1.MachineOwnerRemediatedWaitingForRemediationReason {
		wait.Message += fmt.Sprintf(". It says %s: %s", remediated.Reason, remediated.Message)
	}
	return wait
}

// ownerAnswer is how the Machine's owner has responded to a request.
type ownerAnswer int

const (
	// answerPending means no answer, a deferral or an error.
	answerPending ownerAnswer = iota
	// answerRefused means that the owner says that it cannot remediate the Machine.
	answerRefused
	// answerAccepted is any other reason: the owner is at work.
	answerAccepted
)

// answerOfOwner reads the condition OwnerRemediated. It goes by MachineSet's reasons, which KubeadmControlPlane shares.
func answerOfOwner(machine *clusterv1.Machine) ownerAnswer {
	remediated := conditions.Get(machine, clusterv1.MachineOwnerRemediatedCondition)
	if remediated == nil || remediated.Status != metav1.ConditionFalse {
		return answerPending
	}

	switch remediated.Reason {
	case clusterv1.MachineSetMachineCannotBeRemediatedReason:
		return answerRefused
	case clusterv1.MachineOwnerRemediatedWaitingForRemediationReason,
		clusterv1.MachineSetMachineRemediationDeferredReason,
		clusterv1.InternalErrorReason:
		return answerPending
	}
	return answerAccepted
}

// external runs an External. It never makes its request twice: a request that is gone may have been carried out.
func (s *stepper) external(ctx context.Context, template v1alpha1.TemplateReference) (Wait, error) {
	record := s.spec.RunningStep()
	if record.ActedAt == nil {
		if err := s.env.CheckRequest(ctx, template); err != nil {
			return Wait{}, err
		}
		if err := s.commit(ctx); err != nil {
			return Wait{}, err
		}

		err := s.env.MakeRequest(ctx, template)
		if failure, ok := errors.AsType[Failure](err); ok {
			record.Message = condition.Clip(failure.Message)
		} else if err != nil {
			return Wait{}, err
		}
	}

	exists, err := s.env.FollowRequest(ctx, template)
	switch {
	case err != nil || exists:
		wait := waitFor(v1alpha1.WaitingForRemediatorReason,
			"Waiting for the request made from %s %s to repair the node", template.Kind, template.Name)
		return s.requeueAfter(wait, pollRequest), err
	case record.Message != "":
		return waitFor(v1alpha1.ExternalRequestFailedReason, "The request is not made twice: %s", record.Message), nil
	}
	return waitFor(v1alpha1.WaitingForRecoveryReason, "The request is gone, and is not made twice: waiting for the node to recover"), nil
}

// deleteRequests deletes the requests of the External steps that have ended, so that their remediators stop.
func (s *stepper) deleteRequests(ctx context.Context) error {
	if s.isObserving() {
		return nil
	}
	for _, record := range s.spec.Steps {
		madeRequest := record.Template != nil && record.ActedAt != nil
		if !madeRequest || record.EndedAt == nil {
			continue
		}
		if err := s.env.DeleteRequest(ctx, *record.Template); err != nil {
			return err
		}
	}
	return nil
}
