package cli

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon"
	"github.com/fleetwright/fleetwright/internal/cli/install"
	"github.com/fleetwright/fleetwright/internal/hardware/device"
)

func (p Program) manifests() *cobra.Command {
	var options install.Options
	var networks []string
	command := &cobra.Command{
		Use: "manifests --image IMAGE --spoke-image IMAGE", Short: "Print the install", Args: cobra.NoArgs,
		Example: "  fleetwright manifests --image registry.example.com/fleetwright:v1 --spoke-image registry.example.com/fleetwright-spoke:v1 | kubectl apply -f -",
	}
	flags := command.Flags()
	flags.StringVar(&options.Image, "image", "", "The manager's image")
	flags.StringVar(&options.SpokeImage, "spoke-image", "", "The image of fleetwright-spoke")
	flags.StringVarP(&options.Namespace, "namespace", "n", v1alpha1.DefaultManagerNamespace, "The namespace to install in")
	flags.StringSliceVar(&networks, "bmc-networks", nil, "The only CIDRs in which a power cycle dials a BMC")
	out := p.printerFor(command)
	command.RunE = func(*cobra.Command, []string) error {
		if options.Image == "" || options.SpokeImage == "" {
			return errors.New("--image and --spoke-image are required: no image is published, and make images builds both")
		}
		_, err := device.ParseNetworks(networks)
		if problems := validation.IsDNS1123Label(options.Namespace); len(problems) > 0 {
			return errors.Errorf("--namespace: %s", problems[0])
		}
		if err := cmp.Or(out.checkFormat(), errors.Wrap(err, "--bmc-networks"), checkImages(map[string]string{"--image": options.Image, "--spoke-image": options.SpokeImage})); err != nil {
			return err
		}
		if len(networks) > 0 {
			options.Flags = []string{"--bmc-networks=" + strings.Join(networks, ",")}
		}
		objects, err := install.Objects(options)
		if err != nil {
			return err
		}
		return out.objects(objects)
	}
	return command
}

// checkImages takes them by their flags, and passes those that are not given.
func checkImages(images map[string]string) error {
	for _, flag := range slices.Sorted(maps.Keys(images)) {
		if errs := addon.ValidateImage(images[flag], field.NewPath(flag)); images[flag] != "" && len(errs) > 0 {
			return errs.ToAggregate()
		}
	}
	return nil
}
