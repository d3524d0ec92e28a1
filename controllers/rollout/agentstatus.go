package rollout

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// install is a cluster that the add-on has won.
type install struct {
	condition.ClusterState
	labels labels.Set
	// status is empty until the ClusterAddon is this add-on's. It is shared with the cache.
	status   v1alpha1.ClusterAddonStatus
	upToDate bool
}

func (p *pass) noteInstall(at place, state condition.State) {
	in := install{ClusterState: condition.ClusterState{Cluster: at.name, State: state}, labels: at.cluster.Labels}
	if at.current != nil && at.current.Spec.Addon == p.ref {
		in.status, in.upToDate = at.current.Status, at.current.Status.AppliedRevision == p.record.Spec.CurrentRevision
	}
	p.fleet.won, p.fleet.installs = append(p.fleet.won, in.ClusterState), append(p.fleet.installs, in)
}

// sumUpAgent fills in what a NodeAgent's status has beyond the common part.
func sumUpAgent(status *v1alpha1.NodeAgentStatus, installs []install) {
	pods, features := map[v1alpha1.Component]v1alpha1.PodCounts{}, map[string]int32{}
	status.Components, status.Features, status.Uncovered = nil, nil, v1alpha1.UncoveredNodes{}
	for _, in := range slices.SortedFunc(slices.Values(installs), func(a, b install) int { return cmp.Compare(a.Cluster, b.Cluster) }) {
		if in.status.Agent == nil {
			continue
		}
		for _, workload := range in.status.Workloads {
			sum := pods[workload.Component]
			sum.Add(workload.PodCounts)
			pods[workload.Component] = sum
		}
		for _, feature := range in.status.Agent.Features {
			features[feature]++
		}
		status.Uncovered.Count += in.status.Agent.Uncovered.Count
		for _, node := range in.status.Agent.Uncovered.Nodes {
			if node.Cluster = in.Cluster; len(status.Uncovered.Nodes) < v1alpha1.MaxUncoveredNodes {
				status.Uncovered.Nodes = append(status.Uncovered.Nodes, node)
			}
		}
	}
	for _, component := range slices.SortedFunc(maps.Keys(pods), func(a, b v1alpha1.Component) int {
		return cmp.Or(cmp.Compare(a.Component, b.Component), cmp.Compare(a.Profile, b.Profile))
	}) {
		status.Components = append(status.Components, v1alpha1.ComponentStatus{Component: component, PodCounts: pods[component]})
	}
	for _, feature := range slices.Sorted(maps.Keys(features)) {
		status.Features = append(status.Features, v1alpha1.FeatureStatus{Name: feature, Clusters: features[feature]})
	}
}
