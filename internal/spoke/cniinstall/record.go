package cniinstall

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// recordFormat is the version of the stored form. Every release reads all earlier versions.
const recordFormat = 1

// record lists the files that one installer has put in a directory.
type record struct {
	Format int `json:"format"`
	// Files are SHA-256 checksums by name.
	Files map[string]string `json:"files"`
}

// recordName has no extension, or a container runtime would take the record for a config.
func (d *directory) recordName() string {
	return ".fleetwright-" + d.options.Owner
}

// loadRecord reads the record only once. If the file is deleted later, it is restored from memory.
func (d *directory) loadRecord() error {
	if d.installed != nil {
		return nil
	}

	nodePath := filepath.Join(d.nodePath, d.recordName())
	text, err := os.ReadFile(filepath.Join(d.path, d.recordName()))
	if errors.Is(err, fs.ErrNotExist) {
		d.installed = map[string]string{}
		return nil
	}
	if err != nil {
		return explain("read "+nodePath, err)
	}

	var stored record
	err = json.Unmarshal(text, &stored)
	if err != nil || stored.Format != recordFormat {
		return fmt.Errorf("%s is damaged or from a newer release: "+
			"delete it, and set existingFiles to Overwrite to take the files over again", nodePath)
	}
	d.installed = map[string]string{}
	for name, checksum := range stored.Files {
		// A name is joined to the directory's path, and that file may be deleted. Neither check accepts a slash.
		isValid := cniconfig.CheckPluginName(name) == nil || cniconfig.CheckFileName(name) == nil
		if isValid {
			d.installed[name] = checksum
		}
	}
	return nil
}

// saveRecord writes the record if it has changed.
func (d *directory) saveRecord() error {
	text, err := json.Marshal(record{Format: recordFormat, Files: d.installed})
	if err != nil {
		return err
	}

	stored, err := os.ReadFile(filepath.Join(d.path, d.recordName()))
	nothingToRecord := err != nil && len(d.installed) == 0
	if nothingToRecord || bytes.Equal(stored, text) {
		return nil
	}
	return d.replace(d.recordName(), bytes.NewReader(text), 0o644, func(string) error { return nil })
}
