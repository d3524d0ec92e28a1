package manager

import (
	"context"
	"os"
	"sync"
	"syscall"
	"time"

	"github.com/pkg/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// After a restore of the hub's etcd, a watch waits silently for a resourceVersion
// that has yet to come, and resourceVersions and generations are used a second time.
// Nothing in memory can be trusted then, so the manager restarts.

// restoreProbeInterval is also how often a leader renews its Lease.
const restoreProbeInterval = 2 * time.Second

var errHubRestored = errors.New("the management cluster has gone back to an earlier state")

// Run runs the manager until ctx ends. After a restore of the hub's etcd, it replaces
// this process with a new one, since a manager outside a pod has no kubelet to do that.
func Run(ctx context.Context, mgr ctrl.Manager) error {
	err := mgr.Start(ctx)
	if !errors.Is(err, errHubRestored) || ctx.Err() != nil {
		return err
	}

	mgr.GetLogger().Info("Starting afresh, with empty caches", "reason", err.Error())
	program, err := os.Executable()
	if err == nil {
		err = syscall.Exec(program, os.Args, os.Environ()) //nolint:gosec // It is this program, with its own arguments.
	}
	return errors.Wrap(err, "starting afresh after a restore of the management cluster")
}

// restoreDetector stops the manager when the hub returns to an earlier state. It follows both
// the hub's resourceVersion and the Lease, because a restore may bump etcd's revision, and a
// manager may run without a Lease.
type restoreDetector struct {
	// hubVersion returns the hub's newest resourceVersion.
	hubVersion func(context.Context) (string, error)
	// leaseWentBack receives a value when the Lease is older than it was.
	leaseWentBack <-chan struct{}
}

// NeedLeaderElection is false, because a replica that waits to lead has caches too.
func (restoreDetector) NeedLeaderElection() bool { return false }

func (d restoreDetector) Start(ctx context.Context) error {
	var previous string
	for {
		// If the hub does not answer, it is asked again at the next probe.
		current, err := d.hubVersion(ctx)
		if err == nil {
			if isOlderVersion(current, previous) {
				return errors.Wrapf(errHubRestored, "resourceVersion %s follows %s", current, previous)
			}
			previous = current
		}

		select {
		case <-ctx.Done():
			return nil
		case <-d.leaseWentBack:
			return errors.Wrap(errHubRestored, "the Lease is older than it was")
		case <-time.After(restoreProbeInterval):
		}
	}
}

func isOlderVersion(version, other string) bool {
	order, err := resourceversion.CompareResourceVersion(version, other)
	return err == nil && order < 0
}

// newestVersion returns a function that reads the hub's newest resourceVersion. The function
// lists one object from the API server, since a list's resourceVersion is etcd's revision.
func newestVersion(live client.Reader, namespace string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, renewDeadline)
		defer cancel()
		list := &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "ConfigMapList"}}
		err := live.List(ctx, list, client.InNamespace(namespace), client.Limit(1))
		return list.ResourceVersion, err
	}
}

// monitoredLease passes the election's calls through unchanged, and signals when it reads a Lease
// that is older than the last Lease that this replica saw. A leader cannot miss such a Lease:
// its next renewal conflicts, and it then reads the Lease.
type monitoredLease struct {
	resourcelock.Interface
	wentBack chan struct{}

	mu   sync.Mutex
	last resourcelock.LeaderElectionRecord
}

func monitorLease(lock resourcelock.Interface) *monitoredLease {
	return &monitoredLease{Interface: lock, wentBack: make(chan struct{}, 1)}
}

func (l *monitoredLease) Get(ctx context.Context) (*resourcelock.LeaderElectionRecord, []byte, error) {
	record, raw, err := l.Interface.Get(ctx)
	if err != nil {
		return record, raw, err
	}
	previous := l.remember(*record)
	if isOlderLease(*record, previous) {
		select {
		case l.wentBack <- struct{}{}:
		default:
		}
	}
	return record, raw, nil
}

func (l *monitoredLease) Create(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Create(ctx, record)
	if err == nil {
		l.remember(record)
	}
	return err
}

func (l *monitoredLease) Update(ctx context.Context, record resourcelock.LeaderElectionRecord) error {
	err := l.Interface.Update(ctx, record)
	if err == nil {
		l.remember(record)
	}
	return err
}

// remember stores the latest record, and returns the previous record.
func (l *monitoredLease) remember(record resourcelock.LeaderElectionRecord) resourcelock.LeaderElectionRecord {
	l.mu.Lock()
	defer l.mu.Unlock()
	previous := l.last
	l.last = record
	return previous
}

// isOlderLease compares renewal times only if one holder's clock gave both, and only to the
// microsecond, which is all that a Lease stores.
func isOlderLease(record, other resourcelock.LeaderElectionRecord) bool {
	if record.LeaderTransitions != other.LeaderTransitions {
		return record.LeaderTransitions < other.LeaderTransitions
	}
	sameHolder := record.HolderIdentity == other.HolderIdentity
	return sameHolder && record.RenewTime.UnixMicro() < other.RenewTime.UnixMicro()
}
