// Package shard shares the Clusters among the manager's replicas.
//
// Each Cluster falls into one of a fixed number of buckets. A bucket's Lease names the replica that
// holds it, and is written only when something changes. Each replica renews one Lease of its own,
// which vouches for all its buckets. A replica stops writing before its Lease runs out by its own
// clock, and the others delete that Lease before they take its buckets.
package shard

import (
	"crypto/sha256"
	"math/bits"

	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Buckets is the number of buckets. Replicas of different releases work side by side, so neither
// this number nor BucketOf may ever change.
const Buckets = 32

// Bucket is a number below Buckets.
type Bucket uint8

// BucketOf returns a Cluster's bucket. It goes by the name, since a move changes the UID.
func BucketOf(cluster client.ObjectKey) Bucket {
	sum := sha256.Sum256([]byte(cluster.Namespace + "/" + cluster.Name))
	return Bucket(sum[0] % Buckets)
}

// Set is a set of buckets.
type Set uint32

// Has reports whether a Cluster's bucket is in the set.
func (s Set) Has(cluster client.ObjectKey) bool { return s.contains(BucketOf(cluster)) }

// Len returns the number of buckets in the set.
func (s Set) Len() int { return bits.OnesCount32(uint32(s)) }

func (s Set) contains(bucket Bucket) bool { return s&(1<<bucket) != 0 }

func (s *Set) insert(bucket Bucket) { *s |= 1 << bucket }
