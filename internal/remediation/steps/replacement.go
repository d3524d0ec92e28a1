package steps

// This file follows a Machine through its deletion, until another Machine has taken its place.

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

const (
	defaultReplacementTimeout = time.Hour
	// pollPool is how often a pool's desired size is read, since no watch reports a scale-down.
	pollPool = 15 * time.Second
)

func (s *stepper) replacementTimeout() time.Duration {
	if s.Policy == nil {
		return defaultReplacementTimeout
	}
	return s.Policy.Spec.Replacements.Timeout.Or(defaultReplacementTimeout)
}

// firstRequestedAt returns when the owner or a remediator was first asked, or nil.
func (s *stepper) firstRequestedAt() *metav1.Time {
	for _, record := range s.spec.Steps {
		isRequest := record.Action == v1alpha1.ActionReplace || record.Action == v1alpha1.ActionExternal
		if isRequest && record.ActedAt != nil && !record.Refunded {
			return record.ActedAt
		}
	}
	return nil
}

// hasReplaceOnRecord reports whether the last step is a Replace that has asked the owner, and was not taken back.
func (s *stepper) hasReplaceOnRecord() bool {
	last := s.lastRecord()
	if last == nil || last.Action != v1alpha1.ActionReplace || last.ActedAt == nil {
		return false
	}
	return last.EndedAt == nil || last.Result == v1alpha1.StepCompleted
}

// isReplacementWaived reports whether a person has ended the wait for a replacement. Deleting an incident
// that holds a slot for its replacement does not end the wait: a copy of the incident keeps the slot.
func (s *stepper) isReplacementWaived() bool {
	isDeletedForGood := s.isIncidentDeleted() && !s.spec.IsReplacing()
	return s.hasReleaseAnnotation() || isDeletedForGood
}

// duringDeletion waits while the Machine is being deleted.
func (s *stepper) duringDeletion(ctx context.Context) (Wait, error) {
	// The standby has asked the owner first, or the owner acted just as a request was taken back.
	isUnrecordedReplacement := s.finding.IsBeingReplaced() && !s.hasReplaceOnRecord()
	if isUnrecordedReplacement && !s.isObserving() {
		if s.spec.RunningStep() != nil {
			s.recordStepEnd(v1alpha1.StepWithdrawn)
		}
		s.spec.ChargeReplacement(*s.finding.DeletingSince())
		if err := s.env.Save(ctx); err != nil {
			return Wait{}, err
		}
	}
	if s.hasReplaceOnRecord() && !s.isObserving() {
		s.spec.MachineDeletingSince = s.finding.DeletingSince()
	}

	hasLostPolicy := s.Policy == nil && s.Hold == nil
	if s.isReplacementWaived() || hasLostPolicy {
		if s.hasReplaceOnRecord() && s.spec.RunningStep() != nil {
			s.recordStepEnd(v1alpha1.StepCompleted)
		}
		return s.endIncident(v1alpha1.OutcomeReleased, "The Machine is being deleted, and Fleetwright follows it no further"), nil
	}
	return waitFor(v1alpha1.MachineDeletingReason, "The Machine is being deleted: its condition Deleting says how far that has come"), nil
}

// afterDeletion holds the slot until the deleted Machine's replacement is Ready.
func (s *stepper) afterDeletion(ctx context.Context) (Wait, error) {
	// A Node that has left its MachinePool may still exist, with the cordon.
	isPoolNode := s.spec.MachineName == ""
	canWriteNode := s.Hold == nil && s.StaleReason == nil
	if isPoolNode && s.hasMarkedNode() && canWriteNode {
		if err := s.env.Lift(ctx); err != nil {
			return Wait{}, err
		}
	}

	if !s.wasDeletionRequested() {
		return s.endIncident(v1alpha1.OutcomeMachineDeleted, "The node was removed, but not at Fleetwright's request"), nil
	}
	if s.spec.Replacement == nil {
		s.spec.Replacement = &v1alpha1.Replacement{AwaitedSince: *s.timestamp()}
		if err := s.endStep(ctx, v1alpha1.StepCompleted); err != nil {
			return Wait{}, err
		}
	}

	expectsNewMachine := !isPoolNode && s.spec.Pool != ""
	if s.Policy == nil || s.isReplacementWaived() || !expectsNewMachine {
		return s.endIncident(v1alpha1.OutcomeReplaced, "The node was removed at Fleetwright's request"), nil
	}

	replacement, err := s.findReplacement(ctx)
	if err != nil {
		return Wait{}, err
	}
	if replacement == nil {
		desired, err := s.env.DesiredPoolSize(ctx)
		if err != nil {
			return Wait{}, err
		}
		if desired != nil && s.Report.PoolSize(s.spec.Pool) >= *desired {
			return s.endIncident(v1alpha1.OutcomeReplaced,
				"The Machine was deleted at Fleetwright's request, and %s has its size without another", s.spec.Pool), nil
		}
	}
	return s.awaitReplacement(replacement), nil
}

