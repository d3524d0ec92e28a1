package state

// This file reads ClusterPolicies from the manager's cache.

import (
	"context"
	"slices"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/selection"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// Load returns a Cluster's ClusterPolicy. It returns nil if the Cluster is gone, or is moving to another hub.
func (h *Hub) Load(ctx context.Context, key client.ObjectKey) (*ClusterPolicy, error) {
	var cluster clusterv1.Cluster
	if err := h.Client.Get(ctx, key, &cluster); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	if reconcile.IsMoving(&cluster) {
		return nil, nil
	}

	policies, err := h.Policies(ctx, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	clusterPolicy, err := h.loadCluster(ctx, &cluster, policies)
	if err != nil {
		return nil, err
	}
	return clusterPolicy, h.CheckRights(ctx, clusterPolicy)
}

// LoadInReach returns a ClusterPolicy for each Cluster that a policy in this namespace could
// govern. It leaves out Clusters that are being deleted, and does not call CheckRights.
func (h *Hub) LoadInReach(ctx context.Context, policyNamespace string) ([]*ClusterPolicy, error) {
	scope := reconcile.ClusterScope(policyNamespace, h.ManagerNamespace)
	policies, err := h.Policies(ctx, string(scope))
	if err != nil {
		return nil, err
	}
	var clusters clusterv1.ClusterList
	if err := h.Client.List(ctx, &clusters, scope, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.Wrap(err, "listing Clusters")
	}

	byNamespace := map[string][]*Candidate{}
	for _, policy := range policies {
		byNamespace[policy.Object.Namespace] = append(byNamespace[policy.Object.Namespace], policy)
	}

	var clusterPolicies []*ClusterPolicy
	for _, cluster := range Pointers(clusters.Items) {
		if cluster.DeletionTimestamp != nil {
			continue
		}
		inReach := byNamespace[cluster.Namespace]
		if cluster.Namespace != h.ManagerNamespace {
			inReach = slices.Concat(inReach, byNamespace[h.ManagerNamespace])
		}
		clusterPolicy, err := h.loadCluster(ctx, cluster, inReach)
		if err != nil {
			return nil, err
		}
		clusterPolicies = append(clusterPolicies, clusterPolicy)
	}
	return clusterPolicies, nil
}

// Policies returns the policies that may reach the Clusters of a namespace, or all policies for "".
func (h *Hub) Policies(ctx context.Context, namespace string) ([]*Candidate, error) {
	namespaces := []string{namespace}
	if namespace != "" && namespace != h.ManagerNamespace {
		namespaces = append(namespaces, h.ManagerNamespace)
	}

	var candidates []*Candidate
	for _, name := range namespaces {
		var list v1alpha1.RemediationPolicyList
		if err := h.Client.List(ctx, &list, client.InNamespace(name), client.UnsafeDisableDeepCopy); err != nil {
			return nil, errors.Wrap(err, "listing RemediationPolicies")
		}
		for _, policy := range Pointers(list.Items) {
			candidates = append(candidates, selection.NewCandidate(policy, false, h.ManagerNamespace))
		}
	}
	return candidates, nil
}

// loadCluster reads a Cluster's objects, and chooses its policy among the candidates.
func (h *Hub) loadCluster(ctx context.Context, cluster *clusterv1.Cluster, policies []*Candidate) (*ClusterPolicy, error) {
	namespace, err := reconcile.GetNamespace(ctx, h.Client, cluster.Namespace)
	if err != nil {
		return nil, err
	}
	managerNamespace, err := reconcile.GetNamespace(ctx, h.Client, h.ManagerNamespace)
	if err != nil {
		return nil, err
	}
	key := client.ObjectKeyFromObject(cluster)
	checks, err := h.healthChecks(ctx, key)
	if err != nil {
		return nil, err
	}
	open, err := h.OpenIncidents(ctx, key)
	if err != nil {
		return nil, err
	}

	clusterPolicy := &ClusterPolicy{Cluster: cluster, Namespace: namespace, Checks: checks, OpenIncidents: open}
	clusterPolicy.Resolve(policies, managerNamespace)
	return clusterPolicy, nil
}
