package datadog

import (
	"slices"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
)

// role is one of the three components, or a set of them.
type role uint8

const (
	nodeAgent role = 1 << iota
	clusterAgent
	runner
)

func (r role) has(other role) bool { return r&other != 0 }

func (r role) roles() []role {
	return slices.DeleteFunc([]role{nodeAgent, clusterAgent, runner}, func(one role) bool { return !r.has(one) })
}

// String is the component's label.
func (r role) String() string {
	return map[role]string{nodeAgent: addon.AgentComponent, clusterAgent: "cluster-agent", runner: "cluster-checks-runner"}[r]
}

// field is the component's field in the API.
func (r role) field() string {
	return map[role]string{nodeAgent: "nodeAgent", clusterAgent: "clusterAgent", runner: "clusterChecksRunner"}[r]
}

// name is that of the component's objects. With the longest slot it must still
// fit a label, and a Service's name.
func (r role) name(slot string) string {
	if r == runner {
		return slot + "-checks-runner"
	}
	return slot + "-" + r.String()
}

func (r role) settingsIn(d *v1alpha1.Datadog) *v1alpha1.DatadogComponent {
	if r == nodeAgent {
		return &d.NodeAgent
	}
	return &r.deploymentIn(d).DatadogComponent
}

func (r role) deploymentIn(d *v1alpha1.Datadog) *v1alpha1.DatadogDeployment {
	if r == runner {
		return &d.ClusterChecksRunner
	}
	return &d.ClusterAgent
}

// wantedBy returns the components that something needs.
func wantedBy(d *v1alpha1.Datadog) role {
	wanted := nodeAgent
	for _, f := range features(&d.Features) {
		if f.enabled() {
			wanted |= f.needs
		}
	}
	if len(d.ClusterAgent.Checks) > 0 {
		wanted |= clusterAgent
	}
	return wanted
}
