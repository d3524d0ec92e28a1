// Command release is behind make release. It writes the manifests, the programs and their checksums.
package main

import (
	"context"
	"crypto/sha256"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/pkg/errors"

	"github.com/fleetwright/fleetwright/test/release"
	"github.com/fleetwright/fleetwright/test/tools"
)

const dir = "bin/release"

func main() {
	version := flag.String("version", "", "the release, such as v0.1.0")
	registry := flag.String("registry", "", "registry and path that has the images")
	platforms := flag.String("platforms", "", "the platforms to build the program for, such as linux/amd64, separated by spaces")
	flag.Parse()

	err := run(context.Background(), *version, strings.TrimRight(*registry, "/"), strings.Fields(*platforms))
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, version, registry string, platforms []string) error {
	if err := os.RemoveAll(dir); err != nil {
		return errors.WithStack(err)
	}
	if err := release.Write(dir, version, registry); err != nil {
		return err
	}

	for _, name := range []string{"argocd", "grafana", "prometheus"} {
		if err := os.CopyFS(filepath.Join(dir, name), os.DirFS(filepath.Join("config", name))); err != nil {
			return errors.WithStack(err)
		}
	}

	for _, platform := range platforms {
		if err := buildProgram(ctx, version, platform); err != nil {
			return err
		}
	}

	return writeChecksums()
}

func buildProgram(ctx context.Context, version, platform string) error {
	system, arch, _ := strings.Cut(platform, "/")
	output := filepath.Join(dir, "fleetwright-"+system+"-"+arch)
	linkerFlags := "-ldflags=-s -w -X " + release.VersionVariable + "=" + version

	build := exec.CommandContext(ctx, "go", "build", "-o", output, linkerFlags, ".")
	build.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+arch)
	build.Stderr = os.Stderr

	installer := tools.Installer{Progress: os.Stdout}
	return installer.Step("Building fleetwright for "+platform, build.Run)
}

func writeChecksums() error {
	var sums []byte
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}

		content, err := os.ReadFile(filepath.Join(dir, path))
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), path)
		fmt.Println("Wrote", filepath.Join(dir, path))
		return nil
	})
	if err != nil {
		return errors.WithStack(err)
	}

	return os.WriteFile(filepath.Join(dir, "SHA256SUMS"), sums, 0o644) //nolint:gosec // The file is to be published.
}
