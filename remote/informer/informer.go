// Package informer mirrors one kind from a workload cluster. Unlike a shared
// informer it stores only a projection of each object, and it knows whether its
// watch still works. A hub has some fifteen for each cluster, so each takes one
// goroutine and keeps no buffer, where a reflector would take four and two.
package informer

import (
	"context"
	"io"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
)

// Options configure a Cache of objects O, stored as T. The callbacks must not block.
type Options[O metav1.Object, T any] struct {
	List func(context.Context, metav1.ListOptions) (runtime.Object, error)
	// Watch returns the body of the answer, and Decode takes one object in it, as JSON or protobuf.
	Watch  func(context.Context, metav1.ListOptions) (io.ReadCloser, error)
	Decode func([]byte) (O, error)
	// Skim, if set, lets an event that changes nothing of interest go undecoded. It returns the zero Gist if it cannot tell.
	Skim func([]byte) Gist
	// Project returns what is kept of an object.
	Project func(O) *T
	// OnChange is called when a projection changes. One side is nil for a
	// creation or a deletion.
	OnChange func(before, after *T)
	// OnState is called after every list, and when the watch breaks or heals.
	OnState func()
	// ListTimeout bounds one page of a list.
	ListTimeout time.Duration
	// MaxSilence is how long a watch may say nothing before it is distrusted and
	// the objects are listed again.
	MaxSilence time.Duration
}

// Gist is what can be told of an object without decoding it.
type Gist struct {
	// Name is unique among the objects.
	Name, Version string
	// Digest covers all that a projection is made from.
	Digest uint64
}

// State says how far a Cache can be trusted.
type State struct {
	// Listed is true once the cache has been filled.
	Listed bool
	// Err is why the last list or watch could not start, or nil.
	Err error
	// HeardAt is when the API server last sent an object or a bookmark.
	HeardAt time.Time
	// HealedAt is when a watch last started after a list or a watch had failed, or zero.
	HealedAt time.Time
}

// Live reports whether the cache is following the API server.
func (s State) Live() bool { return s.Listed && s.Err == nil }

// Cache holds a projection of each object. Projections are shared: do not change them.
type Cache[O metav1.Object, T any] struct {
	options Options[O, T]
	tried   chan struct{}

	mu    sync.RWMutex
	items map[types.NamespacedName]*T
	state State
}

// New returns an empty cache. Run fills it.
func New[O metav1.Object, T any](options Options[O, T]) *Cache[O, T] {
	return &Cache[O, T]{options: options, tried: make(chan struct{})}
}

// Tried is closed once the first list has worked or failed, and OnState has been told.
func (c *Cache[O, T]) Tried() <-chan struct{} { return c.tried }

// Get returns the projection of one object, or nil.
func (c *Cache[O, T]) Get(key types.NamespacedName) *T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.items[key]
}

// List returns all projections, in no order.
func (c *Cache[O, T]) List() []*T {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return slices.AppendSeq(make([]*T, 0, len(c.items)), maps.Values(c.items))
}

// State returns how far the cache can be trusted.
func (c *Cache[O, T]) State() State {
	c.mu.RLock()
	defer c.mu.RUnlock()
	return c.state
}

func (c *Cache[O, T]) setErr(err error) {
	c.mu.Lock()
	changed := (c.state.Err == nil) != (err == nil)
	if c.state.Err = err; changed && err == nil {
		c.state.HealedAt = time.Now()
	}
	c.mu.Unlock()
	if changed {
		c.options.OnState()
	}
}

func (c *Cache[O, T]) heard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.HeardAt = time.Now()
}

func (c *Cache[O, T]) put(object O, after *T) {
	before := c.Get(key(object))
	if reflect.DeepEqual(before, after) {
		return
	}
	c.mu.Lock()
	if after == nil {
		delete(c.items, key(object))
	} else {
		c.items[key(object)] = after
	}
	c.mu.Unlock()
	c.options.OnChange(before, after)
}

func (c *Cache[O, T]) replace(items map[types.NamespacedName]*T) {
	c.mu.Lock()
	// A watch that is refused stays an error, however often the list works.
	c.items, c.state.Listed, c.state.HeardAt = items, true, time.Now()
	c.mu.Unlock()
	c.options.OnState()
}

func key(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
