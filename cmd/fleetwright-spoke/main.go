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

// terminationLog is the file from which the kubelet reads a container's termination message.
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
		writeTerminationMessage(err)
		os.Exit(1)
	}
}

// writeTerminationMessage puts an error in the pod's status, from where it reaches the hub.
func writeTerminationMessage(failure error) {
	file, err := os.OpenFile(terminationLog, os.O_WRONLY|os.O_TRUNC, 0)
	if err != nil {
		// Outside a pod there is no such file.
		return
	}
	_, _ = file.WriteString(failure.Error())
	_ = file.Close()
}
