package rollout

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// unmetDependency says which slot of spec.dependsOn the add-on waits for in a cluster, or returns nil.
func (p *pass) unmetDependency(ctx context.Context, t target, firstInstall bool) (*condition.State, error) {
	dependencies := p.addon.GetAddonSpec().DependsOn
	if len(dependencies) == 0 {
		return nil, nil
	}
	cycle, err := p.findCycle(ctx, t, []string{p.slot}, p.addon, sets.New[string]())
	if err != nil {
		return nil, err
	}
	if cycle != nil {
		return new(condition.Stalled.Because(v1alpha1.DependencyCycleReason, "These slots wait for each other, so correct a dependsOn: %s", strings.Join(cycle, " → "))), nil
	}

	for _, slot := range dependencies {
		why, err := p.whyUnmet(ctx, t, slot, firstInstall)
		if err != nil {
			return nil, err
		}
		if why != "" {
			return new(condition.Progressing.Because(v1alpha1.WaitingForDependencyReason, "Waiting for slot %s, which %s", slot, why)), nil
		}
	}
	return nil, nil
}

// whyUnmet completes the sentence "Waiting for slot X, which", or returns "" if the slot is ready.
func (p *pass) whyUnmet(ctx context.Context, t target, slot string, firstInstall bool) (string, error) {
	dependency, err := p.Directory.ClusterAddon(ctx, t.cluster, slot)
	if err != nil {
		return "", err
	}
	if dependency == nil || dependency.Spec.Removal != nil {
		return "has no add-on in this cluster. dependsOn names slots: kubectl get clusteraddons shows them", nil
	}
	if !isReady(dependency) {
		return "is not ready there", nil
	}

	// Where both add-ons change together, the dependency goes first.
	var record v1alpha1.AddonRollout
	if err := p.Client.Get(ctx, recordKey(dependency.Spec.Addon), &record, client.UnsafeDisableDeepCopy); err != nil {
		return "", errors.WithStack(client.IgnoreNotFound(err))
	}
	_, pinned := t.pin(slot)
	updateHasFailed := record.Spec.Progress != nil && record.Spec.Progress.Failure != nil
	switch {
	case !firstInstall && p.hasPlace(record.Spec.Progress, t):
		return "has an update there that has yet to pass its gates", nil
	case pinned || dependency.Spec.Revision == record.Spec.CurrentRevision:
		return "", nil
	case !updateHasFailed:
		return "has an update on its way there", nil
	case firstInstall:
		// A new cluster has nothing to lose, and may need the add-on to come up.
		return "", nil
	}
	return "has an update that failed: correct or undo that first", nil
}

// findCycle follows dependsOn through the add-ons that have the slots in one cluster. It
// returns a path that leads back to this add-on's slot, or nil.
func (p *pass) findCycle(ctx context.Context, t target, path []string, from v1alpha1.Addon, visited sets.Set[string]) ([]string, error) {
	for _, slot := range from.GetAddonSpec().DependsOn {
		longerPath := append(slices.Clip(path), slot)
		if slot == p.slot {
			return longerPath, nil
		}
		if visited.Has(slot) {
			continue
		}
		visited.Insert(slot)

		next, err := p.winnerOf(ctx, t, slot)
		if err != nil {
			return nil, err
		}
		if next == nil {
			continue
		}
		cycle, err := p.findCycle(ctx, t, longerPath, next.Object, visited)
		if cycle != nil || err != nil {
			return cycle, err
		}
	}
	return nil, nil
}

// winnerOf returns the add-on that has another slot in a cluster, or nil.
func (p *pass) winnerOf(ctx context.Context, t target, slot string) (*slots.Candidate, error) {
	contest := p.otherContests[slot]
	if contest == nil {
		var err error
		contest, err = p.Directory.Contest(ctx, slot)
		if err != nil {
			return nil, err
		}
		p.otherContests[slot] = contest
	}
	current, err := p.Directory.ClusterAddon(ctx, t.cluster, slot)
	if err != nil {
		return nil, err
	}
	winner, _ := contest.Winner(current, t.cluster, t.namespace)
	return contest.Find(winner), nil
}
