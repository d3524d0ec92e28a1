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

	// prometheusVersion is conda-forge's. Without conda, Debian's version is used.
	prometheusVersion = "2.34.0"
	prometheusLink    = "prometheus-server"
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
	// Since Debian 13, promtool has a package of its own.
	return i.unpackFromDebian(ctx, promtool, promtool, "apt-get download promtool || apt-get download prometheus")
}

// Prometheus installs the server that the tests of gates query, unless bin/tools has the program already.
func (i Installer) Prometheus(ctx context.Context) error {
	if exists(i.path(prometheusLink)) {
		return nil
	}
	conda := findConda()
	if conda == "" {
		return i.unpackFromDebian(ctx, "prometheus", prometheusLink, "apt-get download prometheus")
	}
	prefix := i.path("prometheus-" + prometheusVersion)
	err := i.Step("Installing Prometheus "+prometheusVersion, func() error {
		return condaCreate(ctx, conda, prefix, "prometheus="+prometheusVersion)
	})
	if err != nil {
		return err
	}
	return i.link(filepath.Join(prefix, "bin", "prometheus"), prometheusLink)
}

// unpackFromDebian links a program from the package that a shell command downloads. It needs no root.
func (i Installer) unpackFromDebian(ctx context.Context, program, link, download string) error {
	dir := i.path(program + "-debian")
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	unpack := exec.CommandContext(ctx, "sh", "-c", "("+download+") && dpkg-deb -x ./*.deb . && rm ./*.deb")
	unpack.Dir = dir
	err := i.Step("Unpacking "+program, func() error {
		_, err := output(unpack)
		return err
	})
	if err != nil {
		return fmt.Errorf("%w\nWithout apt-get, link a %s of your own as %s", err, program, i.path(link))
	}
	return i.link(filepath.Join(dir, "usr", "bin", program), link)
}
