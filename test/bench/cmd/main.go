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
	"runtime/debug"
	"strings"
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
	// isFrugal has the hub's API server run with frugalGOGC.
	isFrugal bool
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
	if b.profileDir != "" {
		if err := os.MkdirAll(b.profileDir, 0o750); err != nil {
			return errors.WithStack(err)
		}
	}
	if err := b.buildPeers(ctx); err != nil {
		return err
	}
	// A file that cannot be written must not show only at the end.
	b.report.path = b.output
	if err := b.report.save(); err != nil {
		return err
	}

	return b.runParts(ctx, []part{
		{"the real servers", b.only.has(realPart) || b.only.has(fluxPart) || b.only.has(chartPart), b.measureRealFleet},
		{deliveryPart, b.only.has(deliveryPart), b.measureSimulatedDelivery},
		{fleetPart, b.only.has(fleetPart), b.measureSimulatedFleet},
		{nodesPart, b.only.has(nodesPart), b.measureLargeCluster},
		{webPart, b.only.has(webPart), b.measureWebView},
		{largestPart, b.only.has(largestPart), b.measureLargestFleet},
	})
}

type part struct {
	name     string
	isChosen bool
	measure  func(context.Context) error
}

// runParts goes on after a part has failed, and returns an error at the end.
func (b *bench) runParts(ctx context.Context, parts []part) error {
	for _, p := range parts {
		if !p.isChosen || ctx.Err() != nil {
			continue
		}
		startedAt := time.Now()
		b.noteFailure(p.name, p.measure(ctx))
		logProgress("Time for %s: %s", p.name, time.Since(startedAt).Round(time.Second))
		debug.FreeOSMemory()
	}

	b.report.print()
	if err := b.report.save(); err != nil {
		return err
	}
	if len(b.report.Failures) > 0 {
		return errors.Errorf("%s has only what was measured:\n%s", b.report.path, strings.Join(b.report.Failures, "\n"))
	}
	return ctx.Err()
}

// noteFailure records err, unless it is nil.
func (b *bench) noteFailure(name string, err error) {
	if err == nil {
		return
	}
	failure := fmt.Sprintf("%s: %v", name, err)
	logProgress("FAILED: %s", failure)
	b.report.Failures = append(b.report.Failures, failure)
	_ = b.report.save() // The end of the run saves it again, and reports a failure.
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

	if b.isFrugal {
		if err := setServerGOGC(s, frugalGOGC); err != nil {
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
	return awaitFor(ctx, interval, patience, check)
}

// awaitFor says twice a minute what it is waiting for.
func awaitFor(ctx context.Context, interval, limit time.Duration, check func() error) error {
	reportedAt := time.Now()
	return testenv.Poll(ctx, interval, limit, func(context.Context) error {
		err := check()
		if err != nil && time.Since(reportedAt) > 30*time.Second {
			logProgress("  Waiting, because %v", err)
			reportedAt = time.Now()
		}
		return err
	})
}

func sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(length):
		return nil
	}
}
