package manager

import (
	"context"
	"net"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/fence"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

const (
	// renewDeadline is controller-runtime's default for how long a leader may fail to renew its Lease.
	renewDeadline = 10 * time.Second
	// leadsFor is how long a leader may write after a renewal. It tries the next one after two seconds.
	leadsFor = renewDeadline + 2*time.Second

	// leaseSeconds is controller-runtime's default for how long the other replicas wait for a renewal.
	leaseSeconds = 15
	// storedLeaseSeconds is how long a replica of a release without shards waits.
	storedLeaseSeconds = 2 * leaseSeconds
)

var errNotLeading = errors.New("this replica does not hold the leader's Lease")

// leaseConfig has its own dialer, so the Leases get their own connection, and a renewal waits behind no other request.
func leaseConfig(config *rest.Config) *rest.Config {
	config = rest.CopyConfig(config)
	dialer := &net.Dialer{Timeout: renewDeadline}
	config.Dial = dialer.DialContext
	return config
}

// newLease returns the lock for the leader election.
func newLease(config *rest.Config, namespace string) (*leaderLease, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID()) + shard.LeaderSuffix}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, namespace, v1alpha1.LeaseName, identity, config, renewDeadline)
	return &leaderLease{Interface: lock}, errors.Wrap(err, "setting up the leader election")
}

// leaderLease knows until when this replica leads. It also keeps a replica of a release without
// shards from leading while buckets are held, since that replica would work on every cluster: the
// stored Lease lasts longer than this release waits, and is never free.
type leaderLease struct {
	resourcelock.Interface
	leadsUntil atomic.Pointer[time.Time]
}

// check is the fence of the leader's writes.
func (l *leaderLease) check() error {
	deadline := l.leadsUntil.Load()
	if deadline == nil || fence.HasPassed(*deadline) {
		return errNotLeading
	}
	return nil
}

func (l *leaderLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil || !strings.HasSuffix(record.HolderIdentity, shard.LeaderSuffix) {
		return record, raw, err
	}
	record.LeaseDurationSeconds = leaseSeconds
	if record.HolderIdentity == shard.VacantLeader {
		record.HolderIdentity = ""
	}
	return record, raw, nil
}

func (l *leaderLease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Create)
}

func (l *leaderLease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	return l.write(ctx, record, l.Interface.Update)
}

func (l *leaderLease) write(ctx context.Context, record resourcelock.LeaderElectionRecord, send func(context.Context, resourcelock.LeaderElectionRecord) error) error {
	record.LeaseDurationSeconds = storedLeaseSeconds
	isRelease := record.HolderIdentity == ""
	if isRelease {
		l.leadsUntil.Store(nil)
		record.HolderIdentity = shard.VacantLeader
		return send(ctx, record)
	}

	deadline := time.Now().Add(leadsFor)
	if err := send(ctx, record); err != nil {
		return err
	}
	l.leadsUntil.Store(&deadline)
	return nil
}
