// Package bytecache is a least-recently-used cache that is bounded in bytes, and loads
// each value once however many callers ask for it. It imports nothing of Fleetwright's.
package bytecache

import (
	"container/list"
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
)

const (
	// entryBytes is what an entry costs beside its value.
	entryBytes = 512
	// loadTimeout bounds a load, which outlives the caller that began it.
	loadTimeout = 2 * time.Minute
)

// Cache holds values, which its callers share.
type Cache[K comparable, V any] struct {
	capacity int64
	sizeOf   func(V) int64

	mutex   sync.Mutex
	entries map[K]*entry[V]
	// recent has the keys of loaded entries, the most recently used first.
	recent list.List
	bytes  int64
}

// entry is a value that is being loaded, or has been.
type entry[V any] struct {
	// loaded is closed when value and err are set.
	loaded chan struct{}
	value  V
	err    error

	// position is nil until the value is loaded.
	position *list.Element
	bytes    int64
}

// New returns a Cache that holds up to capacity bytes, as sizeOf counts them.
func New[K comparable, V any](capacity int64, sizeOf func(V) int64) *Cache[K, V] {
	return &Cache[K, V]{capacity: capacity, sizeOf: sizeOf, entries: map[K]*entry[V]{}}
}

// Get returns the value of a key, and loads it unless another caller has or is doing so. Errors are not kept.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	wanted, isNew := c.use(key)
	if isNew {
		go c.load(context.WithoutCancel(ctx), key, wanted, load)
	}
	select {
	case <-wanted.loaded:
		return wanted.value, wanted.err
	case <-ctx.Done():
		var none V
		return none, errors.WithStack(ctx.Err())
	}
}

// Forget drops the value of a key. If it is being loaded, it will not be kept.
func (c *Cache[K, V]) Forget(key K) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.remove(key)
}

// ForgetFunc is Forget for all keys that match.
func (c *Cache[K, V]) ForgetFunc(matches func(K) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key := range c.entries {
		if matches(key) {
			c.remove(key)
		}
	}
}

func (c *Cache[K, V]) use(key K) (_ *entry[V], isNew bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.entries[key]
	if known == nil {
		c.entries[key] = &entry[V]{loaded: make(chan struct{})}
		return c.entries[key], true
	}
	if known.position != nil {
		c.recent.MoveToFront(known.position)
	}
	return known, false
}

func (c *Cache[K, V]) load(ctx context.Context, key K, loading *entry[V], load func(context.Context) (V, error)) {
	defer close(loading.loaded)
	ctx, cancel := context.WithTimeout(ctx, loadTimeout)
	defer cancel()
	loading.value, loading.err = load(ctx)

	c.mutex.Lock()
	defer c.mutex.Unlock()
	forgotten := c.entries[key] != loading
	if forgotten {
		return
	}
	if loading.err != nil {
		c.remove(key)
		return
	}
	loading.position = c.recent.PushFront(key)
	loading.bytes = c.sizeOf(loading.value) + entryBytes
	c.bytes += loading.bytes
	for c.bytes > c.capacity {
		oldest, _ := c.recent.Back().Value.(K)
		c.remove(oldest)
	}
}

func (c *Cache[K, V]) remove(key K) {
	known := c.entries[key]
	delete(c.entries, key)
	if known != nil && known.position != nil {
		c.recent.Remove(known.position)
		c.bytes -= known.bytes
	}
}
