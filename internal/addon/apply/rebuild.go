package apply

import (
	"context"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// rebuildLostInventory finds the slot's objects by their label, if its inventory
// has been deleted. A removal deletes what it finds. Otherwise, what the revision
// does not have is retained, since nothing says any more why it is there.
func (p *pass) rebuildLostInventory(ctx context.Context) error {
	_, searched := p.cluster.searched.Load(p.Name)
	if p.inventory.secret != nil || !p.Installed || searched {
		return nil
	}
	if err := p.rediscover(); err != nil {
		return err
	}
	isRemoval := p.request.Name == ""
	found := func(key Key, object metav1.Object) error {
		p.mu.Lock()
		defer p.mu.Unlock()
		switch {
		case !wasDeliveredFor(p.Name, object.GetManagedFields()):
		case isRemoval || p.byKey[key] != nil:
			p.inventory.entries[key] = entry{Key: key, UID: object.GetUID()}
		case !key.IsSpared(p.DeletionScope):
			p.inventory.retained[key] = retainedEntry{Key: key, UID: object.GetUID(), Reason: "it was found by its label after the inventory was lost"}
		}
		return nil
	}
	kinds := filter(slices.Collect(maps.Keys(p.apis.kinds)), func(kind schema.GroupKind) bool { return !p.apis.unlistable.Has(kind) })
	err := each(ctx, kinds, func(ctx context.Context, kind schema.GroupKind) error {
		err := p.list(ctx, kind, metav1.NamespaceAll, v1alpha1.SlotLabel+"="+p.Name, found)
		// An aggregated API that is down, or a kind that has just gone, must not hold the rest up.
		if apierrors.IsNotFound(err) || apierrors.IsServiceUnavailable(err) || apierrors.IsMethodNotSupported(err) {
			return nil
		}
		return err
	})
	if err == nil && len(p.inventory.entries)+len(p.inventory.retained) == 0 {
		p.cluster.searched.Store(p.Name, true)
	}
	return err
}
