package shard

// This file has the names and the contents of the Leases.

import (
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

const (
	bucketPrefix  = "fleetwright-bucket-"
	replicaPrefix = "fleetwright-replica-"

	// LeaderSuffix ends the identity of a leader that leaves the clusters to the buckets' holders.
	// A leader of an earlier release works on all clusters itself.
	LeaderSuffix = "_sharded"
	// VacantLeader holds the leader's Lease between two leaders. It keeps a replica of an earlier release out.
	VacantLeader = "vacant" + LeaderSuffix
)

// IsBucketLease reports whether a Lease in the manager's namespace is a bucket's.
func IsBucketLease(lease *coordinationv1.Lease) bool {
	return strings.HasPrefix(lease.Name, bucketPrefix)
}

// IsReplicaLease reports whether a Lease in the manager's namespace is a replica's.
func IsReplicaLease(lease *coordinationv1.Lease) bool {
	return strings.HasPrefix(lease.Name, replicaPrefix)
}

// LeaseName returns the name of the bucket's Lease.
func (b Bucket) LeaseName() string { return fmt.Sprintf("%s%02d", bucketPrefix, b) }

// holderOf returns "" for a Lease that is nil or free. A bucket's holder is the name of a replica's Lease.
func holderOf(lease *coordinationv1.Lease) string {
	if lease == nil {
		return ""
	}
	return ptr.Deref(lease.Spec.HolderIdentity, "")
}

// snapshot is the Leases at one moment. A Lease that does not exist is nil.
type snapshot struct {
	// at is when the list arrived.
	at       time.Time
	leader   *coordinationv1.Lease
	buckets  [Buckets]*coordinationv1.Lease
	replicas map[string]*coordinationv1.Lease
}

func newSnapshot(leases []coordinationv1.Lease) *snapshot {
	s := &snapshot{replicas: map[string]*coordinationv1.Lease{}}
	byName := map[string]*coordinationv1.Lease{}
	for i := range leases {
		lease := &leases[i]
		byName[lease.Name] = lease
		if IsReplicaLease(lease) {
			s.replicas[lease.Name] = lease
		}
	}
	s.leader = byName[v1alpha1.LeaseName]
	for bucket := range Bucket(Buckets) {
		s.buckets[bucket] = byName[bucket.LeaseName()]
	}
	return s
}

func (s *snapshot) hasShardedLeader() bool {
	return strings.HasSuffix(holderOf(s.leader), LeaderSuffix)
}

func (s *snapshot) hasUnshardedLeader() bool {
	return holderOf(s.leader) != "" && !s.hasShardedLeader()
}

func (s *snapshot) holdings() [Buckets]holding {
	var holdings [Buckets]holding
	for bucket, lease := range s.buckets {
		holdings[bucket].holder = holderOf(lease)
		if lease != nil && lease.Spec.AcquireTime != nil {
			holdings[bucket].since = lease.Spec.AcquireTime.Time
		}
	}
	return holdings
}
