package budget

import (
	"cmp"
	"context"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// census looks at clusters for one round, and only where a decision needs it.
type census struct {
	*state.Hub
	// domains has each policy's nodes by failure domain, with "" for those in none.
	domains map[v1alpha1.PolicyReference]map[string]int
	err     error
}

func (c *census) count(ctx context.Context, scope budget.Scope) (nodes int) {
	if scope.Level == budget.LevelCluster {
		namespace, name, _ := strings.Cut(scope.Name, "/")
		return len(c.subjects(ctx, client.ObjectKey{Namespace: namespace, Name: name}))
	}
	for domain, count := range c.domainsOf(ctx, scope.Policy) {
		if scope.Level == budget.LevelTotal || domain == scope.Name {
			nodes += count
		}
	}
	return nodes
}

func (c *census) subjects(ctx context.Context, cluster client.ObjectKey) []diagnosis.Subject {
	var machines clusterv1.MachineList
	var pools clusterv1.MachinePoolList
	c.err = cmp.Or(c.err, c.ListOf(ctx, cluster, &machines), c.ListOf(ctx, cluster, &pools))
	return diagnosis.SubjectsOf(state.Pointers(machines.Items), state.Pointers(pools.Items), nil)
}

func (c *census) changesIn(ctx context.Context, cluster client.ObjectKey) []*v1alpha1.ClusterAddon {
	changing, err := c.ChangingAddons(ctx, cluster)
	c.err = cmp.Or(c.err, err)
	return changing
}

func (c *census) domainsOf(ctx context.Context, policy v1alpha1.PolicyReference) map[string]int {
	if domains := c.domains[policy]; domains != nil {
		return domains
	}
	charges, err := c.ChargesInReach(ctx, policy.Namespace)
	domains := map[string]int{}
	c.err, c.domains[policy] = cmp.Or(c.err, err), domains
	for _, charge := range charges {
		if charge.Policy == nil || state.ReferenceTo(charge.Policy) != policy {
			continue
		}
		for _, subject := range c.subjects(ctx, client.ObjectKeyFromObject(charge.Cluster)) {
			domains[subject.FailureDomain()]++
		}
	}
	return domains
}
