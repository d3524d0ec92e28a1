// Package collector runs in a workload cluster. It polls nodes' sensors or their
// DCGM exporters, serves the readings, and writes one condition of Nodes.
package collector

import (
	"maps"
	"time"

	"github.com/pkg/errors"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	coordinationv1 "k8s.io/client-go/kubernetes/typed/coordination/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/leaderelection/resourcelock"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/names"
	"github.com/fleetwright/fleetwright/internal/common/version"
)

// Options are what every collector is told.
type Options struct {
	Config *rest.Config
	// Namespace has the Lease, and the configs and Secrets. Slot is the add-on's.
	Namespace, Slot string
	// Identity tells this process from another that wants the Lease.
	Identity                      string
	MetricsAddress, HealthAddress string
}

// newManager returns one that caches trimmed Nodes, and whatever else is given.
func newManager(o Options, cached map[client.Object]cache.ByObject) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, errors.WithStack(err)
	}
	config := rest.CopyConfig(o.Config)
	config.UserAgent, config.QPS, config.Burst = "fleetwright-spoke/"+version.String(), 100, 200
	renewals := rest.CopyConfig(config)
	renewals.Timeout = 10 * time.Second
	leases, err := coordinationv1.NewForConfig(renewals)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	cached = maps.Clone(cached)
	cached[&corev1.Node{}] = cache.ByObject{Transform: trimNode(names.ConditionMemory(o.Slot))}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme, Cache: cache.Options{ByObject: cached, DefaultTransform: cache.TransformStripManagedFields(), DefaultUnsafeDisableDeepCopy: new(true)},
		Metrics: metricsserver.Options{BindAddress: o.MetricsAddress}, HealthProbeBindAddress: o.HealthAddress,
		// The Lease also tells the hub that the conditions are being kept up.
		LeaderElection: true, LeaderElectionReleaseOnCancel: true, LeaseDuration: new(time.Minute), RenewDeadline: new(45 * time.Second), RetryPeriod: new(5 * time.Second),
		LeaderElectionResourceLockInterface: &resourcelock.LeaseLock{
			LeaseMeta: metav1.ObjectMeta{Namespace: o.Namespace, Name: names.Collector(o.Slot)}, Client: leases, LockConfig: resourcelock.ResourceLockConfig{Identity: o.Identity},
		},
	})
	if err != nil {
		return nil, errors.Wrap(err, "connecting to the cluster")
	}
	return mgr, errors.WithStack(mgr.AddHealthzCheck("ping", healthz.Ping))
}
