package shard

import (
	"cmp"
	"slices"
	"time"
)

// holding is who holds a bucket, and since when by the holder's clock.
type holding struct {
	holder string
	since  time.Time
}

// assign returns the replica that is to hold each bucket. The shares differ by one at most, and as
// few buckets move as that allows.
//
// A replica gives up the buckets that it has held longest. So a replica that has stepped aside for
// the repair of its own node, and is started again, is not handed that cluster back.
func assign(replicas []string, current [Buckets]holding) [Buckets]string {
	var wanted [Buckets]string
	held := map[string][]Bucket{}
	for bucket := range Bucket(Buckets) {
		holder := current[bucket].holder
		held[holder] = append(held[holder], bucket)
	}
	mostFirst := slices.SortedFunc(slices.Values(replicas), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(held[b]), len(held[a])), cmp.Compare(a, b))
	})

	// A replica is listed once for each bucket that it lacks.
	var takers []string
	for i, replica := range mostFirst {
		share := Buckets / len(replicas)
		if i < Buckets%len(replicas) {
			share++
		}
		newestFirst := held[replica]
		slices.SortStableFunc(newestFirst, func(a, b Bucket) int { return current[b].since.Compare(current[a].since) })
		kept := newestFirst[:min(share, len(newestFirst))]
		for _, bucket := range kept {
			wanted[bucket] = replica
		}
		takers = append(takers, slices.Repeat([]string{replica}, share-len(kept))...)
	}

	for bucket := range wanted {
		if wanted[bucket] == "" && len(takers) > 0 {
			wanted[bucket] = takers[0]
			takers = takers[1:]
		}
	}
	return wanted
}
