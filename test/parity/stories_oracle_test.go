package parity

// This file judges the state of a pool. It uses none of the product's budget code.

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// The defaults of a policy for one cluster, as the API documents them. A story's
// failures all come within the breaker's window and the hour, so they all count.
const (
	storyMaxPerHour         = 6
	storyBreakerMinNodes    = 3
	storyBreakerPercent     = 40
	storyReplacementBackoff = 5 * time.Minute
	storyMaxFailures        = 3
)

// storyState is a pool at one moment, with what the story knows to be wrong with it.
type storyState struct {
	now        time.Time
	deployment *clusterv1.MachineDeployment
	// machines are the MachineDeployment's, oldest first.
	machines  []*clusterv1.Machine
	incidents []v1alpha1.Remediation
	// broken names the Machines that the story broke, and late the Machines that were slow to get a Node.
	// Both include Machines that are gone.
	broken, late sets.Set[string]
}

func (s storyState) isUpToDate(machine *clusterv1.Machine) bool {
	return *machine.Spec.Bootstrap.DataSecretName == *s.deployment.Spec.Template.Spec.Bootstrap.DataSecretName
}

func (s storyState) isWorking(machine *clusterv1.Machine) bool {
	hasReadyNode := machine.Status.NodeRef.IsDefined() && conditions.IsTrue(machine, clusterv1.MachineNodeReadyCondition)
	return hasReadyNode && machine.DeletionTimestamp.IsZero() && !s.broken.Has(machine.Name)
}

func (s storyState) reallyFailed(machineName string) bool {
	return s.broken.Has(machineName) || s.late.Has(machineName)
}

func (s storyState) phaseOf(machine *clusterv1.Machine) string {
	switch {
	case !machine.DeletionTimestamp.IsZero():
		return "deleting"
	case s.broken.Has(machine.Name):
		return "broken"
	case s.isWorking(machine):
		return "working"
	default:
		return "booting"
	}
}

// hasItsSize reports whether the MachineDeployment has seen its spec, and has no Machine too many, too few or on its way out.
func (s storyState) hasItsSize() bool {
	isObserved := s.deployment.Status.ObservedGeneration == s.deployment.Generation
	isDeleting := slices.ContainsFunc(s.machines, func(machine *clusterv1.Machine) bool { return !machine.DeletionTimestamp.IsZero() })
	return isObserved && !isDeleting && len(s.machines) == int(*s.deployment.Spec.Replicas)
}

// isWhole reports whether the pool has its size, and every Machine is up to date and works.
func (s storyState) isWhole() bool {
	for _, machine := range s.machines {
		if !s.isUpToDate(machine) || !s.isWorking(machine) {
			return false
		}
	}
	return s.hasItsSize()
}

// hasConverged also asks for free slots, since a slot that is kept would hold up the next repair.
func (s storyState) hasConverged() bool {
	return s.isWhole() && len(s.slotHolders()) == 0
}

// slotHolders returns the Machines whose incidents count against maxConcurrent.
func (s storyState) slotHolders() []string {
	var names []string
	for _, incident := range s.incidents {
		if incident.Spec.Slot == v1alpha1.SlotRepair {
			names = append(names, incident.Spec.MachineName)
		}
	}
	return names
}

// namedWaits returns the waits that explain why a pool at rest has not converged, or an error if they do not.
//
// Every failed Machine that Cluster API alone would replace must name a limit that is really
// reached. Cluster API replaces no outdated Machine, so an outdated Machine's wait explains nothing.
// A wait for maxConcurrent is never accepted: in a pool at rest, the slots' holders make no progress.
func (s storyState) namedWaits() ([]string, error) {
	holders := s.slotHolders()
	if len(holders) > 0 {
		return nil, fmt.Errorf("the incidents of %v hold slots, and make no progress", holders)
	}
	waits := sets.New[string]()
	for _, machine := range s.machines {
		needsRepair := s.isUpToDate(machine) && s.broken.Has(machine.Name) && machine.DeletionTimestamp.IsZero()
		if !needsRepair {
			continue
		}
		wait := s.waitOf(machine)
		if wait == nil {
			return nil, fmt.Errorf("%s has failed, and no open incident says what it waits for", machine.Name)
		}
		if err := s.verify(wait); err != nil {
			return nil, fmt.Errorf("the incident of %s says %s, but %w", machine.Name, wait.Reason, err)
		}
		waits.Insert(wait.Reason)
	}
	if waits.Len() == 0 {
		return nil, errors.New("no up-to-date Machine waits for repair")
	}
	return sets.List(waits), nil
}

