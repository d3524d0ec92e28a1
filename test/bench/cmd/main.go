// Command bench is behind make bench. It gives Fleetwright, its peers and a plain
// client the same work, and watches from outside. docs/reference/performance.md has the method.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/go-logr/logr"
	"github.com/pkg/errors"
	"k8s.io/klog/v2"

	"github.com/fleetwright/fleetwright/internal/testenv"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// bench has the flags, and the figures so far.
type bench struct {
	options
	report report

	// addonCount numbers the add-ons, so that no two have an object in common.
	addonCount int
}

func main() {
	klog.SetLogger(logr.Discard())

	var b bench
	b.bind(flag.CommandLine)
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context) error {
	if flag.NArg() > 0 {
		return errors.Errorf("%q is not a flag; -only picks the parts to run", flag.Arg(0))
	}
	if err := b.check(); err != nil {
		return err
	}
	if err := b.buildPeers(ctx); err != nil {
		return err
	}

	parts := []struct {
		isChosen bool
		measure  func(context.Context) error
	}{
		{b.only.has(realPart) || b.only.has(fluxPart) || b.only.has(chartPart), b.measureRealFleet},
		{b.only.has(deliveryPart), b.measureSimulatedDelivery},
		{b.only.has(fleetPart), b.measureSimulatedFleet},
		{b.only.has(nodesPart), b.measureLargeCluster},
		{b.only.has(webPart), b.measureWebView},
	}
	for _, part := range parts {
		if !part.isChosen {
			continue
		}
		if err := part.measure(ctx); err != nil {
			return errors.Wrap(err, "bin/bench.json is left as it was")
		}
	}

	b.report.print()
	return b.report.save("bin/bench.json")
}

func logProgress(format string, args ...any) {
	fmt.Printf("%s  %s\n", time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}

// withHub runs work against a new hub. It keeps the sandbox's logs if work fails.
func (b *bench) withHub(ctx context.Context, work func(*sandbox.Sandbox) error) error {
	dir, err := os.MkdirTemp("", "fleetwright-bench-")
	if err != nil {
		return errors.WithStack(err)
	}

	err = b.withHubIn(ctx, dir, work)
	wasInterrupted := ctx.Err() != nil
	if err != nil && !wasInterrupted {
		return errors.Wrapf(err, "the logs are in %s", dir)
	}

	_ = os.RemoveAll(dir)
	return err
}

func (b *bench) withHubIn(ctx context.Context, dir string, work func(*sandbox.Sandbox) error) error {
	s, err := sandbox.New(ctx, dir, io.Discard)
	if err != nil {
		return err
	}
	defer s.Stop()

	if b.manager != "" {
		s.Program, err = wrapOtherBuild(b.manager, dir)
		if err != nil {
			return err
		}
	}

	// Every five minutes, this check would take a core from the contender that is being timed.
	s.APIServerFlags = []string{"--feature-gates=DetectCacheInconsistency=false"}
	if err := s.StartHub(ctx); err != nil {
		return err
	}

	logProgress("The manager's profiles are at %s/debug/pprof", s.Manager.ProfileURL)
	return work(s)
}

// patience is long enough for a large fleet on two cores.
const patience = 20 * time.Minute

// await polls until check succeeds.
func await(ctx context.Context, interval time.Duration, check func() error) error {
	return testenv.Poll(ctx, interval, patience, func(context.Context) error { return check() })
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
