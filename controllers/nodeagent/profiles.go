package nodeagent

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/extension"
	"github.com/fleetwright/fleetwright/internal/addon/render"
	"github.com/fleetwright/fleetwright/internal/addon/revision"
	"github.com/fleetwright/fleetwright/internal/addon/source"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// Profiles carry no finalizer, and come and go one by one in a move or an uninstall.
// No revision may be made of those that happen to be here at such a time.

// moveTimeout is how long an agent waits to follow its profiles off this hub.
const moveTimeout = 10 * time.Minute

// agentProfiles implements extension.Attachments.
type agentProfiles struct {
	hub   *Extension
	agent v1alpha1.AddonReference
	// profiles are oldest first.
	profiles []*v1alpha1.AgentProfile
}

func (a *agentProfiles) Version() string {
	versions := make([]string, len(a.profiles))
	for i, profile := range a.profiles {
		versions[i] = fmt.Sprint(profile.UID, ":", profile.Generation)
	}
	return strings.Join(versions, "/")
}

// Incomplete holds the revision of an agent whose profiles a move is deleting.
func (a *agentProfiles) Incomplete() *extension.Wait {
	now := a.hub.Clock.Now()
	stored, _ := a.hub.profileMovedAt.Load(a.agent)
	movedAt, _ := stored.(time.Time)
	for _, profile := range a.profiles {
		if reconcile.IsMoving(profile) {
			movedAt = now // The cache can be ahead of the event.
		}
	}

	until := movedAt.Add(moveTimeout)
	if !until.After(now) {
		return nil
	}
	return &extension.Wait{
		Until: until,
		State: condition.Progressing.Because(v1alpha1.ProgressingReason,
			"An AgentProfile has left in a move: waiting until %s for the agent to follow", until.UTC().Format(time.RFC3339)),
	}
}

// Admit holds the revision if running profiles are missing only because their CRD or their namespace is going.
func (a *agentProfiles) Admit(ctx context.Context, spec *render.Spec, current *revision.Snapshot) (source.Profiles, *extension.Wait, error) {
	if current != nil && slices.ContainsFunc(current.Profiles, a.isMissing) {
		allGoing, err := reconcile.IsKindGoing(ctx, a.hub.Live, a.hub.Client.RESTMapper(), "AgentProfile", a.agent.Namespace)
		if err != nil {
			return source.Profiles{}, nil, err
		}
		if allGoing {
			return source.Profiles{}, &extension.Wait{
				Until: a.hub.Clock.Now().Add(time.Minute),
				State: condition.Stalled.Because(v1alpha1.InvalidProfileReason, "Its profiles are going with their CRD or their namespace: restore them to go on"),
			}, nil
		}
	}
	return source.AdmitProfiles(spec, a.profiles, current), nil, nil
}

func (a *agentProfiles) isMissing(running addon.Profile) bool {
	return !slices.ContainsFunc(a.profiles, func(profile *v1alpha1.AgentProfile) bool { return profile.Name == running.Name })
}
