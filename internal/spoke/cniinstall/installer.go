// Package cniinstall keeps CNI plugins and their configs right on one node. It
// replaces files atomically, touches only those that it installed unless told
// otherwise, and never deletes a plugin.
package cniinstall

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/fleetwright/fleetwright/internal/spoke/cniconfig"
)

// Policy says what becomes of a different file that this installer did not install.
type Policy string

// The policies.
const (
	Report    Policy = "Report"
	Keep      Policy = "Keep"
	Overwrite Policy = "Overwrite"
)

// Options say what to install, and where.
type Options struct {
	// Owner tells this installer's files from those of another on the node.
	Owner string
	// Source is the directory with the plugins, and Plugins those to install, or none for all.
	Source  string
	Plugins []string
	// ConfigSource is the directory with the configs, or "". Node names this node in their table.
	ConfigSource, Node string
	// BinDirectory and ConfigDirectory are as the node sees them, under HostRoot.
	HostRoot, BinDirectory, ConfigDirectory string
	Existing                                Policy
	Log                                     *slog.Logger
}

// Installer installs and verifies. It is for one goroutine.
type Installer struct {
	options         Options
	sums            checksums
	plugins, config *directory
	table           tableCache
}

// New checks the options and returns an Installer, which has yet to do anything.
func New(o Options) (*Installer, error) {
	if o.Existing != Report && o.Existing != Keep && o.Existing != Overwrite {
		return nil, fmt.Errorf("the policy for existing files is %q: use Report, Keep or Overwrite", o.Existing)
	}
	if cniconfig.CheckPluginName(o.Owner) != nil {
		return nil, fmt.Errorf("the owner %q must be a plain name, such as cni-plugins", o.Owner)
	}
	for _, name := range o.Plugins {
		if err := cniconfig.CheckPluginName(name); err != nil {
			return nil, fmt.Errorf("the plugin %q %w", name, err)
		}
	}
	o.Log = cmp.Or(o.Log, slog.New(slog.DiscardHandler))
	i := &Installer{options: o, sums: checksums{}}
	open := func(path string, mode os.FileMode) *directory {
		path = filepath.Clean("/" + path)
		return &directory{options: &i.options, sums: i.sums, shown: path, path: filepath.Join(o.HostRoot, path), mode: mode, repairs: map[string][]time.Time{}}
	}
	i.plugins, i.config = open(o.BinDirectory, 0o755), open(o.ConfigDirectory, 0o644)
	return i, nil
}

// ErrNoConfigYet means that the hub has not yet made this node's configs.
var ErrNoConfigYet = errors.New("waiting for the hub to deliver this node's configs")

// Sync installs what is missing or wrong. If it returns nil, every file is verified.
// One bad plugin keeps out no other, but a config goes in only after all of them:
// it is what makes the node take pods.
func (i *Installer) Sync() error {
	plugins, unusable := i.wantedPlugins()
	if err := errors.Join(unusable, i.plugins.install(plugins)); err != nil || i.options.ConfigSource == "" {
		return err
	}
	configs, err := i.wantedConfigs()
	if err != nil {
		return err
	}
	// An old config goes only once all that replace it are in place.
	if err := i.config.install(configs); err != nil || !i.config.complete {
		return err
	}
	// The runtime uses the first config by name, so a renamed one must not linger.
	return i.config.removeAllBut(configs)
}

// fullCheck is how often every file is read again, whatever its timestamps say.
const fullCheck = 10 * time.Minute

// Run syncs at every interval until ctx ends or a Sync fails. It calls report with
// whether all is verified.
func (i *Installer) Run(ctx context.Context, interval time.Duration, report func(verified bool) error) error {
	ticks, checkedAt, waiting := time.NewTicker(interval), time.Now(), false
	defer ticks.Stop()
	for {
		if time.Since(checkedAt) > fullCheck {
			clear(i.sums)
			checkedAt = time.Now()
		}
		err := i.Sync()
		reported := report(err == nil)
		if errors.Is(err, ErrNoConfigYet) {
			if !waiting {
				i.options.Log.Info("Waiting for the hub to deliver this node's configs")
			}
			waiting, err = true, nil
		}
		if err := errors.Join(err, reported); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return report(false)
		case <-ticks.C:
		}
	}
}
