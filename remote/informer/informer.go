// Package informer mirrors one kind of object from a workload cluster. Unlike client-go's
// shared informer, it stores only a projection of each object, and it knows whether its
// watch still works. A hub runs about twenty informers for each cluster, so each uses one
// goroutine where client-go's reflector uses four, and an idle watch keeps no large buffer.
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

// Options configure a Cache of objects of type O, which are stored as type T.
// OnChange and OnState must not block.
type Options[O metav1.Object, T any] struct {
	// List returns one page of objects.
	List func(context.Context, metav1.ListOptions) (runtime.Object, error)
	// Watch starts a watch, and returns the body of the response. See ResponseBody.
	Watch func(context.Context, metav1.ListOptions) (io.ReadCloser, error)
	// Decode decodes the object in an event. If O is a type of k8s.io/api, leave it nil
	// to use client-go's decoder for the response's Content-Type.
	Decode func([]byte) (O, error)
	// SkimProtobuf, if set, summarises an object that arrives as protobuf. An object whose
	// digest is unchanged is not decoded. It returns the zero Summary if it cannot read the object.
	SkimProtobuf func([]byte) Summary
	// Project returns what is kept of an object.
	Project func(O) *T
	// OnChange is called when a projection changes. One side is nil for a
	// creation or a deletion.
	OnChange func(before, after *T)
	// OnState is called after every list, and when the watch breaks or recovers.
	OnState func()
	// ListTimeout bounds one page of a list.
	ListTimeout time.Duration
	// MaxSilence is how long a watch may send nothing before it counts as broken, and
	// the objects are listed again.
	MaxSilence time.Duration
}

// Summary is what can be read from an encoded object without decoding it.
type Summary struct {
	// Name must be unique among the objects.
	Name            string
	ResourceVersion string
	// Digest must cover everything that a projection is made from.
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
	// RecoveredAt is when a watch last started after a list or a watch had failed, or zero.
	RecoveredAt time.Time
}

// Live reports whether the cache is following the API server.
func (s State) Live() bool { return s.Listed && s.Err == nil }

// Cache holds a projection of each object. Projections are shared: do not change them.
type Cache[O metav1.Object, T any] struct {
	options       Options[O, T]
	firstListDone chan struct{}

	mu    sync.RWMutex
	items map[types.NamespacedName]*T
	state State
}

// New returns an empty cache. Run fills it.
func New[O metav1.Object, T any](options Options[O, T]) *Cache[O, T] {
	return &Cache[O, T]{options: options, firstListDone: make(chan struct{})}
}

// FirstListDone is closed once the first list has succeeded or failed, and OnState has been called.
func (c *Cache[O, T]) FirstListDone() <-chan struct{} { return c.firstListDone }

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

// setErr records whether the last list or watch could start.
func (c *Cache[O, T]) setErr(err error) {
	c.mu.Lock()
	broke := c.state.Err == nil && err != nil
	recovered := c.state.Err != nil && err == nil
	c.state.Err = err
	if recovered {
		c.state.RecoveredAt = time.Now()
	}
	c.mu.Unlock()

	if broke || recovered {
		c.options.OnState()
	}
}

func (c *Cache[O, T]) markHeard() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.state.HeardAt = time.Now()
}

// store sets an object's projection, or deletes it if the projection is nil.
func (c *Cache[O, T]) store(key types.NamespacedName, projection *T) {
	previous := c.Get(key)
	if reflect.DeepEqual(previous, projection) {
		return
	}

	c.mu.Lock()
	if projection == nil {
		delete(c.items, key)
	} else {
		c.items[key] = projection
	}
	c.mu.Unlock()
	c.options.OnChange(previous, projection)
}

// replace stores the result of a list. It leaves State.Err alone, because a watch that is
// refused stays an error however often the list works.
func (c *Cache[O, T]) replace(items map[types.NamespacedName]*T) {
	c.mu.Lock()
	c.items = items
	c.state.Listed = true
	c.state.HeardAt = time.Now()
	c.mu.Unlock()
	c.options.OnState()
}

func keyOf(object metav1.Object) types.NamespacedName {
	return types.NamespacedName{Namespace: object.GetNamespace(), Name: object.GetName()}
}
