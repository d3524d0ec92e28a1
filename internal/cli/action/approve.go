package action

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/waves"
)

// Approve lets an add-on's current change into a wave that requires approval.
type Approve struct {
	Addon v1alpha1.AddonReference
	// Wave is the wave to approve, or "" for the next wave that needs it.
	Wave     string
	AllWaves bool
	// Revision, if it is set, must be a prefix of the current revision.
	Revision string
	// Change, if it is set, must name the change that would be approved. Unlike Revision, it tells one change of Clusters from the next.
	Change string
}

// Plan implements Action.
func (a Approve) Plan(ctx context.Context, hub Hub) (*Plan, error) {
	addon, err := hub.Addon(ctx, a.Addon)
	if err != nil {
		return nil, err
	}
	current := addon.Rollout.CurrentRevision
	if current == "" || !strings.HasPrefix(current, a.Revision) {
		return nil, errors.Errorf("the current revision is %s, so nothing was approved", cmp.Or(current, "yet to be made"))
	}

	// A change of Clusters has approvals of its own, and may concern only a later wave.
	change := current
	wanted := a.Wave
	awaitedChange, awaitedWave, _ := strings.Cut(addon.GetAddonStatus().Rollout.AwaitedApproval, "/")
	if strings.HasPrefix(awaitedChange, current+"-") {
		change = awaitedChange
		wanted = cmp.Or(wanted, awaitedWave)
	}
	if a.Change != "" && a.Change != change {
		return nil, errors.Errorf("change %s waits for no approval, so nothing was approved: fleetwright status -n %s shows what waits now",
			a.Change, a.Addon.Namespace)
	}

	settings := settingsOf(addon.Addon)
	wave, err := waveToApprove(settings, wanted, change)
	if err != nil {
		return nil, err
	}
	where := "wave " + wave
	tokens := settings.WithToken(v1alpha1.ApproveAnnotation, change+"/"+wave)
	if a.AllWaves {
		where = "every wave"
		tokens = change
	}

	described := addon.describeChange(change)
	plan := Plan{
		Title:   "Approve " + where,
		Summary: fmt.Sprintf("The clusters of %s get %s of %s. The gates still apply, and no later change is approved.", where, described, a.Addon),
	}
	approval := request{key: v1alpha1.ApproveAnnotation, value: &tokens, result: "approved: " + described + ", in " + where}
	return hub.planAddonRequest(ctx, plan, addon, approval), nil
}

// waveToApprove returns the wanted wave, or for "" the first wave that still needs approval for a change.
func waveToApprove(settings *waves.Settings, wanted, change string) (string, error) {
	for _, wave := range settings.Waves {
		if !wave.RequireApproval {
			continue
		}
		isApproved := settings.HasToken(v1alpha1.ApproveAnnotation, change, change+"/"+wave.Name)
		isNextInLine := wanted == "" && !isApproved
		if wave.Name == wanted || isNextInLine {
			return wave.Name, nil
		}
	}

	if wanted != "" {
		return "", errors.Errorf("the add-on has no wave %s with requireApproval", wanted)
	}
	return "", errors.Errorf("no wave of revision %s needs approval", change)
}
