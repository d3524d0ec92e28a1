package shard

// This file joins the other replicas, follows the Leases, and leaves.

import (
	"context"
	stderrors "errors"
	"sync"
	"time"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	coordinationclient "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Timing has the periods of the protocol.
type Timing struct {
	// Renew is how often a replica renews its Lease and reads the others.
	Renew time.Duration
	// Valid is how long a replica may write after it has sent a renewal that succeeded.
	Valid time.Duration
	// Expiry is how long the others wait for a renewal. It must be longer than Valid.
	Expiry time.Duration
	// Grace is how long a bucket may be without a holder before that is reported.
	Grace time.Duration
	// Request bounds a request, and Retry is the wait after one has failed.
	Request, Retry time.Duration
}

// DefaultTiming matches the leader's election.
func DefaultTiming() Timing {
	return Timing{
		Renew:   2 * time.Second,
		Valid:   12 * time.Second,
		Expiry:  15 * time.Second,
		Grace:   15 * time.Second,
		Request: 5 * time.Second,
		Retry:   500 * time.Millisecond,
	}
}

// Options configure a replica.
type Options struct {
	// Leases are those of the manager's namespace.
	Leases coordinationclient.LeaseInterface
	// Identity tells people which process a replica's Lease belongs to.
	Identity string
	// CatchUp returns once the cache has all that was written before the call.
	CatchUp func(context.Context) error
	Timing  Timing
	Log     logr.Logger
}

// New returns Shards that hold nothing until they are started.
func New(options Options) *Shards {
	return &Shards{
		options:    options,
		wake:       make(chan struct{}, 1),
		termsBegun: make(chan struct{}, 1),
		peers:      peers{expiry: options.Timing.Expiry, seen: map[string]sighting{}},
	}
}

// NeedLeaderElection is false, because every replica has a share.
func (*Shards) NeedLeaderElection() bool { return false }

// Start holds a share of the buckets until ctx ends, and then hands them over.
func (s *Shards) Start(ctx context.Context) error {
	var watching sync.WaitGroup
	defer watching.Wait()
	watching.Go(func() { s.keepWatching(ctx) })

	for ctx.Err() == nil {
		m := newMember(s.options)
		err := m.join(ctx)
		if err == nil {
			err = s.serve(ctx, m)
		}
		if ctx.Err() == nil {
			s.options.Log.Error(err, "Holding no buckets, and joining the other replicas again")
		}
		s.leave(ctx, m)
		sleep(ctx, s.options.Timing.Retry)
	}
	return nil
}

// serve returns when the member's Lease is lost, or ctx ends. That ends all its terms.
func (s *Shards) serve(ctx context.Context, m *member) error {
	ctx, cancel := context.WithCancelCause(ctx)
	var background sync.WaitGroup
	defer background.Wait()
	background.Go(func() { cancel(m.keepRenewing(ctx)) })
	background.Go(func() { s.keepOpening(ctx) })

	for {
		lookedAt := time.Now()
		err := s.balance(ctx, m)
		delay := time.Until(s.peers.nextLook(lookedAt, time.Now().Add(s.options.Timing.Renew)))
		if err != nil && ctx.Err() == nil {
			s.options.Log.Error(err, "Cannot share the buckets")
			delay = s.options.Timing.Retry
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-s.wake:
		case <-time.After(delay):
		}
	}
}

// leave frees a member's buckets and deletes its Lease, so that nobody waits for it to run out.
// It keeps trying until ctx ends, and after that it tries once.
func (s *Shards) leave(ctx context.Context, m *member) {
	for {
		isLastTry := ctx.Err() != nil
		err := s.handOver(context.WithoutCancel(ctx), m)
		if err == nil {
			delete(s.peers.seen, m.name)
			return
		}
		s.options.Log.Error(err, "Cannot hand the buckets over")
		if isLastTry {
			return
		}
		sleep(ctx, s.options.Timing.Retry)
	}
}

func (s *Shards) handOver(ctx context.Context, m *member) error {
	workErr := s.waitForWork(ctx)
	leases, err := s.look(ctx)
	if err := stderrors.Join(workErr, err); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, s.options.Timing.Request)
	defer cancel()
	err = forEachBucket(func(bucket Bucket) error {
		if holderOf(leases.buckets[bucket]) != m.name {
			return nil
		}
		return s.release(ctx, leases.buckets[bucket])
	})
	if err != nil {
		return err
	}
	err = s.options.Leases.Delete(ctx, m.name, metav1.DeleteOptions{})
	return errors.Wrap(client.IgnoreNotFound(err), "deleting the replica's Lease")
}

// waitForWork waits until the work of all terms has returned.
func (s *Shards) waitForWork(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timing.Request)
	defer cancel()
	for bucket := range Bucket(Buckets) {
		t := s.termOf(bucket)
		if t == nil {
			continue
		}
		select {
		case <-t.stopped:
		case <-ctx.Done():
			return errors.Errorf("the work on %s has not stopped", bucket.LeaseName())
		}
	}
	return nil
}

// keepWatching only makes a handover prompt. Nothing is decided from a watch, which can go silent.
func (s *Shards) keepWatching(ctx context.Context) {
	for ctx.Err() == nil {
		events, err := s.options.Leases.Watch(ctx, metav1.ListOptions{})
		if err == nil {
			s.followHolders(events)
		}
		sleep(ctx, s.options.Timing.Renew)
	}
}

// followHolders asks for another look whenever a Lease comes, goes or changes hands.
func (s *Shards) followHolders(events watch.Interface) {
	defer events.Stop()
	holders := map[string]string{}
	for event := range events.ResultChan() {
		lease, isLease := event.Object.(*coordinationv1.Lease)
		if !isLease {
			return
		}
		isRenewal := event.Type == watch.Modified && holders[lease.Name] == holderOf(lease)
		if !isRenewal {
			s.lookAgain()
		}
		holders[lease.Name] = holderOf(lease)
		if event.Type == watch.Deleted {
			delete(holders, lease.Name)
		}
	}
}