// wasDeletionRequested reports whether the Machine went while a request of this incident stood.
func (s *stepper) wasDeletionRequested() bool {
	if s.isObserving() || s.firstRequestedAt() == nil {
		return false
	}
	isAwaitingReplacement := s.spec.Replacement != nil
	holdsSlot := s.spec.Slot == v1alpha1.SlotRepair
	return isAwaitingReplacement || holdsSlot || s.spec.IsAsking() || s.hasReplaceOnRecord()
}

// findReplacement returns the Machine that takes the deleted Machine's place, or nil. It records the name in the spec.
func (s *stepper) findReplacement(ctx context.Context) (*diagnosis.Finding, error) {
	awaited := s.spec.Replacement

	// A new Machine that a rollout or a scale-down deletes has not failed, so another is looked for.
	previous := s.Report.Findings[awaited.MachineName]
	isDeletedByOthers := previous != nil && previous.IsDeleting() && !previous.IsBeingReplaced()
	if previous == nil || isDeletedByOthers {
		awaited.MachineName = ""
	}
	if awaited.MachineName == "" {
		awaited.MachineName = s.claimNewMachine()
	}

	found := s.Report.Findings[awaited.MachineName]
	if found == nil {
		return nil, nil
	}
	// Cluster API can see a new Node before our cache does. The cache then reports the Node as deleted.
	seemsFailed := found.Has(v1alpha1.HealthCheckCause) && !found.IsDeleting()
	if seemsFailed && s.StaleReason == nil {
		return s.env.Rejudge(ctx, found.Subject)
	}
	return found, nil
}

// claimNewMachine returns the oldest Machine that the pool has made since the request, and that no other
// incident counts as its replacement. It returns "" if there is none.
func (s *stepper) claimNewMachine() string {
	for _, candidate := range s.Report.MachinesCreatedSince(s.spec.Pool, s.firstRequestedAt().Time) {
		if !s.Replacements[candidate.Key()] && !candidate.IsDeleting() {
			s.Replacements[candidate.Key()] = true
			return candidate.Key()
		}
	}
	return ""
}

// awaitReplacement ends the incident once the new Machine is Ready, has failed, or is overdue.
func (s *stepper) awaitReplacement(replacement *diagnosis.Finding) Wait {
	if s.StaleReason != nil {
		return *s.StaleReason
	}

	name := s.spec.Replacement.MachineName
	timeout := s.replacementTimeout()
	left := s.spec.Replacement.AwaitedSince.Add(timeout).Sub(s.Now)
	switch {
	case name == "" && left > 0:
		wait := waitFor(v1alpha1.WaitingForReplacementReason, "The Machine is gone: waiting for %s to make another", s.spec.Pool)
		return s.requeueAfter(wait, min(left, pollPool))
	case name == "":
		return s.endIncident(v1alpha1.OutcomeReplaced,
			"The Machine was deleted at Fleetwright's request, and %s made no other within %s", s.spec.Pool, timeout)
	case replacement.IsDeleting() || replacement.Has(v1alpha1.HealthCheckCause):
		return s.endIncident(v1alpha1.OutcomeReplacementFailed, "The new Machine %s failed before it was Ready", name)
	case replacement.IsReady():
		return s.endIncident(v1alpha1.OutcomeReplaced, "Machine %s has taken its place, and is Ready", name)
	case left <= 0:
		return s.endIncident(v1alpha1.OutcomeReplacementFailed, "The new Machine %s was not Ready within %s", name, timeout)
	}

	wait := waitFor(v1alpha1.WaitingForReplacementReason, "Waiting for the new Machine %s to be Ready", name)
	return s.requeueAfter(wait, left)
}