func (s storyState) waitOf(machine *clusterv1.Machine) *metav1.Condition {
	for _, incident := range s.incidents {
		if incident.Spec.MachineName == machine.Name && incident.Spec.EndedAt == nil {
			return meta.FindStatusCondition(incident.Status.Conditions, v1alpha1.ProgressingCondition)
		}
	}
	return nil
}

func (s storyState) verify(wait *metav1.Condition) error {
	switch wait.Reason {
	case v1alpha1.WaitingForBudgetReason:
		return s.verifyBudget(wait.Message)
	case v1alpha1.BreakerOpenReason:
		return s.verifyBreaker()
	case v1alpha1.ReplacementBackoffReason:
		return s.verifyBackoff()
	case v1alpha1.ReplacementsStoppedReason:
		failures := s.failedReplacements()
		if len(failures) < storyMaxFailures {
			return fmt.Errorf("only the last %d replacements failed", len(failures))
		}
		return nil
	default:
		return errors.New("that is no budget or breaker")
	}
}

// verifyBudget accepts only maxPerHour. No slot is held, and a default policy takes no node out of service.
func (s storyState) verifyBudget(message string) error {
	if !strings.Contains(message, "maxPerHour") {
		return fmt.Errorf("nothing uses the budget that it names: %s", message)
	}
	replaced := 0
	for _, incident := range s.incidents {
		if incident.Spec.Replacement != nil && s.reallyFailed(incident.Spec.MachineName) {
			replaced++
		}
	}
	if replaced < storyMaxPerHour {
		return fmt.Errorf("only %d failed Machines were replaced", replaced)
	}
	return nil
}

func (s storyState) verifyBreaker() error {
	failed := sets.New[string]()
	for _, incident := range s.incidents {
		if s.reallyFailed(incident.Spec.MachineName) {
			failed.Insert(incident.Spec.MachineName)
		}
	}
	const controlPlaneNodes = 1
	nodes := len(s.machines) + controlPlaneNodes
	if failed.Len() < storyBreakerMinNodes || failed.Len()*100 <= nodes*storyBreakerPercent {
		return fmt.Errorf("only %d Machines have failed, and the cluster has %d", failed.Len(), nodes)
	}
	return nil
}

func (s storyState) verifyBackoff() error {
	failures := s.failedReplacements()
	if len(failures) == 0 {
		return errors.New("the last replacement did not fail")
	}
	until := slices.MaxFunc(failures, time.Time.Compare).Add(storyReplacementBackoff << (len(failures) - 1))
	if s.now.After(until) {
		return fmt.Errorf("the backoff ended at %s", until)
	}
	return nil
}

// failedReplacements returns when each replacement since the last good one failed. A new
// Machine that a rollout or a scale-down removed while it was booting has not failed.
func (s storyState) failedReplacements() []time.Time {
	var failures []time.Time
	var lastSuccess time.Time
	for _, incident := range s.incidents {
		spec := incident.Spec
		switch {
		case spec.EndedAt == nil || spec.Replacement == nil || spec.Replacement.MachineName == "":
		case spec.Outcome == v1alpha1.OutcomeReplacementFailed && s.reallyFailed(spec.Replacement.MachineName):
			failures = append(failures, spec.EndedAt.Time)
		case spec.Outcome == v1alpha1.OutcomeReplaced && spec.EndedAt.After(lastSuccess):
			lastSuccess = spec.EndedAt.Time
		}
	}
	return slices.DeleteFunc(failures, lastSuccess.After)
}

func (s storyState) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "The MachineDeployment wants %d replicas\n", *s.deployment.Spec.Replicas)
	for _, machine := range s.machines {
		fmt.Fprintf(&text, "Machine %s: %s, up to date: %t", machine.Name, s.phaseOf(machine), s.isUpToDate(machine))
		answer := conditions.Get(machine, clusterv1.MachineOwnerRemediatedCondition)
		if answer != nil {
			fmt.Fprintf(&text, ", %s: %s", answer.Type, answer.Reason)
		}
		text.WriteString("\n")
	}
	for _, incident := range s.incidents {
		fmt.Fprintf(&text, "Incident of %s: slot %q", incident.Spec.MachineName, incident.Spec.Slot)
		for _, condition := range incident.Status.Conditions {
			fmt.Fprintf(&text, ", %s: %s", condition.Reason, condition.Message)
		}
		text.WriteString("\n")
	}
	return text.String()
}
