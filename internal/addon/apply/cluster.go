// Package apply keeps a slot's objects right in one workload cluster: it records,
// applies, watches, restores and prunes them. It touches only objects that the slot's
// inventory lists, and writes nothing while they are right.
//
// Start reading at sync in pass.go, which lists the steps of a pass. Package readiness
// says whether the objects work, and package nodelabels writes to Nodes.
package apply

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	storagev1client "k8s.io/client-go/kubernetes/typed/storage/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/fleetwright/fleetwright/internal/addon/nodelabels"
	"github.com/fleetwright/fleetwright/internal/addon/readiness"
)

// Cluster applies objects over one connection. Different slots may use it at
// the same time, but one slot may not.
type Cluster struct {
	// Clock gives the time for every grace period, backoff and timestamp. It is the
	// real clock unless it is replaced before the first use.
	Clock clock.PassiveClock

	core      corev1client.CoreV1Interface
	dynamic   dynamic.Interface
	metadata  metadata.Interface
	discovery *discoveryCache
	watches   *watches
	backoff   *repairBackoff
	readiness *readiness.Checker
	nodes     *nodelabels.Writer

	bootstrapped atomic.Bool

	mu sync.Mutex
	// blockedBy has, for each slot, the slots whose objects it waits to take over.
	blockedBy map[string]sets.Set[string]
	// searchedInVain has the slots for which a search by label has found no object.
	searchedInVain sets.Set[string]

	versionMu     sync.Mutex
	version       string
	versionReadAt time.Time
	apisReadAt    time.Time
}

// NewCluster returns a Cluster whose watches last until ctx ends. They call changed, which
// must not block, when a slot's objects need another Sync. A watch that says nothing for
// maxSilence, not even a bookmark, lists its objects again.
func NewCluster(
	ctx context.Context, config *rest.Config, httpClient *http.Client, maxSilence time.Duration, changed func(slot string),
) (*Cluster, error) {
	coreClient, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	storageClient, err := storagev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	dynamicClient, err := newDynamicClient(config, httpClient)
	if err != nil {
		return nil, err
	}
	metadataClient, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	discoveryClient, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}

	topics := topicClient{dynamic: dynamicClient, metadata: metadataClient, raw: coreClient.RESTClient()}
	return &Cluster{
		Clock:          clock.RealClock{},
		core:           coreClient,
		dynamic:        dynamicClient,
		metadata:       metadataClient,
		discovery:      &discoveryCache{client: discoveryClient},
		watches:        newWatches(ctx, topics, maxSilence, changed),
		backoff:        newRepairBackoff(),
		readiness:      readiness.NewChecker(coreClient, storageClient.StorageClasses()),
		nodes:          nodelabels.NewWriter(coreClient.Nodes()),
		blockedBy:      map[string]sets.Set[string]{},
		searchedInVain: sets.New[string](),
	}, nil
}

// Forget stops the watches of a slot, and drops what is kept in memory for it.
func (c *Cluster) Forget(slot string) {
	for _, why := range []purpose{forObjects, forCRDs, forPods, forAPIServices, forRuntimeClasses, forDaemonSets} {
		c.watches.subscribe(subscriber{slot, why}, nil)
	}
	c.watches.followNamespaces(slot, nil)
	c.watches.checks.follow(slot, nil)
	c.watches.echoes.forget(slot)
	c.setBlockedBy(slot, nil)
	c.setSearchedInVain(slot, false)
	c.backoff.forget(slot)
	c.readiness.Forget(slot)
	c.nodes.Forget(slot)
}

// isBootstrapped reports whether the API server has created its own Service. Until
// it has, an add-on's Service could take that address.
func (c *Cluster) isBootstrapped(ctx context.Context) (bool, error) {
	if c.bootstrapped.Load() {
		return true, nil
	}
	_, err := c.core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil {
		return false, errors.Wrap(err, "reading Service default/kubernetes")
	}
	c.bootstrapped.Store(true)
	return true, nil
}

func (c *Cluster) client(resource resource, namespace string) dynamic.ResourceInterface {
	return c.dynamic.Resource(resource.GroupVersionResource).Namespace(namespace)
}

// get returns a live object, or nil if there is none.
func (c *Cluster) get(ctx context.Context, resource resource, key Key) (*unstructured.Unstructured, error) {
	object, err := c.client(resource, key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// list visits the metadata of a kind's objects, in one namespace or in all, page by page.
func (p *pass) list(ctx context.Context, kind schema.GroupKind, namespace, selector string, visit func(Key, metav1.Object) error) error {
	resource, isServed := p.apis.anyVersion(kind)
	if !isServed {
		return nil
	}
	if !resource.namespaced && namespace != metav1.NamespaceAll {
		return nil
	}

	client := p.cluster.metadata.Resource(resource.GroupVersionResource).Namespace(namespace)
	options := metav1.ListOptions{LabelSelector: selector, Limit: 500}
	for {
		page, err := client.List(ctx, options)
		if err != nil {
			return errors.Wrapf(err, "listing %s", resource.GroupResource())
		}
		for _, object := range page.Items {
			key := Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name}
			if err := visit(key, &object); err != nil {
				return err
			}
		}
		if page.Continue == "" {
			return nil
		}
		options.Continue = page.Continue
	}
}
