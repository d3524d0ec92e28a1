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
	if h := f.hostOf(spec.MachineName); h != nil && h.machine().DeletionTimestamp != nil {
		times = append(times, h.machine().DeletionTimestamp.Time)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// checkEverySlotMoves is for a calm fleet whose manager has just run.
func (f *fleet) checkEverySlotMoves() {
	for _, incident := range f.incidents() {
		if incident.Spec.Slot == v1alpha1.SlotRepair && f.Since(f.lastProgress(incident)) > longestHold {
			f.violate("%s holds its slot without progress, and says %q", incident.Name, reasonOf(incident))
		}
	}
}

// endure lets hours pass, in which some faults and refusals last.
func (f *fleet) endure() {
	for range 2 {
		for _, elapsed := range []time.Duration{20 * time.Second, 3 * time.Minute, 20 * time.Second, 75 * time.Minute, 20 * time.Second} {
			f.tick(elapsed)
		}
		f.checkEverySlotMoves()
	}
}

// settle runs until nothing more happens in the time of the longest timeout.
func (f *fleet) settle() {
	pauses := []time.Duration{20 * time.Second, 3 * time.Minute, 62 * time.Minute, 20 * time.Second}
	for quiet, ticks := 0, 0; quiet < len(pauses); ticks++ {
		if ticks == 500 {
			f.violate("the fleet never comes to rest")
			return
		}
		before := f.changes
		f.tick(pauses[quiet])
		if f.changes == before && !f.hasRequests() {
			quiet++
		} else {
			quiet = 0
		}
	}
}

func (f *fleet) hasRequests() bool {
	const templates = 1
	return len(all[*unstructured.Unstructured](f.hub.objects)) > templates
}

// checkEveryFaultHasAnIncident is for a calm fleet.
func (f *fleet) checkEveryFaultHasAnIncident() {
	for _, h := range f.hosts {
		machine := h.machine()
		if machine == nil || machine.DeletionTimestamp != nil || isSkipped(machine) || h.cluster.object().DeletionTimestamp != nil {
			continue
		}
		incident := f.openIncident(h)
		isLongSick := (h.dead || h.gpuFault || h.hot) && !h.booting && f.Since(machine.CreationTimestamp.Time) > time.Hour
		switch {
		case incident == nil && isLongSick:
			f.violate("Machine %s is sick, and has no incident", h.name)
		case incident != nil && reasonOf(incident) == "":
			f.violate("%s does not say what it waits for", incident.Name)
		}
	}
}

// checkNothingIsLeft is for a fleet at rest in which every fault has been cured.
func (f *fleet) checkNothingIsLeft() {
	for _, incident := range f.incidents() {
		h := f.hostOf(incident.Spec.MachineName)
		mayStayOpen := h != nil && (f.isQuarantined(h) || h.off && f.leftOff[h.id]) && h.cluster.object().DeletionTimestamp == nil
		switch {
		case incident.Spec.Slot == v1alpha1.SlotRepair:
			f.violate("%s keeps its slot, and says %q", incident.Name, reasonOf(incident))
		case incident.DeletionTimestamp != nil:
			f.violate("%s is never deleted, and says %q", incident.Name, reasonOf(incident))
		case incident.Spec.EndedAt == nil && !mayStayOpen:
			f.violate("%s stays open, and says %q", incident.Name, reasonOf(incident))
		case incident.Spec.EndedAt != nil && (incident.Spec.Slot != "" || len(incident.Finalizers) > 0):
			f.violate("%s has ended, and keeps its slot or its finalizer", incident.Name)
		}
	}
	for _, h := range f.hosts {
		if h.machine() != nil {
			f.checkHostIsInService(h)
		}
	}
}

func (f *fleet) checkHostIsInService(h *host) {
	// A person may end an incident whose BMC does not answer. The incident then says that the host may be off.
	if h.off && !f.leftOff[h.id] {
		f.violate("the host of Machine %s is left off", h.name)
	}
	node := h.node()
	if node == nil || f.isQuarantined(h) || h.cluster.object().DeletionTimestamp != nil {
		return
	}
	if len(node.Spec.Taints) > 0 {
		f.violate("Node %s is left with a taint", h.name)
	}
	// The deletion of an incident does not wait long for a cluster that is cut off.
	if node.Spec.Unschedulable && !f.released[h.id] {
		f.violate("Node %s is left with a cordon", h.name)
	}
}
