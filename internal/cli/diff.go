package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

// formatMarkdown is a value of --output that only diff has.
const formatMarkdown = "markdown"

type diffOptions struct {
	files fileFlags
	// from and pruneFrom name the files as they were.
	from, pruneFrom []string
	serverDryRun    bool
	spokeImage      string
	// hasChosenDepth is true if --recursive is given, as true or as false.
	hasChosenDepth bool
}

func (p Program) diffCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "diff -f FILE",
		Short: "Show what applying some files would change, and in which clusters",
		Long: "Show what applying some files would change, and in which clusters. It writes nothing, and masks what comes from Secrets.\n" +
			"It exits with 0 if nothing would change, 1 if something would or may, and 2 after an error or if a cluster would refuse the change.",
		Example: "  fleetwright diff -f fleet\n" +
			"  fleetwright diff -f fleet --server-dry-run\n" +
			"  fleetwright diff --from base/fleet -f fleet -R -o markdown",
		Args: cobra.NoArgs,
	}

	// With --from there is no hub, so the command connects by itself.
	var options diffOptions
	s := p.newSession(command, nil)
	command.RunE = func(command *cobra.Command, _ []string) error {
		options.hasChosenDepth = command.Flags().Changed("recursive")
		return options.run(command.Context(), s)
	}
	s.out.ownFormats = []string{formatMarkdown}

	options.files.addTo(command)
	requireFlag(command, "filename")
	flags := command.Flags()
	flags.StringSliceVar(&options.from, "from", nil, "Compare with these earlier files, and not with a hub; reads no kubeconfig")
	flags.StringSliceVar(&options.pruneFrom, "prune-from", nil, "Count what these earlier files have, and -f lacks, as deleted from the hub")
	flags.BoolVar(&options.serverDryRun, "server-dry-run", false, "Ask each cluster whether it would accept the change")
	flags.StringVar(&options.spokeImage, "spoke-image", "", "The manager's --spoke-image, if you may not read the manager's Deployment")
	flags.Lookup("output").Usage = "Output format: json, yaml or markdown"
	return command
}

func (o *diffOptions) run(ctx context.Context, s *session) error {
	isMarkdown := s.out.format == formatMarkdown
	if !isMarkdown && s.out.checkFormat() != nil {
		return errors.Errorf("--output is %q: use json, yaml or markdown", s.out.format)
	}

	diff, err := o.compare(ctx, s)
	switch {
	case err != nil && isMarkdown:
		_, _ = fmt.Fprint(s.out.stdout, preview.ErrorMarkdown(err))
	case err != nil:
	case isMarkdown:
		_, err = fmt.Fprint(s.out.stdout, diff.Markdown())
	default:
		err = s.out.print(diff, func() { s.out.printDiff(diff) })
	}

	switch {
	case err != nil:
		return err
	case len(diff.Refused) > 0:
		return errors.Errorf("the change would be refused: %s", diff.Refused[0].Message)
	case diff.HasChanges() || len(diff.Unknown) > 0:
		return errDiffers
	}
	return nil
}

func (o *diffOptions) compare(ctx context.Context, s *session) (*preview.Diff, error) {
	if err := o.checkFlags(); err != nil {
		return nil, err
	}
	if len(o.from) > 0 {
		return o.compareWithFiles(ctx, s)
	}
	if err := s.connect(ctx); err != nil {
		return nil, err
	}

	// The Deployment matters only if an add-on needs the default spoke image.
	var deployment appsv1.Deployment
	deploymentErr := s.hub.Get(ctx, client.ObjectKey{Namespace: s.source.ManagerNamespace, Name: install.ManagerName}, &deployment)
	spokeImage := cmp.Or(o.spokeImage, install.SpokeImageOf(&deployment))

	diff, err := o.compareWithHub(ctx, s, spokeImage)
	isImageUnknown := deploymentErr != nil && spokeImage == ""
	if err != nil && isImageUnknown && strings.Contains(err.Error(), "--spoke-image") {
		return nil, errors.Errorf("%s\nThe manager's Deployment cannot be read, so give diff its --spoke-image", err)
	}
	return diff, err
}

func (o *diffOptions) checkFlags() error {
	switch {
	case len(o.from) > 0 && o.serverDryRun:
		return errors.New("--from asks no cluster, so it cannot go with --server-dry-run: use --prune-from in its place")
	case len(o.from) > 0 && len(o.pruneFrom) > 0:
		return errors.New("--from compares with files, and --prune-from with a hub: use only one")
	}
	return nil
}

func (o *diffOptions) compareWithFiles(ctx context.Context, s *session) (*preview.Diff, error) {
	newFiles := func() *preview.Files {
		return s.program.newFiles(
			cmp.Or(o.spokeImage, placeholderSpokeImage),
			cmp.Or(s.source.ManagerNamespace, v1alpha1.DefaultManagerNamespace),
			cmp.Or(s.overrides.Context.Namespace, metav1.NamespaceDefault),
		)
	}
	files := newFiles()
	if err := o.files.read(ctx, s.program.In, files); err != nil {
		return nil, err
	}
	earlier := &earlierFiles{Files: newFiles()}
	if err := earlier.read(ctx, o.from, o.files.recursive); err != nil {
		return nil, errors.Wrap(err, "--from")
	}

	diff, err := files.DiffFrom(ctx, earlier.Files)
	if err != nil {
		return nil, err
	}
	diff.Unknown = slices.Concat(earlier.leftOut, o.unreadFiles(), diff.Unknown)
	return diff, nil
}

func (o *diffOptions) compareWithHub(ctx context.Context, s *session, spokeImage string) (*preview.Diff, error) {
	files := s.program.newFiles(spokeImage, s.source.ManagerNamespace, s.source.Namespace)
	if err := o.files.read(ctx, s.program.In, files); err != nil {
		return nil, err
	}
	earlier := &earlierFiles{Files: s.program.newFiles(spokeImage, s.source.ManagerNamespace, s.source.Namespace)}
	if err := earlier.read(ctx, o.pruneFrom, o.files.recursive); err != nil {
		return nil, errors.Wrap(err, "--prune-from")
	}

	diff, err := files.DiffWith(ctx, s.hub, preview.HubOptions{ServerDryRun: o.serverDryRun, PruneFrom: earlier.Files})
	if err != nil {
		return nil, err
	}
	diff.Unknown = slices.Concat(earlier.leftOut, o.unreadFiles(), diff.Unknown)
	return diff, nil
}
