package rollout

import (
	"context"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/slots"
	"github.com/fleetwright/fleetwright/internal/common/condition"
	"github.com/fleetwright/fleetwright/internal/common/names"
)

// unmetDependency says what the add-on waits for in a cluster, or returns nil.
func (p *pass) unmetDependency(ctx context.Context, at place, first bool) (*condition.State, error) {
	if len(p.addon.GetAddonSpec().DependsOn) == 0 {
		return nil, nil
	}
	if cycle, err := p.cycleThrough(ctx, at, []string{p.slot}, p.addon, map[string]bool{}); err != nil {
		return nil, err
	} else if cycle != nil {
		return new(condition.Stalled.Because(v1alpha1.DependencyCycleReason, "These slots wait for each other, so correct a dependsOn: %s", strings.Join(cycle, " → "))), nil
	}
	for _, slot := range p.addon.GetAddonSpec().DependsOn {
		if why, err := p.whyNotThere(ctx, at, slot, first); err != nil {
			return nil, err
		} else if why != "" {
			return new(condition.Progressing.Because(v1alpha1.WaitingForDependencyReason, "Waiting for slot %s, which %s", slot, why)), nil
		}
	}
	return nil, nil
}

// inSlot returns a cluster's ClusterAddon for another slot, or nil.
func (p *pass) inSlot(ctx context.Context, at place, slot string) (*v1alpha1.ClusterAddon, error) {
	var found v1alpha1.ClusterAddon
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: at.cluster.Namespace, Name: names.ClusterAddon(at.cluster.Name, slot)}, &found, client.UnsafeDisableDeepCopy); err != nil {
		return nil, errors.WithStack(client.IgnoreNotFound(err))
	}
	return &found, nil
}

func (p *pass) whyNotThere(ctx context.Context, at place, slot string, first bool) (string, error) {
	needed, err := p.inSlot(ctx, at, slot)
	if err != nil || needed == nil || needed.Spec.Removal != nil {
		return "has no add-on in this cluster. dependsOn names slots: kubectl get clusteraddons shows them", err
	}
	if state, _ := condition.Get(needed.Status.Conditions, needed.Generation); state.Phase != condition.Ready {
		return "is not ready there", nil
	}
	// Where both change together, the dependency goes first.
	var record v1alpha1.AddonRollout
	if err := p.Client.Get(ctx, client.ObjectKey{Namespace: needed.Spec.Addon.Namespace, Name: names.AddonRollout(needed.Spec.Addon)}, &record, client.UnsafeDisableDeepCopy); err != nil {
		return "", errors.WithStack(client.IgnoreNotFound(err))
	}
	_, pinned := at.cluster.Annotations[v1alpha1.PinAnnotationPrefix+slot]
	switch progress := record.Spec.Progress; {
	case pinned || needed.Spec.Revision == record.Spec.CurrentRevision:
	case progress == nil || progress.Failure == nil:
		return "has an update on its way there", nil
	// A new cluster has nothing to lose, and may need the add-on to come up.
	case !first:
		return "has an update that failed: correct or undo that first", nil
	}
	return "", nil
}

// cycleThrough follows the add-ons that have the slots in one cluster, and returns a way back to this one.
func (p *pass) cycleThrough(ctx context.Context, at place, path []string, addon v1alpha1.Addon, visited map[string]bool) ([]string, error) {
	for _, slot := range addon.GetAddonSpec().DependsOn {
		further := append(slices.Clip(path), slot)
		if slot == p.slot {
			return further, nil
		} else if visited[slot] {
			continue
		}
		visited[slot] = true
		next, err := p.winnerIn(ctx, at, slot)
		if err != nil {
			return nil, err
		} else if next == nil {
			continue
		}
		if cycle, err := p.cycleThrough(ctx, at, further, next.Object, visited); cycle != nil || err != nil {
			return cycle, err
		}
	}
	return nil, nil
}

func (p *pass) winnerIn(ctx context.Context, at place, slot string) (_ *slots.Candidate, err error) {
	if p.contests[slot] == nil {
		if p.contests[slot], err = p.Directory.Contest(ctx, slot); err != nil {
			return nil, err
		}
	}
	current, err := p.inSlot(ctx, at, slot)
	winner, _ := p.contests[slot].Winner(current, at.cluster, at.namespace)
	return p.contests[slot].Find(winner), err
}
