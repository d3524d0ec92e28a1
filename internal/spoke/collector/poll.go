package collector

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	// pollsUntilStale lets one or two polls fail without a reading going missing.
	pollsUntilStale = 3
	longestStart    = 15 * time.Second
	longestPoll     = time.Minute
)

// poll calls work once in each interval until ctx ends, and gives it a deadline
// inside that interval. Each caller has a goroutine of its own, so a slow device
// delays no other, and starts at a random time, so they do not all come at once.
func poll(ctx context.Context, interval time.Duration, work func(context.Context)) {
	select {
	case <-ctx.Done():
		return
	case <-time.After(rand.N(min(interval, longestStart))): //nolint:gosec // It is only jitter.
	}
	ticks := time.NewTicker(interval)
	defer ticks.Stop()
	for {
		// On a goroutine of its own, or thousands of idle ones would each keep the stack of a TLS handshake.
		attempt, done := context.WithTimeout(ctx, min(interval*9/10, longestPoll))
		finished := make(chan struct{})
		go func() {
			defer close(finished)
			work(attempt)
		}()
		<-finished
		done()
		select {
		case <-ctx.Done():
			return
		case <-ticks.C:
		}
	}
}

// isFresh reports whether something last had at that time still counts.
func isFresh(at time.Time, interval time.Duration, now time.Time) bool {
	return !at.IsZero() && now.Sub(at) <= pollsUntilStale*interval
}
