// Package tools gets the programs that the sandbox, the tests and the
// generators run, and puts them in bin/tools. It uses only the standard
// library, so that it starts at once on a machine with nothing but Go.
package tools

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"github.com/fleetwright/fleetwright/internal/testenv/checkout"
)

// goTool is a program that is pinned by a module under test/tools.
type goTool struct{ name, module, pkg, title string }

// Installer installs tools in one checkout.
type Installer struct {
	Root     string
	Progress io.Writer
}

// Sandbox installs what the sandbox runs.
func (i Installer) Sandbox(ctx context.Context) error {
	if err := i.Kubernetes(ctx); err != nil {
		return err
	}
	for _, tool := range []goTool{
		{"capi-core", "capi", "sigs.k8s.io/cluster-api/core", "Cluster API's core controllers (about 4 minutes the first time)"},
		{"etcd", "etcd", "go.etcd.io/etcd/server/v3", "etcd (about a minute the first time)"},
		{"kwok", "kwok", "sigs.k8s.io/kwok/cmd/kwok", "KWOK (about a minute the first time)"},
	} {
		if err := i.build(ctx, tool); err != nil {
			return err
		}
	}
	return i.clusterAPIManifest(ctx, "core/config/default", "capi-core.yaml")
}

// Generator installs controller-gen, and kubectl for its kustomize.
func (i Installer) Generator(ctx context.Context) error {
	if err := i.Kubernetes(ctx); err != nil {
		return err
	}
	return i.build(ctx, goTool{"controller-gen", "codegen", "sigs.k8s.io/controller-tools/cmd/controller-gen", "controller-gen"})
}

// Clusterctl installs that of the sandbox's Cluster API.
func (i Installer) Clusterctl(ctx context.Context) error {
	return i.build(ctx, goTool{"clusterctl", "capi", "sigs.k8s.io/cluster-api/cmd/clusterctl", "clusterctl"})
}

// Promtool links the one on the PATH, or else unpacks Debian's. Installing that package
// would also start a Prometheus server, and conda-forge's has no promtool.
func (i Installer) Promtool(ctx context.Context) error {
	const name = "promtool"
	dir := checkout.Tool(i.Root, "prometheus")
	binary := filepath.Join(dir, "usr", "bin", name)
	if found, err := exec.LookPath(name); err == nil && filepath.Dir(found) != checkout.Tool(i.Root, "") {
		binary = found
	} else if !exists(binary) {
		err := i.Step("Unpacking promtool", func() error {
			if err := os.MkdirAll(dir, 0o750); err != nil {
				return err
			}
			// Since Debian 13 it has a package of its own.
			unpack := exec.CommandContext(ctx, "sh", "-c", "(apt-get download promtool || apt-get download prometheus) && dpkg-deb -x ./*.deb . && rm ./*.deb")
			unpack.Dir = dir
			if output, err := unpack.CombinedOutput(); err != nil {
				return fmt.Errorf("promtool is not on the PATH, and Debian's could not be unpacked: %w\n%s", err, output)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return link(binary, checkout.Tool(i.Root, name))
}

// Linter installs golangci-lint.
func (i Installer) Linter(ctx context.Context) error {
	const name, version = "golangci-lint", "2.12.2"
	dir := checkout.Tool(i.Root, name+"-"+version)
	binary := filepath.Join(dir, "bin", name)
	if _, err := os.Stat(binary); err != nil {
		err := i.Step("Installing "+name+" "+version, func() error {
			if conda := findConda(); conda != "" {
				return condaCreate(ctx, conda, dir, name+"="+version)
			}
			install := exec.CommandContext(ctx, "go", "install", "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v"+version)
			install.Env = append(os.Environ(), "GOBIN="+filepath.Dir(binary))
			_, err := output(install)
			return err
		})
		if err != nil {
			return err
		}
	}
	return link(binary, checkout.Tool(i.Root, name))
}

// Build compiles the program in a directory of the checkout, and writes it to bin/<name>.
func (i Installer) Build(ctx context.Context, dir, name string) error {
	return i.Step("Building bin/"+name, func() error {
		return goBuild(ctx, filepath.Join(i.Root, dir), ".", filepath.Join(i.Root, "bin", name))
	})
}

func goBuild(ctx context.Context, dir, pkg, binary string) error {
	_, err := output(exec.CommandContext(ctx, "go", "-C", dir, "build", "-o", binary, pkg))
	return err
}

func (i Installer) build(ctx context.Context, tool goTool) error {
	return i.Step("Building "+tool.title, func() error {
		_, err := output(exec.CommandContext(ctx, "go", "-C", i.module(tool.module), "build", "-o", checkout.Tool(i.Root, tool.name), tool.pkg))
		return err
	})
}

func (i Installer) module(name string) string { return filepath.Join(i.Root, "test", "tools", name) }

// clusterAPIManifest builds one of Cluster API's kustomizations, from the same module
// version as its binaries, and installs the result under name.
func (i Installer) clusterAPIManifest(ctx context.Context, kustomization, name string) error {
	base, err := i.source(ctx, "capi", "sigs.k8s.io/cluster-api", kustomization)
	if err != nil {
		return err
	}
	manifest, err := output(exec.CommandContext(ctx, checkout.Tool(i.Root, "kubectl"), "kustomize", "--kubeconfig", os.DevNull, base))
	if err != nil {
		return err
	}
	return os.WriteFile(checkout.Tool(i.Root, name), manifest, 0o600)
}

// source returns where a path of a tool module's dependency is in the module cache.
func (i Installer) source(ctx context.Context, module, dependency, path string) (string, error) {
	dir, err := output(exec.CommandContext(ctx, "go", "-C", i.module(module), "list", "-m", "-f", "{{.Dir}}", dependency))
	if err != nil {
		return "", err
	}
	return filepath.Join(strings.TrimSpace(string(dir)), path), nil
}

// Step runs work. One that turns out long says so, and keeps showing signs of
// life; one with nothing to do stays silent.
func (i Installer) Step(title string, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	start := time.Now()
	next := time.After(3 * time.Second)
	for announced := false; ; announced = true {
		select {
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%s: %w", title, err)
			}
			if announced {
				_, _ = fmt.Fprintf(i.Progress, "  done in %s\n", time.Since(start).Round(time.Second))
			}
			return nil
		case <-next:
			if announced {
				_, _ = fmt.Fprintf(i.Progress, "  still at it, %s\n", time.Since(start).Round(time.Second))
			} else {
				_, _ = fmt.Fprintln(i.Progress, title)
			}
			next = time.After(20 * time.Second)
		}
	}
}

func output(cmd *exec.Cmd) ([]byte, error) {
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, stderr.Bytes())
	}
	return out, nil
}

func link(target, name string) error {
	target, err := filepath.Abs(target)
	if err != nil {
		return err
	}
	if current, _ := os.Readlink(name); current == target {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	if err := os.RemoveAll(name); err != nil {
		return err
	}
	return os.Symlink(target, name)
}
