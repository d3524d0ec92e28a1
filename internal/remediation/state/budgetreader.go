package state

import (
	"context"
	"strings"
	"time"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/internal/remediation/diagnosis"
)

// BudgetReader answers the budget's questions about clusters during one round. It reads from
// the cache, and only what a decision needs. The budget takes no errors, so the first error is kept for Err.
type BudgetReader struct {
	hub *Hub
	// domainSizes remembers the result of nodesByDomain for each policy.
	domainSizes map[v1alpha1.PolicyReference]nodesByDomain
	err         error
}

// nodesByDomain maps a failure domain to its number of nodes. Nodes in no failure domain are under "".
type nodesByDomain map[string]int

// NewBudgetReader returns a reader for one round.
func NewBudgetReader(hub *Hub) *BudgetReader {
	return &BudgetReader{hub: hub, domainSizes: map[v1alpha1.PolicyReference]nodesByDomain{}}
}

// Fleet returns the budget's input, without a ceiling. Check Err after the budget has used it.
func (r *BudgetReader) Fleet(ctx context.Context, incidents []*v1alpha1.Remediation) (budget.Fleet, error) {
	candidates, err := r.hub.Policies(ctx, "")
	if err != nil {
		return budget.Fleet{}, err
	}
	policies := map[v1alpha1.PolicyReference]*v1alpha1.RemediationPolicy{}
	for _, candidate := range candidates {
		policies[ReferenceTo(candidate.Object)] = candidate.Object
	}

	now := r.hub.Clock.Now()
	return budget.Fleet{
		Now:       now,
		Incidents: incidents,
		Policies:  policies,
		Nodes:     func(scope budget.Scope) int { return r.countNodes(ctx, scope) },
		Changes:   func(key client.ObjectKey) []*v1alpha1.ClusterAddon { return r.changingAddons(ctx, key) },
		ResumedAt: func(key client.ObjectKey) time.Time { return r.resumedAt(ctx, key, now) },
	}, nil
}

// Err returns the first error of a read, after which the budget's answers are not to be trusted.
func (r *BudgetReader) Err() error { return r.err }

func (r *BudgetReader) keepFirstError(err error) {
	if r.err == nil {
		r.err = err
	}
}

// countNodes returns the number of nodes in a scope.
func (r *BudgetReader) countNodes(ctx context.Context, scope budget.Scope) int {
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
func (r *BudgetReader) nodesByDomain(ctx context.Context, policy v1alpha1.PolicyReference) nodesByDomain {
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

func (r *BudgetReader) subjects(ctx context.Context, cluster client.ObjectKey) []diagnosis.Subject {
	subjects, err := r.hub.Subjects(ctx, cluster, nil)
	r.keepFirstError(err)
	return subjects
}

func (r *BudgetReader) changingAddons(ctx context.Context, cluster client.ObjectKey) []*v1alpha1.ClusterAddon {
	changing, err := r.hub.ChangingAddons(ctx, cluster)
	r.keepFirstError(err)
	return changing
}

// resumedAt returns when a person last resumed a Cluster's repairs, or zero.
func (r *BudgetReader) resumedAt(ctx context.Context, key client.ObjectKey, now time.Time) time.Time {
	var cluster clusterv1.Cluster
	if err := r.hub.Client.Get(ctx, key, &cluster, client.UnsafeDisableDeepCopy); err != nil {
		return time.Time{} // A Cluster that is gone resumes nothing.
	}
	return budget.ResumedAt(&cluster, now)
}
