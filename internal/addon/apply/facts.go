package apply

// This file answers the questions about a workload cluster that a render depends on.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// versionLifetime is how long the API server's version is remembered.
const versionLifetime = 5 * time.Minute

// Version returns the API server's version, as of a few minutes ago.
func (c *Cluster) Version() (string, error) {
	c.versionMu.Lock()
	defer c.versionMu.Unlock()
	if c.Clock.Since(c.versionReadAt) <= versionLifetime {
		return c.version, nil
	}

	info, err := c.discovery.client.ServerVersion()
	if err != nil {
		return "", errors.Wrap(err, "reading the API server's version")
	}
	c.version = info.GitVersion
	c.versionReadAt = c.Clock.Now()
	return c.version, nil
}

// Memo returns the memo that the slot's last Sync was given.
func (c *Cluster) Memo(ctx context.Context, slot string) ([]string, error) {
	notes, err := c.readNotes(ctx, slot)
	return notes.Memo, err
}

// Memory returns the memory that the slot's last Sync was given, and when the hub assigned that revision.
func (c *Cluster) Memory(ctx context.Context, slot string) (Memory, time.Time, error) {
	notes, err := c.readNotes(ctx, slot)
	return notes.Memory, notes.AssignedAt, err
}

// readNotes returns nothing for a damaged inventory, which Sync reports.
func (c *Cluster) readNotes(ctx context.Context, slot string) (inventoryNotes, error) {
	inventory, err := c.readInventory(ctx, slot)
	if errors.As(err, &stopError{}) {
		return inventoryNotes{}, nil
	}
	if err != nil {
		return inventoryNotes{}, err
	}
	return inventory.inventoryNotes, nil
}

// SecretValue reads a value back from a live Secret. It returns nil if there is none.
func (c *Cluster) SecretValue(ctx context.Context, namespace, name, key string) ([]byte, error) {
	secret, err := c.core.Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, errors.Wrapf(err, "reading Secret %s/%s", namespace, name)
	}
	return secret.Data[key], nil
}

// ServedCRDs returns which of the named CRDs are established. The slot is told when that changes.
func (c *Cluster) ServedCRDs(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	crds := schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}
	return c.watchByName(ctx, subscriber{slot, forCRDs}, crds, names, (*observation).isReady)
}

// TakenAPIServices returns which of the named APIServices are somebody else's. The slot is
// told when that changes.
func (c *Cluster) TakenAPIServices(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	services := schema.GroupVersionResource{Group: "apiregistration.k8s.io", Version: "v1", Resource: "apiservices"}
	isTaken := func(observed *observation) bool { return observed.slot != slot }
	return c.watchByName(ctx, subscriber{slot, forAPIServices}, services, names, isTaken)
}

// watchByName watches cluster-wide objects, and returns the names of the objects that exist and match.
func (c *Cluster) watchByName(
	ctx context.Context, who subscriber, kind schema.GroupVersionResource, names []string, matches func(*observation) bool,
) (sets.Set[string], error) {
	topics := sets.New[topic]()
	for _, name := range names {
		topics.Insert(topic{resource: kind, name: name})
	}
	c.watches.subscribe(who, topics)

	matching := sets.New[string]()
	for t := range topics {
		observed, err := c.observeByName(ctx, t)
		if err != nil {
			return nil, errors.Wrapf(err, "looking for %s among the %s", t.name, kind.Resource)
		}
		if observed != nil && matches(observed) {
			matching.Insert(t.name)
		}
	}
	return matching, nil
}

// observeByName reads the object itself until its watch can be trusted. It returns nil if there is no such object.
func (c *Cluster) observeByName(ctx context.Context, t topic) (*observation, error) {
	key := Key{Name: t.name}
	if observed, ok := c.watches.cached(t, key); ok {
		return observed, nil
	}
	object, err := c.get(ctx, resource{GroupVersionResource: t.resource}, key)
	if err != nil || object == nil {
		return nil, err
	}
	return observe(object), nil
}
