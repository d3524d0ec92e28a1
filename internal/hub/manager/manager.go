// Package manager sets up the process that the controllers run in: its client,
// cache, logs, servers and leader election.
package manager

import (
	"context"
	"net"
	"net/http"
	"os"
	"runtime/debug"
	"strconv"

	"github.com/pkg/errors"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/fence"
	"github.com/fleetwright/fleetwright/internal/common/version"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
	"github.com/fleetwright/fleetwright/internal/hub/shard"
)

// New checks that the hub meets Fleetwright's requirements, and returns a manager that
// has no controllers yet, with its share of the clusters. It also
// sets the process's loggers and garbage collection.
func New(ctx context.Context, o Options) (ctrl.Manager, *shard.Shards, error) {
	log, err := o.logger()
	if err != nil {
		return nil, nil, err
	}
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	// A large fleet's heap hardly changes, and Go's default would reserve as much memory again.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}

	options, err := o.managerOptions()
	if err != nil {
		return nil, nil, err
	}
	config, err := o.hubConfig()
	if err != nil {
		return nil, nil, err
	}
	if err := checkRequirements(ctx, config); err != nil {
		return nil, nil, err
	}

	leases := leaseConfig(config)
	lock, err := newLease(leases, o.Namespace)
	if err != nil {
		return nil, nil, err
	}
	lease := monitorLease(lock)
	options.LeaderElectionResourceLockInterface = lease
	if o.leaderElect {
		// Whatever writes to the hub must lead, unless it works under a bucket's fence.
		config.Wrap(fenceWrites)
		options.BaseContext = func() context.Context { return fence.With(context.Background(), lock.check) }
	}
	mgr, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, nil, errors.Wrap(err, "connecting to the management cluster")
	}
	if _, err := reconcile.GetNamespace(ctx, mgr.GetAPIReader(), o.Namespace); err != nil {
		return nil, nil, err
	}

	detector := restoreDetector{
		hubVersion:    newestVersion(mgr.GetAPIReader(), o.Namespace),
		leaseWentBack: lease.wentBack,
	}
	if err := mgr.Add(detector); err != nil {
		return nil, nil, errors.WithStack(err)
	}
	if err := addProbes(mgr); err != nil {
		return nil, nil, err
	}

	log.Info("Starting Fleetwright", "version", version.String(), "namespace", o.Namespace)
	if o.watchNamespace != "" {
		mgr = namespacedManager{Manager: mgr, namespaces: o.watchedNamespaces()}
	}
	if !o.leaderElect {
		return mgr, nil, nil
	}
	shards, err := addShards(mgr, leases, o.Namespace, lock.Identity())
	return mgr, shards, err
}

// managerOptions returns controller-runtime's options, without the lock for the leader election.
func (o *Options) managerOptions() (ctrl.Options, error) {
	host, port, err := splitAddress(o.webhookAddress)
	if err != nil {
		return ctrl.Options{}, errors.Wrap(err, "--webhook-bind-address")
	}
	return ctrl.Options{
		Scheme: inputs.NewScheme(),
		Cache:  cache.Options{DefaultTransform: inputs.Trim, DefaultNamespaces: o.watchedNamespaces()},

		LeaderElection:                o.leaderElect,
		LeaderElectionID:              v1alpha1.LeaseName,
		LeaderElectionReleaseOnCancel: true,

		HealthProbeBindAddress: o.healthAddress,
		PprofBindAddress:       o.pprofAddress,
		WebhookServer:          webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: o.webhookCertDir}),
		Metrics: metricsserver.Options{
			BindAddress:    o.metricsAddress,
			CertDir:        o.metricsCertDir,
			SecureServing:  true,
			FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
	}, nil
}

func (o *Options) hubConfig() (*rest.Config, error) {
	config, err := loadConfig(o.kubeconfig)
	if err != nil {
		return nil, err
	}
	config.UserAgent = "fleetwright/" + version.String()
	// The client has no rate limit, since the API server's priority and fairness does the limiting.
	config.QPS = -1
	return config, nil
}

// loadConfig uses the named kubeconfig or else the pod's ServiceAccount. It never falls back to the
// user's own kubeconfig: a manager started by mistake must not take over whichever cluster is current.
func loadConfig(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		config, err := rest.InClusterConfig()
		return config, errors.Wrap(err, "not running in a pod: name the management cluster with --kubeconfig")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	return config, errors.Wrap(err, "--kubeconfig")
}

func addProbes(mgr ctrl.Manager) error {
	if err := mgr.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := mgr.AddReadyzCheck("webhooks", mgr.GetWebhookServer().StartedChecker()); err != nil {
		return err
	}
	return mgr.AddReadyzCheck("cache", func(request *http.Request) error {
		if !mgr.GetCache().WaitForCacheSync(request.Context()) {
			return errors.New("the cache is not filled yet")
		}
		return nil
	})
}

func splitAddress(address string) (string, int, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return "", 0, errors.WithStack(err)
	}
	number, err := strconv.Atoi(port)
	return host, number, errors.WithStack(err)
}
