package apply

import (
	"slices"
	"strings"
	"sync"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
)

// resource is where a kind is served.
type resource struct {
	schema.GroupVersionResource
	namespaced bool
}

// servedAPIs is what a cluster served at one moment.
type servedAPIs struct {
	kinds map[schema.GroupKind][]resource
	// unlistable are the kinds that can only be created, such as reviews.
	unlistable sets.Set[schema.GroupKind]
	// unansweredGroups exist but did not list their kinds, so a kind that is
	// missing from them may well be there.
	unansweredGroups sets.Set[string]
}

func (a *servedAPIs) exactVersion(kind schema.GroupVersionKind) (resource, bool) {
	for _, served := range a.kinds[kind.GroupKind()] {
		if served.Version == kind.Version {
			return served, true
		}
	}
	return resource{}, false
}

func (a *servedAPIs) anyVersion(kind schema.GroupKind) (resource, bool) {
	versions := a.kinds[kind]
	if len(versions) == 0 {
		return resource{}, false
	}
	return versions[0], true
}

func (a *servedAPIs) add(list *metav1.APIResourceList) {
	version, err := schema.ParseGroupVersion(list.GroupVersion)
	if err != nil {
		return
	}
	for _, served := range list.APIResources {
		isSubresource := strings.Contains(served.Name, "/")
		if isSubresource {
			continue
		}
		kind := version.WithKind(served.Kind).GroupKind()
		a.kinds[kind] = append(a.kinds[kind], resource{version.WithResource(served.Name), served.Namespaced})
		if !slices.Contains(served.Verbs, "list") {
			a.unlistable.Insert(kind)
		}
	}
}

// discoveryCache keeps the served APIs until a pass finds that they lack something.
type discoveryCache struct {
	client discovery.DiscoveryInterface

	mu     sync.Mutex
	cached *servedAPIs
}

func (c *discoveryCache) invalidate() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cached = nil
}

// get returns the served APIs. It asks the cluster again unless isEnough accepts the cached APIs.
func (c *discoveryCache) get(isEnough func(*servedAPIs) bool) (*servedAPIs, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.cached != nil && isEnough(c.cached) {
		return c.cached, nil
	}

	_, lists, err := c.client.ServerGroupsAndResources()
	failed, isPartial := discovery.GroupDiscoveryFailedErrorGroups(err)
	if err != nil && !isPartial {
		return nil, errors.Wrap(err, "discovering the cluster's APIs")
	}

	apis := &servedAPIs{
		kinds:            map[schema.GroupKind][]resource{},
		unlistable:       sets.New[schema.GroupKind](),
		unansweredGroups: sets.New[string](),
	}
	for version := range failed {
		apis.unansweredGroups.Insert(version.Group)
	}
	for _, list := range lists {
		apis.add(list)
	}
	c.cached = apis
	return apis, nil
}

// discover gives the pass the served APIs.
func (p *pass) discover(isEnough func(*servedAPIs) bool) error {
	apis, err := p.cluster.discovery.get(isEnough)
	if err != nil {
		return err
	}
	p.apis = apis
	return nil
}

// rediscover gives the pass the APIs as they are now.
func (p *pass) rediscover() error {
	return p.discover(func(*servedAPIs) bool { return false })
}
