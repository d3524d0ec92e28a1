package apply

import (
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
)

// resource is where a kind is served.
type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// apis is what a cluster served at one moment.
type apis struct {
	kinds map[schema.GroupKind][]resource
	// unlistable are kinds that can only be created, such as reviews.
	unlistable sets.Set[schema.GroupKind]
	// unanswered groups exist but did not list their kinds, so a kind that is
	// missing from them may well be there.
	unanswered sets.Set[string]
}

func (a *apis) exact(kind schema.GroupVersionKind) (resource, bool) {
	versions := a.kinds[kind.GroupKind()]
	if i := slices.IndexFunc(versions, func(r resource) bool { return r.Version == kind.Version }); i >= 0 {
		return versions[i], true
	}
	return resource{}, false
}

func (a *apis) anyVersion(kind schema.GroupKind) (resource, bool) {
	if versions := a.kinds[kind]; len(versions) > 0 {
		return versions[0], true
	}
	return resource{}, false
}

// catalog caches discovery until it is found wanting.
type catalog struct {
	discovery discovery.DiscoveryInterface

	mu     sync.Mutex
	cached *apis
}

func (c *catalog) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cached = nil
}

// get returns the served APIs, and asks the cluster again unless they suffice.
func (c *catalog) get(suffice func(*apis) bool) (*apis, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached != nil && suffice(c.cached) {
		return c.cached, nil
	}
	_, lists, err := c.discovery.ServerGroupsAndResources()
	failed, partial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !partial {
		return nil, errors.Wrap(err, "discovering the cluster's APIs")
	}
	found := &apis{kinds: map[schema.GroupKind][]resource{}, unlistable: sets.New[schema.GroupKind](), unanswered: sets.New[string]()}
	for version := range failed {
		found.unanswered.Insert(version.Group)
	}
	for _, list := range lists {
		version, err := schema.ParseGroupVersion(list.GroupVersion)
		if err != nil {
			continue
		}
		for _, served := range list.APIResources {
			if !strings.Contains(served.Name, "/") {
				kind := version.WithKind(served.Kind).GroupKind()
				found.kinds[kind] = append(found.kinds[kind], resource{version.WithResource(served.Name), served.Namespaced})
				if !slices.Contains(served.Verbs, "list") {
					found.unlistable.Insert(kind)
				}
			}
		}
	}
	c.cached = found
	return found, nil
}

// rediscover gives the pass the APIs as they are now.
func (p *pass) rediscover() error {
	fresh, err := p.cluster.catalog.get(func(*apis) bool { return false })
	if err == nil {
		p.apis = fresh
	}
	return err
}
