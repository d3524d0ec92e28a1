package addon

import (
	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// PodSelector returns the labels that select a workload's pods. Selectors are
// immutable, so these must never change.
func PodSelector(slot, workload string) map[string]string {
	return map[string]string{v1alpha1.SlotLabel: slot, v1alpha1.WorkloadLabel: workload}
}

// AgentComponent is the component that runs on every node.
const AgentComponent = "agent"

// ComponentSelector returns the labels that select a component's pods, whichever
// workload they belong to.
func ComponentSelector(slot, component string) map[string]string {
	return map[string]string{v1alpha1.SlotLabel: slot, v1alpha1.ComponentLabel: component}
}
