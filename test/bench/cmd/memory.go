package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
	"github.com/fleetwright/fleetwright/test/sandbox"
)

// This file fits the largest fleet into the machine's memory.

const (
	// sandboxGOGC is what the sandbox gives its servers, and frugalGOGC is what a real API server has.
	sandboxGOGC = 200
	frugalGOGC  = 100

	// reserveMiB is left free, since the kernel would otherwise kill one of the programs.
	reserveMiB = 400
)

// setServerGOGC gives the sandbox a copy of bin/tools, in which Kubernetes' programs start with another GOGC.
func setServerGOGC(s *sandbox.Sandbox, percent int) error {
	root := s.Path("checkout")
	tools, err := os.ReadDir(s.Tool(""))
	if err != nil {
		return errors.WithStack(err)
	}
	if err := os.MkdirAll(checkout.Tool(root, ""), 0o700); err != nil {
		return errors.WithStack(err)
	}

	for _, tool := range tools {
		original := s.Tool(tool.Name())
		copied := checkout.Tool(root, tool.Name())
		if strings.HasPrefix(tool.Name(), "kube-") {
			script := fmt.Appendf(nil, "#!/bin/sh\nGOGC=%d exec '%s' \"$@\"\n", percent, strings.ReplaceAll(original, "'", `'\''`))
			err = os.WriteFile(copied, script, 0o700) //nolint:gosec // It is a program.
		} else {
			err = os.Symlink(original, copied)
		}
		if err != nil {
			return errors.WithStack(err)
		}
	}
	s.Root = root
	return nil
}

// whileMemoryLasts returns a context that ends, with a cause, when the machine is nearly out of memory.
func whileMemoryLasts(ctx context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for sleep(ctx, time.Second) == nil {
			available, err := readMiB("/proc/meminfo", "MemAvailable")
			if err == nil && available < reserveMiB {
				cancel(errors.Errorf("only %.0f MiB of memory are left: lower -largest-fleet", available))
			}
		}
	}()
	return ctx, func() { cancel(nil) }
}

// measureMachine returns the memory of this program, and what the machine has left.
func measureMachine() ([]figure, error) {
	own, err := readMiB("/proc/self/status", "VmRSS")
	if err != nil {
		return nil, err
	}
	available, err := readMiB("/proc/meminfo", "MemAvailable")
	return []figure{
		mebibytes("The simulator and the benchmark: resident memory", own),
		mebibytes("Memory that the machine has left", available),
	}, err
}

func readMiB(path, field string) (float64, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return 0, errors.WithStack(err)
	}
	_, value, _ := strings.Cut(string(text), field+":")
	var kibibytes float64
	_, err = fmt.Sscan(value, &kibibytes)
	return kibibytes / 1024, errors.Wrap(err, field)
}
