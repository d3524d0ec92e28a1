package apply

// This file finds out with one list that many new objects do not exist yet.

import (
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const (
	// minItemsPerList is how many reads a list must replace.
	minItemsPerList = 3
	// maxListedPerItem keeps a list in a crowded namespace from costing more than those reads.
	maxListedPerItem = 10
)

// collection is a resource in one namespace, or a resource that has no namespaces.
type collection struct {
	resource  resource
	namespace string
}

// findAbsent marks the items that the inventory does not list and the cluster does not have.
// An item that it leaves unmarked may be absent too.
func (p *pass) findAbsent(ctx context.Context) error {
	newItems := map[collection][]*item{}
	for _, i := range p.items {
		_, isListed := p.inventory.entries[i.key]
		if i.served && i.problem == nil && !isListed {
			where := collection{resource: i.resource, namespace: i.key.Namespace}
			newItems[where] = append(newItems[where], i)
		}
	}
	maps.DeleteFunc(newItems, func(_ collection, items []*item) bool { return len(items) < minItemsPerList })

	return inParallel(ctx, slices.Collect(maps.Keys(newItems)), func(ctx context.Context, where collection) error {
		p.markAbsent(ctx, where, newItems[where])
		return nil
	})
}

func (p *pass) markAbsent(ctx context.Context, where collection, items []*item) {
	client := p.cluster.metadata.Resource(where.resource.GroupVersionResource).Namespace(where.namespace)
	page, err := client.List(ctx, metav1.ListOptions{Limit: int64(maxListedPerItem * len(items))})
	// The read of each object reports what is wrong.
	if err != nil || page.Continue != "" {
		return
	}

	existing := sets.New[string]()
	for i := range page.Items {
		existing.Insert(page.Items[i].Name)
	}
	for _, i := range items {
		i.isAbsent = !existing.Has(i.key.Name)
	}
}
