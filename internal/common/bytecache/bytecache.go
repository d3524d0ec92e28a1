// Package bytecache is a least-recently-used cache that is bounded in bytes, and loads
// each value once however many callers ask for it.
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

// Cache holds values by key. Its callers share the values, and must not change them.
type Cache[K comparable, V any] struct {
	capacity int64
	sizeOf   func(V) int64

	mutex   sync.Mutex
	entries map[K]*entry[V]
	// recent has the keys of loaded entries, the most recently used first.
	recent list.List
	bytes  int64
}

// entry is a value that is being loaded or has been loaded.
type entry[V any] struct {
	// loaded is closed when value and err are set.
	loaded chan struct{}
	value  V
	err    error

	// position is the entry's place in Cache.recent. It is nil until the value is loaded.
	position *list.Element
	bytes    int64
}

// New returns a Cache that holds up to capacity bytes, as sizeOf counts them.
func New[K comparable, V any](capacity int64, sizeOf func(V) int64) *Cache[K, V] {
	return &Cache[K, V]{capacity: capacity, sizeOf: sizeOf, entries: map[K]*entry[V]{}}
}

// Get returns the value of a key. It calls load only if the value is neither cached nor being loaded
// for another caller. Errors are not cached.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func(context.Context) (V, error)) (V, error) {
	entry, isNew := c.findOrAdd(key)
	if isNew {
		go c.load(context.WithoutCancel(ctx), key, entry, load)
	}
	select {
	case <-entry.loaded:
		return entry.value, entry.err
	case <-ctx.Done():
		var none V
		return none, errors.WithStack(ctx.Err())
	}
}

// Put stores a value that the caller already has.
func (c *Cache[K, V]) Put(key K, value V) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.remove(key)
	stored := &entry[V]{loaded: make(chan struct{}), value: value}
	close(stored.loaded)
	c.entries[key] = stored
	c.admit(key, stored)
}

// Peek returns the value of a key, if it is cached. It loads nothing, and does not wait.
func (c *Cache[K, V]) Peek(key K) (value V, isCached bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	known := c.entries[key]
	if known == nil || known.position == nil {
		return value, false
	}
	c.recent.MoveToFront(known.position)
	return known.value, true
}

// Forget drops the value of a key. If it is being loaded, it will not be kept.
func (c *Cache[K, V]) Forget(key K) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.remove(key)
}

// ForgetFunc drops the values of all keys that match.
func (c *Cache[K, V]) ForgetFunc(matches func(K) bool) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for key := range c.entries {
		if matches(key) {
			c.remove(key)
		}
	}
}

// findOrAdd returns the entry of a key, and marks it as recently used. It reports whether the entry is new.
func (c *Cache[K, V]) findOrAdd(key K) (*entry[V], bool) {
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

// load fills a new entry.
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

	c.admit(key, loading)
}

// admit counts an entry that has its value, and evicts the least recently used entries to make
// room for it. The caller must hold the mutex.
func (c *Cache[K, V]) admit(key K, filled *entry[V]) {
	filled.position = c.recent.PushFront(key)
	filled.bytes = c.sizeOf(filled.value) + entryBytes
	c.bytes += filled.bytes
	for c.bytes > c.capacity {
		oldest, _ := c.recent.Back().Value.(K)
		c.remove(oldest)
	}
}

// remove drops an entry. The caller must hold the mutex.
func (c *Cache[K, V]) remove(key K) {
	known := c.entries[key]
	delete(c.entries, key)
	if known != nil && known.position != nil {
		c.recent.Remove(known.position)
		c.bytes -= known.bytes
	}
}
