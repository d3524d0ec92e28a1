package gate

import (
	"slices"
	"strings"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/gate/finding"
)

// checkNodeConditions judges the count that delivery reports for a gate.
func (p *trialPass) checkNodeConditions(g v1alpha1.Gate) finding.Finding {
	var counts []v1alpha1.NodeGateCount
	if report := p.clusterAddon.Status.Nodes; report != nil {
		counts = report.Gates
	}
	index := slices.IndexFunc(counts, func(count v1alpha1.NodeGateCount) bool { return count.Name == g.Name })
	if index < 0 {
		return finding.Unknown("There is no report on the cluster's nodes: see the ClusterAddon's Ready condition")
	}

	count := counts[index]
	limit := p.rollout.MaxSickenedNodes
	conditions := strings.Join(g.NodeConditions, " or ")
	switch {
	case count.Sickened > limit:
		return finding.Fail("%s. The count of such nodes is %d, and maxSickenedNodes is %d", count.Evidence, count.Sickened, limit)
	case limit > 0:
		return finding.Pass("The count of nodes that have got %s is within maxSickenedNodes", conditions)
	}
	return finding.Pass("No node has got %s", conditions)
}
