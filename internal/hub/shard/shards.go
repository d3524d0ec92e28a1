package shard

// This file has what the controllers ask of their replica's share.

import (
	"context"
	"errors"
	"sync"

	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/fleetwright/fleetwright/internal/common/fence"
)

// ErrNotHeld stops a write for a cluster that this replica no longer holds.
var ErrNotHeld = errors.New("this replica no longer holds the cluster")

// Shards is one replica's share of the buckets. A nil Shards holds every bucket, for a manager that runs alone.
type Shards struct {
	options Options
	// wake asks for another look at the Leases.
	wake chan struct{}
	// termsBegun asks for a catch-up, if any term waits for one.
	termsBegun chan struct{}
	// peers is used only by the goroutine that looks at the Leases.
	peers peers

	mu    sync.RWMutex
	terms [Buckets]*term
	// coverage is what the Leases say about each bucket, whoever holds it.
	coverage [Buckets]coverage
	replicas int

	shareChanged, coverageChanged subscribers
}

// openTerm returns nil unless a bucket's clusters may be worked on. The caller holds the lock.
func (s *Shards) openTerm(bucket Bucket) *term {
	t := s.terms[bucket]
	if t == nil || !t.isOpen || t.check() != nil {
		return nil
	}
	return t
}

// Holds reports whether this replica works on a cluster.
func (s *Shards) Holds(cluster client.ObjectKey) bool {
	return s == nil || s.held().Has(cluster)
}

// HoldsAll reports whether no other replica works on any cluster.
func (s *Shards) HoldsAll() bool {
	return s == nil || s.held().Len() == Buckets
}

func (s *Shards) held() Set {
	s.mu.RLock()
	defer s.mu.RUnlock()
	var held Set
	for bucket := range Bucket(Buckets) {
		if s.openTerm(bucket) != nil {
			held.insert(bucket)
		}
	}
	return held
}

// Do runs work if this replica holds the cluster. The work's context is fenced, and ends with the hold.
// Do returns ErrNotHeld if the work did not run, or if the hold ended meanwhile.
// Read the cluster's objects inside work: before that, the cache may be behind the previous holder.
func (s *Shards) Do(ctx context.Context, cluster client.ObjectKey, work func(context.Context) error) error {
	if s == nil {
		return work(ctx)
	}
	t := s.enter(BucketOf(cluster))
	if t == nil {
		return ErrNotHeld
	}
	defer t.work.Done()

	ctx, cancel := context.WithCancel(fence.With(ctx, t.check))
	defer cancel()
	detach := context.AfterFunc(t.ctx, cancel)
	defer detach()

	err := work(ctx)
	if t.check() != nil {
		return ErrNotHeld
	}
	return err
}

func (s *Shards) enter(bucket Bucket) *term {
	s.mu.RLock()
	defer s.mu.RUnlock()
	t := s.openTerm(bucket)
	if t != nil {
		t.work.Add(1)
	}
	return t
}

// Reconcile runs a reconcile with Do. For another replica's cluster it calls forget, which must
// drop all that the controller keeps of the request.
func (s *Shards) Reconcile(ctx context.Context, cluster client.ObjectKey, reconcile func(context.Context) (ctrl.Result, error), forget func()) (ctrl.Result, error) {
	var result ctrl.Result
	err := s.Do(ctx, cluster, func(ctx context.Context) error {
		var err error
		result, err = reconcile(ctx)
		return err
	})
	if errors.Is(err, ErrNotHeld) {
		forget()
		return ctrl.Result{}, nil
	}
	return result, err
}

// MapFunc returns the requests that concern the clusters of some buckets.
type MapFunc func(context.Context, Set) []ctrl.Request

// ShareChanges queues requests when this replica gains or loses buckets.
func (s *Shards) ShareChanges(requests MapFunc) source.Source {
	if s == nil {
		return new(subscribers).source(requests)
	}
	return s.shareChanged.source(requests)
}

// CoverageChanges queues requests when the result of Blindness changes for a bucket's clusters.
func (s *Shards) CoverageChanges(requests MapFunc) source.Source {
	if s == nil {
		return new(subscribers).source(requests)
	}
	return s.coverageChanged.source(requests)
}
