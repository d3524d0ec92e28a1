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

// recordFormat is the version of the stored form. Every release reads all earlier ones.
const recordFormat = 1

// record lists the files that one installer has put in a directory.
type record struct {
	Format int `json:"format"`
	// Files are SHA-256 checksums by name.
	Files map[string]string `json:"files"`
}

// recordName has no extension, or a runtime would take it for a config.
func (d *directory) recordName() string { return ".fleetwright-" + d.options.Owner }

// loadRecord reads the record once. After that, memory outlasts its deletion.
func (d *directory) loadRecord() error {
	if d.ours != nil {
		return nil
	}
	shown := filepath.Join(d.shown, d.recordName())
	text, err := os.ReadFile(filepath.Join(d.path, d.recordName()))
	if errors.Is(err, fs.ErrNotExist) {
		d.ours = map[string]string{}
		return nil
	} else if err != nil {
		return d.explain("read "+shown, err)
	}
	var stored record
	if json.Unmarshal(text, &stored) != nil || stored.Format != recordFormat {
		return fmt.Errorf("%s is damaged or from a newer release: delete it, and set existingFiles to Overwrite to take the files over again", shown)
	}
	d.ours = map[string]string{}
	for name, sum := range stored.Files {
		// A name is joined to a path, and may be deleted.
		if filepath.Base(name) == name && (cniconfig.CheckPluginName(name) == nil || cniconfig.CheckFileName(name) == nil) {
			d.ours[name] = sum
		}
	}
	return nil
}

// saveRecord writes the record if it differs.
func (d *directory) saveRecord() error {
	text, err := json.Marshal(record{recordFormat, d.ours})
	if err != nil {
		return err
	}
	stored, err := os.ReadFile(filepath.Join(d.path, d.recordName()))
	if bytes.Equal(stored, text) || err != nil && len(d.ours) == 0 {
		return nil
	}
	return d.replace(d.recordName(), bytes.NewReader(text), 0o644, func(string) error { return nil })
}
