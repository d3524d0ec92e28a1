package cniinstall

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// tableCache spares unpacking every node's configs at each check.
type tableCache struct {
	stamp stamp
	entry *cniconfig.Entry
}

// wantedConfigs returns the configs, if the node has every plugin that they call.
func (i *Installer) wantedConfigs() ([]file, error) {
	contents, err := i.readConfigs()
	if err != nil {
		return nil, err
	}
	// No configs would mean removing all.
	if len(contents) == 0 {
		return nil, fmt.Errorf("%s holds no config", i.options.ConfigSource)
	}
	var files []file
	for _, name := range slices.Sorted(maps.Keys(contents)) {
		calls, err := cniconfig.Check(name, []byte(contents[name]), nil)
		if err := errors.Join(cniconfig.CheckFileName(name), err); err != nil {
			return nil, fmt.Errorf("the config %s: %w", name, err)
		}
		for _, plugin := range calls {
			// A link may lead to a place that only the node sees.
			if _, err := os.Lstat(filepath.Join(i.plugins.path, plugin)); err != nil {
				return nil, fmt.Errorf("the config %s calls the plugin %s, which is not in %s: add it to plugins", name, plugin, i.plugins.shown)
			}
		}
		sum, _ := sumOf(strings.NewReader(contents[name])) // A string can be read.
		files = append(files, file{name, sum, func() (io.ReadCloser, error) { return io.NopCloser(strings.NewReader(contents[name])), nil }})
	}
	return files, nil
}

func (i *Installer) readConfigs() (map[string]string, error) {
	source := i.options.ConfigSource
	if contents, err := i.readTable(filepath.Join(source, cniconfig.TableFile)); !errors.Is(err, fs.ErrNotExist) {
		return contents, err
	}
	entries, err := os.ReadDir(source)
	if err != nil {
		return nil, fmt.Errorf("cannot list the configs: %w", err)
	}
	contents := map[string]string{}
	for _, entry := range entries {
		if cniconfig.CheckFileName(entry.Name()) != nil {
			continue
		}
		text, err := os.ReadFile(filepath.Join(source, entry.Name())) //nolint:gosec // Reading them is the job.
		if err != nil {
			return nil, fmt.Errorf("cannot read a config: %w", err)
		}
		contents[entry.Name()] = string(text)
	}
	return contents, nil
}

func (i *Installer) readTable(path string) (map[string]string, error) {
	now, err := stampOf(path)
	if err != nil {
		return nil, err
	}
	if now != i.table.stamp {
		data, err := os.ReadFile(path) //nolint:gosec // Reading it is the job.
		if err != nil {
			return nil, err
		}
		entry, err := cniconfig.Lookup(data, i.options.Node)
		if err != nil {
			return nil, err
		}
		i.table = tableCache{now, entry}
	}
	switch entry := i.table.entry; {
	case entry == nil:
		return nil, ErrNoConfigYet
	case entry.Error != "":
		return nil, errors.New(entry.Error)
	default:
		return entry.Files, nil
	}
}
