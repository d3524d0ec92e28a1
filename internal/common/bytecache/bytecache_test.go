package bytecache

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// countingCache is a cache whose values are their own sizes. Each load takes a second, and is counted.
type countingCache struct {
	*Cache[string, int64]
	loads map[string]int
}

func newCountingCache() countingCache {
	sizeOf := func(size int64) int64 { return size }
	return countingCache{Cache: New[string](100_000, sizeOf), loads: map[string]int{}}
}

func (c countingCache) get(ctx context.Context, key string, size int64) (int64, error) {
	return c.Get(ctx, key, func(ctx context.Context) (int64, error) {
		c.loads[key]++
		time.Sleep(time.Second)
		return size, ctx.Err()
	})
}

func TestCallersShareOneLoadEvenIfTheFirstGivesUp(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cache := newCountingCache()
		impatient, cancel := context.WithTimeout(t.Context(), time.Millisecond)
		defer cancel()
		g.Expect(cache.get(impatient, "a", 1)).Error().To(MatchError(context.DeadlineExceeded))
		g.Expect(cache.get(t.Context(), "a", 2)).To(BeEquivalentTo(1))
		g.Expect(cache.loads).To(Equal(map[string]int{"a": 1}))
	})
}

func TestTheLeastRecentlyUsedValueMakesRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cache := newCountingCache()
		for _, key := range []string{"a", "b", "a", "c", "a", "b"} {
			g.Expect(cache.get(t.Context(), key, 40_000)).To(BeEquivalentTo(40_000))
			g.Expect(cache.bytes).To(BeNumerically("<=", 100_000))
		}
		g.Expect(cache.loads).To(Equal(map[string]int{"a": 1, "b": 2, "c": 1}))
	})
}

func TestAValueThatIsForgottenWhileItLoadsIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cache := newCountingCache()
		time.AfterFunc(time.Millisecond, func() { cache.Forget("a") })
		g.Expect(cache.get(t.Context(), "a", 1)).To(BeEquivalentTo(1))
		g.Expect(cache.entries).To(BeEmpty())
		g.Expect(cache.bytes).To(BeZero())
	})
}

func TestAnErrorIsNotKept(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		cache := newCountingCache()
		fail := func(context.Context) (int64, error) { return 0, errors.New("failed") }
		g.Expect(cache.Get(t.Context(), "a", fail)).Error().To(MatchError("failed"))
		g.Expect(cache.get(t.Context(), "a", 1)).To(BeEquivalentTo(1))
	})
}
