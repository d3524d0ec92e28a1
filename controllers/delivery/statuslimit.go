package delivery

import (
	"context"

	"github.com/pkg/errors"
	"golang.org/x/sync/semaphore"

	"github.com/fleetwright/fleetwright/internal/hub/fair"
)

// A replica writes this many statuses at a time.
const (
	statusWritesPerNamespace = 16
	statusWritesInAll        = 64
)

// statusLimit keeps the workers from flooding the hub. Hundreds of requests at once starve
// the API server's watches, so that every cache falls behind.
type statusLimit struct {
	byNamespace *fair.Limiter
	inAll       *semaphore.Weighted
}

func newStatusLimit() statusLimit {
	return statusLimit{byNamespace: fair.NewLimiter(statusWritesPerNamespace), inAll: semaphore.NewWeighted(statusWritesInAll)}
}

func (l statusLimit) acquire(ctx context.Context, namespace string) (release func(), err error) {
	leaveNamespace, err := l.byNamespace.Acquire(ctx, namespace, 1)
	if err != nil {
		return nil, err
	}
	if err := l.inAll.Acquire(ctx, 1); err != nil {
		leaveNamespace()
		return nil, errors.WithStack(err)
	}
	return func() {
		l.inAll.Release(1)
		leaveNamespace()
	}, nil
}
