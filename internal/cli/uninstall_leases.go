package cli

// This file waits for the manager's replicas to stop, and deletes their Leases.

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/internal/remediation/state"
)

const (
	// managerSilence is how long a replica may go on after it last renewed a Lease, and a little more.
	managerSilence = 14 * time.Second
	// managerStopTimeout is how long uninstall waits for the manager to stop.
	managerStopTimeout = 90 * time.Second
)

// waitForManagerToStop waits until the leader's and the replicas' Leases are given up, or are no
// longer renewed. It never compares a Lease's time with the local clock, which may be wrong.
func (s *session) waitForManagerToStop(ctx context.Context) error {
	started := time.Now()
	lastChange := started
	var lastRenewals map[string]string
	hasWarned := false

	for {
		leases, err := s.managerLeases(ctx)
		if err != nil {
			return err
		}
		renewals := renewalsByReplica(leases)
		if !maps.Equal(renewals, lastRenewals) {
			lastRenewals = renewals
			lastChange = time.Now()
		}

		replicas := strings.Join(slices.Sorted(maps.Keys(renewals)), ", ")
		switch {
		case len(renewals) == 0 || time.Since(lastChange) > managerSilence:
			return nil
		case time.Since(started) > managerStopTimeout:
			return errors.Errorf("the manager %s is still running: stop it, and whatever starts it again", replicas)
		case !hasWarned:
			s.out.warn("Waiting for the manager %s to stop", replicas)
			hasWarned = true
		}

		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(time.Second):
		}
	}
}

// renewalsByReplica maps each replica that holds a Lease to the versions of its Leases.
func renewalsByReplica(leases []*coordinationv1.Lease) map[string]string {
	renewals := map[string]string{}
	for _, lease := range leases {
		holder := ptr.Deref(lease.Spec.HolderIdentity, "")
		isRenewed := lease.Name == v1alpha1.LeaseName || shard.IsReplicaLease(lease)
		if isRenewed && holder != "" && holder != shard.VacantLeader {
			renewals[holder] += lease.ResourceVersion + " "
		}
	}
	return renewals
}

// deleteShardLeases deletes the Leases of the buckets and the replicas.
func (s *session) deleteShardLeases(ctx context.Context) error {
	leases, err := s.managerLeases(ctx)
	if err != nil {
		return err
	}
	for _, lease := range leases {
		if !shard.IsBucketLease(lease) && !shard.IsReplicaLease(lease) {
			continue
		}
		if err := s.hub.Delete(ctx, lease); client.IgnoreNotFound(err) != nil {
			return errors.Wrapf(err, "deleting Lease %s", lease.Name)
		}
	}
	return nil
}

func (s *session) managerLeases(ctx context.Context) ([]*coordinationv1.Lease, error) {
	var list coordinationv1.LeaseList
	err := s.hub.List(ctx, &list, client.InNamespace(s.source.ManagerNamespace))
	return state.Pointers(list.Items), errors.Wrap(err, "listing the manager's Leases")
}
