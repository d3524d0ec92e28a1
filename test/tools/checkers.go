package tools

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
)

const (
	linter        = "golangci-lint"
	linterVersion = "2.12.2"
	promtool      = "promtool"
)

// Linter installs golangci-lint.
func (i Installer) Linter(ctx context.Context) error {
	prefix := i.path(linter + "-" + linterVersion)
	program := filepath.Join(prefix, "bin", linter)
	if !exists(program) {
		err := i.Step("Installing "+linter+" "+linterVersion, func() error { return installLinter(ctx, prefix) })
		if err != nil {
			return err
		}
	}
	return i.link(program, linter)
}

func installLinter(ctx context.Context, prefix string) error {
	conda := findConda()
	if conda != "" {
		return condaCreate(ctx, conda, prefix, linter+"="+linterVersion)
	}

	// make lint must work on a machine with nothing but Go, where it is worth the minutes to build.
	install := exec.CommandContext(ctx, "go", "install", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v"+linterVersion)
	install.Env = append(os.Environ(), "GOBIN="+filepath.Join(prefix, "bin"))
	_, err := output(install)
	return err
}

// Promtool unpacks Debian's promtool, unless bin/tools has the program already. Installing the package
// would also start a Prometheus server, and conda-forge's Prometheus has no promtool.
func (i Installer) Promtool(ctx context.Context) error {
	if exists(i.path(promtool)) {
		return nil
	}
	dir := i.path("prometheus")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}

	// Since Debian 13, promtool has a package of its own.
	const script = "(apt-get download promtool || apt-get download prometheus) && dpkg-deb -x ./*.deb . && rm ./*.deb"
	unpack := exec.CommandContext(ctx, "sh", "-c", script)
	unpack.Dir = dir
	err := i.Step("Unpacking promtool", func() error {
		_, err := output(unpack)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\nWithout apt-get, link a promtool of your own as %s", err, i.path(promtool))
	}
	return i.link(filepath.Join(dir, "usr", "bin", promtool), promtool)
}
