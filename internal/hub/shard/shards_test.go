package shard

import (
	"context"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/fence"
)

// settleTime is enough for a handover without a watch.
const settleTime = 8 * time.Second

func (h *hub) startThree() (a, b *replica) {
	a = h.start()
	b = h.start()
	h.start()
	h.run(settleTime)
	h.Expect(h.shares()).To(ConsistOf(11, 11, 10))
	return a, b
}

func TestALoneReplicaWaitsForNothing(t *testing.T) {
	withHub(t, func(h *hub) {
		r := h.start()
		h.run(100 * time.Millisecond)
		h.Expect(r.HoldsAll()).To(BeTrue())
	})
}

func TestAReplicaThatStopsLeavesNothingToRunOut(t *testing.T) {
	withHub(t, func(h *hub) {
		a, _ := h.startThree()
		a.stop()
		// A replica that looks while the other takes its buckets needs a second look.
		h.run(2*DefaultTiming().Renew + 100*time.Millisecond)
		h.Expect(h.shares()).To(Equal([]int{0, 16, 16}))
		h.Expect(h.replicaLeases()).To(HaveLen(2))
	})
}

func TestALeaseIsDeletedAsSoonAsItHasRunOut(t *testing.T) {
	withHub(t, func(h *hub) {
		a := h.start()
		// The second replica looks at the Leases just after each renewal of the first.
		h.run(100 * time.Millisecond)
		h.start()
		h.run(settleTime)

		a.isCutOff.Store(true)
		h.run(DefaultTiming().Expiry - 100*time.Millisecond)
		h.Expect(h.replicaLeases()).To(HaveLen(2))
		h.run(100 * time.Millisecond)
		h.Expect(h.replicaLeases()).To(HaveLen(1))
	})
}

func TestAReplicaThatIsCutOffIsFencedAndJoinsAgain(t *testing.T) {
	withHub(t, func(h *hub) {
		a, b := h.startThree()
		cluster := a.aCluster()
		keptByB := b.held()
		written := make(chan error, 1)
		go func() {
			_ = a.Do(h.t.Context(), cluster, func(ctx context.Context) error {
				<-ctx.Done()
				written <- fence.Check(context.WithoutCancel(ctx))
				return nil
			})
		}()

		a.isCutOff.Store(true)
		for range 22 {
			h.run(time.Second)
			h.Expect(b.held() & keptByB).To(Equal(keptByB))
			h.Expect(b.Blindness(cluster)).To(BeZero())
		}
		h.Expect(written).To(Receive(MatchError(ErrNotHeld)))
		h.Expect(h.shares()).To(Equal([]int{0, 16, 16}))
		h.Expect(h.replicaLeases()).To(HaveLen(2))

		a.isCutOff.Store(false)
		h.run(settleTime)
		h.Expect(h.shares()).To(ConsistOf(11, 11, 10))
	})
}

func TestTheFenceNeedsNoTimerToFire(t *testing.T) {
	g := NewWithT(t)
	m := &member{validUntil: time.Now().Add(time.Hour)}
	held := &term{member: m, ctx: t.Context()}
	g.Expect(held.check()).To(Succeed())

	m.validUntil = time.Now().Add(-time.Second)
	g.Expect(held.check()).To(MatchError(ErrNotHeld))
	m.validUntil = time.Now().Add(time.Hour)
	g.Expect(held.check()).To(MatchError(ErrNotHeld), "a late renewal must not revive it")
}

func TestALoneReplicaKeepsItsBucketsThroughAShortOutage(t *testing.T) {
	withHub(t, func(h *hub) {
		r := h.start()
		h.run(3900 * time.Millisecond)
		before := r.termOf(0)
		r.isCutOff.Store(true)
		h.run(9 * time.Second)
		r.isCutOff.Store(false)
		h.run(time.Minute)
		h.Expect(r.HoldsAll()).To(BeTrue())
		h.Expect(r.termOf(0)).To(BeIdenticalTo(before))

		r.isCutOff.Store(true)
		h.run(time.Minute)
		h.Expect(r.held()).To(BeZero())
		r.isCutOff.Store(false)
		h.run(1500 * time.Millisecond)
		h.Expect(r.HoldsAll()).To(BeTrue())
	})
}

