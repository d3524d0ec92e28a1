package shard

import (
	"context"
	"sync"
	"time"
)

// term is one unbroken period in which this replica holds a bucket.
type term struct {
	member *member
	ctx    context.Context
	cancel context.CancelFunc
	work   sync.WaitGroup
	// stopped is closed once the term has ended, and all its work has returned.
	stopped chan struct{}

	// isOpen is true from when the cache has caught up until the term ends. The lock of Shards guards it and blind.
	isOpen bool
	blind  map[string]Blindness
}

func (t *term) check() error {
	if t.ctx.Err() != nil || t.member.hasLapsed() {
		return ErrNotHeld
	}
	return nil
}

func (t *term) hasStopped() bool {
	select {
	case <-t.stopped:
		return true
	default:
		return false
	}
}

// beginTerm starts a term that is not open yet.
func (s *Shards) beginTerm(ctx context.Context, m *member, bucket Bucket) {
	t := &term{member: m, stopped: make(chan struct{}), blind: map[string]Blindness{}}
	t.ctx, t.cancel = context.WithCancel(ctx)
	s.mu.Lock()
	s.terms[bucket] = t
	s.mu.Unlock()

	context.AfterFunc(t.ctx, func() {
		s.mu.Lock()
		t.isOpen = false
		s.mu.Unlock()
		t.work.Wait()
		close(t.stopped)
		s.lookAgain()

		var lost Set
		lost.insert(bucket)
		s.shareChanged.notify(lost)
	})
}

// keepOpening lets the work in new terms begin, once the cache has all that the previous holders
// wrote. The terms that begin during one catch-up share the next.
func (s *Shards) keepOpening(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-s.termsBegun:
		}
		terms := s.waitingTerms()
		if len(terms) == 0 {
			continue
		}

		err := s.options.CatchUp(ctx)
		if err == nil {
			s.open(terms)
		} else if ctx.Err() == nil {
			s.options.Log.Error(err, "Cannot start on new buckets until the cache is current")
			sleep(ctx, s.options.Timing.Retry)
			signal(s.termsBegun)
		}
	}
}

func (s *Shards) waitingTerms() map[Bucket]*term {
	s.mu.RLock()
	defer s.mu.RUnlock()
	waiting := map[Bucket]*term{}
	for bucket := range Bucket(Buckets) {
		t := s.terms[bucket]
		if t != nil && !t.isOpen && t.ctx.Err() == nil {
			waiting[bucket] = t
		}
	}
	return waiting
}

func (s *Shards) open(terms map[Bucket]*term) {
	var gained Set
	s.mu.Lock()
	for bucket, t := range terms {
		if t.ctx.Err() == nil {
			t.isOpen = true
			gained.insert(bucket)
		}
	}
	s.mu.Unlock()
	s.options.Log.Info("Took buckets", "taken", gained.Len(), "held", s.held().Len())
	s.lookAgain()
	s.shareChanged.notify(gained)
}

func (s *Shards) termOf(bucket Bucket) *term {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.terms[bucket]
}

func (s *Shards) lookAgain() { signal(s.wake) }

// signal wakes the reader of a channel that has room for one value.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(duration):
	}
}
