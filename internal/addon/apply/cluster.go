// Package apply keeps a slot's objects right in one workload cluster: it
// records, applies, watches, restores and prunes them. It touches only objects
// that the slot's inventory lists, and writes nothing while they are right.
package apply

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/utils/clock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/condition"
)

// Cluster applies objects over one connection. Different slots may use it at
// the same time; one slot may not.
type Cluster struct {
	// Clock gives the time for every grace period, backoff and timestamp. It is the
	// real clock unless it is replaced before the first use.
	Clock clock.PassiveClock

	core     corev1client.CoreV1Interface
	dynamic  dynamic.Interface
	metadata metadata.Interface
	catalog  *catalog
	watches  *watches
	rivals   *rivals
	// markedAt has the time at which each slot last labelled a Node, and
	// lackingSince that since which one of its DaemonSets has lacked pods.
	markedAt, lackingSince sync.Map
	// blockedBy has the slots whose objects each slot waits to take over.
	blockedBy sync.Map
	// searched has the slots for which a search by label has found no object.
	searched sync.Map

	bootstrapped  atomic.Bool
	versionMu     sync.Mutex
	version       string
	versionReadAt time.Time
}

// NewCluster returns a Cluster whose watches last until ctx ends. They call
// changed, which must not block, when a slot's objects need another Sync. One that
// says nothing for maxSilence, not even a bookmark, lists its objects again.
func NewCluster(ctx context.Context, config *rest.Config, httpClient *http.Client, maxSilence time.Duration, changed func(slot string)) (*Cluster, error) {
	core, err := corev1client.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	objects, err := dynamic.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	identities, err := metadata.NewForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	apis, err := discovery.NewDiscoveryClientForConfigAndClient(config, httpClient)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return &Cluster{
		Clock: clock.RealClock{},
		core:  core, dynamic: objects, metadata: identities, catalog: &catalog{discovery: apis},
		watches: newWatches(ctx, objects, core.RESTClient(), maxSilence, changed), rivals: newRivals(),
	}, nil
}

// Slot says whose objects are meant, and what may be deleted.
type Slot struct {
	Name string
	v1alpha1.DeletionScope
	// Confirmations are words that a person has given: see Result.AwaitedConfirmation
	// and v1alpha1.RetainedObject.
	Confirmations []string
	// Origin says where the slot's objects come from, and Owner who delivers them.
	Origin Origin
	Owner  Owner
	// Installed is true if the hub knows that the slot has had objects here.
	Installed bool
	// Upcoming returns the objects that other slots are about to get, each with
	// its slot. It may be nil.
	Upcoming func(context.Context) (map[Key]string, error)
	// Proceed is asked before every write. An error ends the pass.
	Proceed func(context.Context) error
}

// Request is what a slot should hold.
type Request struct {
	Slot
	Settings v1alpha1.DeliverySettings
	// Objects are changed by Sync.
	Objects []*unstructured.Unstructured
	// Confidential keeps the values in all objects out of messages, as those in
	// Secrets always are.
	Confidential bool
	// Grace is how long leftovers stay, and EditGrace how long if an edit of the
	// add-on left them over.
	Grace, EditGrace time.Duration
	// FollowsNodes is true if objects come and go with the cluster's Nodes. Those
	// have no guard and no grace period.
	FollowsNodes bool
	// PruneConfirmed lets a new revision delete most of what the slot has.
	PruneConfirmed bool
	// Rollback is true if the cluster is going back to the revision.
	Rollback bool
	// DownNodes are those whose pods a workload need not wait for.
	DownNodes sets.Set[string]
	addon.Extras
	// Nodes are the cluster's, if there is a NodeLabel.
	Nodes []*corev1.Node
}

