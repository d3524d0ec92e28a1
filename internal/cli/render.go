package cli

import (
	"cmp"
	"context"
	"slices"

	"github.com/pkg/errors"
	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/fleetwright/fleetwright/api/v1alpha1"
	"github.com/fleetwright/fleetwright/internal/addon/manifest"
	"github.com/fleetwright/fleetwright/internal/cli/preview"
	"github.com/fleetwright/fleetwright/internal/hub/validation"
)

// unknownSpoke stands for the manager's --spoke-image, where that is not given.
const unknownSpoke = "registry.invalid/fleetwright-spoke:dev"

// offlineFlags are those of the commands that read files and no hub.
type offlineFlags struct {
	fileFlags
	preview.Target
	namespace, managerNamespace, spokeImage string
}

func (f *offlineFlags) addTo(command *cobra.Command, needsFiles bool) {
	f.fileFlags.addTo(command, needsFiles)
	flags := command.Flags()
	flags.StringVar(&f.Name, "cluster", "", "The Cluster in the files to render for or, if they have none, the name of a made-up one")
	flags.StringToStringVar(&f.Labels, "labels", nil, "Labels to give the Cluster, such as env=prod,site=lab")
	flags.StringVar(&f.Version, "kubernetes-version", "v1.34.0", "The cluster's version, unless it has a topology")
	flags.StringVarP(&f.namespace, "namespace", "n", metav1.NamespaceDefault, "The namespace of objects that name none")
	flags.StringVar(&f.managerNamespace, "manager-namespace", v1alpha1.DefaultManagerNamespace, "Fleetwright's own namespace")
	flags.StringVar(&f.spokeImage, "spoke-image", "", "The manager's flag of that name")
}

func (p Program) readOffline(ctx context.Context, f *offlineFlags) (*preview.Files, error) {
	files := preview.NewFiles(validation.Specs{Kinds: p.Kinds(cmp.Or(f.spokeImage, unknownSpoke)), ManagerNamespace: f.managerNamespace}, f.namespace)
	if err := checkImages(map[string]string{"--spoke-image": f.spokeImage}); err != nil {
		return nil, err
	}
	return files, f.read(ctx, p.In, files)
}

func (p Program) render() *cobra.Command {
	var f offlineFlags
	command := &cobra.Command{
		Use: "render -f FILE", Short: "Print the objects that a cluster would get, offline", Args: cobra.NoArgs,
		Long: "Check files as the hub would, and print the objects that a cluster would get from the add-ons in them. It reads no kubeconfig.\n" +
			"Clusters, Nodes, Machines, CRDs, ConfigMaps and Secrets in the files are taken as facts.",
		Example: "  fleetwright render -f datadog.yaml --labels env=prod",
	}
	f.addTo(command, true)
	command.Flags().BoolVar(&f.ShowSecrets, "show-secrets", false, "Do not mask what comes from Secrets")
	out := p.printerFor(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		files, err := p.readOffline(command.Context(), &f)
		if err = cmp.Or(out.checkFormat(), err); err != nil {
			return err
		}
		objects, notes, err := files.Render(command.Context(), f.Target)
		if err != nil {
			return err
		}
		for _, note := range notes {
			out.warn("%s", note)
		}
		return out.objects(objects)
	}
	return command
}

// objects prints YAML documents, or for JSON a List.
func (p *printer) objects(objects []*unstructured.Unstructured) error {
	if p.format != "json" {
		return manifest.Write(p.out, objects)
	}
	list := &unstructured.UnstructuredList{}
	list.SetAPIVersion("v1")
	list.SetKind("List")
	for _, object := range objects {
		list.Items = append(list.Items, *object)
	}
	return p.emit(list, nil)
}

func (p Program) images() *cobra.Command {
	var f offlineFlags
	var image string
	command := &cobra.Command{
		Use: "images", Short: "List the images that an air-gapped site must mirror", Args: cobra.NoArgs,
		Long: "List Fleetwright's own images, and those that the add-ons in some files bring. Without files, it lists the add-ons' defaults.",
	}
	f.addTo(command, false)
	command.Flags().StringVar(&image, "image", "", "The manager's image")
	out := p.printerFor(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		ctx := command.Context()
		files, err := p.readOffline(ctx, &f)
		if err == nil && len(f.paths) == 0 {
			err = files.Add(ctx, "the defaults", []byte(preview.Defaults))
		}
		if err = cmp.Or(out.checkFormat(), checkImages(map[string]string{"--image": image}), err); err != nil {
			return err
		}
		images, err := files.Images(ctx, f.Target)
		if err != nil {
			return errors.WithStack(err)
		}
		if image == "" || f.spokeImage == "" {
			out.warn("Fleetwright's own two images are published nowhere. Build them with make images, and name them here with --image and --spoke-image")
		}
		images = slices.DeleteFunc(append(images, image, f.spokeImage), func(image string) bool { return image == "" || image == unknownSpoke })
		slices.Sort(images)
		images = slices.Compact(images)
		return out.emit(images, func() {
			for _, image := range images {
				out.line("%s", image)
			}
		})
	}
	return command
}
