// Command fleetwright-spoke is the part of Fleetwright that runs in workload clusters.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/fleetwright/fleetwright/internal/common/version"
)

// terminationLog is where the kubelet takes a container's last words from.
const terminationLog = "/dev/termination-log"

func main() {
	root := &cobra.Command{
		Use:           "fleetwright-spoke",
		Short:         "The part of Fleetwright that runs in workload clusters",
		Version:       version.String(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.AddCommand(collectorCommand(), probeCommand(), installCNICommand(), readyCommand(), copyCommand())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		// From there it reaches the hub. Outside a pod there is no such file.
		if log, missing := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0); missing == nil {
			_, _ = log.WriteString(err.Error())
		}
		os.Exit(1)
	}
}
