package inprocess

import (
	"slices"
	"sync"
	"time"
)

// Clock runs at real speed, and can jump forward. The zero value shows the real time.
//
// Only Fleetwright's controllers see a jump. The API servers and Kubernetes' controllers stay on real
// time, so what they stamp after a jump, such as a deletionTimestamp, seems old to Fleetwright.
type Clock struct {
	mu     sync.Mutex
	offset time.Duration
	onJump []func()
}

// Now returns the real time plus all jumps so far.
func (c *Clock) Now() time.Time {
	return time.Now().Add(c.jumped())
}

// Since returns how long ago a time was on this clock.
func (c *Clock) Since(t time.Time) time.Duration {
	return c.Now().Sub(t)
}

// Advance jumps forward. Each requeue that a controller has asked for comes sooner by as much. No
// other reconcile is caused, so a controller that forgets to requeue stays asleep.
func (c *Clock) Advance(jump time.Duration) {
	c.mu.Lock()
	c.offset += jump
	listeners := slices.Clone(c.onJump)
	c.mu.Unlock()

	for _, listener := range listeners {
		listener()
	}
}

// jumped returns the sum of all jumps.
func (c *Clock) jumped() time.Duration {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.offset
}

func (c *Clock) afterEachJump(listener func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.onJump = append(c.onJump, listener)
}
