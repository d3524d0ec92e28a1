package cli

import (
	"context"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/fleetwright/fleetwright/internal/cli/preview"
)

func (p Program) imagesCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "images",
		Short: "List the images that an air-gapped site must mirror",
		Long: "List Fleetwright's own images, and the images of the add-ons in some files.\n" +
			"Without files, it lists the default images of the add-ons.",
		Args: cobra.NoArgs,
	}

	var flags offlineFlags
	var managerImage string
	flags.addTo(command)
	command.Flags().StringVar(&managerImage, "image", "", "The manager's image")

	out := p.newPrinter(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		return p.runImages(command.Context(), out, &flags, managerImage)
	}
	return command
}

func (p Program) runImages(ctx context.Context, out *printer, flags *offlineFlags, managerImage string) error {
	if err := out.checkFormat(); err != nil {
		return err
	}
	if err := checkImage("--image", managerImage); err != nil {
		return err
	}

	files, err := p.readOffline(ctx, flags)
	if err != nil {
		return err
	}
	if len(flags.files.paths) == 0 {
		if err := files.Add(ctx, "the defaults", []byte(preview.Defaults)); err != nil {
			return err
		}
	}
	addonImages, err := files.Images(ctx, flags.target)
	if err != nil {
		return errors.WithStack(err)
	}

	if managerImage == "" || flags.spokeImage == "" {
		out.warn("Fleetwright's own two images are published nowhere. " +
			"Build them with make images, and name them here with --image and --spoke-image")
	}
	all := sets.New(addonImages...)
	all.Insert(managerImage, flags.spokeImage)
	all.Delete("", placeholderSpokeImage)

	images := sets.List(all)
	return out.print(images, func() {
		for _, image := range images {
			out.line("%s", image)
		}
	})
}
