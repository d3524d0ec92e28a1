package fair

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"
)

// Limiter is a weighted semaphore for each key, such as a namespace or a cluster.
type Limiter struct {
	capacity int64

	mutex  sync.Mutex
	shares map[string]*share
}

// share is the semaphore of one key, and the number of callers that hold it or wait for it.
type share struct {
	semaphore *semaphore.Weighted
	callers   int
}

// NewLimiter returns a Limiter that gives every key the same capacity.
func NewLimiter(capacity int64) *Limiter {
	return &Limiter{capacity: capacity, shares: map[string]*share{}}
}

// Acquire waits until the key has room for weight, or ctx ends. A weight above
// the capacity takes all of it. It is safe to call release more than once.
//
// A worker that waits here serves no other key, so give ctx a short
// timeout, and requeue the item when the timeout passes.
func (l *Limiter) Acquire(ctx context.Context, key string, weight int64) (release func(), err error) {
	weight = l.clamp(weight)
	share := l.join(key)
	if err := share.semaphore.Acquire(ctx, weight); err != nil {
		l.leave(key)
		return nil, errors.WithStack(err)
	}
	return l.releaser(key, share, weight), nil
}

// TryAcquire is like Acquire, but returns false at once if the key has no room.
func (l *Limiter) TryAcquire(key string, weight int64) (release func(), ok bool) {
	weight = l.clamp(weight)
	share := l.join(key)
	if !share.semaphore.TryAcquire(weight) {
		l.leave(key)
		return nil, false
	}
	return l.releaser(key, share, weight), true
}

func (l *Limiter) clamp(weight int64) int64 { return min(max(weight, 0), l.capacity) }

func (l *Limiter) releaser(key string, share *share, weight int64) func() {
	return sync.OnceFunc(func() {
		share.semaphore.Release(weight)
		l.leave(key)
	})
}

func (l *Limiter) join(key string) *share {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.shares[key] == nil {
		l.shares[key] = &share{semaphore: semaphore.NewWeighted(l.capacity)}
	}
	l.shares[key].callers++
	return l.shares[key]
}

// leave drops a key's semaphore with its last caller, so that keys do not pile up.
func (l *Limiter) leave(key string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.shares[key].callers--
	if l.shares[key].callers == 0 {
		delete(l.shares, key)
	}
}
