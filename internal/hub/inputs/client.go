package inputs

import (
	"bytes"
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/utils/clock"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// rememberWritesFor outlasts any lag of a cache.
	rememberWritesFor = time.Hour
	// trustWritesFor is how long a write is believed without asking the API server. After
	// a restore of etcd the write is lost, and the cache would never show it.
	trustWritesFor = 5 * time.Second
)

// Client is the hub's cached client, with a memory of its own writes. It is the one
// answer to "the cache is behind my own write".
//
// It also refuses, without a request, a write over a version that it has replaced. The
// busier the hub, the more such writes are made, and each costs as much as one that succeeds.
type Client struct {
	client.Client
	live  client.Reader
	clock clock.PassiveClock
	// lastWrites maps an object's UID to its lastWrite.
	lastWrites *cache.Expiring
	// remembering keeps two writers from recording their versions out of order.
	remembering sync.Mutex
	// confirming lets one write be confirmed at a time. A cache is far behind when the API server
	// is overloaded, and a read for every recent write would keep it so.
	confirming sync.Mutex
}

type lastWrite struct {
	resourceVersion string
	// confirmedAt is when the API server last showed that it has the write.
	confirmedAt time.Time
}

// NewClient wraps the manager's client. live reads from the API server.
func NewClient(cached client.Client, live client.Reader, clock clock.PassiveClock) *Client {
	return &Client{Client: cached, live: live, clock: clock, lastWrites: cache.NewExpiring()}
}

// CheckCurrent returns a conflict error if object, which came from the cache, is older than
// this client's last write of it. reconcile.Finish answers that error with a prompt retry.
func (c *Client) CheckCurrent(ctx context.Context, object client.Object) error {
	stored, found := c.lastWrites.Get(object.GetUID())
	if !found {
		return nil
	}
	written, _ := stored.(lastWrite)
	order, err := resourceversion.CompareResourceVersion(object.GetResourceVersion(), written.resourceVersion)
	if err != nil || order >= 0 {
		return errors.WithStack(err)
	}

	resource := schema.GroupResource{Resource: fmt.Sprintf("%T", object)}
	conflict := apierrors.NewConflict(resource, object.GetName(), errors.New("the cache has yet to see our last write"))
	if c.clock.Since(written.confirmedAt) < trustWritesFor {
		return conflict
	}
	if !c.confirming.TryLock() {
		return conflict
	}
	defer c.confirming.Unlock()

	current, _ := object.DeepCopyObject().(client.Object)
	err = c.live.Get(ctx, client.ObjectKeyFromObject(object), current)
	if client.IgnoreNotFound(err) != nil {
		return errors.WithStack(err)
	}
	writeWasLost := err == nil && current.GetResourceVersion() == object.GetResourceVersion()
	if writeWasLost {
		c.lastWrites.Delete(object.GetUID())
		return nil
	}
	c.remember(object.GetUID(), written.resourceVersion)
	return conflict
}

// remember records that the API server has a version now, unless a newer version is on record.
func (c *Client) remember(uid types.UID, resourceVersion string) {
	c.remembering.Lock()
	defer c.remembering.Unlock()
	if stored, found := c.lastWrites.Get(uid); found {
		known, _ := stored.(lastWrite)
		order, err := resourceversion.CompareResourceVersion(resourceVersion, known.resourceVersion)
		if err == nil && order < 0 {
			return
		}
	}
	c.lastWrites.Set(uid, lastWrite{resourceVersion: resourceVersion, confirmedAt: c.clock.Now()}, rememberWritesFor)
}

// Update implements client.Writer.
func (c *Client) Update(ctx context.Context, object client.Object, options ...client.UpdateOption) error {
	return c.write(ctx, object, nil, func() error { return c.Client.Update(ctx, object, options...) })
}

// Patch implements client.Writer.
func (c *Client) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.PatchOption) error {
	return c.write(ctx, object, patch, func() error { return c.Client.Patch(ctx, object, patch, options...) })
}

// Status implements client.StatusClient.
func (c *Client) Status() client.SubResourceWriter {
	return statusWriter{SubResourceWriter: c.Client.Status(), hub: c}
}

// write sends an update or a patch, unless it must conflict, and remembers the new version.
// patch is nil for an update.
func (c *Client) write(ctx context.Context, object client.Object, patch client.Patch, send func() error) error {
	if object.GetResourceVersion() != "" {
		err := c.CheckCurrent(ctx, object)
		if apierrors.IsConflict(err) && hasOptimisticLock(object, patch) {
			return err
		}
	}
	if err := send(); err != nil {
		return err
	}
	if object.GetUID() != "" {
		c.remember(object.GetUID(), object.GetResourceVersion())
	}
	return nil
}

func hasOptimisticLock(object client.Object, patch client.Patch) bool {
	if patch == nil {
		return true
	}
	data, _ := patch.Data(object) // A patch that cannot be made fails when it is sent.
	return bytes.Contains(data, fmt.Appendf(nil, `"resourceVersion":%q`, object.GetResourceVersion()))
}

type statusWriter struct {
	client.SubResourceWriter
	hub *Client
}

func (w statusWriter) Update(ctx context.Context, object client.Object, options ...client.SubResourceUpdateOption) error {
	return w.hub.write(ctx, object, nil, func() error { return w.SubResourceWriter.Update(ctx, object, options...) })
}

func (w statusWriter) Patch(ctx context.Context, object client.Object, patch client.Patch, options ...client.SubResourcePatchOption) error {
	return w.hub.write(ctx, object, patch, func() error { return w.SubResourceWriter.Patch(ctx, object, patch, options...) })
}
