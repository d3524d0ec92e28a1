// Command sandbox is behind make demo and the make sandbox targets.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

func main() {
	klog.SetLogger(logr.Discard())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	err := run(ctx)
	interrupted := ctx.Err() != nil
	stop()
	switch {
	case err != nil && interrupted:
		fmt.Fprintln(os.Stderr, "Interrupted.")
		os.Exit(130)
	case err != nil:
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context) error {
	checkoutRoot, err := checkout.Root()
	if err != nil {
		return err
	}
	dir := filepath.Join(checkoutRoot, ".sandbox")
	root := &cobra.Command{Use: "sandbox", SilenceUsage: true, SilenceErrors: true}
	add := func(name, short string, run func(context.Context, string) error) *cobra.Command {
		command := &cobra.Command{Use: name, Short: short, Args: cobra.NoArgs, RunE: func(*cobra.Command, []string) error { return run(ctx, dir) }}
		root.AddCommand(command)
		return command
	}
	add("demo", "Start a fleet, break it, watch it being put right, clean up", func(ctx context.Context, _ string) error { return demo(ctx) })
	add("up", "Start the sandbox in the background", up)
	add("down", "Stop the sandbox and delete its files", down)
	add("serve", "Run the sandbox in the foreground", serve).Hidden = true
	var cluster, node string
	flags := add("fail", "Turn a node NotReady", func(ctx context.Context, dir string) error { return fail(ctx, dir, cluster, node) }).Flags()
	flags.StringVar(&cluster, "cluster", "", "the cluster")
	flags.StringVar(&node, "node", "", "the node")
	return root.Execute()
}
