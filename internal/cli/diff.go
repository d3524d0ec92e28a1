package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

func (p Program) diff() *cobra.Command {
	var f fileFlags
	var spokeImage string
	command := &cobra.Command{
		Use: "diff -f FILE", Short: "Show what applying some files would change, and in which clusters", Args: cobra.NoArgs,
		Long: "Show what applying some files would change, and in which clusters. It writes nothing, and masks what comes from Secrets.\n" +
			"It exits with 0 if nothing would change, 1 if something would, and 2 after an error.",
	}
	f.addTo(command, true)
	command.Flags().StringVar(&spokeImage, "spoke-image", "", "The manager's flag of that name, if you may not read its Deployment")
	p.session(command, func(ctx context.Context, s *session, _ []string) error {
		var deployment appsv1.Deployment
		unread := s.hub.Get(ctx, client.ObjectKey{Namespace: s.ManagerNamespace, Name: install.ManagerName}, &deployment)
		spokeImage = cmp.Or(spokeImage, install.SpokeImageOf(&deployment))
		files := preview.NewFiles(validation.Specs{Kinds: p.Kinds(spokeImage), ManagerNamespace: s.ManagerNamespace}, s.Namespace)
		var diff *preview.Diff
		err := f.read(ctx, p.In, files)
		if err == nil {
			diff, err = files.Diff(ctx, s.hub)
		}
		if err != nil && unread != nil && spokeImage == "" && strings.Contains(err.Error(), "--spoke-image") {
			return errors.Errorf("%s\nThe manager's Deployment cannot be read, so give diff its --spoke-image", err)
		} else if err != nil {
			return err
		}
		if err := s.emit(diff, func() { s.printDiff(diff) }); err != nil || len(diff.Hub)+len(diff.Clusters) == 0 {
			return err
		}
		return errDiffers
	})
	return command
}

func (s *session) printDiff(diff *preview.Diff) {
	for _, note := range diff.Notes {
		s.warn("%s", note)
	}
	if len(diff.Hub) > 0 {
		s.lineIn(bold, "# On the hub")
		s.printChanges(diff.Hub)
	}
	for _, change := range diff.Clusters {
		s.lineIn(bold, "# Slot %s in %s", change.Slot, strings.Join(change.Clusters, ", "))
		if change.From != change.To {
			s.lineIn(bold, "# It goes from %s to %s", cmp.Or(change.From, "no add-on"), cmp.Or(change.To, "no add-on"))
		}
		s.printChanges(change.Objects)
	}
}

func (s *session) printChanges(changes []preview.Change) {
	for _, change := range changes {
		if change.Action == preview.Orphan {
			s.lineIn(yellow, "# %s is left in place", change.Object)
		}
		if change.Action == preview.Delete && change.Diff == "" {
			s.lineIn(red, "# %s is retained now, and would be deleted with its data", change.Object)
		}
		if change.Action == preview.Retain {
			s.lineIn(yellow, "# %s is retained, and not deleted", change.Object)
		}
		for line := range strings.Lines(change.Diff) {
			s.lineIn(map[byte]colour{'+': green, '-': red, '@': cyan}[line[0]], "%s", strings.TrimSuffix(line, "\n"))
		}
	}
}
