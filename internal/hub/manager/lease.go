package manager

import (
	"net"
	"os"
	"time"

	"github.com/pkg/errors"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
)

// renewDeadline is controller-runtime's default for how long a leader may fail to renew its Lease.
const renewDeadline = 10 * time.Second

// newLease returns the lock for the leader election.
func newLease(config *rest.Config, namespace string) (resourcelock.Interface, error) {
	host, err := os.Hostname()
	if err != nil {
		return nil, errors.WithStack(err)
	}
	identity := resourcelock.ResourceLockConfig{Identity: host + "_" + string(uuid.NewUUID())}

	// With its own dialer the Lease gets its own connection, so a renewal waits behind no other request.
	config = rest.CopyConfig(config)
	dialer := &net.Dialer{Timeout: renewDeadline}
	config.Dial = dialer.DialContext

	lock, err := resourcelock.NewFromKubeconfig(resourcelock.LeasesResourceLock, namespace, v1alpha1.LeaseName, identity, config, renewDeadline)
	return lock, errors.Wrap(err, "setting up the leader election")
}
