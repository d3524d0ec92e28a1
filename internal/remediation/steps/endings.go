package steps

// This file ends the incident of a Machine that still exists: the node recovers, or is released.

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	defaultHealthyFor = 2 * time.Minute
	// deletionWaits is how long the deletion of an incident waits for a cluster that cannot be reached.
	deletionWaits = 5 * time.Minute
)

// endIncident records the outcome, frees the slot, and returns the incident's last condition.
func (s *stepper) endIncident(outcome v1alpha1.Outcome, format string, args ...any) Wait {
	record := s.spec.RunningStep()
	if record != nil {
		record.EndedAt = s.timestamp()
		record.Result = v1alpha1.StepWithdrawn
		if outcome == v1alpha1.OutcomeRecovered && record.ActedAt != nil {
			record.Result = v1alpha1.StepCompleted
		}
	}

	s.spec.Outcome = outcome
	s.spec.EndedAt = s.timestamp()
	s.spec.Slot = ""
	s.spec.Setback = nil
	return waitFor(string(outcome), format, args...)
}

// recover stops the steps at once, and ends the incident when the node has stayed healthy for healthyFor.
func (s *stepper) recover(ctx context.Context) (Wait, error) {
	if err := s.stopForRecovery(ctx); err != nil {
		return Wait{}, err
	}

	// Time in which the cluster was not watched does not count.
	if s.spec.ClearSince == nil || s.spec.ClearSince.Unix() < s.WatchedSince.Unix() {
		s.spec.ClearSince = s.timestamp()
	}
	healthyFor := s.Policy.Spec.HealthyFor.Or(defaultHealthyFor)
	left := s.spec.ClearSince.Add(healthyFor).Sub(s.Now)
	if left > 0 {
		wait := waitFor(v1alpha1.RecoveringReason, "Every cause is clear, and must stay so for %s", healthyFor)
		return s.requeueAfter(wait, left), nil
	}

	live, err := s.env.Recheck(ctx)
	if err != nil {
		return Wait{}, err
	}
	if live.Exemption() != "" || s.obstacleToRecovery(live) != "" {
		return Wait{}, ErrStale
	}

	if err := s.undo(ctx); err != nil {
		return Wait{}, err
	}
	return s.endIncident(v1alpha1.OutcomeRecovered, "Every cause has been clear for %s", healthyFor), nil
}

// stopForRecovery ends the running step of a node that looks healthy again, if the step can be ended.
func (s *stepper) stopForRecovery(ctx context.Context) error {
	switch {
	// A remediator whose request stays would go on to its next attempt.
	case s.isRunning(v1alpha1.ActionExternal) && s.isIrreversible():
		if err := s.endStep(ctx, v1alpha1.StepCompleted); err != nil {
			return err
		}
		return s.deleteRequests(ctx)
	case s.isIrreversible(), s.isRunning(v1alpha1.ActionWaitForPods):
		return nil
	}
	return s.endStep(ctx, v1alpha1.StepWithdrawn)
}

// hasMarkedNode reports whether a step of this incident may have cordoned or tainted the Node.
func (s *stepper) hasMarkedNode() bool {
	if s.isObserving() || s.spec.NodeName == "" {
		return false
	}
	return slices.ContainsFunc(s.spec.Steps, v1alpha1.StepRecord.Cordons)
}

// hasNothingToUndo reports whether the incident can end without a write to any other object.
func (s *stepper) hasNothingToUndo() bool {
	return !s.hasMarkedNode() && s.firstRequestedAt() == nil && !s.isRunning(v1alpha1.ActionReplace)
}

// mayHaveCordon reports whether the Node may have a cordon from this incident, or from an earlier incident.
func (s *stepper) mayHaveCordon() bool {
	if s.hasMarkedNode() {
		return true
	}
	return !s.isObserving() && s.finding.Node != nil && s.finding.Node.Spec.Unschedulable
}

// undo deletes the incident's remediation requests, and lifts its cordon.
func (s *stepper) undo(ctx context.Context) error {
	if err := s.deleteRequests(ctx); err != nil {
		return err
	}
	if !s.mayHaveCordon() {
		return nil
	}
	return s.env.Lift(ctx)
}

