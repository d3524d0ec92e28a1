package images

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/pkg/errors"
)

const pluginsModule = "github.com/containernetworking/plugins"

// Builder builds for one architecture, from the checkout at Root.
type Builder struct {
	Root string
	Arch string
}

// Manager returns the image of fleetwright.
func (b Builder) Manager(ctx context.Context) (v1.Image, error) {
	program, err := b.Compile(ctx, ".", "/", "", ".")
	if err != nil {
		return nil, err
	}
	return New(b.Arch, "/fleetwright", rootCertificates(), program)
}

// Spoke returns the image of fleetwright-spoke and the reference CNI plugins.
func (b Builder) Spoke(ctx context.Context) (v1.Image, error) {
	plugins, err := b.Plugins(ctx, "/plugins")
	if err != nil {
		return nil, err
	}
	program, err := b.Compile(ctx, ".", "/", "", "./cmd/fleetwright-spoke")
	if err != nil {
		return nil, err
	}
	return New(b.Arch, "/fleetwright-spoke", rootCertificates(), plugins, program)
}

// Plugins returns the reference CNI plugins and their licence, in a directory.
func (b Builder) Plugins(ctx context.Context, directory string) (Layer, error) {
	module := filepath.Join("test", "tools", "cni")
	// Listing a module that was never downloaded gives no directory.
	_, err := b.runGo(ctx, module, "mod", "download", pluginsModule)
	if err != nil {
		return nil, err
	}
	found, err := b.runGo(ctx, module, "list", "-m", "-f", "{{.Version}} {{.Dir}}", pluginsModule)
	if err != nil {
		return nil, err
	}
	version, source, _ := strings.Cut(strings.TrimSpace(found), " ")

	linkerFlags := "-X " + pluginsModule + "/pkg/utils/buildversion.BuildVersion=" + version
	plugins, err := b.Compile(ctx, module, directory, linkerFlags, "tool")
	if err != nil {
		return nil, err
	}

	licence, err := os.ReadFile(filepath.Join(source, "LICENSE"))
	if err != nil {
		return nil, errors.WithStack(err)
	}
	plugins[filepath.Join(directory, "LICENSE")] = File{Content: licence}
	return plugins, nil
}

// Compile builds static programs from packages of a module in the checkout, and
// returns them in a directory.
func (b Builder) Compile(ctx context.Context, module, directory, linkerFlags, packages string) (Layer, error) {
	out, err := os.MkdirTemp("", "fleetwright-image-")
	if err != nil {
		return nil, errors.WithStack(err)
	}
	defer func() { _ = os.RemoveAll(out) }()
	arguments := []string{"build", "-ldflags=-s -w -buildid= " + linkerFlags, "-o", out + "/"}
	if module != "." {
		// Otherwise every commit would change the plugins, and they would be replaced on every node.
		arguments = append(arguments, "-buildvcs=false")
	}
	_, err = b.runGo(ctx, module, append(arguments, packages)...)
	if err != nil {
		return nil, err
	}

	programs, err := os.ReadDir(out)
	if err != nil {
		return nil, errors.WithStack(err)
	}
	layer := Layer{}
	for _, program := range programs {
		content, err := os.ReadFile(filepath.Join(out, program.Name()))
		if err != nil {
			return nil, errors.WithStack(err)
		}
		layer[filepath.Join(directory, program.Name())] = File{Content: content, Executable: true}
	}
	return layer, nil
}

// runGo runs go with none of the user's settings that would change its output.
func (b Builder) runGo(ctx context.Context, module string, arguments ...string) (string, error) {
	command := exec.CommandContext(ctx, "go", arguments...)
	command.Dir = filepath.Join(b.Root, module)
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOFLAGS=-trimpath", "GOWORK=off", "GOOS=linux", "GOARCH="+b.Arch, "GOAMD64=v1", "GOARM64=v8.0")
	var stderr strings.Builder
	command.Stderr = &stderr
	out, err := command.Output()
	return string(out), errors.Wrapf(err, "%s\n%s", command, &stderr)
}
