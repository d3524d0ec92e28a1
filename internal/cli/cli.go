// Package cli has the commands that people run: all of fleetwright but the manager.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/common/version"
)

// Program is the command line.
type Program struct {
	// Kinds returns those of add-on, given the default spoke image.
	Kinds func(spokeImage string) []addon.Kind
	// Manager is the command of that name.
	Manager  *cobra.Command
	In       io.Reader
	Out, Err io.Writer
}

// errDiffers ends diff with 1, and nothing more to say.
var errDiffers = errors.New("there are differences")

// Run takes the program's name and its arguments, and returns its exit code.
func (p Program) Run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use: "fleetwright", Short: "Fleetwright keeps add-ons right and repairs machines across a Cluster API fleet",
		Version: version.String(), SilenceUsage: true, SilenceErrors: true,
		PersistentPreRun: func(command *cobra.Command, _ []string) {
			// Errors are returned, and the libraries would log them again.
			if command != p.Manager {
				log.SetLogger(logr.Discard())
				klog.SetLogger(logr.Discard())
			}
		},
	}
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Look:", []*cobra.Command{p.status(), p.explain(), p.render(), p.diff()}},
		{"Act:", []*cobra.Command{p.rollout(), p.repair(), p.freeze(true), p.freeze(false), p.claim(), p.release()}},
		{"Install:", []*cobra.Command{p.manifests(), p.images(), p.uninstall(), p.Manager}},
	} {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, command := range group.commands {
			command.GroupID = group.title
			root.AddCommand(command)
		}
	}
	root.AddCommand(&cobra.Command{Use: "version", Short: "Print this program's version", Args: cobra.NoArgs, Run: func(*cobra.Command, []string) {
		_, _ = fmt.Fprintln(p.Out, version.String())
	}})
	root.SetFlagErrorFunc(func(command *cobra.Command, err error) error {
		return fmt.Errorf("%w\nSee '%s --help'", err, command.CommandPath())
	})
	name, args := filepath.Base(args[0]), args[1:]
	if strings.HasPrefix(name, "kubectl") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl fleetwright"}
	}
	// kubectl runs a program of this name to complete a plugin's arguments.
	if strings.HasPrefix(name, "kubectl_complete-") {
		args = append([]string{cobra.ShellCompRequestCmd}, args...)
	}
	root.SetArgs(args)
	root.SetIn(p.In)
	root.SetOut(p.Out)
	root.SetErr(p.Err)
	return p.exitCode(root.ExecuteContextC(ctx))
}

func (p Program) exitCode(command *cobra.Command, err error) int {
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errDiffers):
		return 1
	case meta.IsNoMatchError(err):
		err = fmt.Errorf("%w: check that the kubeconfig is the management cluster's, and that Fleetwright is installed there", err)
	}
	_, _ = fmt.Fprintln(p.Err, "error:", harmless(err.Error()))
	if command.Name() == "diff" {
		return 2
	}
	return 1
}

// group returns a command that only has others. Cobra would take a mistyped one for a wish for help.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	command := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(command *cobra.Command, _ []string) error { return command.Help() }}
	command.AddCommand(commands...)
	return command
}
