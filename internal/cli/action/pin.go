package action

import (
	"context"
	"fmt"

	"github.com/pkg/errors"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// Pin keeps an add-on's slot in one cluster as it is, or at a given revision.
type Pin struct {
	Addon   v1alpha1.AddonReference
	Cluster client.ObjectKey
	// Revision is a prefix of the revision that the cluster gets, or "" to keep what it has.
	Revision string
	// Clear lets the cluster follow the add-on again.
	Clear bool
}

// Plan implements Action.
func (p Pin) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	addon, err := hub.Addon(ctx, p.Addon)
	if err != nil {
		return nil, err
	}
	cluster := &clusterv1.Cluster{}
	if err := hub.Client.Get(ctx, p.Cluster, cluster); err != nil {
		return nil, errors.WithStack(err)
	}

	slot := addon.Slot()
	pin := request{key: v1alpha1.PinAnnotationPrefix + slot}
	plan := Plan{basis: []string{addon.Rollout.CurrentRevision}}
	switch {
	case p.Clear:
		plan.Title = "Remove the pin"
		plan.Summary = fmt.Sprintf("Cluster %s follows %s again, whose current revision is %s.", p.Cluster, p.Addon, addon.Rollout.CurrentRevision)
		pin.result = "no longer pins slot " + slot
	case p.Revision != "":
		revision, err := addon.findRevision(p.Revision)
		if err != nil {
			return nil, err
		}
		plan.Title = "Pin to revision " + revision
		plan.Summary = fmt.Sprintf("Cluster %s gets revision %s of %s at once, with no gates, and keeps it until you remove the pin.",
			p.Cluster, revision, p.Addon)
		plan.Disrupts = true
		pin.value = &revision
		pin.result = "pins slot " + slot + " to revision " + revision
	default:
		plan.Title = "Pin as it is"
		held := p.describeHeld(ctx, hub, slot)
		plan.Summary = fmt.Sprintf("Cluster %s keeps %s. Rollouts and rollbacks pass it by until you remove the pin.", p.Cluster, held)
		// A wave that reaches the cluster after the person has looked makes the plan stale.
		plan.basis = append(plan.basis, held)
		pin.value = new("hold")
		pin.result = "holds slot " + slot + " as it is"
	}
	return hub.planRequest(ctx, plan, clusterv1.ClusterKind, cluster, pin), nil
}

// describeHeld words what the cluster has been given in a slot.
func (p Pin) describeHeld(ctx context.Context, hub Hub, slot string) string {
	var given v1alpha1.ClusterAddon
	key := client.ObjectKey{Namespace: p.Cluster.Namespace, Name: names.ClusterAddon(p.Cluster.Name, slot)}
	_ = hub.Client.Get(ctx, key, &given) // The right to pin is enough, and an empty slot can be pinned too.

	held := "what it has in slot " + slot
	if given.Spec.Revision == "" {
		return held
	}
	return held + ", which is revision " + given.Spec.Revision
}
