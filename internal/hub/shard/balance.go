package shard

// This file takes and gives up buckets. Each write is conditional on the Lease that was listed.

import (
	"context"
	stderrors "errors"

	"github.com/pkg/errors"
	"golang.org/x/sync/errgroup"
	coordinationv1 "k8s.io/api/coordination/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// balance looks at the Leases once, and moves this replica towards its share. New terms end with lifetime.
func (s *Shards) balance(lifetime context.Context, m *member) error {
	leases, err := s.look(lifetime)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(lifetime, s.options.Timing.Request)
	defer cancel()

	wanted := assign(s.peers.alive(leases, leases.at), leases.holdings())
	err = forEachBucket(func(bucket Bucket) error {
		isWanted := wanted[bucket] == m.name && !leases.hasUnshardedLeader()
		isTaken, err := s.settle(ctx, m, bucket, leases, isWanted)
		if isTaken {
			s.beginTerm(lifetime, m, bucket)
		}
		return err
	})
	signal(s.termsBegun)
	return stderrors.Join(err, s.deleteExpired(ctx, leases))
}

// settle takes the next step for one bucket, and reports whether it has taken the bucket.
func (s *Shards) settle(ctx context.Context, m *member, bucket Bucket, leases *snapshot, isWanted bool) (bool, error) {
	lease := leases.buckets[bucket]
	holder := holderOf(lease)
	isOurs := holder == m.name
	isFree := !s.peers.mayBeWorking(holder)
	t := s.termOf(bucket)
	isAtWork := t != nil && !t.hasStopped()

	switch {
	case isAtWork && isOurs && isWanted:
		return false, s.publish(ctx, lease, t)
	case isAtWork:
		t.cancel()
		return false, nil
	case isOurs && !isWanted:
		return false, ignoreLostRace(s.release(ctx, lease))
	case isWanted && (isOurs || isFree) && leases.hasShardedLeader():
		// A Lease that is ours is written too, which voids a release that may still be on its way.
		err := s.take(ctx, m, bucket, lease)
		return err == nil, ignoreLostRace(err)
	}
	return false, nil
}

// take writes a member into a bucket's Lease, which is nil if it does not exist.
func (s *Shards) take(ctx context.Context, m *member, bucket Bucket, lease *coordinationv1.Lease) error {
	spec := coordinationv1.LeaseSpec{HolderIdentity: &m.name, AcquireTime: new(metav1.NowMicro())}
	if lease == nil {
		lease = &coordinationv1.Lease{ObjectMeta: metav1.ObjectMeta{Name: bucket.LeaseName()}, Spec: spec}
		_, err := s.options.Leases.Create(ctx, lease, metav1.CreateOptions{})
		return errors.Wrapf(err, "creating Lease %s", lease.Name)
	}
	spec.LeaseTransitions = new(ptr.Deref(lease.Spec.LeaseTransitions, 0) + 1)
	return s.replaceSpec(ctx, lease, spec)
}

func (s *Shards) release(ctx context.Context, lease *coordinationv1.Lease) error {
	return s.replaceSpec(ctx, lease, coordinationv1.LeaseSpec{LeaseTransitions: lease.Spec.LeaseTransitions})
}

// replaceSpec changes a bucket's holder, and drops the report of the previous holder.
func (s *Shards) replaceSpec(ctx context.Context, lease *coordinationv1.Lease, spec coordinationv1.LeaseSpec) error {
	updated := lease.DeepCopy()
	updated.Spec = spec
	delete(updated.Annotations, ReportAnnotation)
	_, err := s.options.Leases.Update(ctx, updated, metav1.UpdateOptions{})
	return errors.Wrapf(err, "updating Lease %s", lease.Name)
}

// deleteExpired deletes the Leases that are no longer renewed. Their replicas can then never renew them.
func (s *Shards) deleteExpired(ctx context.Context, leases *snapshot) error {
	for name, lease := range leases.replicas {
		if !s.peers.hasExpired(name, leases.at) {
			continue
		}
		s.options.Log.Info("A replica has stopped renewing its Lease", "replica", holderOf(lease))
		unchanged := &metav1.Preconditions{ResourceVersion: &lease.ResourceVersion}
		err := s.options.Leases.Delete(ctx, name, metav1.DeleteOptions{Preconditions: unchanged})
		if ignoreLostRace(err) != nil {
			return errors.Wrapf(err, "deleting Lease %s", name)
		}
	}
	return nil
}

// ignoreLostRace drops the error of a write that another replica's write has come before.
func ignoreLostRace(err error) error {
	if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err) {
		return nil
	}
	return err
}

// forEachBucket calls do for all buckets side by side, and returns the first error.
func forEachBucket(do func(Bucket) error) error {
	var group errgroup.Group
	for bucket := range Bucket(Buckets) {
		group.Go(func() error { return do(bucket) })
	}
	return group.Wait()
}