// release ends the incident of a node that has not recovered, because a person says so or no policy covers it.
func (s *stepper) release(ctx context.Context) (Wait, error) {
	message := "No policy, rule or health check looks after the node in this mode any more"
	if s.isReleased() {
		message = "A person has released the node"
	}

	hostIsQuarantined := s.Host != nil && s.Host.QuarantinedAt != nil
	quarantined := hostIsQuarantined || s.isQuarantined()
	// Cluster API's controller would have made the same request, and takes it over.
	isPlainRequest := s.spec.Plan.IsForHealthCheck() && s.spec.IsAsking() && !s.hasMarkedNode()

	switch {
	case s.mustWaitForPower():
		return s.suspend(ctx, s.waitForPower())
	// A deletion may be a mistake, so only the annotation ends a quarantine.
	case quarantined && !s.hasReleaseAnnotation():
		return s.endIncident(v1alpha1.OutcomeReleased, "%s. The host stays in quarantine", message), nil
	case s.Policy == nil && isPlainRequest:
		return s.endIncident(v1alpha1.OutcomeReleased, "%s", message), nil
	case s.StaleReason != nil && s.hasMarkedNode():
		wait := s.waitForCluster()
		if wait != nil {
			return s.suspend(ctx, *wait)
		}
	}

	if err := s.endStep(ctx, v1alpha1.StepWithdrawn); err != nil {
		return Wait{}, err
	}
	if quarantined && !s.isObserving() {
		if err := s.endQuarantine(ctx); err != nil {
			return Wait{}, err
		}
	}

	cordonReason, err := s.reasonToKeepCordon(ctx)
	if err != nil {
		return Wait{}, err
	}
	if cordonReason == "" {
		err = s.undo(ctx)
	} else {
		err = s.deleteRequests(ctx)
		message += fmt.Sprintf(". Node %s stays cordoned, since %s: uncordon it when it is sound", s.spec.NodeName, cordonReason)
	}
	if err != nil {
		return Wait{}, err
	}
	return s.endIncident(v1alpha1.OutcomeReleased, "%s", message), nil
}

// endQuarantine puts the host back in service. Its earlier repairs no longer count.
func (s *stepper) endQuarantine(ctx context.Context) error {
	return s.updateHost(ctx, func(host *v1alpha1.HostRecordSpec) {
		host.QuarantinedAt = nil
		host.ReleasedAt = s.timestamp()
	})
}

// waitForCluster returns the wait of a released node whose cluster cannot be read, or nil to stop waiting.
func (s *stepper) waitForCluster() *Wait {
	wait := &Wait{
		Reason:  s.StaleReason.Reason,
		Message: "Waiting to lift the cordon. " + s.StaleReason.Message,
		Until:   s.StaleReason.Until,
	}
	if !s.isIncidentDeleted() || !s.Unreachable {
		return wait
	}

	// An out-of-service taint that is left behind would keep every pod off the Node for good.
	mayBeTainted := slices.ContainsFunc(s.spec.Steps, func(record v1alpha1.StepRecord) bool {
		return record.PoweredOffAt != nil
	})
	if mayBeTainted {
		wait.Message += ". The Node may also be tainted as out of service. " +
			"If the cluster is gone for good, delete its Cluster, or remove this Remediation's finalizer"
		return wait
	}

	// The cluster may never come back, so a deletion waits only so long.
	wait.Until = s.incident.DeletionTimestamp.Add(deletionWaits)
	if !wait.Until.After(s.Now) {
		return nil
	}
	return wait
}

// reasonToKeepCordon says why a released node stays cordoned. It is empty if pods may come back.
func (s *stepper) reasonToKeepCordon(ctx context.Context) (string, error) {
	if !s.mayHaveCordon() {
		return "", nil
	}
	if s.StaleReason != nil {
		return "its cluster cannot be seen", nil
	}

	live, err := s.env.Rejudge(ctx, s.finding.Subject)
	if err != nil {
		return "", err
	}
	if s.Policy == nil {
		return live.LastingFault(s.spec.Causes), nil
	}

	// Under a policy, the cordon stays only for a signal that opens a new incident. That incident lifts it.
	for _, cause := range live.Causes {
		if cause.Condition != "" {
			return fmt.Sprintf("its condition %s is True", cause.Condition), nil
		}
	}
	return "", nil
}

// abandon ends the incident of a Cluster that is being deleted, once its host is on.
func (s *stepper) abandon() Wait {
	s.spec.Slot = ""
	if s.mustWaitForPower() {
		return s.waitForPower()
	}
	return s.endIncident(v1alpha1.OutcomeReleased, "The Cluster is being deleted")
}
