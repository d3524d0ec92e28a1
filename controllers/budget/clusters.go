package budget

import (
	"context"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

// clusterReader answers the planner's questions about clusters during one round. It reads from
// the cache, and only what a decision needs. The planner takes no errors, so the first error is kept in err.
type clusterReader struct {
	hub *state.Hub
	// domainSizes remembers the result of nodesByDomain for each policy.
	domainSizes map[v1alpha1.PolicyReference]nodesByDomain
	err         error
}

// nodesByDomain maps a failure domain to its number of nodes. Nodes in no failure domain are under "".
type nodesByDomain map[string]int

func newClusterReader(hub *state.Hub) *clusterReader {
	return &clusterReader{hub: hub, domainSizes: map[v1alpha1.PolicyReference]nodesByDomain{}}
}

func (r *clusterReader) keepFirstError(err error) {
	if r.err == nil {
		r.err = err
	}
}

// countNodes returns the number of nodes in a scope.
func (r *clusterReader) countNodes(ctx context.Context, scope budget.Scope) int {
	if scope.Level == budget.LevelCluster {
		namespace, name, _ := strings.Cut(scope.Name, "/")
		return len(r.subjects(ctx, client.ObjectKey{Namespace: namespace, Name: name}))
	}

	nodes := 0
	for domain, count := range r.nodesByDomain(ctx, scope.Policy) {
		if scope.Level == budget.LevelTotal || domain == scope.Name {
			nodes += count
		}
	}
	return nodes
}

// nodesByDomain counts the nodes of all the clusters that a policy governs.
func (r *clusterReader) nodesByDomain(ctx context.Context, policy v1alpha1.PolicyReference) nodesByDomain {
	if sizes, ok := r.domainSizes[policy]; ok {
		return sizes
	}

	clusterPolicies, err := r.hub.LoadInReach(ctx, policy.Namespace)
	r.keepFirstError(err)
	sizes := nodesByDomain{}
	for _, clusterPolicy := range clusterPolicies {
		if !clusterPolicy.IsGovernedBy(policy) {
			continue
		}
		for _, subject := range r.subjects(ctx, client.ObjectKeyFromObject(clusterPolicy.Cluster)) {
			sizes[subject.FailureDomain()]++
		}
	}
	r.domainSizes[policy] = sizes
	return sizes
}

func (r *clusterReader) subjects(ctx context.Context, cluster client.ObjectKey) []diagnosis.Subject {
	subjects, err := r.hub.Subjects(ctx, cluster, nil)
	r.keepFirstError(err)
	return subjects
}

func (r *clusterReader) changingAddons(ctx context.Context, cluster client.ObjectKey) []*v1alpha1.ClusterAddon {
	changing, err := r.hub.ChangingAddons(ctx, cluster)
	r.keepFirstError(err)
	return changing
}

// resumedAt returns when a person last resumed a Cluster's repairs, or zero.
func (r *clusterReader) resumedAt(ctx context.Context, key client.ObjectKey, now time.Time) time.Time {
	var cluster clusterv1.Cluster
	if err := r.hub.Client.Get(ctx, key, &cluster, client.UnsafeDisableDeepCopy); err != nil {
		return time.Time{} // A Cluster that is gone resumes nothing.
	}
	return budget.ResumedAt(&cluster, now)
}
