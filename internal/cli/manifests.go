package cli

import (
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

type manifestsOptions struct {
	install       install.Options
	bmcNetworks   []string
	allowNetworks []string
}

func (p Program) manifestsCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "manifests --image IMAGE --spoke-image IMAGE",
		Short: "Print the manifests that install Fleetwright",
		Example: "  fleetwright manifests --image registry.example.com/fleetwright:v1 " +
			"--spoke-image registry.example.com/fleetwright-spoke:v1 | kubectl apply -f -",
		Args: cobra.NoArgs,
	}

	var options manifestsOptions
	flags := command.Flags()
	flags.StringVar(&options.install.Image, "image", "", "The manager's image")
	flags.StringVar(&options.install.SpokeImage, "spoke-image", "", "The image of fleetwright-spoke")
	flags.StringVarP(&options.install.Namespace, "namespace", "n", v1alpha1.DefaultManagerNamespace, "The namespace to install in")
	flags.StringSliceVar(&options.bmcNetworks, "bmc-networks", nil, "The only CIDRs in which a power cycle dials a BMC")
	flags.StringSliceVar(&options.allowNetworks, "allow-networks", nil, "Private CIDRs that sources, gates and Notifiers may dial")

	out := p.newPrinter(command)
	command.RunE = func(*cobra.Command, []string) error {
		return options.run(out)
	}
	return command
}

func (o *manifestsOptions) run(out *printer) error {
	if err := o.validate(out); err != nil {
		return err
	}
	if len(o.bmcNetworks) > 0 {
		o.install.Flags = []string{"--bmc-networks=" + strings.Join(o.bmcNetworks, ",")}
	}
	if len(o.allowNetworks) > 0 {
		o.install.Flags = append(o.install.Flags, "--allow-networks="+strings.Join(o.allowNetworks, ","))
	}

	objects, err := install.Objects(o.install)
	if err != nil {
		return err
	}
	return out.printObjects(objects)
}

func (o *manifestsOptions) validate(out *printer) error {
	if o.install.Image == "" || o.install.SpokeImage == "" {
		return errors.New("--image and --spoke-image are required: no image is published, and make images builds both")
	}
	problems := validation.IsDNS1123Label(o.install.Namespace)
	if len(problems) > 0 {
		return errors.Errorf("--namespace: %s", problems[0])
	}
	if err := out.checkFormat(); err != nil {
		return err
	}
	if _, err := device.ParseNetworks(o.bmcNetworks); err != nil {
		return errors.Wrap(err, "--bmc-networks")
	}
	if _, err := device.ParseNetworks(o.allowNetworks); err != nil {
		return errors.Wrap(err, "--allow-networks")
	}
	if err := checkImage("--image", o.install.Image); err != nil {
		return err
	}
	return checkImage("--spoke-image", o.install.SpokeImage)
}

// checkImage validates the image that a flag gives. An empty flag is valid.
func checkImage(flag, image string) error {
	if image == "" {
		return nil
	}
	return addon.ValidateImage(image, field.NewPath(flag)).ToAggregate()
}
