package apply

// This file records in the inventory which label and condition Nodes may have from a slot,
// so that a removal can find them. Package nodelabels writes to the Nodes.

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/nodelabels"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

func (p *pass) nodeSlot() nodelabels.Slot {
	return nodelabels.Slot{Name: p.slot.Name, BeforeWrite: p.beforeWrite}
}

// labelNodes records the requested label, and then has it set.
func (p *pass) labelNodes(ctx context.Context) error {
	label := p.request.NodeLabel
	if label == nil {
		return nil
	}
	if len(label.Values) > 0 && len(p.inventory.entries) > 0 {
		p.inventory.NodeLabel = label.Key
		if err := p.saveInventory(ctx); err != nil {
			return err
		}
	}

	assignment := nodelabels.Assignment{Label: label, Nodes: p.request.Nodes, DaemonSets: p.liveDaemonSets()}
	err := p.cluster.nodes.SetLabel(ctx, p.nodeSlot(), assignment, p.now())
	return stopIfNodeRefused(err)
}

// liveDaemonSets names the desired DaemonSets in the target namespace that exist and are the slot's.
func (p *pass) liveDaemonSets() sets.Set[string] {
	found := sets.New[string]()
	for _, i := range p.items {
		isDaemonSet := i.key.is("apps", "DaemonSet") && i.key.Namespace == p.request.Settings.TargetNamespace
		if isDaemonSet && i.observed != nil && i.observed.slot == p.slot.Name {
			found.Insert(i.key.Name)
		}
	}
	return found
}

// waitForLabelledNodes keeps the result from Ready while a DaemonSet has yet to count the
// Nodes that it was just given.
func (p *pass) waitForLabelledNodes() {
	if p.result.Phase != condition.Ready {
		return
	}
	wait, mustWait := p.cluster.nodes.WaitFor(p.slot.Name, p.result.Workloads, p.request.MinPods, p.now())
	if !mustWait {
		return
	}
	p.result.State = condition.Progressing.Because(v1alpha1.ObjectsNotReadyReason,
		"Waiting for %s %s/%s to take up its nodes", wait.DaemonSet.Kind, wait.DaemonSet.Namespace, wait.DaemonSet.Name)
	p.retryAfter(wait.Remaining)
}

// cleanUpNodes removes a label and a condition that are recorded and no longer requested.
// The collector has lost its rights by now, so it cannot write the condition back.
func (p *pass) cleanUpNodes(ctx context.Context) error {
	if p.inventory.NodeLabel != "" && p.request.NodeLabel == nil {
		if err := p.cluster.nodes.RemoveLabel(ctx, p.nodeSlot(), p.inventory.NodeLabel); err != nil {
			return stopIfNodeRefused(err)
		}
		p.inventory.NodeLabel = ""
	}
	if p.inventory.NodeCondition != "" && p.request.NodeCondition == "" {
		if err := p.cluster.nodes.RemoveCondition(ctx, p.nodeSlot(), p.inventory.NodeCondition); err != nil {
			return stopIfNodeRefused(err)
		}
		p.inventory.NodeCondition = ""
	}
	return p.saveInventory(ctx)
}

func stopIfNodeRefused(err error) error {
	var refused nodelabels.RefusedError
	if errors.As(err, &refused) {
		return stop(condition.Stalled.Because(v1alpha1.ApplyFailedReason, "%s", refused.Message))
	}
	return err
}
