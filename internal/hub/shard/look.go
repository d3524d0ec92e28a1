package shard

// This file reads the Leases, and takes note of who is alive and which buckets are served.

import (
	"context"
	"time"

	"github.com/pkg/errors"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// look lists the Leases, and brings the peers and the coverage up to date. A replica must go on
// looking while it cannot join, because it may still lead.
func (s *Shards) look(ctx context.Context) (*snapshot, error) {
	ctx, cancel := context.WithTimeout(ctx, s.options.Timing.Request)
	defer cancel()
	list, err := s.options.Leases.List(ctx, metav1.ListOptions{})
	now := time.Now()

	// All replicas have the same rights, so none can work if this one lacks them.
	isLockedOut := apierrors.IsForbidden(err) && s.held() == 0
	if isLockedOut {
		s.updateCoverage(newSnapshot(nil), nil, now)
	}
	if err != nil {
		return nil, errors.Wrap(err, "listing the Leases")
	}

	leases := newSnapshot(list.Items)
	leases.at = now
	s.peers.observe(leases, now)
	s.updateCoverage(leases, s.peers.alive(leases, now), now)
	return leases, nil
}
