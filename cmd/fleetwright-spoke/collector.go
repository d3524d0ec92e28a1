package main

import (
	"cmp"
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
	collector.Options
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
		RunE:  func(command *cobra.Command, _ []string) error { return f.run(command) },
	}
	flags := command.Flags()
	flags.StringVar(&f.sensors.Kubeconfig, "kubeconfig", "", "kubeconfig of the workload cluster; without it, the pod's ServiceAccount is used")
	flags.StringVar(&f.Namespace, "namespace", v1alpha1.DefaultTargetNamespace, "namespace of the Lease, the NodeMetricsConfigs and their Secrets")
	flags.StringVar(&f.Slot, "slot", "node-metrics", "the add-on's slot, which names the Lease and an annotation of Nodes")
	flags.StringVar(&f.MetricsAddress, "metrics-bind-address", ":8080", "address of /metrics; 0 turns it off")
	flags.StringVar(&f.HealthAddress, "health-probe-bind-address", ":8081", "address of /healthz; 0 turns it off")
	flags.StringVar(&f.sensors.CustomMetricsAddress, "custom-metrics-bind-address", "", "address at which to serve custom.metrics.k8s.io")
	flags.StringSliceVar(&f.networks, "allowed-networks", nil, "the only CIDRs to which credentials are sent")
	flags.StringVar(&f.gpuFaults, "gpu-faults", "", `JSON with "exporters", as a DCGMExporter's existing, and "rules", as its faults`)
	return command
}

func (f collectorFlags) run(command *cobra.Command) (err error) {
	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))
	ctrl.SetLogger(log)
	klog.SetLogger(log)
	// Polls make much short-lived garbage, and the default would double the heap for it.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(20)
	}
	if f.sensors.AllowedNetworks, err = device.ParseNetworks(f.networks); err != nil {
		return errors.Wrap(err, "--allowed-networks")
	}
	// It never falls back to the user's own kubeconfig.
	if f.sensors.Kubeconfig == "" {
		if f.Config, err = rest.InClusterConfig(); err != nil {
			return errors.Wrap(err, "not running in a pod: name the cluster with --kubeconfig")
		}
	} else if f.Config, err = clientcmd.BuildConfigFromFlags("", f.sensors.Kubeconfig); err != nil {
		return errors.Wrap(err, "--kubeconfig")
	}
	// A container that restarts keeps its pod's name, and so takes its Lease up at once.
	host, _ := os.Hostname()
	f.Identity = cmp.Or(os.Getenv("POD_NAME"), host)
	if f.gpuFaults == "" {
		return collector.RunSensors(command.Context(), f.Options, f.sensors)
	}
	var settings gpufault.Settings
	if err := json.Unmarshal([]byte(f.gpuFaults), &settings); err != nil {
		return errors.Wrap(err, "--gpu-faults")
	}
	return collector.RunGPUs(command.Context(), f.Options, settings)
}
