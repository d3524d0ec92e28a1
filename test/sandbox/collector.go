package sandbox

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/testenv"
)

// Collector is bin/fleetwright-spoke, run in place of a simulated pod.
type Collector struct {
	*testenv.Process
	metrics *rest.Config
}

// RunCollector runs a delivered collector as a process, with its Deployment's
// arguments and ServiceAccount. It listens on loopback.
func (s *Sandbox) RunCollector(ctx context.Context, server *testenv.APIServer, key client.ObjectKey) (*Collector, error) {
	var deployment appsv1.Deployment
	err := testenv.Await(ctx, "Deployment "+key.String(), func(ctx context.Context) error {
		return server.Get(ctx, key, &deployment)
	})
	if err != nil {
		return nil, err
	}
	pod := deployment.Spec.Template.Spec
	name := server.Name + "-" + key.Name

	config, err := server.ConfigAs(ctx, key.Namespace, pod.ServiceAccountName)
	if err != nil {
		return nil, err
	}
	kubeconfig := s.Path("state", name+".kubeconfig")
	if err := os.WriteFile(kubeconfig, testenv.Kubeconfig(config), 0o600); err != nil {
		return nil, err
	}

	args := slices.Concat(pod.Containers[0].Args, []string{"--kubeconfig=" + kubeconfig})
	endpointByFlag := map[string]*rest.Config{}
	for i, arg := range args {
		if !strings.Contains(arg, "-bind-address=:") {
			continue
		}
		port, err := s.ReservePort(ctx)
		if err != nil {
			return nil, err
		}
		flag, _, _ := strings.Cut(arg, "=")
		args[i] = flag + "=" + testenv.Loopback(port)
		endpointByFlag[flag] = &rest.Config{Host: "http://" + testenv.Loopback(port)}
	}

	process, err := s.Run(name, filepath.Join(s.Root, "bin", "fleetwright-spoke"), []string{"POD_NAME=" + name}, args...)
	if err != nil {
		return nil, err
	}
	collector := &Collector{Process: process, metrics: endpointByFlag["--metrics-bind-address"]}
	return collector, process.Await(ctx, testenv.Answers(endpointByFlag["--health-probe-bind-address"], "/healthz"))
}

// Metrics returns what Prometheus would scrape.
func (c *Collector) Metrics(ctx context.Context) (string, error) {
	return testenv.Get(ctx, c.metrics, "/metrics")
}
