package collector

import (
	"context"
	"math/rand/v2"
	"sync"
	"time"
)

const (
	// pollsUntilStale lets one or two polls fail without a reading going missing.
	pollsUntilStale = 3
	minPollInterval = time.Second
	maxStartDelay   = 15 * time.Second
	maxPollTimeout  = time.Minute
)

// poll calls work once in each interval until ctx ends, with a deadline inside that interval.
// Each device is polled by its own goroutine, so a slow device delays no other. The first
// call comes after a random delay, so that the devices are not all polled at once.
func poll(ctx context.Context, interval time.Duration, work func(context.Context)) {
	delay := rand.N(min(interval, maxStartDelay)) //nolint:gosec // It is only jitter.
	select {
	case <-ctx.Done():
		return
	case <-time.After(delay):
	}

	timeout := min(interval*9/10, maxPollTimeout)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		pollOnce(ctx, timeout, work)
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

// pollOnce runs work on a new goroutine, and waits for it. Otherwise thousands of idle
// pollers would each keep a stack that has grown for a TLS handshake.
func pollOnce(ctx context.Context, timeout time.Duration, work func(context.Context)) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()

	var running sync.WaitGroup
	running.Go(func() { work(ctx) })
	running.Wait()
}

// isFresh reports whether a value taken at a time still counts, given how often it is polled.
func isFresh(at time.Time, interval time.Duration, now time.Time) bool {
	return !at.IsZero() && now.Sub(at) <= pollsUntilStale*interval
}
