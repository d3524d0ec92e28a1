package rollout

// Profiles carry no finalizer, and come and go one by one in a move or an
// uninstall. This file keeps a revision from being made of those that happen to be here.

import (
	"context"
	"slices"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

const (
	// movePatience is how long an agent waits to follow its profiles off this hub.
	movePatience = 10 * time.Minute
	// arrivalPatience is how long an add-on waits for the rest of a move to arrive.
	arrivalPatience = 2 * time.Minute
)

// awaitsMove holds the revision of an agent whose profiles a move is deleting.
func (p *pass) awaitsMove() bool {
	stored, _ := p.profileMovedAt.Load(p.ref)
	movedAt, _ := stored.(time.Time)
	if slices.ContainsFunc(p.profiles, func(profile *v1alpha1.AgentProfile) bool { return reconcile.IsMoving(profile) }) {
		movedAt = time.Now() // The cache can be ahead of the event.
	}
	if p.retryAfter = max(0, time.Until(movedAt.Add(movePatience))); p.retryAfter == 0 {
		return false
	}
	p.badInput = new(condition.Progressing.Because(v1alpha1.ProgressingReason,
		"An AgentProfile has left in a move: waiting until %s for the agent to follow", movedAt.Add(movePatience).UTC().Format(time.RFC3339)))
	return true
}

// awaitsArrival holds the first revision of an add-on whose clusters already run
// another. A move brings its AddonRollout after all that its revisions are made of.
func (p *pass) awaitsArrival(ctx context.Context, id string) (bool, error) {
	until := p.addon.GetCreationTimestamp().Add(arrivalPatience)
	if p.stored != nil || time.Now().After(until) {
		return false, nil
	}
	clusterAddons, err := p.Directory.ClusterAddons(ctx, reconcile.ClusterScope(p.ref.Namespace, p.Directory.ManagerNamespace), slots.InSlot(p.slot))
	if !slices.ContainsFunc(clusterAddons, func(c v1alpha1.ClusterAddon) bool { return c.Spec.Addon == p.ref && c.Spec.Revision != id }) {
		return false, err
	}
	p.retryAfter = time.Until(until) + time.Second
	p.badInput = new(condition.Progressing.Because(v1alpha1.ProgressingReason,
		"Its clusters run another revision, as in the middle of a move: waiting until %s for the rest to arrive", until.UTC().Format(time.RFC3339)))
	return true, nil
}

// profilesAreSweptAway reports whether running profiles are missing only because
// their CRD or their namespace is going.
func (p *pass) profilesAreSweptAway(ctx context.Context, current *revision.Snapshot) (bool, error) {
	missing := func(running addon.Profile) bool {
		return !slices.ContainsFunc(p.profiles, func(profile *v1alpha1.AgentProfile) bool { return profile.Name == running.Name })
	}
	if current == nil || !slices.ContainsFunc(current.Profiles, missing) {
		return false, nil
	}
	return p.isKindSweptAway(ctx, "AgentProfile")
}
