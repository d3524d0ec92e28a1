package apply

// This file rebuilds an inventory that somebody has deleted.

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// rebuildLostInventory finds the slot's objects by their label, if its inventory
// has been deleted. A removal deletes what it finds, and an add-on that resumes prunes it.
// Otherwise, what the revision does not have is retained, since nothing says any more why it is there.
func (p *pass) rebuildLostInventory(ctx context.Context) error {
	isLost := p.inventory.secret == nil && p.slot.Installed
	if !isLost || p.cluster.wasSearchedInVain(p.slot.Name) {
		return nil
	}
	if err := p.rediscover(); err != nil {
		return err
	}

	kinds := sets.KeySet(p.apis.kinds).Difference(p.apis.unlistable)
	if err := inParallel(ctx, kinds.UnsortedList(), p.recoverKind); err != nil {
		return err
	}
	if p.request.Resumes {
		// What is left over has left through an edit, and so is deleted while the gates watch.
		p.inventory.Origin.Addon = p.slot.Origin.Addon
	}
	if len(p.inventory.entries) == 0 && len(p.inventory.retained) == 0 {
		p.cluster.setSearchedInVain(p.slot.Name, true)
	}
	return nil
}

// recoverKind adds the slot's objects of one kind to the inventory.
func (p *pass) recoverKind(ctx context.Context, kind schema.GroupKind) error {
	selector := v1alpha1.SlotLabel + "=" + p.slot.Name
	err := p.list(ctx, kind, metav1.NamespaceAll, selector, func(key Key, object metav1.Object) error {
		p.recoverObject(key, object)
		return nil
	})
	return ignoreUnlistable(err)
}

// ignoreUnlistable keeps an aggregated API that is down, or a kind that has just gone, from holding a search up.
func ignoreUnlistable(err error) error {
	if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsMethodNotSupported(err) {
		return nil
	}
	return err
}

func (p *pass) recoverObject(key Key, object metav1.Object) {
	if !wasAppliedBy(p.slot.Name, object.GetManagedFields()) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.isRemoval || p.request.Resumes || p.byKey[key] != nil:
		p.inventory.entries[key] = entry{Key: key, UID: object.GetUID()}
	case !key.IsSpared(p.slot.DeletionScope):
		const reason = "it was found by its label after the inventory was lost"
		p.inventory.retained[key] = retainedEntry{Key: key, UID: object.GetUID(), Reason: reason}
	}
}

func (c *Cluster) wasSearchedInVain(slot string) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.searchedInVain.Has(slot)
}

func (c *Cluster) setSearchedInVain(slot string, inVain bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if inVain {
		c.searchedInVain.Insert(slot)
	} else {
		c.searchedInVain.Delete(slot)
	}
}
