package parity

import (
	"context"
	"flag"
	"fmt"
	"sync/atomic"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// For a long run: go -C test test ./parity -run Stories -timeout 0 -parallel 6 -v -stories.seeds 30
var (
	storyFirstSeed = flag.Uint64("stories.first", 1, "the seed of the first story")
	storySeeds     = flag.Uint64("stories.seeds", 3, "how many seeded stories to play")
)

// TestStoriesEndNoWorseThanUnderClusterAPIAlone plays each story in two namespaces at once. One
// has no policy, and the other has an Enforce policy with every default.
func TestStoriesEndNoWorseThanUnderClusterAPIAlone(t *testing.T) {
	t.Parallel()
	nodes, err := shared.StartAPIServer(t.Context(), "story-nodes")
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	t.Cleanup(nodes.Kill)

	for name, story := range fixedStories() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			alone, enforced := playStoryTwice(t, nodes, story)
			g := NewWithT(t)
			g.Expect(alone.result).To(Equal(storyConverged), "under Cluster API alone: %s", alone.account)
			g.Expect(enforced.result).To(Equal(storyConverged), "under the policy: %s", enforced.account)
		})
	}

	var played, convergedTwice atomic.Int32
	for i := range *storySeeds {
		seed := *storyFirstSeed + i
		t.Run(fmt.Sprint("seed-", seed), func(t *testing.T) {
			t.Parallel()
			alone, enforced := playStoryTwice(t, nodes, storyFromSeed(seed))
			played.Add(1)
			if alone.result != storyConverged {
				t.Skipf("Cluster API alone does not converge, so the story proves nothing: %s", alone.account)
			}
			if enforced.result == storyConverged {
				convergedTwice.Add(1)
			}
			NewWithT(t).Expect(enforced.result).To(BeElementOf(storyConverged, storyWaiting), "under the policy: %s", enforced.account)
		})
	}
	// A cleanup runs after the parallel subtests.
	t.Cleanup(func() {
		t.Logf("%d of %d seeded stories converged on both sides", convergedTwice.Load(), played.Load())
		NewWithT(t).Expect(convergedTwice.Load()).To(BeNumerically(">=", played.Load()/2), "half of the stories must converge on both sides")
	})
}

// playStoryTwice returns the ending under Cluster API alone, and the ending under a policy.
func playStoryTwice(t *testing.T, nodes *testenv.APIServer, story poolStory) (storyEnding, storyEnding) {
	t.Helper()
	t.Log(story)
	withoutPolicy := newStoryPool(t, nodes, "alone")
	withPolicy := newStoryPool(t, nodes, "enforced")
	play := func(ctx context.Context, pool *storyPool, enforce bool) (storyEnding, error) {
		if err := pool.create(ctx, story); err != nil {
			return storyEnding{}, err
		}
		if enforce {
			if err := pool.enforce(ctx); err != nil {
				return storyEnding{}, err
			}
		}
		return newStoryPlayer(pool, story).play(ctx)
	}

	var alone, enforced storyEnding
	group, ctx := errgroup.WithContext(t.Context())
	group.Go(func() error {
		var err error
		alone, err = play(ctx, withoutPolicy, false)
		return err
	})
	group.Go(func() error {
		var err error
		enforced, err = play(ctx, withPolicy, true)
		return err
	})
	NewWithT(t).Expect(group.Wait()).To(Succeed())
	t.Logf("Cluster API alone: %s", alone)
	t.Logf("Under the policy: %s", enforced)
	return alone, enforced
}