func TestABucketIsNotHandedOverWhileWorkOnItRuns(t *testing.T) {
	withHub(t, func(h *hub) {
		a := h.start()
		h.run(time.Second)
		finish := make(chan struct{})
		for bucket := range Bucket(Buckets) {
			running := a.enter(bucket)
			go func() {
				<-finish
				running.work.Done()
			}()
		}
		h.start()
		h.run(settleTime)
		h.Expect(h.shares()).To(Equal([]int{16, 0}))
		close(finish)
		h.run(settleTime)
		h.Expect(h.shares()).To(Equal([]int{16, 16}))
	})
}

func TestNoBucketIsHeldBesideALeaderThatKnowsNoShards(t *testing.T) {
	withHub(t, func(h *hub) {
		r := h.start()
		for range 2 {
			h.setLeader("earlier-release")
			h.run(time.Minute)
			h.Expect(r.held()).To(BeZero())
			h.Expect(r.countUnserved()).To(BeZero())

			h.setLeader("")
			h.run(settleTime)
			h.Expect(r.held()).To(BeZero(), "a replica of the earlier release may lead next")

			h.setLeader("this-release" + LeaderSuffix)
			h.run(settleTime)
			h.Expect(r.HoldsAll()).To(BeTrue())
		}
	})
}

func TestBucketsAreUnservedWhileTheirHoldersCacheIsBehind(t *testing.T) {
	withHub(t, func(h *hub) {
		a := h.start()
		h.run(time.Second)
		b := h.start()
		b.isCacheBehind.Store(true)
		h.run(30 * time.Second)
		h.Expect(h.shares()).To(Equal([]int{16, 0}))
		h.Expect(a.countUnserved()).To(Equal(16))

		b.isCacheBehind.Store(false)
		h.run(settleTime)
		h.Expect(a.countUnserved()).To(BeZero())
		h.Expect(a.Blindness(b.aCluster())).To(BeZero())
	})
}

func TestBucketsAreUnservedWhileNoReplicaCanJoin(t *testing.T) {
	for name, forbidden := range map[string][]string{
		"the Role of a release without shards": {"list", "patch", "delete"},
		"a quota on Leases":                    {"create"},
	} {
		t.Run(name, func(t *testing.T) {
			withHub(t, func(h *hub) {
				h.forbid(forbidden...)
				r := h.start()
				h.run(20 * time.Second)
				h.Expect(r.countUnserved()).To(Equal(Buckets))

				h.forbid()
				h.run(settleTime)
				h.Expect(r.HoldsAll()).To(BeTrue())
				h.Expect(r.countUnserved()).To(BeZero())
			})
		})
	}
}

func TestBucketsAreUnservedOnlyOnceLostRightsHaveStoppedTheWork(t *testing.T) {
	withHub(t, func(h *hub) {
		a, _ := h.startThree()
		h.forbid("list")
		h.run(time.Minute)
		h.Expect(h.shares()).To(ConsistOf(11, 11, 10))
		h.Expect(a.countUnserved()).To(BeZero())

		h.forbid("list", "patch", "delete")
		h.run(30 * time.Second)
		h.Expect(h.shares()).To(HaveEach(0))
		h.Expect(a.countUnserved()).To(Equal(Buckets))
	})
}

func TestBucketsAreUnservedWhileHungWorkKeepsALoneReplicaFromJoiningAgain(t *testing.T) {
	withHub(t, func(h *hub) {
		r := h.start()
		h.run(time.Second)
		hung := r.enter(0)
		r.isCutOff.Store(true)
		h.run(20 * time.Second)
		r.isCutOff.Store(false)
		h.run(time.Minute)
		unserved := r.countUnserved()
		hung.work.Done()
		h.Expect(unserved).To(Equal(Buckets))

		h.run(settleTime)
		h.Expect(r.HoldsAll()).To(BeTrue())
	})
}

func TestOneLeaseThatCannotBeWrittenDelaysNoTakeover(t *testing.T) {
	withHub(t, func(h *hub) {
		a := h.start()
		h.run(time.Second)
		b := h.start()
		h.run(settleTime)
		cluster := b.aCluster()
		h.forbid("update " + BucketOf(cluster).LeaseName())
		b.Report(cluster, Blindness{Reason: v1alpha1.ClusterUnreachableReason})

		a.isCutOff.Store(true)
		h.run(30 * time.Second)
		h.Expect(b.HoldsAll()).To(BeTrue())
	})
}

