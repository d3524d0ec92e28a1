package sandbox

import (
	"context"

	"golang.org/x/sync/errgroup"
)

// StartFreshReplicas kills all replicas of the manager, and starts this many at once, as a new
// Deployment would. The first is Sandbox.Manager, and any of them may lead. If one does not become
// ready, they are returned with the error.
func (s *Sandbox) StartFreshReplicas(ctx context.Context, count int) ([]*Manager, error) {
	for _, replica := range s.Replicas() {
		replica.Kill()
	}
	if err := s.Manager.deleteLeases(ctx); err != nil {
		return nil, err
	}

	replicas := []*Manager{s.Manager}
	for len(replicas) < count {
		replica, err := s.newReplica(ctx)
		if err != nil {
			return nil, err
		}
		replicas = append(replicas, replica)
	}

	var group errgroup.Group
	for _, replica := range replicas {
		group.Go(func() error { return replica.Recover(ctx) })
	}
	return replicas, group.Wait()
}
