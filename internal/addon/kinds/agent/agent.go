// Package agent renders a NodeAgent: a DaemonSet for each profile and provider,
// the label that gives each node to one of them, and Datadog's companions.
package agent

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/kinds/datadog"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// KindName is the API kind.
const KindName = "NodeAgent"

// Kind describes NodeAgent.
func Kind() addon.Kind {
	return addon.Kind{
		Name:          KindName,
		New:           func() v1alpha1.Addon { return &v1alpha1.NodeAgent{} },
		NewList:       func() runtime.Object { return &v1alpha1.NodeAgentList{} },
		NewRenderer:   func() addon.Renderer { return &renderer{} },
		RenderVersion: 1,
		Slot:          defaultSlot,
		Removal:       v1alpha1.RemovalDelete,
		CanBeFollowed: true,
	}
}

func defaultSlot(addon v1alpha1.Addon) string {
	if agent, ok := addon.(*v1alpha1.NodeAgent); ok && agent.Spec.Datadog != nil {
		return "datadog"
	}
	return ""
}

type renderer struct{ v1alpha1.NodeAgentSettings }

func (r *renderer) Default() {
	if r.Datadog != nil {
		datadog.Default(r.Datadog)
	}
}

func (r *renderer) Needs() addon.Needs {
	if r.Datadog != nil {
		return datadog.Needs(r.Datadog)
	}
	return addon.Needs{Nodes: true}
}

// source is where an agent's pod comes from.
type source struct {
	// name is that of the default DaemonSet.
	name string
	pod  func(features v1alpha1.ProfileFeatures, cos bool) (*corev1.PodTemplateSpec, error)
	// optional names containers that only some clusters' pods have.
	optional []string
}

func datadogSource(stack *datadog.Stack) source {
	return source{name: stack.DaemonSetName(), pod: stack.NodePod, optional: datadog.OptionalContainers()}
}

func (r *renderer) templateSource(slot string) source {
	return source{name: slot, pod: func(v1alpha1.ProfileFeatures, bool) (*corev1.PodTemplateSpec, error) { return r.Template, nil }}
}

func (r *renderer) Render(in addon.Input) (out addon.Output, err error) {
	nodes := slices.SortedFunc(slices.Values(in.Nodes), func(a, b *corev1.Node) int { return cmp.Compare(a.Name, b.Name) })
	assigned := assign(in.Profiles, nodes, in.Memo)
	out.Memo, out.Agent = assigned.memo, &v1alpha1.AgentReport{Profiles: assigned.reports}

	from := r.templateSource(in.Slot)
	var stack *datadog.Stack
	if r.Datadog != nil {
		if stack, err = datadog.New(r.Datadog, r.TargetNamespace, in.Facts); err != nil {
			return addon.Output{}, err
		}
		from = datadogSource(stack)
	}
	laid := &layout{slot: in.Slot, source: from, strategy: r.UpdateStrategy, daemonSetOf: map[string]string{}, minPods: map[string]int32{}}
	if err := laid.addAll(assigned, nodes); err != nil {
		return addon.Output{}, err
	}
	out.NodeLabel = &addon.NodeLabel{Key: names.NodeProfileLabel(in.Slot), Values: assigned.profileOf, DaemonSets: laid.daemonSetOf}
	out.MinPods, out.Agent.Uncovered = laid.minPods, laid.uncovered
	if stack != nil {
		out.Agent.Features, out.Agent.Provider = stack.Features(assigned.accepted), stack.Provider()
		if out.Objects, err = stack.Companions(laid.daemonSets); err != nil {
			return addon.Output{}, err
		}
	}
	for _, daemonSet := range laid.daemonSets {
		out.Objects = append(out.Objects, daemonSet)
	}
	return out, nil
}
