package sandbox

import (
	"context"
	"fmt"
	"slices"
	"syscall"

	"github.com/pkg/errors"
	coordinationv1 "k8s.io/api/coordination/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// AddReplica starts a further replica of the manager, and waits until it is ready. Kill, Freeze,
// Terminate and Recover work on it as on Sandbox.Manager. The hub calls only Sandbox.Manager's
// webhooks, so add-ons and policies cannot be edited while that replica is down.
func (s *Sandbox) AddReplica(ctx context.Context, flags ...string) (*Manager, error) {
	replica, err := s.newReplica(ctx)
	if err != nil {
		return nil, err
	}
	return replica, replica.Recover(ctx, flags...)
}

// newReplica adds a replica that has yet to be started.
func (s *Sandbox) newReplica(ctx context.Context) (*Manager, error) {
	installed := s.Manager.installed
	var err error
	installed.WebhookPort, err = s.ReservePort(ctx)
	if err != nil {
		return nil, err
	}
	replica, err := s.newManager(ctx, installed)
	if err != nil {
		return nil, err
	}
	s.Manager.added = append(s.Manager.added, replica)
	replica.name = fmt.Sprint("fleetwright-", len(s.Manager.added)+1)
	return replica, nil
}

// Replicas returns the replicas of the manager whose processes exist, paused or not.
func (s *Sandbox) Replicas() []*Manager {
	all := append([]*Manager{s.Manager}, s.Manager.added...)
	return slices.DeleteFunc(all, func(m *Manager) bool { return m.Process == nil || m.HasExited() })
}

// CheckShares returns an error unless the Replicas work on all buckets, in even shares.
func (s *Sandbox) CheckShares(ctx context.Context) error {
	var shares []int
	total := 0
	for _, replica := range s.Replicas() {
		held, err := replica.Gauge(ctx, "fleetwright_buckets_held")
		if err != nil {
			return err
		}
		shares = append(shares, int(held))
		total += int(held)
	}
	if total != shard.Buckets || slices.Max(shares)-slices.Min(shares) > 1 {
		return errors.Errorf("the replicas hold %v buckets", shares)
	}
	return nil
}

// Terminate asks the replica to stop, as a kubelet would, and waits until it has.
func (m *Manager) Terminate(ctx context.Context) error {
	if err := syscall.Kill(m.ID(), syscall.SIGTERM); err != nil {
		return errors.WithStack(err)
	}
	running, cancel := m.WhileRunning(ctx)
	defer cancel()
	<-running.Done()
	return ctx.Err()
}

// Gauge returns the value of a metric that has one series.
func (m *Manager) Gauge(ctx context.Context, name string) (float64, error) {
	values, err := m.Metric(ctx, name)
	if err != nil {
		return 0, err
	}
	if len(values) != 1 {
		return 0, errors.Errorf("%s has %d series", name, len(values))
	}
	return values[0], nil
}

// ResidentMiB returns the replica's resident memory.
func (m *Manager) ResidentMiB(ctx context.Context) (float64, error) {
	bytes, err := m.Gauge(ctx, "process_resident_memory_bytes")
	return bytes / (1 << 20), err
}

// deleteLeases spares the next manager the wait for the Leases of dead replicas to run out.
func (m *Manager) deleteLeases(ctx context.Context) error {
	var leases coordinationv1.LeaseList
	if err := m.sandbox.Hub.List(ctx, &leases, client.InNamespace(m.lease.Namespace)); err != nil {
		return err
	}
	for i := range leases.Items {
		lease := &leases.Items[i]
		if lease.Name != m.lease.Name && !shard.IsReplicaLease(lease) {
			continue
		}
		if err := m.sandbox.Hub.Delete(ctx, lease); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}