// Result is how a pass went.
type Result struct {
	condition.State
	// WaitingFor is set if the pass waits for something that the hub acts on.
	WaitingFor v1alpha1.DeliveryWait
	// OnlyRetainedRemain is true if a removal is done, and has left retained objects.
	OnlyRetainedRemain bool
	// Loaded is true if the slot's inventory was read and is this owner's to act on.
	Loaded bool
	// Touched is true if an object may have been changed for the request.
	Touched bool
	// Applied is true if every object has been applied as requested, and Complete
	// if no leftover remains to be deleted either.
	Applied, Complete bool
	// Retained are the objects that have left the slot and were not deleted.
	Retained []v1alpha1.RetainedObject
	// ExcusedNodes are the DownNodes that a workload was not waited for on.
	ExcusedNodes []string
	// AwaitedConfirmation is set if the guard holds a change that is no new revision.
	AwaitedConfirmation string
	// ContestedAt is set if the cluster is somebody else's, or ahead of the hub.
	ContestedAt time.Time

	Objects   int32
	Workloads []v1alpha1.WorkloadStatus
	// Notices are things done that a person may want to know of. They are set
	// even if the pass then failed.
	Notices []Notice
	// Provisional is true if the pods, which may be failing, have yet to be listed.
	Provisional bool
	// Retry asks for another pass after a backoff, because no watch will.
	Retry bool
	// RetryAfter asks for another pass at a known time.
	RetryAfter time.Duration
}

// Notice is the content of an event.
type Notice struct {
	// IsDriftRepair is true if an object was restored.
	IsDriftRepair   bool
	Warning         bool
	Reason, Message string
	Object          corev1.ObjectReference
}

// Forget stops watching for a slot.
func (c *Cluster) Forget(slot string) {
	for _, why := range []purpose{forObjects, forCRDs, forPods, forAPIServices} {
		c.watches.subscribe(subscriber{slot, why}, nil)
	}
	c.watches.followNamespaces(slot, nil)
	c.blockedBy.Delete(slot)
	c.searched.Delete(slot)
	c.rivals.forget(slot)
	c.markedAt.Delete(slot)
	c.lackingSince.Delete(slot)
}

// Version returns the API server's version, as of a few minutes ago.
func (c *Cluster) Version() (string, error) {
	c.versionMu.Lock()
	defer c.versionMu.Unlock()
	if c.Clock.Since(c.versionReadAt) > 5*time.Minute {
		info, err := c.catalog.discovery.ServerVersion()
		if err != nil {
			return "", errors.Wrap(err, "reading the API server's version")
		}
		c.version, c.versionReadAt = info.GitVersion, c.Clock.Now()
	}
	return c.version, nil
}

// isBootstrapped reports whether the API server has made its own Service. Until
// it has, one of ours could take that address.
func (c *Cluster) isBootstrapped(ctx context.Context) (bool, error) {
	if c.bootstrapped.Load() {
		return true, nil
	}
	_, err := c.core.Services(metav1.NamespaceDefault).Get(ctx, "kubernetes", metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	c.bootstrapped.Store(err == nil)
	return err == nil, errors.Wrap(err, "reading Service default/kubernetes")
}

// get returns a live object, or nil if there is none.
func (c *Cluster) get(ctx context.Context, resource resource, key Key) (*unstructured.Unstructured, error) {
	object, err := c.dynamic.Resource(resource.GroupVersionResource).Namespace(key.Namespace).Get(ctx, key.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// list visits the metadata of a kind's objects, in one namespace or in all, page by page.
func (p *pass) list(ctx context.Context, kind schema.GroupKind, namespace, selector string, visit func(Key, metav1.Object) error) error {
	resource, served := p.apis.anyVersion(kind)
	if !served || !resource.namespaced && namespace != metav1.NamespaceAll {
		return nil
	}
	options := metav1.ListOptions{LabelSelector: selector, Limit: 500}
	for {
		page, err := p.cluster.metadata.Resource(resource.GroupVersionResource).Namespace(namespace).List(ctx, options)
		if err != nil {
			return errors.Wrapf(err, "listing %s", resource.GroupResource())
		}
		for _, object := range page.Items {
			if err := visit(Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.Namespace, Name: object.Name}, &object); err != nil {
				return err
			}
		}
		options.Continue = page.Continue
		if options.Continue == "" {
			return nil
		}
	}
}
