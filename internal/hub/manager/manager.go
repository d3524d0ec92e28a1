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
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/metrics/filters"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/common/version"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/hub/reconcile"
)

// New returns a manager with no controllers yet.
func New(ctx context.Context, o Options) (ctrl.Manager, error) {
	log, err := o.logger()
	if err != nil {
		return nil, err
	}
	// A large fleet's heap hardly changes, and by default would be given as much again.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	host, port, err := splitAddress(o.webhookAddress)
	if err != nil {
		return nil, errors.Wrap(err, "--webhook-bind-address")
	}
	config, err := o.hubConfig()
	if err != nil {
		return nil, err
	}
	if err := checkRequirements(ctx, config); err != nil {
		return nil, err
	}
	lock, err := newLease(ctx, config, o.Namespace)
	if err != nil {
		return nil, err
	}
	lease := newRewindLease(lock)
	mgr, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: inputs.NewScheme(),
		Cache:  cache.Options{DefaultTransform: inputs.Trim, DefaultNamespaces: o.namespaces()},
		NewClient: func(config *rest.Config, options client.Options) (client.Client, error) {
			hub, err := client.New(config, options)
			return inputs.SpareConflicts(hub), err
		},

		LeaderElection: o.leaderElect, LeaderElectionResourceLockInterface: lease, LeaderElectionID: v1alpha1.LeaseName, LeaderElectionReleaseOnCancel: true,

		HealthProbeBindAddress: o.healthAddress,
		PprofBindAddress:       o.pprofAddress,
		WebhookServer:          webhook.NewServer(webhook.Options{Host: host, Port: port, CertDir: o.webhookCertDir}),
		Metrics: metricsserver.Options{
			BindAddress: o.metricsAddress, CertDir: o.metricsCertDir, SecureServing: true, FilterProvider: filters.WithAuthenticationAndAuthorization,
		},
	})
	if err != nil {
		return nil, errors.Wrap(err, "connecting to the management cluster")
	}
	if _, err := reconcile.GetNamespace(ctx, mgr.GetAPIReader(), o.Namespace); err != nil {
		return nil, err
	}
	err = mgr.Add(restoreDetector{hubVersion: newestVersion(mgr.GetAPIReader(), o.Namespace), leaseWentBack: lease.wentBack})
	if err != nil {
		return nil, errors.WithStack(err)
	}
	log.Info("Starting Fleetwright", "version", version.String(), "namespace", o.Namespace)
	if o.watchNamespace != "" {
		mgr = confined{mgr, o.namespaces()}
	}
	return mgr, addProbes(mgr)
}

// hubConfig never falls back to the user's own kubeconfig: a manager started by
// mistake must not take over whichever cluster is current.
func (o *Options) hubConfig() (config *rest.Config, err error) {
	if o.kubeconfig == "" {
		if config, err = rest.InClusterConfig(); err != nil {
			return nil, errors.Wrap(err, "not running in a pod: name the management cluster with --kubeconfig")
		}
	} else if config, err = clientcmd.BuildConfigFromFlags("", o.kubeconfig); err != nil {
		return nil, errors.Wrap(err, "--kubeconfig")
	}
	// The API server's priority and fairness does the limiting.
	config.UserAgent, config.QPS = "fleetwright/"+version.String(), -1
	return config, nil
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
