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

// Options are the settings that both kinds of collector have.
type Options struct {
	Config *rest.Config
	// Namespace holds the Lease, the NodeMetricsConfigs and their Secrets.
	Namespace string
	// Slot is the add-on's slot, which names the Lease and the annotation on Nodes.
	Slot string
	// Identity tells this process from another process that wants the Lease.
	Identity       string
	MetricsAddress string
	HealthAddress  string
}

// newManager returns a manager that caches trimmed Nodes, and the other kinds given.
func newManager(options Options, cached map[client.Object]cache.ByObject) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	kinds := runtime.NewSchemeBuilder(corev1.AddToScheme, v1alpha1.AddToScheme)
	if err := kinds.AddToScheme(scheme); err != nil {
		return nil, errors.WithStack(err)
	}

	config := rest.CopyConfig(options.Config)
	config.UserAgent = "fleetwright-spoke/" + version.String()
	config.QPS = 100
	config.Burst = 200
	lease, err := newLease(config, options)
	if err != nil {
		return nil, err
	}

	cached = maps.Clone(cached)
	cached[&corev1.Node{}] = cache.ByObject{Transform: trimNode(names.ConditionMemory(options.Slot))}
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: scheme,
		Cache: cache.Options{
			ByObject:                     cached,
			DefaultTransform:             cache.TransformStripManagedFields(),
			DefaultUnsafeDisableDeepCopy: new(true),
		},
		Metrics:                metricsserver.Options{BindAddress: options.MetricsAddress},
		HealthProbeBindAddress: options.HealthAddress,

		// The Lease also tells the hub that the conditions are being kept up to date.
		LeaderElection:                      true,
		LeaderElectionResourceLockInterface: lease,
		LeaderElectionReleaseOnCancel:       true,
		LeaseDuration:                       new(time.Minute),
		RenewDeadline:                       new(45 * time.Second),
		RetryPeriod:                         new(5 * time.Second),
	})
	if err != nil {
		return nil, errors.Wrap(err, "connecting to the cluster")
	}
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return nil, errors.WithStack(err)
	}
	return mgr, nil
}

func newLease(config *rest.Config, options Options) (*resourcelock.LeaseLock, error) {
	config = rest.CopyConfig(config)
	config.Timeout = 10 * time.Second
	leases, err := coordinationv1.NewForConfig(config)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	return &resourcelock.LeaseLock{
		LeaseMeta:  metav1.ObjectMeta{Namespace: options.Namespace, Name: names.Collector(options.Slot)},
		Client:     leases,
		LockConfig: resourcelock.ResourceLockConfig{Identity: options.Identity},
	}, nil
}
