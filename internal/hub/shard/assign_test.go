package shard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

func TestBucketsNeverChange(t *testing.T) {
	g := NewWithT(t)
	g.Expect(BucketOf(client.ObjectKey{Namespace: "default", Name: "prod-a"})).To(BeEquivalentTo(6))
	g.Expect(BucketOf(client.ObjectKey{Namespace: "team", Name: "prod-a"})).To(BeEquivalentTo(23))
	g.Expect(Bucket(7).LeaseName()).To(Equal("fleetwright-bucket-07"))
}

func TestNumberedClustersSpreadEvenly(t *testing.T) {
	var sizes [Buckets]int
	for i := range 300 * Buckets {
		sizes[BucketOf(client.ObjectKey{Namespace: "default", Name: fmt.Sprint("c", i)})]++
	}
	NewWithT(t).Expect(sizes[:]).To(HaveEach(BeNumerically("~", 300, 60)))
}

// apply moves the buckets, and returns those that a replica has lost.
func apply(current *[Buckets]holding, wanted [Buckets]string, now time.Time) (lostBy map[string]int) {
	lostBy = map[string]int{}
	for bucket, holder := range wanted {
		if current[bucket].holder != holder {
			lostBy[current[bucket].holder]++
			current[bucket] = holding{holder: holder, since: now}
		}
	}
	return lostBy
}

func sharesOf(wanted [Buckets]string) map[string]int {
	shares := map[string]int{}
	for _, holder := range wanted {
		shares[holder]++
	}
	return shares
}

func TestSharesAreEvenAndOnlyWhatMustMoveDoes(t *testing.T) {
	g := NewWithT(t)
	random := rand.New(rand.NewPCG(1, 0)) //nolint:gosec // The history must repeat.
	replicas := []string{"first"}
	var current [Buckets]holding
	apply(&current, assign(replicas, current), time.Time{})

	for step := range 2000 {
		now := time.Unix(int64(step), 0)
		random.Shuffle(len(replicas), func(i, j int) { replicas[i], replicas[j] = replicas[j], replicas[i] })
		isLeaving := len(replicas) > 1 && (len(replicas) == Buckets || random.IntN(2) == 0)
		if isLeaving {
			gone := replicas[0]
			replicas = replicas[1:]
			g.Expect(apply(&current, assign(replicas, current), now)).To(And(HaveLen(1), HaveKey(gone)))
		} else {
			replicas = append(replicas, fmt.Sprint("r", step))
			moved := 0
			for _, lost := range apply(&current, assign(replicas, current), now) {
				moved += lost
			}
			g.Expect(moved).To(Equal(Buckets / len(replicas)))
		}

		wanted := assign(replicas, current)
		g.Expect(apply(&current, wanted, now)).To(BeEmpty())
		shares := sharesOf(wanted)
		g.Expect(slices.Collect(maps.Keys(shares))).To(ConsistOf(replicas))
		g.Expect(shares).To(HaveEach(BeElementOf(Buckets/len(replicas), Buckets/len(replicas)+1)))
	}
}

func TestEachBucketHasOneHolderAmongMoreReplicasThanBuckets(t *testing.T) {
	var replicas []string
	for i := range Buckets + 5 {
		replicas = append(replicas, fmt.Sprint("r", i))
	}
	NewWithT(t).Expect(sharesOf(assign(replicas, [Buckets]holding{}))).To(And(HaveLen(Buckets), Not(HaveKey(""))))
}

func TestAReplicaThatComesBackGetsOtherBuckets(t *testing.T) {
	var current [Buckets]holding
	before := assign([]string{"a", "b"}, current)
	apply(&current, before, time.Unix(1, 0))
	apply(&current, assign([]string{"a"}, current), time.Unix(2, 0))

	after := assign([]string{"a", "b-again"}, current)
	for bucket, holder := range before {
		if holder == "b" {
			NewWithT(t).Expect(after[bucket]).To(Equal("a"))
		}
	}
}
