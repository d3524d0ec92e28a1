package main

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hardware/gpufault"
	"github.com/fleetwright/fleetwright/internal/spoke/collector"
)

type collectorFlags struct {
	options   collector.Options
	sensors   collector.SensorOptions
	networks  []string
	gpuFaults string
}

func collectorCommand() *cobra.Command {
	var f collectorFlags
	command := &cobra.Command{
		Use:   "collector",
		Short: "Poll the sensors that NodeMetricsConfigs name or, with --gpu-faults, the DCGM exporters",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return f.run(command.Context()) },
	}

	flags := command.Flags()
	flags.StringVar(&f.sensors.Kubeconfig, "kubeconfig", "",
		"kubeconfig of the workload cluster; without it, the pod's ServiceAccount is used")
	flags.StringVar(&f.options.Namespace, "namespace", v1alpha1.DefaultTargetNamespace,
		"namespace of the Lease, the NodeMetricsConfigs and their Secrets")
	flags.StringVar(&f.options.Slot, "slot", "node-metrics", "the add-on's slot, which names the Lease and an annotation of Nodes")
	flags.StringVar(&f.options.MetricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	flags.StringVar(&f.options.HealthAddress, "health-probe-bind-address", ":8081", "address of /healthz; 0 turns it off")
	flags.StringVar(&f.sensors.CustomMetricsAddress, "custom-metrics-bind-address", "",
		"address at which to serve custom.metrics.k8s.io")
	flags.StringSliceVar(&f.networks, "allowed-networks", nil, "the only CIDRs to which credentials are sent")
	flags.StringVar(&f.gpuFaults, "gpu-faults", "",
		`JSON with "exporters", as a DCGMExporter's existing, and "rules", as its faults`)
	return command
}

func (f collectorFlags) run(ctx context.Context) error {
	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	// Polls make much short-lived garbage, and Go's default would double the heap for it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}

	var err error
	f.sensors.AllowedNetworks, err = device.ParseNetworks(f.networks)
	if err != nil {
		return errors.Wrap(err, "--allowed-networks")
	}
	f.options.Config, err = clusterConfig(f.sensors.Kubeconfig)
	if err != nil {
		return err
	}
	// A container that restarts keeps its pod's name, and so takes its Lease back at once.
	host, _ := os.Hostname()
	f.options.Identity = cmp.Or(os.Getenv("POD_NAME"), host)

	if f.gpuFaults == "" {
		return collector.RunSensors(ctx, f.options, f.sensors)
	}
	var settings gpufault.Settings
	if err := json.Unmarshal([]byte(f.gpuFaults), &settings); err != nil {
		return errors.Wrap(err, "--gpu-faults")
	}
	return collector.RunGPUs(ctx, f.options, settings)
}

// clusterConfig uses the named kubeconfig or else the pod's ServiceAccount. It never
// falls back to the user's own kubeconfig.
func clusterConfig(kubeconfig string) (*rest.Config, error) {
	if kubeconfig == "" {
		config, err := rest.InClusterConfig()
		return config, errors.Wrap(err, "not running in a pod: name the cluster with --kubeconfig")
	}
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	return config, errors.Wrap(err, "--kubeconfig")
}
