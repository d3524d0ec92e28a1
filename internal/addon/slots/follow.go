package slots

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/selection"
)

// FollowedBy returns the slot of the agent that an add-on follows, or "".
func FollowedBy(addon v1alpha1.Addon) string {
	if follower, ok := addon.(v1alpha1.Follower); ok {
		return follower.FollowedSlot()
	}
	return ""
}

// declines reports whether a follower in a slot should stay out of a Cluster. It
// goes by the spec of the agent's ClusterAddon, which a move carries. In doubt
// it leaves things as they are, since true leads to a removal.
func (d *Directory) declines(ctx context.Context, slot, followed string, cluster *clusterv1.Cluster, namespace *corev1.Namespace) bool {
	read := func(slot string) (v1alpha1.ClusterAddonSpec, error) {
		var found v1alpha1.ClusterAddon
		err := d.cache.Get(ctx, client.ObjectKey{Namespace: cluster.Namespace, Name: names.ClusterAddon(cluster.Name, slot)}, &found, client.UnsafeDisableDeepCopy)
		return found.Spec, err
	}
	agent, err := read(followed)
	if err == nil {
		return !agent.AcceleratedCompute || agent.Removal != nil
	}
	// A ClusterAddon that was merely deleted decides nothing, as long as its agent is still meant to be there.
	var meant bool
	listed := d.Each(ctx, func(_ addon.Kind, addon v1alpha1.Addon) {
		meant = meant || addon.GetDeletionTimestamp() == nil && selection.NewCandidate(addon, false, d.ManagerNamespace).Selects(cluster, namespace)
	}, InSlot(followed))
	if apierrors.IsNotFound(err) && listed == nil && !meant {
		return true
	}
	own, err := read(slot)
	return apierrors.IsNotFound(err) || own.Removal != nil
}
