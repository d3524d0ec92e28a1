package fair

import (
	"context"
	"sync"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"
)

// Limiter is a weighted semaphore for each namespace.
type Limiter struct {
	capacity int64

	mutex  sync.Mutex
	shares map[string]*share
}

// share is the semaphore of a namespace, and the number of callers that hold it or wait for it.
type share struct {
	semaphore *semaphore.Weighted
	callers   int
}

// NewLimiter returns a Limiter that gives every namespace the same capacity.
func NewLimiter(capacity int64) *Limiter {
	return &Limiter{capacity: capacity, shares: map[string]*share{}}
}

// Acquire waits until the namespace has room for weight, or ctx ends. A weight above
// the capacity takes all of it. It is safe to call release more than once.
//
// A worker that waits here serves no other namespace, so give ctx a short
// timeout, and requeue the item when the timeout passes.
func (l *Limiter) Acquire(ctx context.Context, namespace string, weight int64) (release func(), err error) {
	weight = min(max(weight, 0), l.capacity)
	share := l.join(namespace)
	if err := share.semaphore.Acquire(ctx, weight); err != nil {
		l.leave(namespace)
		return nil, errors.WithStack(err)
	}
	return sync.OnceFunc(func() {
		share.semaphore.Release(weight)
		l.leave(namespace)
	}), nil
}

func (l *Limiter) join(namespace string) *share {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.shares[namespace] == nil {
		l.shares[namespace] = &share{semaphore: semaphore.NewWeighted(l.capacity)}
	}
	l.shares[namespace].callers++
	return l.shares[namespace]
}

func (l *Limiter) leave(namespace string) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.shares[namespace].callers--
	if l.shares[namespace].callers == 0 {
		delete(l.shares, namespace)
	}
}
