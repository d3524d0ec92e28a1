package cniinstall

import (
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// wantedPlugins returns those that can be installed, and what is wrong with the rest.
func (i *Installer) wantedPlugins() ([]file, error) {
	source := i.options.Source
	offered, err := executablesIn(source)
	if err != nil {
		return nil, fmt.Errorf("cannot list the image's plugins: %w. Check sourceDirectory", err)
	} else if len(offered) == 0 {
		return nil, fmt.Errorf("the image has no executable in %s: check sourceDirectory", source)
	}
	names := i.options.Plugins
	if len(names) == 0 {
		names = offered
	}
	var files []file
	var unknown []string
	var unusable error
	for _, name := range names {
		path := filepath.Join(source, name)
		if !slices.Contains(offered, name) {
			unknown = append(unknown, name)
			continue
		}
		sum, err := i.checkPlugin(path)
		if err == nil {
			files = append(files, file{name, sum, func() (io.ReadCloser, error) { return os.Open(path) }}) //nolint:gosec // It is in the image.
		} else if unusable == nil {
			unusable = fmt.Errorf("the plugin %s %w", name, err)
		}
	}
	if len(unknown) > 0 {
		unusable = errors.Join(fmt.Errorf("unknown plugin %s: the image has %s", strings.Join(unknown, ", "), strings.Join(offered, " ")), unusable)
	}
	return files, unusable
}

// executablesIn passes over licences and other files that come with plugins.
func executablesIn(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	var names []string
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(directory, entry.Name()))
		if err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 && cniconfig.CheckPluginName(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, err
}

// checkPlugin returns the checksum of a plugin that this node can run.
func (i *Installer) checkPlugin(path string) (string, error) {
	known := i.sums[path].sum
	sum, err := i.sums.of(path)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if sum != known {
		if err := checkArchitecture(path); err != nil {
			delete(i.sums, path)
			return "", err
		}
	}
	return sum, nil
}

// checkArchitecture asks the kernel, since this program may itself be emulated.
func checkArchitecture(path string) error {
	content, err := os.Open(path) //nolint:gosec // It is in the image.
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	defer func() { _ = content.Close() }()
	start := make([]byte, 2)
	if _, _ = content.ReadAt(start, 0); string(start) == "#!" {
		return nil
	}
	program, err := elf.NewFile(content)
	if err != nil {
		return errors.New("is neither a Linux program nor a script")
	}
	machines := map[elf.Machine]string{elf.EM_X86_64: "x86_64", elf.EM_AARCH64: "aarch64", elf.EM_PPC64: "ppc64le", elf.EM_S390: "s390x", elf.EM_RISCV: "riscv64"}
	built, known := machines[program.Machine]
	if !known {
		built = program.Machine.String()
	}
	if node := nodeArchitecture(); built != node {
		return fmt.Errorf("is built for %s, and this node is %s: use an image for the node's architecture", built, node)
	}
	return nil
}

func nodeArchitecture() string {
	// Emulators fake uname, but not this file.
	if text, err := os.ReadFile("/proc/sys/kernel/arch"); err == nil {
		return strings.TrimSpace(string(text))
	}
	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only for a bad pointer.
	return unix.ByteSliceToString(system.Machine[:])
}
