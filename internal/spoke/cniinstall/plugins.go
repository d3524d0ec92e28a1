package cniinstall

import (
	"cmp"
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

// unameMachines has the name that uname gives each architecture.
var unameMachines = map[elf.Machine]string{
	elf.EM_X86_64:  "x86_64",
	elf.EM_AARCH64: "aarch64",
	elf.EM_PPC64:   "ppc64le",
	elf.EM_S390:    "s390x",
	elf.EM_RISCV:   "riscv64",
}

// wantedPlugins returns the plugins that can be installed, together with an error about any others.
func (i *Installer) wantedPlugins() ([]wantedFile, error) {
	source := i.options.Source
	available, err := executablesIn(source)
	if err != nil {
		return nil, fmt.Errorf("cannot list the image's plugins: %w. Check sourceDirectory", err)
	}
	if len(available) == 0 {
		return nil, fmt.Errorf("the image has no executable in %s: check sourceDirectory", source)
	}

	names := i.options.Plugins
	if len(names) == 0 {
		names = available
	}
	var files []wantedFile
	var unknown []string
	var unusableErr error
	for _, name := range names {
		if !slices.Contains(available, name) {
			unknown = append(unknown, name)
			continue
		}
		path := filepath.Join(source, name)
		checksum, err := i.checkPlugin(path)
		if err != nil {
			unusableErr = cmp.Or(unusableErr, fmt.Errorf("the plugin %s %w", name, err))
			continue
		}
		open := func() (io.ReadCloser, error) {
			return os.Open(path) //nolint:gosec // It is in the image.
		}
		files = append(files, wantedFile{name: name, checksum: checksum, open: open})
	}

	if len(unknown) > 0 {
		unknownErr := fmt.Errorf("unknown plugin %s: the image has %s", strings.Join(unknown, ", "), strings.Join(available, " "))
		return files, errors.Join(unknownErr, unusableErr)
	}
	return files, unusableErr
}

// executablesIn returns the names of a directory's plugins. It skips licences and other
// files that come with them.
func executablesIn(directory string) ([]string, error) {
	entries, err := os.ReadDir(directory)
	if err != nil {
		return nil, err
	}

	var names []string
	for _, entry := range entries {
		info, err := os.Stat(filepath.Join(directory, entry.Name()))
		isExecutable := err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0
		if isExecutable && cniconfig.CheckPluginName(entry.Name()) == nil {
			names = append(names, entry.Name())
		}
	}
	return names, nil
}

// checkPlugin returns a plugin's checksum, or an error if this node cannot run the plugin.
func (i *Installer) checkPlugin(path string) (string, error) {
	checkedBefore := i.checksums[path].checksum
	checksum, err := i.checksums.get(path)
	if err != nil {
		return "", fmt.Errorf("cannot be read: %w", err)
	}
	if checksum == checkedBefore {
		return checksum, nil
	}

	if err := checkArchitecture(path); err != nil {
		// A cached checksum would make the plugin pass the next time.
		delete(i.checksums, path)
		return "", err
	}
	return checksum, nil
}

// checkArchitecture accepts a script, or a program built for the node's architecture.
func checkArchitecture(path string) error {
	content, err := os.Open(path) //nolint:gosec // It is in the image.
	if err != nil {
		return fmt.Errorf("cannot be read: %w", err)
	}
	defer func() { _ = content.Close() }()

	start := make([]byte, 2)
	_, _ = content.ReadAt(start, 0) // A shorter file is refused below.
	if string(start) == "#!" {
		return nil
	}

	program, err := elf.NewFile(content)
	if err != nil {
		return errors.New("is neither a Linux program nor a script")
	}
	builtFor := cmp.Or(unameMachines[program.Machine], program.Machine.String())
	node := nodeArchitecture()
	if builtFor != node {
		return fmt.Errorf("is built for %s, and this node is %s: use an image for the node's architecture", builtFor, node)
	}
	return nil
}

// nodeArchitecture asks the kernel, since this program may itself be emulated.
func nodeArchitecture() string {
	// Emulators fake uname, but not this file.
	text, err := os.ReadFile("/proc/sys/kernel/arch")
	if err == nil {
		return strings.TrimSpace(string(text))
	}

	var system unix.Utsname
	_ = unix.Uname(&system) // It fails only for a bad pointer.
	return unix.ByteSliceToString(system.Machine[:])
}
