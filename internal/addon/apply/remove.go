package apply

import (
	"context"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Remove takes a slot out of the cluster. It needs only the inventory. The Result
// is Ready once the slot is gone, apart from any objects that it lists as retained.
func (c *Cluster) Remove(ctx context.Context, slot Slot, policy v1alpha1.RemovalPolicy) (Result, error) {
	c.watches.echoes.forget(slot.Name)
	p := c.newPass(ctx, slot)
	p.isRemoval = true
	var err error
	if policy == v1alpha1.RemovalOrphan {
		err = p.orphan(ctx)
	} else {
		err = p.deleteAll(ctx)
	}
	return p.finish(err)
}

// orphan deletes the inventory, and leaves the objects.
func (p *pass) orphan(ctx context.Context) error {
	if err := p.readOwner(ctx); err != nil {
		return err
	}
	// The inventory need not be readable, but must not be another owner's.
	p.inventory = newInventory(p.slot.Name)
	if err := p.checkOwner(ctx); err != nil {
		return err
	}
	return p.leave(ctx)
}

func (p *pass) deleteAll(ctx context.Context) error {
	acceptCached := func(*servedAPIs) bool { return true }
	if err := p.discover(acceptCached); err != nil {
		return err
	}
	if err := p.loadInventory(ctx); err != nil {
		return err
	}

	// Only what is retained is still watched, to notice when it goes.
	defer func() {
		p.cluster.watches.followNamespaces(p.slot.Name, p.namespaces())
		p.cluster.watches.subscribeAfterReading(subscriber{p.slot.Name, forObjects}, p.topics())
	}()

	if err := p.reviewRetained(ctx); err != nil {
		return err
	}
	for key, recorded := range p.inventory.entries {
		recorded.expectLateWrite(p.now())
		p.inventory.entries[key] = recorded
	}
	if err := p.deleteBetweenHooks(ctx); err != nil {
		return err
	}
	p.inventory.HasRelease = false
	p.inventory.Wanted = nil
	p.inventory.Memory = Memory{}
	if err := p.prune(ctx); err != nil {
		return err
	}
	if err := p.cleanUpNodes(ctx); err != nil {
		return err
	}

	switch {
	case len(p.inventory.entries) > 0:
		p.result.State = condition.Progressing.Because(v1alpha1.RemovingReason,
			"All is deleted. Waiting up to %s for a write that got no answer, which could bring an object back", lateWriteWindow)
		return nil
	case len(p.inventory.retained) > 0:
		p.result.OnlyRetainedRemain = true
		p.result.State = condition.Ready.Because(v1alpha1.RetainedReason, "The add-on has been removed")
		return nil
	}
	return p.leave(ctx)
}

// leave deletes the slot's inventory and, if it was the last inventory, the record of the cluster's owner.
func (p *pass) leave(ctx context.Context) error {
	if err := p.deleteInventory(ctx); err != nil {
		return err
	}
	p.result.State = condition.Ready.Because(v1alpha1.ReadyReason, "Removed")
	return p.releaseClusterIfEmpty(ctx)
}
