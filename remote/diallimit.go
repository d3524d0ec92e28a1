package remote

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
)

// Dials, together with the first list of Nodes, are limited by a semaphore. If a whole fleet
// were dialled at once, handshakes would time out behind each other, and healthy clusters
// would count as lost and then wait out their grace period.
const (
	maxConcurrentDials = 32
	// maxDialSlotTime is the longest that a cluster that hangs can keep a slot from the others.
	maxDialSlotTime = time.Second
)

// acquireDialSlot waits for a slot. The slot is released after maxDialSlotTime at the latest,
// and calling release more than once is safe.
func acquireDialSlot(ctx context.Context, slots *semaphore.Weighted) (release func(), err error) {
	if err := slots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	release = sync.OnceFunc(func() { slots.Release(1) })
	time.AfterFunc(maxDialSlotTime, release)
	return release, nil
}
