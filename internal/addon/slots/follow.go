package slots

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// FollowedBy returns the slot of the agent that an add-on follows, or "".
func FollowedBy(object v1alpha1.Addon) string {
	if follower, ok := object.(v1alpha1.Follower); ok {
		return follower.FollowedSlot()
	}
	return ""
}

// followerDeclines reports whether the follower in a slot should stay out of a Cluster. It goes
// by the spec of the agent's ClusterAddon, which a move carries. In doubt it leaves things as
// they are, since true leads to a removal.
func (d *Directory) followerDeclines(ctx context.Context, slot, followed string, cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	agentAddon, err := d.ClusterAddon(ctx, cluster, followed)
	if agentAddon != nil {
		return !agentAddon.Spec.AcceleratedCompute || agentAddon.Spec.Removal != nil
	}
	// A ClusterAddon that was merely deleted decides nothing, while its agent still selects the Cluster.
	if err == nil && !d.mayHaveAddon(ctx, followed, cluster, namespace) {
		return true
	}

	own, err := d.ClusterAddon(ctx, cluster, slot)
	if err != nil {
		return false
	}
	return own == nil || own.Spec.Removal != nil
}

// mayHaveAddon is false only if it is certain that no add-on in a slot selects a Cluster.
func (d *Directory) mayHaveAddon(ctx context.Context, slot string, cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	selected := false
	check := func(_ addon.Kind, object v1alpha1.Addon) {
		candidate := selection.NewCandidate(object, false, d.ManagerNamespace)
		if object.GetDeletionTimestamp() == nil && candidate.Selects(cluster, namespace) {
			selected = true
		}
	}
	err := d.Each(ctx, check, InSlot(slot))
	return selected || err != nil
}
