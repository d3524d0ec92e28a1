// Package inprocess runs Fleetwright's controllers inside the test process, against a real hub API
// server and on a clock that can jump.
//
// The hub has Fleetwright's install and Cluster API's CRDs. Cluster API's controllers do not run, so a
// test sets the status of its Clusters and Machines itself. Tests share the hub, and each test has
// its own namespace, controllers and clock.
package inprocess

import (
	"context"
	"strconv"

	ctrl "sigs.k8s.io/controller-runtime"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/hub/inputs"
	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/webhooks"
)

const spokeImage = "registry.invalid/fleetwright-spoke:dev"

// Hub is a management cluster in which Fleetwright is installed and its webhooks are served.
type Hub struct {
	Server *testenv.APIServer

	installation testenv.Installation
	stopWebhooks func() error
}

func startHub(ctx context.Context, env *testenv.Env, name string) (*Hub, error) {
	server, err := env.StartAPIServer(ctx, name)
	if err != nil {
		return nil, err
	}
	hub := &Hub{Server: server}

	if err := server.InstallCRDs(ctx, "capi-core.yaml"); err != nil {
		return nil, err
	}
	objects, err := install.Objects(install.Options{Image: "registry.invalid/fleetwright:dev", SpokeImage: spokeImage})
	if err != nil {
		return nil, err
	}
	hub.installation, err = server.Install(ctx, name+"-fleetwright", objects)
	if err != nil {
		return nil, err
	}
	// The API server's priority and fairness does the limiting, as it does for the built manager.
	hub.installation.Config.UserAgent = "fleetwright/test"
	hub.installation.Config.QPS = -1

	// The garbage collector needs 30s to find CRDs that are installed after it starts.
	if err := server.StartControllerManager(testenv.HubControllers); err != nil {
		return nil, err
	}
	return hub, hub.startWebhooks(ctx, env)
}

// startWebhooks serves the webhooks from a manager of their own, which outlives each test's controllers.
func (h *Hub) startWebhooks(ctx context.Context, env *testenv.Env) error {
	port, err := strconv.Atoi(h.installation.WebhookPort)
	if err != nil {
		return err
	}
	server := webhook.NewServer(webhook.Options{Host: "127.0.0.1", Port: port, CertDir: env.Path("state")})
	mgr, err := ctrl.NewManager(h.installation.Config, ctrl.Options{
		Scheme:        inputs.NewScheme(),
		WebhookServer: server,
		Metrics:       metricsserver.Options{BindAddress: "0"},
	})
	if err != nil {
		return err
	}
	webhooks.SetupWithManager(mgr, kinds.All(spokeImage), h.installation.Namespace)

	h.stopWebhooks = runInBackground(mgr)
	return testenv.Await(ctx, "the webhooks", func(context.Context) error { return server.StartedChecker()(nil) })
}

func (h *Hub) stop() error {
	defer h.Server.Kill()
	return h.stopWebhooks()
}

// runInBackground starts a manager, and returns a function that stops it and waits for it.
func runInBackground(mgr ctrl.Manager) func() error {
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan error, 1)
	go func() { stopped <- mgr.Start(ctx) }()

	return func() error {
		cancel()
		return <-stopped
	}
}
