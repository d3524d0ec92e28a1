// Package state reads what the repair controllers all need to know about a Cluster: which
// policy governs it, whether its Node data is fresh, and which of its nodes are unhealthy.
package state

import (
	"context"
	"sync"
	"time"

	"github.com/pkg/errors"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
	"github.com/fleetwright/fleetwright/remote"
)

// Hub gives access to the management cluster, and through it to the workload clusters.
type Hub struct {
	// Client reads from the manager's cache.
	Client *inputs.Client
	// Live reads from the API server.
	Live             client.Reader
	Workloads        Workloads
	Clock            clock.PassiveClock
	ManagerNamespace string
	// Shards is this replica's share of the clusters, or nil for all.
	Shards *shard.Shards

	// ClaimLock is held for reading while a health check is claimed, and for writing while a
	// policy loses its finalizer. So this replica makes no claim for a policy that is gone.
	// ClaimTimeout does the same for the other replicas.
	ClaimLock sync.RWMutex

	rights rightsCache
}

// NewHub returns the Hub of a manager, and adds the Hub's indexes to the manager's cache.
func NewHub(ctx context.Context, mgr ctrl.Manager, cached *inputs.Client, pool *remote.Pool, clock clock.PassiveClock, managerNamespace string) (*Hub, error) {
	if err := AddIndexes(ctx, mgr.GetCache()); err != nil {
		return nil, err
	}
	return &Hub{
		Client:           cached,
		Live:             mgr.GetAPIReader(),
		Workloads:        pooledWorkloads{pool: pool},
		Clock:            clock,
		ManagerNamespace: managerNamespace,
	}, nil
}

// DelayUntil returns how long a timer must run to fire just after a deadline.
func (h *Hub) DelayUntil(deadline time.Time) time.Duration {
	return max(0, deadline.Sub(h.Clock.Now())) + time.Millisecond
}

// HostRecord returns the record of a host in a namespace, or nil if the host has no record.
func HostRecord(ctx context.Context, reader client.Reader, namespace, hostID string) (*v1alpha1.HostRecordSpec, error) {
	key := client.ObjectKey{Namespace: namespace, Name: names.HostRecord(hostID)}
	var record v1alpha1.HostRecord
	if err := reader.Get(ctx, key, &record); err != nil {
		return nil, errors.Wrap(client.IgnoreNotFound(err), "reading the host's record")
	}
	return &record.Spec, nil
}

// Pointers returns a pointer to each of a list's items.
func Pointers[T any](items []T) []*T {
	pointers := make([]*T, len(items))
	for i := range items {
		pointers[i] = &items[i]
	}
	return pointers
}
