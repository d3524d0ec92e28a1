package simulation

// This file checks that a fleet does not stand still.

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// longestHold is the longest timeout of a step or of a replacement, with some ticks to spare.
const longestHold = time.Hour + 10*time.Minute

// lastProgress returns when a step last began or ended, or the Machine began to go or went.
func (f *fleet) lastProgress(incident *v1alpha1.Remediation) time.Time {
	spec := &incident.Spec
	last := spec.Steps[len(spec.Steps)-1]
	times := []time.Time{last.StartedAt.Time}
	if last.EndedAt != nil {
		times = append(times, last.EndedAt.Time)
	}
	if last.PoweredOnAt != nil {
		times = append(times, last.PoweredOnAt.Time)
	}
	if last.PoweringOnAt != nil {
		times = append(times, last.PoweringOnAt.Time)
	}
	if spec.Replacement != nil {
		times = append(times, spec.Replacement.AwaitedSince.Time)
	}
	h := f.hostOf(spec.MachineName)
	if h != nil && h.machine().DeletionTimestamp != nil {
		times = append(times, h.machine().DeletionTimestamp.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// checkEverySlotMoves must be called without glitches, just after the manager has run.
func (f *fleet) checkEverySlotMoves() {
	for _, incident := range f.incidents() {
		if incident.Spec.Slot == v1alpha1.SlotRepair && f.Since(f.lastProgress(incident)) > longestHold {
			f.reportViolation("%s holds its slot without progress, and says %q", incident.Name, reasonOf(incident))
		}
	}
}

// runForHours lets hours pass, in which some faults and refusals last.
func (f *fleet) runForHours() {
	for range 2 {
		for _, elapsed := range []time.Duration{20 * time.Second, 3 * time.Minute, 20 * time.Second, 75 * time.Minute, 20 * time.Second} {
			f.tick(elapsed)
		}
		f.checkEverySlotMoves()
	}
}

// runUntilQuiet runs until nothing more happens in the time of the longest timeout.
func (f *fleet) runUntilQuiet() {
	pauses := []time.Duration{20 * time.Second, 3 * time.Minute, 62 * time.Minute, 20 * time.Second}
	const mostTicks = 500
	quietTicks := 0
	for range mostTicks {
		changesBefore := f.audit.changes
		f.tick(pauses[quietTicks])
		if f.audit.changes != changesBefore || f.hasRequests() {
			quietTicks = 0
			continue
		}
		quietTicks++
		if quietTicks == len(pauses) {
			return
		}
	}
	f.reportViolation("the fleet never comes to rest")
}

func (f *fleet) hasRequests() bool {
	const templates = 1
	return len(all[*unstructured.Unstructured](f.hub.objects)) > templates
}

// checkEveryFaultHasAnIncident must be called without glitches.
func (f *fleet) checkEveryFaultHasAnIncident() {
	for _, h := range f.hosts {
		machine := h.machine()
		hasLiveMachine := machine != nil && machine.DeletionTimestamp == nil
		if !hasLiveMachine || isSkipped(machine) || h.cluster.isDeleted() {
			continue
		}
		incident := f.openIncident(h)
		isLongSick := h.hasFault() && !h.booting && f.Since(machine.CreationTimestamp.Time) > time.Hour
		switch {
		case incident == nil && isLongSick:
			f.reportViolation("Machine %s is sick, and has no incident", h.name)
		case incident != nil && reasonOf(incident) == "":
			f.reportViolation("%s does not say what it waits for", incident.Name)
		}
	}
}

// checkNothingIsLeft must be called when every fault has been cured and the fleet is quiet.
func (f *fleet) checkNothingIsLeft() {
	for _, incident := range f.incidents() {
		h := f.hostOf(incident.Spec.MachineName)
		mayStayOpen := h != nil && !h.cluster.isDeleted() && f.needsAPerson(h)
		switch {
		case incident.Spec.Slot == v1alpha1.SlotRepair:
			f.reportViolation("%s keeps its slot, and says %q", incident.Name, reasonOf(incident))
		case incident.DeletionTimestamp != nil:
			f.reportViolation("%s is never deleted, and says %q", incident.Name, reasonOf(incident))
		case incident.Spec.EndedAt == nil && !mayStayOpen:
			f.reportViolation("%s stays open, and says %q", incident.Name, reasonOf(incident))
		case incident.Spec.EndedAt != nil && (incident.Spec.Slot != "" || len(incident.Finalizers) > 0):
			f.reportViolation("%s has ended, and keeps its slot or its finalizer", incident.Name)
		}
	}
	for _, h := range f.hosts {
		if h.machine() != nil {
			f.checkHostIsInService(h)
		}
	}
}

// needsAPerson reports whether a host is in quarantine, or a person has chosen to leave it off.
func (f *fleet) needsAPerson(h *host) bool {
	return f.isQuarantined(h) || (h.off && f.audit.leftOff[h.id])
}

func (f *fleet) checkHostIsInService(h *host) {
	// A person may end an incident whose BMC does not answer. The incident then says that the host may be off.
	if h.off && !f.audit.leftOff[h.id] {
		f.reportViolation("the host of Machine %s is left off", h.name)
	}
	node := h.node()
	if node == nil || f.isQuarantined(h) || h.cluster.isDeleted() {
		return
	}
	if len(node.Spec.Taints) > 0 {
		f.reportViolation("Node %s is left with a taint", h.name)
	}
	// The deletion of an incident does not wait long for a cluster that is cut off.
	if node.Spec.Unschedulable && !f.audit.released[h.id] {
		f.reportViolation("Node %s is left with a cordon", h.name)
	}
}