func TestCatchingUpEndsWithTheBucketsThatItIsFor(t *testing.T) {
	withHub(t, func(h *hub) {
		h.setLeader("earlier-release")
		r := h.start()
		r.isCacheBehind.Store(true)
		h.setLeader("this-release" + LeaderSuffix)
		h.run(settleTime)
		h.setLeader("earlier-release")
		h.run(settleTime)

		before := r.catchUps.Load()
		h.Expect(before).NotTo(BeZero())
		h.run(settleTime)
		h.Expect(r.catchUps.Load()).To(Equal(before))
	})
}

func TestBucketsThatComeDuringACatchUpShareTheNext(t *testing.T) {
	withHub(t, func(h *hub) {
		const batches, catchUpTime = 4, 30 * time.Second
		var refused []string
		for bucket := range Bucket(batches) {
			refused = append(refused, "create "+bucket.LeaseName())
		}
		h.setLeader("earlier-release")
		h.forbid(refused...)
		r := h.start()
		r.catchUpTime.Store(int64(catchUpTime))
		h.setLeader("this-release" + LeaderSuffix)

		for i := range batches {
			h.run(3 * time.Second)
			h.Expect(r.catchingUp.Load()).To(BeEquivalentTo(1))
			h.forbid(refused[i+1:]...)
		}
		h.run(catchUpTime)
		h.Expect(r.held().Len()).To(Equal(Buckets-batches), "the first catch-up began too early for the later buckets")
		h.run(catchUpTime)
		h.Expect(r.HoldsAll()).To(BeTrue())
		h.Expect(r.catchUps.Load()).To(BeEquivalentTo(2))
	})
}

func TestAHoldersReportReachesTheOthers(t *testing.T) {
	withHub(t, func(h *hub) {
		a, b := h.startThree()
		cluster := a.aCluster()
		for _, blindness := range []Blindness{{Reason: v1alpha1.ClusterUnreachableReason, Message: "It does not answer"}, {}} {
			a.Report(cluster, blindness)
			h.run(settleTime)
			h.Expect(b.Blindness(cluster)).To(Equal(blindness))
		}
	})
}

func TestAReportOfAMassOutageFitsInAnAnnotation(t *testing.T) {
	blind := map[string]Blindness{}
	for i := range 50_000 / Buckets {
		cluster := fmt.Sprintf("%030d/%040d", i, i)
		blind[cluster] = Blindness{Reason: v1alpha1.ClusterUnreachableReason, Message: fmt.Sprintf("%02000d", 0)}
	}
	NewWithT(t).Expect(len(encodeReport(blind))).To(BeNumerically("<", 256<<10))
}

func TestReplicasJoinAgainAfterTheirLeasesAreDeleted(t *testing.T) {
	withHub(t, func(h *hub) {
		a, _ := h.startThree()
		for _, name := range h.replicaLeases() {
			h.Expect(a.Delete(h.t.Context(), name, metav1.DeleteOptions{})).To(Succeed())
		}
		h.run(30 * time.Second)
		h.Expect(h.shares()).To(ConsistOf(11, 11, 10))
	})
}

func TestNoBucketEverHasTwoHolders(t *testing.T) {
	for seed := range uint64(50) {
		withHub(t, func(h *hub) {
			random := rand.New(rand.NewPCG(seed, 0)) //nolint:gosec // The history must repeat.
			h.startThree()
			running := []*replica{h.replicas[0], h.replicas[1], h.replicas[2]}
			for range 30 {
				i := random.IntN(len(running))
				r := running[i]
				switch random.IntN(4) {
				case 0:
					r.isCutOff.Store(!r.isCutOff.Load())
				case 1:
					r.losesAnswers.Store(!r.losesAnswers.Load())
				case 2:
					r.isCacheBehind.Store(!r.isCacheBehind.Load())
				case 3:
					r.stop()
					running[i] = h.start()
				}
				h.run(time.Duration(random.IntN(12_000)) * time.Millisecond)
			}

			var shares []int
			for _, r := range running {
				r.isCutOff.Store(false)
				r.losesAnswers.Store(false)
				r.isCacheBehind.Store(false)
			}
			h.run(40 * time.Second)
			for _, r := range running {
				shares = append(shares, r.held().Len())
			}
			h.Expect(shares).To(ConsistOf(11, 11, 10), "seed %d", seed)
			h.Expect(h.replicaLeases()).To(HaveLen(3), "seed %d", seed)
		})
	}
}
