package apply

// This file answers the questions about a workload cluster that a render depends on.

import (
	"context"
	"slices"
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

// readNotes returns nothing for a damaged inventory.
func (c *Cluster) readNotes(ctx context.Context, slot string) (inventoryNotes, error) {
	stored, err := c.ReadStored(ctx, slot)
	if stored.inventory == nil {
		return inventoryNotes{}, err
	}
	return stored.inventory.inventoryNotes, nil
}

// Stored is what a slot's last Sync has left in the cluster.
type Stored struct {
	// Memory is the memory that it was given.
	Memory Memory
	// AssignedAt is when the hub assigned its revision.
	AssignedAt time.Time

	inventory *inventory
}

// ReadStored returns the zero Stored for a damaged inventory, which Sync reports.
func (c *Cluster) ReadStored(ctx context.Context, slot string) (Stored, error) {
	inventory, err := c.readInventory(ctx, slot)
	if errors.As(err, &stopError{}) {
		return Stored{}, nil
	}
	if err != nil {
		return Stored{}, err
	}
	return Stored{Memory: inventory.Memory, AssignedAt: inventory.AssignedAt, inventory: inventory}, nil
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

// RuntimeClasses returns which of the named RuntimeClasses exist. The slot is told when that changes.
func (c *Cluster) RuntimeClasses(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	classes := schema.GroupVersionResource{Group: "node.k8s.io", Version: "v1", Resource: "runtimeclasses"}
	exists := func(*observation) bool { return true }
	return c.watchByName(ctx, subscriber{slot, forRuntimeClasses}, classes, names, exists)
}

// ForeignDaemonSets returns which of the named DaemonSets somebody else runs, in any namespace.
// The slot is told when that changes.
func (c *Cluster) ForeignDaemonSets(ctx context.Context, slot string, names []string) (sets.Set[string], error) {
	daemonSets := schema.GroupVersionResource{Group: "apps", Version: "v1", Resource: "daemonsets"}
	isForeign := func(observed *observation) bool { return observed.slot != slot }
	return c.watchByName(ctx, subscriber{slot, forDaemonSets}, daemonSets, names, isForeign)
}

// watchByName watches objects in all namespaces, and returns the names of the objects that exist and match.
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
		if slices.ContainsFunc(observed, matches) {
			matching.Insert(t.name)
		}
	}
	return matching, nil
}

// observeByName returns the objects that have a topic's name. It lists them itself until its watch can be trusted.
func (c *Cluster) observeByName(ctx context.Context, t topic) ([]*observation, error) {
	observed, isTrusted := c.watches.all(t)
	if isTrusted {
		return observed, nil
	}
	list, err := c.dynamic.Resource(t.resource).List(ctx, t.withSelector(metav1.ListOptions{}))
	// A cluster that does not serve the resource has no such object.
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	if err != nil {
		return nil, errors.WithStack(err)
	}
	for i := range list.Items {
		observed = append(observed, observe(&list.Items[i]))
	}
	return observed, nil
}
