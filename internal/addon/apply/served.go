package apply

import (
	"context"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// ServedCRDs returns which of the named CRDs are established, and has the slot
// told when that changes.
func (c *Cluster) ServedCRDs(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	return c.follow(ctx, subscriber{slot, forCRDs}, crds, names, (*observation).ready)
}

// TakenAPIServices returns which of the named APIServices are somebody else's, and
// has the slot told when that changes.
func (c *Cluster) TakenAPIServices(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	services := schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	return c.follow(ctx, subscriber{slot, forAPIServices}, services, names, func(seen *observation) bool { return seen.slot != slot })
}

// follow watches cluster-wide objects by name, and returns those that exist and pass a test.
func (c *Cluster) follow(ctx context.Context, who subscriber, kind schema.GroupVersionResource, names []string, test func(*observation) bool) (sets.Set[string], error) {
	topics, passed := sets.New[topic](), sets.New[string]()
	for _, name := range names {
		topics.Insert(topic{kind, name})
	}
	c.watches.subscribe(who, topics)
	for t := range topics {
		seen, live := c.watches.cached(t, Key{Name: t.name})
		if !live {
			object, err := c.get(ctx, resource{GroupVersionResource: kind}, Key{Name: t.name})
			if err != nil {
				return nil, errors.Wrapf(err, "looking for %s among the %s", t.name, kind.Resource)
			}
			if object != nil {
				seen = observe(object)
			}
		}
		if seen != nil && test(seen) {
			passed.Insert(t.name)
		}
	}
	return passed, nil
}
