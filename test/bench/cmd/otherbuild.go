package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"
)

// This file runs another build of the manager, such as that of an older commit.

// flagFilter runs a program without those of the sandbox's flags that its subcommand does not have.
const flagFilter = `#!/bin/sh
program='%s'
help=$("$program" "$1" --help 2>&1)
for argument; do
  shift
  case $argument in
  --*=*) case $help in *"${argument%%%%=*}"*) ;; *) continue ;; esac ;;
  esac
  set -- "$@" "$argument"
done
exec "$program" "$@"
`

// wrapOtherBuild returns a program in dir for the sandbox to run.
func wrapOtherBuild(program, dir string) (string, error) {
	found, err := exec.LookPath(program)
	if err != nil {
		return "", errors.WithStack(err)
	}
	found, err = filepath.Abs(found)
	if err != nil {
		return "", errors.WithStack(err)
	}
	// The manager takes its user agent from its file's name, and its writes are counted by that.
	link := filepath.Join(dir, "fleetwright")
	if err := os.Symlink(found, link); err != nil {
		return "", errors.WithStack(err)
	}

	wrapper := link + ".sh"
	script := fmt.Appendf(nil, flagFilter, strings.ReplaceAll(link, "'", `'\''`))
	return wrapper, errors.WithStack(os.WriteFile(wrapper, script, 0o700)) //nolint:gosec // It is a program.
}

// compareWithBaseline gives the older build a fleet of the same size. It reports only the comparison.
func (b *bench) compareWithBaseline(ctx context.Context, ours *cost) error {
	logProgress("The same with %s", b.baseline)
	older := bench{options: b.options}
	older.manager = b.baseline
	older.profileDir = ""
	noFurtherSteps := func(context.Context, *simulatedFleet) error { return nil }
	theirs, err := older.costOf(ctx, b.clusters, b.nodesPerCluster, noFurtherSteps)
	if err != nil {
		return errors.Wrap(err, "the baseline")
	}

	b.report.addSimulated(fmt.Sprintf("The baseline at %d × %d nodes", b.clusters, b.nodesPerCluster),
		theirs.delivery,
		theirs.peakMemory,
		ratio("Ready sooner than the baseline", theirs.delivery, ours.delivery).atLeast(3),
	)
	return nil
}
