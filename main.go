// Command fleetwright keeps add-ons right and repairs machines across a Cluster
// API fleet.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/netip"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/clock"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/fleetwright/fleetwright/controllers"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/addon/chart"
	"github.com/fleetwright/fleetwright/internal/addon/chart/engine"
	"github.com/fleetwright/fleetwright/internal/addon/kinds"
	"github.com/fleetwright/fleetwright/internal/addon/source/download"
	"github.com/fleetwright/fleetwright/internal/addon/source/fetch"
	"github.com/fleetwright/fleetwright/internal/cli"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
	"github.com/fleetwright/fleetwright/internal/hub/manager"
	"github.com/fleetwright/fleetwright/internal/remediation/budget"
	"github.com/fleetwright/fleetwright/remote"
	"github.com/fleetwright/fleetwright/webhooks"
)

func main() {
	if serve := childCommand(os.Args[1:]); serve != nil {
		if err := serve(os.Stdin, os.Stdout); err != nil {
			fmt.Fprintln(os.Stderr, "error:", err)
			os.Exit(1)
		}
		return
	}

	program := cli.Program{Kinds: kinds.All, Manager: managerCommand(), In: os.Stdin, Out: os.Stdout, Err: os.Stderr}
	os.Exit(program.Run(ctrl.SetupSignalHandler(), os.Args))
}

// childCommand returns nil unless this process is a child that downloads a source or renders a
// chart. Those are no commands for people, and get no flags.
func childCommand(args []string) func(io.Reader, io.Writer) error {
	switch {
	case slices.Equal(args, []string{fetch.Command}):
		return func(in io.Reader, out io.Writer) error { return download.Serve(context.Background(), in, out) }
	case slices.Equal(args, []string{chart.Command}):
		return engine.Serve
	}
	return nil
}

type managerFlags struct {
	manager.Options
	remote                         remote.Options
	deliveryWorkers, healthWorkers int
	spokeImage, nodeName           string
	ceiling                        budget.Ceiling
	bmcNetworks                    []string
	allowNetworks, allowProxyHosts []string
}

func managerCommand() *cobra.Command {
	f := managerFlags{remote: remote.DefaultOptions()}
	command := &cobra.Command{
		Use:   "manager",
		Short: "Run the controllers and webhooks on a management cluster",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return runManager(command.Context(), f) },
	}
	flags := command.Flags()
	f.AddFlags(flags)
	flags.StringVar(&f.spokeImage, "spoke-image", "", "the image with fleetwright-spoke and the CNI plugins, for add-ons that name no other")
	flags.DurationVar(&f.remote.Timeout, "workload-timeout", f.remote.Timeout, "how long a request to a workload cluster may take")
	flags.DurationVar(&f.remote.ProbeInterval, "workload-probe-interval", f.remote.ProbeInterval, "how often a connected workload cluster is probed")
	flags.DurationVar(&f.remote.MaxSilence, "workload-watch-silence", f.remote.MaxSilence, "how long a workload cluster's Node watch may say nothing before it is distrusted; other watches get twice that")
	flags.IntVar(&f.deliveryWorkers, "delivery-workers", 256, "how many ClusterAddons are delivered at a time; a delivery that waits long for its cluster no longer counts")
	flags.IntVar(&f.healthWorkers, "health-workers", 64, "how many clusters' health checks are evaluated at a time, and how many clusters' incidents are worked on")
	flags.IntVar(&f.ceiling.Concurrent, "max-concurrent-repairs", 100, "the most nodes under repair at a time, over all policies")
	flags.IntVar(&f.ceiling.PerHour, "max-repairs-per-hour", 300, "the most nodes on which a repair starts in an hour, over all policies")
	flags.StringSliceVar(&f.bmcNetworks, "bmc-networks", nil, "the only CIDRs in which PowerCycle dials a BMC")
	flags.StringSliceVar(&f.allowNetworks, "allow-networks", nil, "CIDRs that sources, gates and Notifiers may dial although they are private, local or the hub's Services")
	flags.StringSliceVar(&f.allowProxyHosts, "allow-proxy-hosts", []string{"hooks.slack.com"}, "host names that sources, gates and Notifiers may reach through HTTPS_PROXY without a check of their addresses")
	flags.StringVar(&f.nodeName, "node-name", os.Getenv("NODE_NAME"), "the node on which this manager runs, and which it does not repair itself; defaults to $NODE_NAME")
	return command
}

func (f managerFlags) validate() error {
	if f.ceiling.Concurrent < 0 || f.ceiling.PerHour < 0 {
		return errors.New("--max-concurrent-repairs and --max-repairs-per-hour must not be negative")
	}
	shortestDuration := min(f.remote.Timeout, f.remote.ProbeInterval, f.remote.MaxSilence)
	fewestWorkers := min(f.deliveryWorkers, f.healthWorkers)
	if shortestDuration <= 0 || fewestWorkers <= 0 {
		return errors.New("--workload-timeout, --workload-probe-interval, --workload-watch-silence, --delivery-workers and --health-workers must be above zero")
	}
	if f.spokeImage == "" {
		return nil
	}
	return addon.ValidateImage(f.spokeImage, field.NewPath("--spoke-image")).ToAggregate()
}

func parseNetworks(flag string, texts []string) ([]netip.Prefix, error) {
	// clusterctl fills in an unset variable as "", which the flag takes for one empty network.
	texts = slices.DeleteFunc(texts, func(text string) bool { return text == "" })
	networks, err := device.ParseNetworks(texts)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return networks, nil
}

func runManager(ctx context.Context, f managerFlags) error {
	if err := f.validate(); err != nil {
		return err
	}
	bmcNetworks, err := parseNetworks("--bmc-networks", f.bmcNetworks)
	if err != nil {
		return err
	}
	egressNetworks, err := parseNetworks("--allow-networks", f.allowNetworks)
	if err != nil {
		return err
	}
	ctx, resign := context.WithCancel(ctx)
	defer resign()
	mgr, shards, err := manager.New(ctx, f.Options)
	if err != nil {
		return err
	}
	addonKinds := kinds.All(f.spokeImage)
	set, err := controllers.NewSet(ctx, mgr, controllers.Options{
		Namespace:        f.Namespace,
		Kinds:            addonKinds,
		Clock:            clock.RealClock{},
		Remote:           f.remote,
		Shards:           shards,
		DeliveryWorkers:  f.deliveryWorkers,
		EgressNetworks:   egressNetworks,
		EgressProxyHosts: f.allowProxyHosts,
		Repair: controllers.RepairOptions{
			Workers:     f.healthWorkers,
			Ceiling:     f.ceiling,
			BMCNetworks: bmcNetworks,
			NodeName:    f.nodeName,
			Resign:      resign,
		},
	})
	if err != nil {
		return err
	}
	if err := set.AddAddonControllers(ctx); err != nil {
		return err
	}
	if err := set.AddRepairControllers(ctx); err != nil {
		return err
	}
	if err := set.AddNotifierController(); err != nil {
		return err
	}
	webhooks.SetupWithManager(mgr, addonKinds, f.Namespace)
	return manager.Run(ctx, mgr)
}
