package manager

import (
	"bytes"
	"context"
	"net"
	"os"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// renewDeadline is controller-runtime's.
const renewDeadline = 10 * time.Second

// newLease returns the lock of the leader election.
func newLease(ctx context.Context, config *rest.Config, namespace string) (resourcelock.Interface, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	// client-go shares no connection between dialers, so a renewal waits behind no other request.
	config = rest.CopyConfig(config)
	config.Dial = (&net.Dialer{Timeout: renewDeadline}).DialContext
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}
	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, namespace, v1alpha1.LeaseName, identity, config, renewDeadline)
	if err != nil {
		return nil, errors.Wrap(err, "setting up the leader election")
	}
	return watchFromNow(ctx, lock), nil
}

// watchedLease lets a dead leader's time run out while the cache is filled. The election starts
// only after that, and would then wait for the Lease's whole duration, whatever its age.
type watchedLease struct {
	resourcelock.Interface
	first     []byte
	firstSeen time.Time
}

func watchFromNow(ctx context.Context, lock resourcelock.Interface) resourcelock.Interface {
	_, first, err := lock.Get(ctx)
	if err != nil {
		return lock // The election deals with whatever is wrong.
	}
	return watchedLease{lock, first, time.Now()}
}

// Get takes the time for which we have seen no renewal off the duration. It goes by no other machine's clock.
func (l watchedLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	unrenewedFor := time.Since(l.firstSeen)
	record, raw, err := l.Interface.Get(ctx)
	if err == nil && bytes.Equal(raw, l.first) {
		record.LeaseDurationSeconds = max(0, record.LeaseDurationSeconds-int(unrenewedFor.Seconds()))
	}
	return record, raw, err
}
