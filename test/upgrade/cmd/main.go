// Command cmd records a fixture for the upgrade test. It has a build of
// Fleetwright run a small fleet, stops it in the middle of its work, and stores the fleet.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/test/sandbox"
	"github.com/fleetwright/fleetwright/test/upgrade"
)

func main() {
	klog.SetLogger(logr.Discard())
	program := flag.String("program", "", "the build of fleetwright to record")
	out := flag.String("out", "", "the file to write, such as test/e2e/testdata/upgrade/COMMIT.json.gz")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := record(ctx, *program, *out)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func record(ctx context.Context, program, out string) error {
	if program == "" || out == "" {
		return errors.New("both -program and -out are required")
	}
	dir, err := os.MkdirTemp("", "fleetwright-record-")
	if err != nil {
		return err
	}
	s, err := sandbox.New(ctx, dir, os.Stdout)
	if err != nil {
		return err
	}
	defer s.Stop()
	s.Program, err = filepath.Abs(program)
	if err != nil {
		return err
	}
	err = scenario{s}.play(ctx)
	if err != nil {
		return errors.Wrapf(err, "the logs are in %s", dir)
	}
	s.Manager.Kill()
	fixture, err := upgrade.Capture(ctx, s)
	if err != nil {
		return err
	}
	err = fixture.Write(out)
	if err != nil {
		return err
	}
	s.Stop()
	return os.RemoveAll(dir)
}
